package locale_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/locale"
)

func unreachable(source, cause any) locale.Text {
	return locale.New("error:unreachable_because", "source", source, "cause", cause)
}

func TestAStoredTextReadsInEitherLanguage(t *testing.T) {
	text := unreachable(locale.Names("dw", "", "{{.cause}}"), unreachable(1500, locale.New("error:timed_out")))
	stored, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(stored), "cannot reach") {
		t.Errorf("wording was stored: %s", stored)
	}
	var read locale.Text
	if err := json.Unmarshal(stored, &read); err != nil || !read.Equal(text) {
		t.Fatalf("%s was read as %q, %v", stored, read, err)
	}
	if got, want := read.In(locale.English), "cannot reach dw, {{.cause}}: cannot reach 1,500: timed out"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := read.In(locale.Chinese), "无法连接 dw、{{.cause}}：无法连接 1,500：超时"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherStoredFormsStillShow(t *testing.T) {
	for name, c := range map[string]struct{ stored, en, zh string }{
		"format 1":               {`{"en":"cancelled","zh":"已取消"}`, "cancelled", "已取消"},
		"format 1 in a receipt":  {`{"En":"cancelled","Zh":"已取消"}`, "cancelled", "已取消"},
		"format 1, untranslated": {`{"en":"exit 3"}`, "exit 3", "exit 3"},
		"a plain string":         {`"exit 3"`, "exit 3", "exit 3"},
		"nothing":                {`null`, "", ""},
		"an unknown code":        {`{"code":"later:thing","args":{"job":"a"}}`, "later:thing job=a", "later:thing job=a"},
	} {
		t.Run(name, func(t *testing.T) {
			var text locale.Text
			if err := json.Unmarshal([]byte(c.stored), &text); err != nil {
				t.Fatal(err)
			}
			if en, zh := text.In(locale.English), text.In(locale.Chinese); en != c.en || zh != c.zh {
				t.Errorf("got %q and %q", en, zh)
			}
		})
	}
}

func TestMapReachesEveryArgumentAndLeavesTheOriginal(t *testing.T) {
	text := unreachable(locale.Names("a", "13800138000"), unreachable("b", 13800138000))
	masked := text.Map(func(s string) string { return strings.ReplaceAll(s, "0013", "****") })
	if got, want := masked.String(), "cannot reach a, 138****8000: cannot reach b: 138****8000"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if strings.Contains(text.String(), "*") {
		t.Errorf("the original became %q", text)
	}
}

func BenchmarkSay(b *testing.B) {
	for b.Loop() {
		unreachable("dw", 1500).In(locale.Chinese)
	}
}

func FuzzAStoredTextKeepsItsCharacters(f *testing.F) {
	for _, seed := range []string{"", `"\`, "\x00\b\f\n\x1f\x7f", "<&>\u2028", "订单😀", "\xff\xe8\xae", `\ud83d`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		stored, err := json.Marshal(unreachable(s, locale.Names(s, "b")))
		if err != nil {
			t.Fatal(err)
		}
		valid := string([]rune(s))
		var read locale.Text
		if err := json.Unmarshal(stored, &read); err != nil || !read.Equal(unreachable(valid, locale.Names(valid, "b"))) {
			t.Errorf("%s was read as %q, %v", stored, read, err)
		}
	})
}
