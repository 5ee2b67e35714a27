package rules

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
)

// fallbackDays is how far back from the last released run we look for a value, in case that run lacks one.
const fallbackDays = 35

// reading is a metric's value in an earlier slot that passed or was approved.
type reading struct {
	slot  time.Time
	value decimal.Decimal
}

// past is the earlier runs of a job, as seen from one slot.
type past struct {
	history jobs.History
	job     string
	slot    time.Time
}

// baselineRuns returns the released and usable runs that a `change` compares with. From a day
// with several slots, it takes the slot that is nearest in time of day.
func (p past) baselineRuns(a against, usable func(jobs.Run) bool) ([]jobs.Run, error) {
	between := func(from, to time.Time) ([]jobs.Run, error) {
		runs, err := p.history.Between(p.job, from, to)
		return slices.DeleteFunc(runs, func(run jobs.Run) bool { return !run.Released() || !usable(run) }), err
	}
	days, average := a.parts()
	from, to := jobs.DayStart(p.slot, -days), jobs.DayStart(p.slot, 1-days)
	if average {
		to = jobs.DayStart(p.slot, 0)
	}
	runs, err := between(from, to)
	if err != nil || len(runs) > 0 {
		return p.onePerDay(runs), err
	}
	if average {
		if runs, err = between(to, p.slot); err != nil || len(runs) > 0 {
			return runs, err
		}
	}
	// The period moves back to the last good day, however long ago that was. Otherwise bad data
	// that lasted long enough would pass for lack of a baseline, and would then become the
	// baseline.
	last, found, err := p.history.LastReleased(p.job, from)
	if err != nil || !found {
		return nil, err
	}
	runs, err = between(jobs.DayStart(p.slotOf(last), -fallbackDays), jobs.DayStart(p.slotOf(last), 1))
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	runs = p.onePerDay(runs)
	if !average {
		return runs[len(runs)-1:], nil
	}
	from = jobs.DayStart(p.slotOf(runs[len(runs)-1]), 1-days)
	return slices.DeleteFunc(runs, func(run jobs.Run) bool { return run.Slot.Before(from) }), nil
}

func (p past) slotOf(run jobs.Run) time.Time { return run.Slot.In(p.slot.Location()) }

func (p past) onePerDay(runs []jobs.Run) []jobs.Run {
	sinceMidnight := func(t time.Time) time.Duration {
		hour, minute, second := t.Clock()
		return time.Duration(hour*3600+minute*60+second) * time.Second
	}
	distance := func(run jobs.Run) time.Duration { return (sinceMidnight(p.slotOf(run)) - sinceMidnight(p.slot)).Abs() }
	day := func(run jobs.Run) time.Time { return jobs.DayStart(p.slotOf(run), 0) }
	var kept []jobs.Run
	for _, run := range runs {
		switch last := len(kept) - 1; {
		case last < 0 || !day(kept[last]).Equal(day(run)):
			kept = append(kept, run)
		case distance(run) <= distance(kept[last]):
			kept[last] = run
		}
	}
	return kept
}

// storedBaseline returns the values that earlier runs measured for a rule.
func (p past) storedBaseline(r *Rule) ([]reading, error) {
	runs, err := p.baselineRuns(r.change.Against, func(run jobs.Run) bool {
		_, found := r.valueIn(run)
		return found
	})
	return mapped(runs, func(run jobs.Run) reading {
		value, _ := r.valueIn(run)
		return reading{p.slotOf(run), value}
	}), err
}

// valueIn finds the rule's value in an earlier run. It comes from any rule that measured the same
// thing or, if the rule has been edited since, from the rule with the id that the config gives.
func (r *Rule) valueIn(run jobs.Run) (decimal.Decimal, bool) {
	i := slices.IndexFunc(run.Rules, func(result jobs.RuleResult) bool { return result.Measured.Of == r.measures })
	if i < 0 && r.chosenID {
		i = slices.IndexFunc(run.Rules, func(result jobs.RuleResult) bool { return result.ID == r.ID })
	}
	if i < 0 {
		return decimal.Zero, false
	}
	return parseNumber(run.Rules[i].Measured.Number)
}

// WithoutBaseline implements revision.Check.
func (s *Set) WithoutBaseline(history jobs.History, job string, slot time.Time) (missing []revision.MissingBaseline, err error) {
	for _, r := range s.rules {
		if r.change == nil || r.Weak {
			continue
		}
		readings, err := past{history, job, slot}.storedBaseline(r)
		if err != nil {
			return nil, err
		}
		if len(readings) == 0 {
			missing = append(missing, revision.MissingBaseline{Rule: r.ID, HasPartitions: r.hasPartitions()})
		}
	}
	return missing, nil
}

// BaselineDays is how many days of earlier runs the rules compare with.
func (s *Set) BaselineDays() (most int) {
	for _, r := range s.rules {
		if r.change != nil {
			days, _ := r.change.Against.parts()
			most = max(most, days)
		}
	}
	return most
}
