package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// change is the option of a metric that compares it with its values in earlier slots.
type change struct {
	Against against `yaml:"against,required"`
	Max     margin  `yaml:"max,required"`
}

type against string

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *against) UnmarshalText(text []byte) error {
	return configs.OneOf(a, text, "1d", "7d", "30d", "avg7d", "avg30d")
}

func (a against) parts() (days int, average bool) {
	rest, average := strings.CutPrefix(string(a), "avg")
	days, _ = strconv.Atoi(strings.TrimSuffix(rest, "d"))
	return days, average
}

// baseline is what one evaluation of a `change` compares its value with.
type baseline struct {
	*table
	*change
	readings []reading
	// partitions are measured again when the store has no readings, as after the rule was edited.
	partitions []partition
}

// find looks for the readings in the store or, failing that, for partitions to measure.
func (b *baseline) find(ctx context.Context) (err error) {
	earlier := past{b.Env.History, b.Env.Job, b.slot}
	if earlier.history == nil || b.Session == nil {
		return nil
	}
	var runs []jobs.Run
	b.readings, err = earlier.storedBaseline(b.rule)
	if err == nil && len(b.readings) == 0 && b.rule.hasPartitions() {
		runs, err = earlier.baselineRuns(b.Against, func(jobs.Run) bool { return true })
	}
	if err != nil {
		return fmt.Errorf("read the earlier runs: %w", err)
	}
	for _, run := range earlier.onePerDay(runs) {
		switch p, err := b.openPartition(ctx, run); {
		case IsFatal(ctx, err):
			return err
		case err == nil: // a table that has been dropped is no baseline, but does not fail today's rule
			b.partitions = append(b.partitions, p)
		}
	}
	return nil
}

func (b *baseline) remeasure(ctx context.Context, s warehouse.Session, _ *Findings) error {
	b.readings = nil
	for _, p := range b.partitions {
		row, err := p.remeasure(ctx, s, b.Group.Table.Render(p.slot))
		if err != nil {
			return fmt.Errorf("measure the baseline of %s: %w", jobs.BizDate(p.slot).Format(time.DateOnly), err)
		}
		if row == nil {
			continue
		}
		if value, ok := numberOf(row[0]); ok {
			b.readings = append(b.readings, reading{p.slot, value})
		}
	}
	return nil
}

func (b *baseline) judge(f *Findings) (Verdict, error) {
	value, ok := numberOf(f.Value)
	switch {
	case b.Env.History == nil:
		return Verdict{}, errors.New("`change` needs the job's earlier runs, and `sluice run` keeps none; run the job in the service")
	case !ok && f.Value.Class.IsNumber():
		return b.notFinite(f.Value)
	case !ok:
		return Verdict{}, f.notNumber()
	case len(b.readings) == 0:
		return Verdict{Broken: true, Weak: true, Problem: locale.New("rules:no_baseline", "subject", b.rule.subject(), "against", b.Against)}, nil
	}
	return b.compare(value, b.masks(f.Value))
}

// compare multiplies the value by the number of readings, so that the verdict depends on no rounded average.
func (b *baseline) compare(value decimal.Decimal, masked bool) (Verdict, error) {
	const places = 30
	n, sum := decimal.NewFromInt(int64(len(b.readings))), decimal.Zero
	for _, r := range b.readings {
		sum = sum.Add(r.value)
	}
	difference, limit := value.Mul(n).Sub(sum), b.Max
	if !limit.percent {
		limit.amount = limit.amount.Mul(n)
	}
	before, after := locale.RoundedApart(sum.DivRound(n, places), value)
	var amount string
	switch {
	case masked:
		before, after = mask.Stars, mask.Stars
	case !b.Max.percent:
		amount = locale.Rounded(difference.Abs().DivRound(n, places), b.Max.amount)
	case !sum.IsZero():
		amount = locale.RoundedPercent(difference.Mul(hundred).DivRound(sum, places).Abs(), b.Max.amount)
	}
	earlier, subject := b.describe(before), b.rule.subject()
	text := locale.New("rules:rose", "subject", subject, "amount", amount, "baseline", earlier, "value", after)
	switch {
	case difference.IsZero():
		return judged(true, locale.New("rules:unchanged", "subject", subject, "baseline", earlier))
	case difference.IsNegative():
		text = locale.New("rules:fell", "subject", subject, "amount", amount, "baseline", earlier, "value", after)
	}
	return judged(limit.covers(difference, sum), withLimit(text, b.Max))
}

// describe names the baseline by its business date, because that is the partition that has its rows.
func (b *baseline) describe(value string) locale.Text {
	if len(b.readings) > 1 {
		return locale.New("rules:baseline_average", "value", value, "count", len(b.readings))
	}
	day := jobs.BizDate(b.readings[0].slot)
	days := int(jobs.BizDate(b.slot).Sub(day).Round(configs.Day) / configs.Day)
	if days == 0 {
		return locale.New("rules:baseline_same_day", "value", value, "date", day.Format(time.DateOnly))
	}
	return locale.New("rules:baseline_day", "value", value, "date", day.Format(time.DateOnly), "count", days)
}

// partition is the rows that a rule would have read in an earlier run.
type partition struct {
	View
	run              jobs.Run
	where, aggregate string
}

// hasPartitions reports whether the rule reads different rows for each date.
func (r *Rule) hasPartitions() bool {
	return r.group.Table.HasDates() || r.group.Where.HasDates() || r.Where.HasDates()
}

// openPartition fails if, for example, the partition's table is gone.
func (t *table) openPartition(ctx context.Context, run jobs.Run) (p partition, err error) {
	p = partition{View: t.View, run: run}
	p.slot = run.Slot.In(t.slot.Location())
	if t.Group.Table.HasDates() {
		p.Table = warehouse.Table{}
	}
	if p.View, err = p.open(ctx, t.Group.Table, t.Group.Where); err != nil {
		return p, err
	}
	if p.where, err = p.expression(t.rule.Where); err != nil {
		return p, err
	}
	t.hold(p.View)
	p.aggregate, err = p.measure(t.rule.SQL)
	return p, err
}

// remeasure selects the metric of an earlier partition. It returns no row unless the partition still
// has as many rows as that run checked, since rows that nobody accepted are no baseline.
func (p partition) remeasure(ctx context.Context, s warehouse.Session, table string) ([]warehouse.Value, error) {
	counts, err := warehouse.One(ctx, s, "SELECT "+p.CountOf("")+", "+p.CountOf(p.where)+" "+p.From())
	if err != nil || counts == nil {
		return nil, err
	}
	all, matching := counts[0].Int(), counts[1].Int()
	unchanged := slices.ContainsFunc(p.run.Rules, func(result jobs.RuleResult) bool {
		return result.Table == table && (result.Checked == all || result.Checked == matching)
	})
	if matching == 0 || !unchanged {
		return nil, nil
	}
	return warehouse.One(ctx, s, "SELECT "+warehouse.Measured(p.Dialect, p.aggregate)+" "+p.From(p.where))
}
