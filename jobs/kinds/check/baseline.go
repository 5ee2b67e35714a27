package check

import (
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// fallbackDays is how far a rule's value is sought before the last released run, which may lack it.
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

// baselineRuns returns the released runs that a `change` is compared with, of those
// that are usable. Of a day with several slots it takes the one nearest in time of day.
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
	// The period moves back to the last good day, however long ago that was. Otherwise bad
	// data would only have to last in order to pass, and would then be the baseline.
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
func (p past) storedBaseline(r *rule, a against) ([]reading, error) {
	runs, err := p.baselineRuns(a, func(run jobs.Run) bool {
		_, found := r.valueIn(run)
		return found
	})
	return mapped(runs, func(run jobs.Run) reading {
		value, _ := r.valueIn(run)
		return reading{p.slotOf(run), value}
	}), err
}

// valueIn finds the rule's value in an earlier run: that of any rule which measured
// the same or, after an edit, that of the rule which had the id that the config sets.
func (r *rule) valueIn(run jobs.Run) (decimal.Decimal, bool) {
	i := slices.IndexFunc(run.Rules, func(result jobs.RuleResult) bool { return result.Measured.Of == r.measures })
	if i < 0 && r.chosenID {
		i = slices.IndexFunc(run.Rules, func(result jobs.RuleResult) bool { return result.ID == r.id })
	}
	if i < 0 {
		return decimal.Zero, false
	}
	return parseNumber(run.Rules[i].Measured.Number)
}

// hasPartitions reports whether a rule reads other rows for each date.
func (g *group) hasPartitions(r *rule) bool {
	return g.table.HasDates() || g.where.HasDates() || r.where.HasDates()
}

// partition is the rows that a rule would have read in an earlier run.
type partition struct {
	view
	run              jobs.Run
	where, aggregate string
}

// openPartition fails if the partition's table is gone, for example.
func (e *evaluation) openPartition(ctx context.Context, run jobs.Run) (p partition, err error) {
	slot := run.Slot.In(e.slot.Location())
	p = partition{view: e.view, run: run}
	p.slot = slot
	if e.group.table.HasDates() {
		p.Table = warehouse.Table{}
	}
	if p.view, err = p.open(ctx, e.session, e.group.table, e.group.where); err != nil {
		return p, err
	}
	if p.where, err = p.expression(e.rule.where); err != nil {
		return p, err
	}
	p.aggregate, err = p.measure(e.rule.sql)
	e.hold(p.view)
	return p, err
}

// remeasure takes the metric of an earlier partition. It reports false unless the partition
// still has as many rows as that run checked, since rows that nobody accepted are no baseline.
func (p partition) remeasure(ctx context.Context, s warehouse.Session, table string) (reading, bool, error) {
	counts, err := warehouse.One(ctx, s, "SELECT "+list([]string{p.countOf(""), p.countOf(p.where)})+" "+p.from())
	if err != nil || len(counts) == 0 {
		return reading{}, false, err
	}
	all, matching := counts[0].Int(), counts[1].Int()
	unchanged := slices.ContainsFunc(p.run.Rules, func(result jobs.RuleResult) bool {
		return result.Table == table && (result.Checked == all || result.Checked == matching)
	})
	if matching == 0 || !unchanged {
		return reading{}, false, nil
	}
	row, err := warehouse.One(ctx, s, "SELECT "+warehouse.Measured(p.dialect, p.aggregate)+" "+p.from(p.where))
	if err != nil || len(row) == 0 {
		return reading{}, false, err
	}
	value, ok := numberOf(row[0])
	return reading{p.slot, value}, ok, nil
}

// WithoutBaseline implements revision.Check.
func (c *check) WithoutBaseline(history jobs.History, job string, slot time.Time) ([]revision.MissingBaseline, error) {
	var missing []revision.MissingBaseline
	earlier := past{history, job, slot}
	for _, g := range c.groups {
		for _, r := range g.rules {
			if r.change == nil || r.weak {
				continue
			}
			readings, err := earlier.storedBaseline(r, r.change.Against)
			if err != nil {
				return nil, err
			}
			if len(readings) == 0 {
				missing = append(missing, revision.MissingBaseline{Rule: r.id, HasPartitions: g.hasPartitions(r)})
			}
		}
	}
	return missing, nil
}

// longestBaseline is how many days of earlier runs the check's rules compare with.
func (c *check) longestBaseline() (most int) {
	for _, g := range c.groups {
		for _, r := range g.rules {
			if r.change != nil {
				days, _ := r.change.Against.parts()
				most = max(most, days)
			}
		}
	}
	return most
}
