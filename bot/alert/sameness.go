package alert

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
)

// runSignPrefix starts the sign of a finished run. The signs that format 1 stored have none.
const runSignPrefix = "run:"

// signOf is equal for attempts that went wrong in the same way, whatever their dates and
// however many rows were bad.
func signOf(run jobs.Run) string {
	facts := []string{string(run.State), run.Down}
	if run.Down != "" {
		return runSignPrefix + sign(facts...)
	}
	var rules []string
	for _, rule := range render.Broken(run.Rules) {
		rules = append(rules, sign(rule.ID, string(rule.State), string(rule.Fault)))
	}
	slices.Sort(rules) // moving a rule in the config changes nothing
	facts = append(facts, string(run.Fault))
	return runSignPrefix + sign(append(facts, rules...)...)
}

func sign(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// adoptFormat1Streak lets a streak that began in format 1 go on, with its count and its
// acknowledgement, if the alarm's run looks exactly like the streak's last one. Those runs
// recorded no fault, so in any doubt the failure is announced once more.
func (b *batch) adoptFormat1Streak(incident *Incident, a alarm) {
	isRunSign := func(s string) bool { return strings.HasPrefix(s, runSignPrefix) }
	signs := incident.Streak.Fingerprints
	if !isRunSign(a.sign) || len(signs) == 0 || len(incident.Open) == 0 || slices.ContainsFunc(signs, isRunSign) {
		return
	}
	last := incident.newest().Event
	if last.Kind != jobs.EventFinished {
		return
	}
	earlier, foundEarlier := b.attempt(last.Run())
	current, foundCurrent := b.attempt(a.Event.Run())
	if foundEarlier && foundCurrent && lookAlike(earlier, current) {
		incident.Streak.Fingerprints = []string{a.sign}
	}
}

func lookAlike(a, b jobs.Run) bool {
	if a.State != b.State || a.Down != b.Down {
		return false
	}
	if a.Down != "" {
		return true
	}
	return a.Reason.Equal(b.Reason) && slices.EqualFunc(render.Broken(a.Rules), render.Broken(b.Rules), func(x, y jobs.RuleResult) bool {
		return x.SameRule(y) && x.State == y.State && x.Error == y.Error
	})
}
