package mask

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLongValuesAreCutWithoutALeak(t *testing.T) {
	rest := strings.Repeat(" x", 25_000)
	for _, c := range []struct{ value, secret string }{
		{"13800138000", "13800"},
		{"zhang.wei@example.com", "zha"},
		{"postgres://etl:DemoPass77@db", "Demo"},
		{`"password":"Demo` + strings.Repeat("Demo", 5000) + `"`, "Demo"},
		{"AKIA" + "QQQQQQQQ12345678", "QQ"},
	} {
		// A long secret at the start shrinks, which moves later text into the part that is kept.
		for _, start := range []string{"", "pwd=" + strings.Repeat("y", 9000)} {
			for _, edge := range []int{MaxLength - lookahead, MaxLength} {
				for at := edge - 30; at < edge+2; at += 2 {
					text := start + rest[:at-len(start)-1] + " " + c.value + rest
					got, _ := Classification{}.Value(text)
					if strings.Contains(got, c.secret) || len([]rune(got)) > MaxLength || len(got) < 20_000 || !strings.Contains(got, "… [+") {
						t.Fatalf("%.30s at %d gives %d bytes that end in %q", c.value, at, len(got), got[max(len(got)-60, 0):])
					}
				}
			}
		}
	}
}

func TestACutCountsTheBytesThatItLeavesOut(t *testing.T) {
	value := strings.Repeat("a中😀", 100_001)
	got, masked := Classification{}.Value(value)
	kept, note, _ := strings.Cut(got, "…")
	if len(kept) < 30_000 || !utf8.ValidString(kept) || note != fmt.Sprintf(" [+%d]", len(value)-len(kept)) || masked {
		t.Errorf("kept %d bytes, with the note %q; masked: %v", len(kept), note, masked)
	}
}
