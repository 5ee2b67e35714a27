package flow

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
)

// The config has no cycles. But an edit that turns an entry of `after` around makes one
// together with the holds that runs have stored.

// withoutCycles returns the upstream slots of a run, less those that cannot start before the run itself is released.
func (v holdReader) withoutCycles(upstream []Target, run Target) []Target {
	seen := map[slotKey]bool{}
	return slices.DeleteFunc(upstream, func(up Target) bool {
		cycle := v.waitsFor(up, run, seen)
		if cycle {
			clear(seen)
		}
		return cycle
	})
}

// waitsFor reports whether a slot waits for a run, however many runs lie between. It skips
// the slots in seen, and adds those that it visits.
func (v holdReader) waitsFor(slot, run Target, seen map[slotKey]bool) bool {
	// Slots of earlier days are left out, since a job that waits for its own last slot has very many.
	// They could lead to the run only through an offset into the future.
	day := jobs.DayStart(run.Time, 0)
	for queue := []Target{slot}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if exactKey(t) == exactKey(run) {
			return true
		}
		pastWaiting := t.Run != nil && (t.Run.State != jobs.Waiting || !t.Run.Started.IsZero())
		if seen[exactKey(t)] || pastWaiting || t.Job.Removed || t.Time.Before(day) {
			continue
		}
		seen[exactKey(t)] = true
		queue = append(queue, v.unmetBy(t, v.standIn)...)
	}
	return false
}
