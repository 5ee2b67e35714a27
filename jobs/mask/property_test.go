package mask

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and can override these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// fragments are the pieces that the scanners react to.
var fragments = []string{
	`"`, `'`, `\`, `\"`, `""`, `\n`, `\u59d3`, ":", "=", "=>", "：", "，", "{", "}", "[", "]", "(", ")", "<", ">", "</", "<![CDATA[", ",", ";", "&", "?", "/", "@", ".", "-",
	" ", "\n", "%", "%3D", "%25", "%40", "://", "@tcp(", "thin:", "Bearer ", "Basic ", "eyJ", "sk-", "$2a$", "BEGIN PRIVATE KEY-----", "--password ", "password ",
	"password", "token_x", "name", "value", "key", "address", "borrower", "phone", "cookie", "of", "姓名", "a", "u", "1", "１", "10.0.0.1", "13800138000", "a@b.cn",
}

func hostileText(most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, most), func(parts []string) string { return strings.Join(parts, "") })
}

func TestAnyTextIsMaskedToValidText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := hostileText(40).Draw(t, "text")
		if got := Text(text); !utf8.ValidString(got) || len(got) > 3*len(text) {
			t.Fatalf("Text gives %q", got)
		}
		// Neither a name nor a value that is not UTF-8 may cause a panic.
		broken := text[:rapid.IntRange(0, len(text)).Draw(t, "cut")]
		column := Column{Name: broken, Comment: text}
		Policy{}.Classify(column).Value(broken)
		Suspect(column, []string{broken})
	})
}

func TestMemoryGrowsInProportionToTheText(t *testing.T) {
	allocated := func(text string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Text(text)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for seed := range 100 {
		unit := hostileText(6).Example(seed)
		short, long := allocated(strings.Repeat(unit, 500)), allocated(strings.Repeat(unit, 4000))
		if long > 24*short+100_000 {
			t.Errorf("8 times as much of %q takes %d bytes instead of %d", unit, long, short)
		}
	}
}

func TestSecretsInJSONNeverSurvive(t *testing.T) {
	encode := func(value any) string {
		encoded, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return string(encoded)
	}
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom([]string{"password", "accessToken", "birth_dt", "交易密码"}).Draw(t, "key")
		secret := "ZZ" + hostileText(8).Draw(t, "secret") + "ZZ"
		var value any = map[string]any{"a": "K-204", key: rapid.SampledFrom([]any{secret, []string{secret}}).Draw(t, "value")}
		for range rapid.IntRange(0, 3).Draw(t, "depth") {
			value = rapid.SampledFrom([]any{[]any{1, value}, map[string]any{"data": value}, map[string]any{"body": encode(value)}}).Draw(t, "outer")
		}
		text := encode(value)
		if got := Text(text); strings.Contains(got, "Z") || !strings.Contains(got, "K-204") {
			t.Fatalf("%s gives %s", text, got)
		}
		cut := text[:rapid.IntRange(0, len(text)).Draw(t, "cut")]
		for _, changed := range []string{cut, "/a?q=" + url.PathEscape(strings.ReplaceAll(text, "&", ""))} {
			if got := Text(changed); strings.Contains(got, "Z") {
				t.Fatalf("%s gives %s", changed, got)
			}
		}
	})
}

// BenchmarkHostileText shows that time grows in proportion to a text's length: the rate of each
// pattern is the same at both sizes.
func BenchmarkHostileText(b *testing.B) {
	for _, unit := range []string{"token_x:", "address=10.0.0.1:/", `{"name":`, "://a:", "%25%3D", "1 ", "a@", "<pwd>"} {
		for _, size := range []int{1 << 16, 1 << 20} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%s/%d", url.PathEscape(unit), size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Text(text)
				}
			})
		}
	}
}
