package alert

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// runPrefix starts the fingerprint of a finished run. Those that format 1 stored have no prefix.
const runPrefix = "run:"

// fingerprintOf is equal for attempts that failed in the same way, whatever their dates and
// however many rows were bad.
func fingerprintOf(run jobs.Run) string {
	facts := []string{string(run.State), run.Down}
	if run.Down == "" {
		facts = append(facts, string(run.Fault))
		for _, rule := range render.Broken(run.Rules) {
			facts = append(facts, hash(rule.ID, string(rule.State), string(rule.Fault)))
		}
		slices.Sort(facts) // moving a rule in the config must change nothing
	}
	return runPrefix + hash(facts...)
}

func hash(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// adoptFormat1Streak continues a streak that began in format 1, with its count and its ack, if the
// run looks exactly like the streak's last one. Those runs recorded no fault, so if there is any
// doubt, the failure is announced once more.
func adoptFormat1Streak(reads *flow.View, incident *Incident, run jobs.Run) {
	last, fingerprints := incident.About(), incident.Streak.Fingerprints
	isCurrent := func(fingerprint string) bool { return strings.HasPrefix(fingerprint, runPrefix) }
	if last.Kind != jobs.EventFinished || len(fingerprints) == 0 || slices.ContainsFunc(fingerprints, isCurrent) {
		return
	}
	if earlier, _ := reads.Attempt(last.Run()); lookAlike(earlier, run) {
		incident.Streak.Fingerprints = []string{fingerprintOf(run)}
	}
}

func lookAlike(a, b jobs.Run) bool {
	sameResult := func(x, y jobs.RuleResult) bool { return x.SameRule(y) && x.State == y.State && x.Error == y.Error }
	sameDetails := a.Reason.Equal(b.Reason) && slices.EqualFunc(render.Broken(a.Rules), render.Broken(b.Rules), sameResult)
	return a.State == b.State && a.Down == b.Down && (a.Down != "" || sameDetails)
}
