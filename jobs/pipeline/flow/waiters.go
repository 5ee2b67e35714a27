package flow

import (
	"maps"
	"slices"
)

// waiters indexes the runs that wait for an upstream run, so that a release wakes only those.
type waiters map[slotKey]map[*liveRun]bool

// add records that a run waits for one upstream run, or for any run on one day of a job.
func (w waiters) add(r *liveRun, key slotKey) {
	r.blockedBy = key
	if w[key] == nil {
		w[key] = map[*liveRun]bool{}
	}
	w[key][r] = true
}

func (w waiters) remove(r *liveRun) {
	delete(w[r.blockedBy], r)
	if len(w[r.blockedBy]) == 0 {
		delete(w, r.blockedBy)
	}
	r.blockedBy = slotKey{}
}

// of returns the runs that may be waiting for an upstream run, oldest first.
func (w waiters) of(up *liveRun) []*liveRun {
	var runs []*liveRun
	for _, key := range slices.Compact([]slotKey{dayKey(up.Job, up.Slot), {up.Job, up.Slot.Unix()}}) {
		runs = slices.AppendSeq(runs, maps.Keys(w[key]))
	}
	slices.SortFunc(runs, byID)
	return runs
}
