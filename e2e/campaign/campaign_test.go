//go:build linux

// Package campaign puts the built binary through a hard night, and checks its promises
// from outside. docs/reliability.md has the long forms.
//
// A round plans what people will do, has them do it during one fault, ends the fault,
// and compares everything that can be seen by then with the truth.
package campaign

import (
	"flag"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the data, the commands and the faults")
	kills  = flag.Int("kills", 8, "send at least this many SIGKILLs, with the other faults between them")
	chains = flag.Int("chains", 12, "daily pipelines, of three or four jobs each")
	soak   = flag.Duration("soak", 0, "in place of the faults, this long of steady load")
	trace  = flag.Bool("rounds", false, "log each round")
)

func TestMain(m *testing.M) { servers.Main(m) }

func TestCampaign(t *testing.T) {
	w := newWorld(t)
	w.warmUp()
	if *soak > 0 {
		w.soak(*soak)
	} else {
		for _, f := range w.order() {
			w.round(f)
		}
	}
	w.finish()
	w.report()
}

// order spreads the other faults between the kills: each at least once, and all equally often.
func (w *world) order() (all []fault) {
	const killsPerFault = 2
	for len(all) == 0 || len(all)*killsPerFault < *kills {
		for _, i := range w.Perm(len(faults)) {
			all = append(all, faults[i])
		}
	}
	for i := range *kills {
		all = append(all, sigkills[i%len(sigkills)])
	}
	w.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// warmUp gives people some runs to act on.
func (w *world) warmUp() {
	w.until("the first runs", func() bool {
		w.pass(w.minutes(60, 90))
		w.check()
		return len(w.passed(checking)) > 1 && len(w.passed(waiting)) > 1
	})
}

func (w *world) round(f fault) {
	w.stage = f.name
	began := time.Now()
	w.plant()
	w.plan()
	f.inject(w)
	w.figures.faults[f.name]++
	ended := time.Now()
	w.check()
	if *trace {
		w.t.Logf("%s: %s took %v, and its check %v", w.Now().Format(time.DateTime), f.name, ended.Sub(began).Round(time.Millisecond), time.Since(ended).Round(time.Millisecond))
	}
}

// check runs after each fault. It ignores what is merely late, which finish waits for.
func (w *world) check() {
	w.settle()
	posts := w.collect() // before the runs, so that each is about an attempt that is known
	w.checkRuns()
	w.checkEffects()
	w.checkPosts(posts)
	w.checkTables()
	w.checkPages()
	w.keepUp()
}

// finish has people resolve every run so far, and waits for all expected messages.
func (w *world) finish() {
	w.stage = "the end"
	w.end = w.latest
	w.until("every run to be released", func() bool {
		w.plant()
		w.mendAll()
		w.check()
		return len(w.unreleased()) == 0
	}, func() any { return w.unreleased() })
	w.until("every message", func() bool {
		w.resend()
		w.plant()
		w.check()
		return len(w.unreported()) == 0
	}, func() any { return w.unreported() })
	w.revisitAll()
	w.check()
	w.checkNothingElse()
}

// checkNothingElse looks for problems that no message shows, and for checks that never had anything
// to check.
func (w *world) checkNothingElse() {
	if dead := w.metrics()["sluice_dead_letters"]; dead > 0 {
		w.fail("%v dead letters are left: %s", dead, w.Do("status").Text)
	}
	if rejected := w.slack.Rejected(); len(rejected) > w.slackRefusals {
		w.fail("Slack refused %q", rejected[w.slackRefusals:])
	}
	w.checkWatchedRows()
	w.checkTextArrived()
}
