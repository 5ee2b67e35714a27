package check

import (
	"context"
	"errors"
	"fmt"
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

// change compares a metric with its values in earlier slots.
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
	*change
	e        *evaluation
	readings []reading
	// partitions are measured again when the store has no readings, as after the rule was edited.
	partitions []partition
}

func (c *change) findBaseline(ctx context.Context, e *evaluation) (*baseline, error) {
	b := &baseline{change: c, e: e}
	earlier := past{e.run.attempt.History, e.run.attempt.Job, e.slot}
	if earlier.history == nil || e.planned {
		return b, nil
	}
	var err error
	if b.readings, err = earlier.storedBaseline(e.rule, c.Against); err != nil {
		return nil, fmt.Errorf("read the earlier runs: %w", err)
	}
	if len(b.readings) > 0 || !e.group.hasPartitions(e.rule) {
		return b, nil
	}
	runs, err := earlier.baselineRuns(c.Against, func(jobs.Run) bool { return true })
	if err != nil {
		return nil, fmt.Errorf("read the earlier runs: %w", err)
	}
	for _, run := range earlier.onePerDay(runs) {
		p, err := e.openPartition(ctx, run)
		if fatal(ctx, err) {
			return nil, err
		}
		if err == nil { // a table that was dropped since is no baseline, and no fault of today's
			b.partitions = append(b.partitions, p)
		}
	}
	return b, nil
}

func (b *baseline) remeasure(ctx context.Context, s warehouse.Session) error {
	b.readings = nil
	for _, p := range b.partitions {
		r, ok, err := p.remeasure(ctx, s, b.e.group.table.Render(p.slot))
		if err != nil {
			return fmt.Errorf("measure the baseline of %s: %w", p.slot.Format(time.DateOnly), err)
		}
		if ok {
			b.readings = append(b.readings, r)
		}
	}
	return nil
}

func (b *baseline) judge() (verdict, error) {
	if b.e.run.attempt.History == nil {
		return verdict{}, errors.New("`change` needs the job's earlier runs, and `sluice run` keeps none; run the job in the service")
	}
	value, ok := numberOf(b.e.value)
	switch {
	case !ok && b.e.value.Class.IsNumber():
		return broken("rules:not_finite", "subject", b.e.subject(), "value", b.e.shown(b.e.value)), nil
	case !ok:
		return verdict{}, errNotNumber
	case len(b.readings) == 0:
		return verdict{broken: true, weak: true, problem: locale.New("rules:no_baseline", "subject", b.e.subject(), "against", b.Against)}, nil
	}
	return b.compare(value), nil
}

// compare multiplies the value by the number of readings, so that no average is rounded.
func (b *baseline) compare(value decimal.Decimal) verdict {
	n, sum := decimal.NewFromInt(int64(len(b.readings))), decimal.Zero
	for _, r := range b.readings {
		sum = sum.Add(r.value)
	}
	difference, limit := value.Mul(n).Sub(sum), b.Max
	if !limit.percent {
		limit.amount = limit.amount.Mul(n)
	}
	mean := sum.DivRound(n, 30)
	before, after := locale.RoundedApart(mean, value)
	var amount string
	switch {
	case b.e.shown(b.e.value) != b.e.value.Raw():
		before, after = mask.Stars, mask.Stars
	case !b.Max.percent:
		amount = locale.Rounded(difference.Abs().DivRound(n, 30), b.Max.amount)
	case !sum.IsZero():
		amount = locale.RoundedPercent(difference.Abs().Mul(hundred).DivRound(sum.Abs(), 30), b.Max.amount)
	}
	earlier, subject := b.describe(before), b.e.subject()
	text := locale.New("rules:rose", "subject", subject, "amount", amount, "baseline", earlier, "value", after)
	switch {
	case difference.IsZero():
		return verdict{note: locale.New("rules:unchanged", "subject", subject, "baseline", earlier)}
	case difference.IsNegative():
		text = locale.New("rules:fell", "subject", subject, "amount", amount, "baseline", earlier, "value", after)
	}
	text = locale.New("rules:with_limit", "problem", text, "limit", b.Max)
	if limit.covers(difference, sum) {
		return verdict{note: text}
	}
	return verdict{broken: true, problem: text}
}

func (b *baseline) describe(value string) locale.Text {
	if len(b.readings) > 1 {
		return locale.New("rules:baseline_average", "value", value, "count", len(b.readings))
	}
	day := jobs.BizDate(b.readings[0].slot)
	days := int(jobs.BizDate(b.e.slot).Sub(day).Round(configs.Day) / configs.Day)
	if days == 0 {
		return locale.New("rules:baseline_same_day", "value", value, "date", day.Format(time.DateOnly))
	}
	return locale.New("rules:baseline_day", "value", value, "date", day.Format(time.DateOnly), "count", days)
}

// keepMeasurement stores a metric's exact value, so that a `change` finds it later, also
// one that is added later. A masked value is stored only if a `change` needs it now.
func (e *evaluation) keepMeasurement() {
	value, ok := numberOf(e.value)
	if !ok {
		return
	}
	exact := value.String()
	if e.rule.change != nil || e.shown(warehouse.NewValue(warehouse.Decimal, exact)) == exact {
		e.result.Measured = jobs.Measurement{Of: e.rule.measures, Number: exact}
	}
}
