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
		return broken("the value is not finite", "结果不是有限的数"), nil
	case !ok:
		return verdict{}, errNotNumber
	case len(b.readings) == 0:
		return verdict{broken: true, weak: true, note: locale.Textf(
			"no earlier run to compare with yet (against %s), so this rule holds nothing back",
			"还没有可供比较的历史运行（对比 %s），本规则暂不阻断下游", b.Against)}, nil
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
	v := verdict{broken: !limit.covers(difference, sum)}
	direction := locale.Pair("up", "上升")
	if difference.IsNegative() {
		direction = locale.Pair("down", "下降")
	}
	earlier, masked := b.describe(sum, n)
	switch {
	case difference.IsZero():
		v.note = locale.Textf("the same as %s", "与 %s 相同", earlier)
	case masked: // the size of the change would give one value away to whoever knows the other
		v.note = locale.Textf("%s from %s; at most %s is allowed", "比 %[2]s %[1]s，上限为 %[3]s", direction, earlier, b.Max)
	case sum.IsZero() && b.Max.percent:
		v.note = locale.Textf("the baseline is %s, so any change is more than %s", "基准是 %s，任何变化都超过 %s", earlier, b.Max)
	default:
		size := difference.Abs().DivRound(n, 4).String()
		if b.Max.percent {
			size = difference.Abs().Mul(hundred).DivRound(sum.Abs(), 2).String() + "%"
		}
		v.note = locale.Textf("%s %s from %s; at most %s is allowed", "比 %[3]s %[1]s %[2]s，上限为 %[4]s", direction, size, earlier, b.Max)
	}
	return v
}

// describe words the baseline as it may be shown, and reports whether masking changed it.
func (b *baseline) describe(sum, n decimal.Decimal) (text locale.Text, masked bool) {
	exact := sum.String()
	if len(b.readings) > 1 {
		exact = sum.DivRound(n, 4).String()
	}
	shown := b.e.shown(warehouse.NewValue(warehouse.Decimal, exact))
	if len(b.readings) > 1 {
		return locale.Textf("%s, the average of %d runs", "%[2]d 次运行的平均值 %[1]s", shown, len(b.readings)), shown != exact
	}
	return locale.Textf("%s on %s", "%[2]s 的 %[1]s", shown, b.readings[0].slot.Format(time.DateOnly)), shown != exact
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
