//go:build linux

package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
)

// attempts are the attempts of one run, oldest first.
type attempts []harness.Run

func (a attempts) last() harness.Run { return a[len(a)-1] }

func (a attempts) count(match func(harness.Run) bool) (n int) {
	for _, run := range a {
		if match(run) {
			n++
		}
	}
	return n
}

func started(run harness.Run) bool  { return run.Started != "" }
func ended(run harness.Run) bool    { return run.State != "waiting" && run.State != "running" }
func isPass(run harness.Run) bool   { return run.State == "passed" }
func approved(run harness.Run) bool { return run.ApprovedBy != "" }
func released(run harness.Run) bool { return isPass(run) || approved(run) }

// history is every run that the API has shown.
type history struct {
	runs   map[task]attempts
	active map[int]bool // the days on which anything may have changed
	fresh  []task       // those of the active days, at the last check
}

func newHistory() history { return history{runs: map[task]attempts{}, active: map[int]bool{}} }

// oldestDay is the first day whose runs cannot have been deleted by retention.
func (w *world) oldestDay() int {
	if *soak > 0 {
		return max(dayOf(w.latest)-keptDays+2, 0)
	}
	return 0
}

func (w *world) revisitAll() {
	for day := w.oldestDay(); day <= dayOf(w.latest); day++ {
		w.active[day] = true
	}
}

// checkRuns checks the runs of every unfinished day against promises 2, 3 and 5.
func (w *world) checkRuns() {
	w.active[dayOf(w.latest)], w.active[max(dayOf(w.latest)-1, 0)] = true, true
	days := slices.Sorted(maps.Keys(w.active))
	before := w.sideEffects(days[0])
	w.fresh = nil
	for _, day := range days {
		w.readDay(day)
	}
	after := w.sideEffects(days[0])
	clear(w.active)
	for _, k := range w.fresh {
		w.checkUpstream(k)
		w.checkSideEffects(k, before[k], after[k])
		if !released(w.runs[k].last()) {
			w.active[k.day] = true
		}
	}
}

// readDay fails on a run that is doubled, lost or missing.
func (w *world) readDay(day int) {
	seen := map[task]bool{}
	for _, run := range w.Runs("date=" + night{day: day}.date()) {
		k, ours := taskOf(run.Job, run.Slot[:len(time.DateOnly)])
		if !ours {
			continue
		}
		if known := w.runs[k]; seen[k] || known != nil && known[0].ID != run.ID {
			w.fail("%s has a second run, %s", k, run.ID)
		}
		seen[k], w.fresh = true, append(w.fresh, k)
		w.note(k, run)
	}
	for chain := range *chains {
		for _, s := range stepsOf(chain) {
			if k := (task{s, night{chain, day}}); !seen[k] && (w.runs[k] != nil || k.slot().Before(w.Now().Add(-time.Minute))) {
				w.fail("%s has no run", k)
			}
		}
	}
}

// note records what is new about a run, and fails if its earlier history has changed.
func (w *world) note(k task, latest harness.Run) {
	known := w.runs[k]
	if latest.Attempt < len(known) {
		w.fail("%s has lost attempt %d", k, len(known))
	}
	for number := max(len(known), 1); number <= latest.Attempt; number++ {
		run := latest
		if number < latest.Attempt {
			run = harness.Run{}
			w.Get(fmt.Sprintf("/api/v1/runs/%s?attempt=%d", latest.ID, number), &run)
		}
		if number > len(known) {
			known = append(known, harness.Run{State: "waiting"})
		}
		switch was := known[number-1]; {
		case ended(was) && (was.State != run.State || approved(was) && was.ApprovedBy != run.ApprovedBy):
			w.fail("%+v became %+v", was, run)
		case !ended(was) && ended(run):
			w.judge(k, run)
		}
		known[number-1] = run
	}
	w.runs[k] = known
}

// judge checks a verdict against the planted data. Any attempt may fail or be interrupted.
func (w *world) judge(k task, run harness.Run) {
	w.figures.verdicts[run.State]++
	if k.step != waiting && k.step != checking {
		return
	}
	flaw := w.flawFor(k, run.Attempt)
	wrong := isPass(run) && flaw > 0 || run.State == "not_passed" && flaw == 0
	if k.step == checking {
		for i, rule := range run.Rules {
			bad := []int64{flaw, 0}[i]
			counted := rule.State == "PASS" || rule.State == "NOT_PASS"
			wrong = wrong || counted && (rule.Bad != bad || rule.Checked != 20) || isPass(run) && !counted
		}
		wrong = wrong || isPass(run) && len(run.Rules) != 2
	}
	if wrong {
		w.fail("a wrong verdict on a flaw of %d: %+v", flaw, run)
	}
}

// checkUpstream fails on a run that started too early, and on a release that was not stored with
// its cause.
func (w *world) checkUpstream(k task) {
	upper := task{above[k.step], k.night}
	up, own := w.runs[upper], w.runs[k]
	if up == nil {
		return
	}
	held := func(run harness.Run) bool {
		return run.State == "waiting" && !started(run) && strings.Contains(run.Reason, upper.job())
	}
	// A list of runs is not one snapshot, so read a suspect pair again, in an order that proves the
	// fault.
	if own.count(started) > 0 && up.count(released) == 0 {
		if w.note(upper, w.Latest(upper.String())); w.runs[upper].count(released) == 0 {
			w.fail("%+v started below %+v", own, up)
		}
	} else if released(up.last()) && held(own.last()) && held(w.Latest(k.String())) {
		w.fail("%+v is still held by %+v", own.last(), up.last())
	}
}

// checkSideEffects checks that the work was done for each pass, and at most once for each attempt.
func (w *world) checkSideEffects(k task, before, after int) {
	own := w.runs[k]
	most := own.count(func(run harness.Run) bool { return started(run) && run.State != "failed" })
	switch k.step {
	case waiting, checking:
		return
	case triggering:
		most, after = own.count(started), w.finished[k] // a workflow that fails has run all the same
	}
	if before > most || after < own.count(isPass) {
		w.fail("%s has done its work %d times, %d of them in full, for %+v", k, before, after, own)
	}
}

// tasks returns the recent tasks whose latest attempt matches, in an order that the seed decides.
func (w *world) tasks(match func(task, harness.Run) bool) []task {
	found := slices.DeleteFunc(slices.Clone(w.fresh), func(k task) bool { return !match(k, w.runs[k].last()) })
	slices.SortFunc(found, func(a, b task) int { return cmp.Or(a.day-b.day, a.chain-b.chain, cmp.Compare(a.step, b.step)) })
	return found
}

func (w *world) passed(s step) []task {
	return w.tasks(func(k task, run harness.Run) bool { return k.step == s && isPass(run) })
}

func (w *world) counts(k task) bool { return w.end.IsZero() || k.slot().Before(w.end) }

func (w *world) unreleased() (runs []harness.Run) {
	for _, k := range w.tasks(func(k task, run harness.Run) bool { return w.counts(k) && !released(run) }) {
		runs = append(runs, w.runs[k].last())
	}
	return runs
}
