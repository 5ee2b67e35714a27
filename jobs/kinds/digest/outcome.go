package digest

import "github.com/sluicebot/sluice/jobs"

// outcome is how a run has turned out, over all its attempts.
type outcome int

const (
	passedFirstTime outcome = iota
	fixed                   // it passed after an attempt that ended badly
	approved                // a person released it without a pass
	rejected
	stillOpen  // it ended badly and has been neither fixed nor decided, or it is stale
	unfinished // it waits or runs, and has had no bad attempt
)

// outcomeOf reads from the store only for the few runs that were decided or repeated.
func outcomeOf(store Store, b jobs.RunSummary) (outcome, error) {
	switch {
	case b.Decided:
		run, _, err := store.Attempt(b.Ref)
		if run.Approved != nil {
			return approved, err
		}
		return rejected, err
	case b.State.Bad():
		return stillOpen, nil
	case b.WaitApproved:
		return approved, nil
	}
	wentWrong, err := hadBadAttempt(store, b.Ref)
	switch {
	case b.State == jobs.Passed && wentWrong:
		return fixed, err
	case b.State == jobs.Passed:
		return passedFirstTime, err
	case wentWrong:
		return stillOpen, err
	}
	return unfinished, err
}

// hadBadAttempt reports whether an attempt before the given one ended badly, or was a wait
// that a person had to end.
func hadBadAttempt(store Store, latest jobs.Ref) (bool, error) {
	for number := 1; number < latest.Attempt; number++ {
		run, _, err := store.Attempt(jobs.Ref{ID: latest.ID, Attempt: number})
		if err != nil {
			return false, err
		}
		if run.State.Bad() || run.Approved != nil {
			return true, nil
		}
	}
	return false, nil
}

// count adds a run to the period that its slot is in.
func (d *Digest) count(b jobs.RunSummary, result outcome) {
	i := periods - 1
	for i > 0 && b.Slot.Before(d.Trend[i].From) {
		i--
	}
	if result == unfinished {
		if i == periods-1 {
			d.Unfinished++
		}
		return
	}
	point := &d.Trend[i]
	point.Ended++
	switch result {
	case passedFirstTime:
		point.Passed++
	case fixed:
		point.Fixed++
	case approved:
		point.Approved++
	case rejected:
		point.Rejected++
	}
}
