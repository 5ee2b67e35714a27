package jobs

import (
	"testing"

	"github.com/sluicebot/sluice/jobs/locale"
)

func TestARuleFindsItsResultFromFormat1UnderAnOlderDefaultName(t *testing.T) {
	stored := func(target, name string) RuleResult {
		return RuleResult{Kind: "range", Table: "loans", Target: target, Name: locale.Verbatim(name)}
	}
	rule := stored("amount", "amount is at least 0 where paid")
	rule.ID = "today"
	another := rule
	another.ID = "another"

	for name, c := range map[string]struct {
		results []RuleResult
		want    int
	}{
		"the only one on its column": {[]RuleResult{stored("rate", "rate is at least 0"), stored("amount", "amount is at least 0")}, 1},
		"one of two on its column":   {[]RuleResult{stored("amount", "amount is at most 9"), stored("amount", "amount is at least 0")}, -1},
		"the one with its name":      {[]RuleResult{stored("amount", "amount is at most 9"), stored("amount", rule.Name.String())}, 1},
		"a result with another id":   {[]RuleResult{another}, -1},
	} {
		if got := rule.IndexIn(c.results); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
