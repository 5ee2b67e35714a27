package engines

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs"
)

func TestRegexesMeanWhatRE2Means(t *testing.T) {
	patterns := []string{
		`^a`, `a$`, `^$`, `^.$`, `^a.b$`, `(?s)^a.b$`, `(?i)^ab`, `(?i)é`, `(?m)^b$`, `^\d+$`, `\D`, `^\w+$`, `\s`, `\bab\b`, `^[a-z]*$`, `[^a-z]`,
		`^\p{Han}+$`, `[\]\-^\\]`, `'|"`, `^(a|ab)(1|b1)$`, `^.{2,3}$`, `[[:upper:]]`, `😀`, `a b`, `#|&&`, `^[\x00-\x7f]+$`,
	}
	alphabet := []string{"a", "a", "b", "A", "B", "1", "٣", "é", "É", "中", "😀", " ", "\u00a0", "\n", "\r", "_", "-", `\`, "'", "]", "#"}
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{"", "a\n", "a\nb", "ab1", "a b", "中文", "\nb\n"}
	for len(values) < 300 {
		var text string
		for range 1 + random.IntN(4) {
			text += alphabet[random.IntN(len(alphabet))]
		}
		values = append(values, text)
	}
	rules := []expectation{{rule: `{length: v, max: 2}`}}
	for _, pattern := range patterns {
		rules = append(rules, expectation{rule: fmt.Sprintf("{pattern: v, regex: %q}", pattern)})
	}
	for id, v := range values {
		for i := range rules {
			if i == 0 && utf8.RuneCountInString(v) > 2 || i > 0 && !regexp.MustCompile(patterns[i-1]).MatchString(v) {
				rules[i].bad = append(rules[i].bad, id)
			}
		}
	}
	onEach(t, func(s scene) {
		s.column("varchar(40)", values...)
		s.expect(rules...)
	})
}

func TestARegexThatAnEngineGivesUpOnIsNeverAWrongCount(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("text", strings.Repeat("a", 26)+"c")
		results, _ := s.check("t", `{pattern: v, regex: "^(a+)+b|c$"}`, `{not_null: v}`)
		if got := results[0]; got.State == jobs.RuleNotPass || results[1].State != jobs.RulePass {
			s.Errorf("got %+v", results)
		}
	})
}

// randomRegex draws from all of RE2's operators, and from characters that mean something to some engine.
func randomRegex(r *rand.Rand, depth int) string {
	pick := func(all ...string) string { return all[r.IntN(len(all))] }
	var regex string
	for range r.IntN(4) {
		atom := pick("a", "b", "ab", ".", "(?s:.)", `\s`, `\S`, `\d`, `\W`, `\n`, `\r`, "[^a]", `[\x01-b]`, `[^\x00-\x{10ffff}]`, "(?i:k)", "(?i:ß)",
			`\p{Han}`, `\PL`, `[\]\[:^&-]`, `\\`, "'", " ", "#", "😀", "[😀-😁]", "^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`)
		if depth > 0 && r.IntN(4) == 0 {
			atom = randomRegex(r, depth-1) + "|" + randomRegex(r, depth-1)
		}
		regex += "(?:" + atom + ")" + pick("", "", "", "*", "+?", "?", "{0}", "{2}", "{1,3}", "{2,}")
	}
	return pick("", "^") + regex + pick("", "$")
}

var (
	regexSeed  = flag.Uint64("regex.seed", 1, "of the random regexes")
	regexCount = flag.Int("regex.count", 40, "how many random regexes each engine matches")
)

func TestRandomRegexesMeanWhatRE2Means(t *testing.T) {
	r := rand.New(rand.NewPCG(*regexSeed, 0))
	alphabet, values := []rune("aaabbk\u212aK1٣ßẞ中😀 \u0085\u2028\n\r-\\']#"), make([]string, 120)
	for i := range values {
		for range r.IntN(5) {
			values[i] += string(alphabet[r.IntN(len(alphabet))])
		}
	}
	var rules []expectation
	for len(rules) < *regexCount {
		re, err := regexp.Compile(randomRegex(r, 2))
		if err != nil {
			continue
		}
		e := expectation{rule: fmt.Sprintf("{pattern: v, regex: %q}", re)}
		for id, v := range values {
			if !re.MatchString(v) {
				e.bad = append(e.bad, id)
			}
		}
		rules = append(rules, e)
	}
	onEach(t, func(s scene) {
		s.column("varchar(40)", values...)
		for some := range slices.Chunk(rules, 20) {
			s.expect(some...)
		}
	})
}
