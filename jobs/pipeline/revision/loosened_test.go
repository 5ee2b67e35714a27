package revision

import (
	"slices"
	"testing"

	"github.com/sluicebot/sluice/configs"
)

func TestWhichEditsLoosenARule(t *testing.T) {
	rule := func(options string) []Rule {
		settings := configs.NewLoader(&configs.Secrets{}).Parse("rule.yaml", []byte("{"+options+"}")).Settings()
		r := Rule{ID: "r", Settings: settings}
		r.Measures = r.setting("where")
		return []Rule{r}
	}
	loosens := func(before, after string) bool {
		findings := diffDefinitions(Definition{}, Definition{}, pairRules(rule(before), rule(after)))
		if len(findings) == 0 {
			t.Errorf("no change was found from {%s} to {%s}", before, after)
		}
		return slices.ContainsFunc(findings, func(f finding) bool { return f.loosens })
	}
	for _, c := range []struct{ strict, loose string }{
		{"max: 9", "max: 10"}, {"max: 9", ""}, {"min: -1", "min: -1_000"}, {"min: 0", ""},
		{"", "allow: 1"}, {"", "allow: 0.1%"}, {"allow: 1%", "allow: 2%"}, {"", "tolerance: 0.01"},
		{"max_age: 90m", "max_age: 2h"}, {"change: {max: 20%}", "change: {max: 100%}"}, {"change: {against: 1d, max: 1}", ""},
		{"", "weak: yes"}, {"weak: false", "weak: true"}, {"blank: true", ""}, {"exact: true", "exact: false"}, {"nulls: bad", ""},
		{"values: [a]", "values: [b, a]"}, {"", "where: a = 1"}, {"columns: {a: int, b: int}", "columns: {a: int}"},
		{"columns: [a, b]", "columns: [a]"},
	} {
		if !loosens(c.strict, c.loose) || loosens(c.loose, c.strict) {
			t.Errorf("{%s} is not seen as stricter than {%s}", c.strict, c.loose)
		}
	}
	for _, c := range [][2]string{
		{"regex: a", "regex: b"}, {"allow: 5", "allow: 1%"}, {"where: a = 1", "where: a = 2"},
		{"to: {columns: [a, b]}", "to: {columns: [b, a]}"},
	} {
		if !loosens(c[0], c[1]) || !loosens(c[1], c[0]) {
			t.Errorf("either of {%s} and {%s} may be looser than the other", c[0], c[1])
		}
	}
	if loosens("name: a", "name: b") {
		t.Error("a new name loosens the rule")
	}
}
