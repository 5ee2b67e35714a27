package regex

import (
	"flag"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still give another
	m.Run()
}

// re2 is Go's own flavour, with a low limit on repeats so that they are split.
var re2 = Flavor{Engine: "Go", Begin: `\A`, End: `\z`, Group: "(?:", Any: `(?s:.)`, Rune: HexRune, MaxRepeat: 2}

func regexes() *rapid.Generator[string] {
	atom := rapid.SampledFrom([]string{"a", "ab", ".", "(?s:.)", `\s`, `\S`, `\n`, `[^a]`, `[\x00-b]`, `[^\x00-\x{10ffff}]`, "(?i:k)", `\p{Han}`, `\]`, "-", "(a|b|)", "^", "$"})
	term := rapid.Custom(func(t *rapid.T) string {
		return "(?:" + atom.Draw(t, "atom") + ")" + rapid.SampledFrom([]string{"", "", "*", "+?", "?", "{3}", "{1,5}", "{3,}"}).Draw(t, "repeat")
	})
	return rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "^"}).Draw(t, "start") + strings.Join(rapid.SliceOfN(term, 0, 3).Draw(t, "terms"), "") +
			rapid.SampledFrom([]string{"", "$", "|b"}).Draw(t, "end")
	})
}

func texts(alphabet string) *rapid.Generator[string] {
	return rapid.StringOfN(rapid.RuneFrom([]rune(alphabet)), 0, 6, -1)
}

func TestATranslationMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := regexes().Draw(t, "regex")
		re, _ := Parse(source)
		translated, err := re.Translate(re2)
		if err != nil {
			t.Fatal(err)
		}
		before, after := regexp.MustCompile(source), regexp.MustCompile(translated)
		for _, text := range rapid.SliceOfN(texts("aaab \nK\u212a中]-"), 20, 20).Draw(t, "texts") {
			if before.MatchString(text) != after.MatchString(text) {
				t.Fatalf("%s differs on %q", translated, text)
			}
		}
	})
}

func TestEveryLineMatchesOnlyIfEachLineDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := regexes().Draw(t, "regex")
		re, _ := Parse(source)
		every, ok := re.EveryLine()
		if !ok {
			return
		}
		translated, _ := every.Translate(re2)
		one, all := regexp.MustCompile(source), regexp.MustCompile(translated)
		for _, lines := range rapid.SliceOfN(rapid.SliceOfN(texts("aaab 中"), 1, 3), 20, 20).Draw(t, "texts") {
			want := true
			for _, line := range lines {
				want = want && one.MatchString(line)
			}
			if all.MatchString(strings.Join(lines, "\n")+"\n") != want {
				t.Fatalf("%s is wrong about %q", translated, lines)
			}
		}
	})
}

func TestWhatAnEngineLacksIsRefused(t *testing.T) {
	for _, source := range []string{`\bword`, `(?m)^a`} {
		re, _ := Parse(source)
		if _, err := re.Translate(re2); err == nil || !strings.Contains(err.Error(), "Go cannot match") {
			t.Errorf("%s: got %v", source, err)
		}
		if _, ok := re.EveryLine(); ok {
			t.Errorf("%s looks beyond its line, and was joined", source)
		}
	}
}

// FuzzRegex holds each rewriting of any regex against Go's own reading of it.
func FuzzRegex(f *testing.F) {
	for _, source := range []string{`^(?i)k[\d-]+.$`, `(a|b|){2,5}\z`, `[^\x00-\x{10ffff}]*`, `^\PL{3,}(?s:.)?`, `\Q.*\E|[[:^alpha:]\]]`, `^(?:$)*`} {
		f.Add(source, "K1-中", "a\nb")
	}
	f.Fuzz(func(t *testing.T, source, first, second string) {
		oracle, err := regexp.Compile(source)
		if err != nil || len(source) > 100 || !utf8.ValidString(first) || !utf8.ValidString(second) {
			return
		}
		re, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		agrees := func(re *Regex, text string, want bool) {
			translated, err := re.Translate(re2)
			if err != nil {
				return // refused, which is never wrong
			}
			if got := regexp.MustCompile(translated).MatchString(text); got != want {
				t.Fatalf("%s as %s gives %t on %q", source, translated, got, text)
			}
		}
		agrees(re, first, oracle.MatchString(first))
		agrees(re, second, oracle.MatchString(second))
		if every, ok := re.EveryLine(); ok && !strings.Contains(first+second, "\n") {
			agrees(every, first+"\n"+second+"\n", oracle.MatchString(first) && oracle.MatchString(second))
		}
		if bytes := latin1(first); re.IsASCII() && oracle.MatchString(bytes) != oracle.MatchString(first) {
			t.Fatalf("%s is taken for ASCII, but differs on the bytes of %q", source, first)
		}
	})
}

// latin1 makes a character of each byte.
func latin1(text string) string {
	var runes []rune
	for _, b := range []byte(text) {
		runes = append(runes, rune(b))
	}
	return string(runes)
}
