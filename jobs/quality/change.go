package quality

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// fallbackDays is how much further back a baseline is sought when its own day has none.
const fallbackDays = 35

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

// reading is a metric's value in an earlier slot that passed or was approved.
type reading struct {
	slot  time.Time
	value decimal.Decimal
}

func (c *change) judge(e *evaluation) (verdict, error) {
	if e.run.attempt.History == nil {
		return verdict{}, errors.New("`change` needs the job's earlier runs, and `sluice run` keeps none; run the job in the service")
	}
	value, ok := numberOf(e.value)
	if !ok && e.value.Class.IsNumber() {
		return broken("the value is not finite", "结果不是有限的数"), nil
	}
	if !ok {
		return verdict{}, errNotNumber
	}
	readings, err := c.baseline(e)
	if err != nil {
		return verdict{}, fmt.Errorf("read the earlier runs: %w", err)
	}
	if len(readings) == 0 {
		return verdict{broken: true, weak: true, note: jobs.Textf(
			"no earlier run to compare with yet (against %s)", "还没有可供比较的历史运行（对比 %s）", c.Against)}, nil
	}
	return c.compare(value, readings), nil
}

// compare multiplies the value by the number of readings, so that no average is rounded.
func (c *change) compare(value decimal.Decimal, readings []reading) verdict {
	n, sum := decimal.NewFromInt(int64(len(readings))), decimal.Zero
	for _, r := range readings {
		sum = sum.Add(r.value)
	}
	difference, limit := value.Mul(n).Sub(sum), c.Max
	if !limit.percent {
		limit.amount = limit.amount.Mul(n)
	}
	baseline := jobs.Textf("%s on %s", "%[2]s 的 %[1]s", sum, readings[0].slot.Format(time.DateOnly))
	if len(readings) > 1 {
		baseline = jobs.Textf("%s, the average of %d runs", "%[2]d 次运行的平均值 %[1]s", sum.DivRound(n, 4), len(readings))
	}
	v := verdict{broken: !limit.covers(difference, sum)}
	switch {
	case difference.IsZero():
		v.note = jobs.Textf("the same as %s", "与 %s 相同", baseline)
	case sum.IsZero() && c.Max.percent:
		v.note = jobs.Textf("the baseline is %s, so any change is more than %s", "基准是 %s，任何变化都超过 %s", baseline, c.Max)
	default:
		size := difference.Abs().DivRound(n, 4).String()
		if c.Max.percent {
			size = difference.Abs().Mul(hundred).DivRound(sum.Abs(), 2).String() + "%"
		}
		direction := jobs.Text{En: "up", Zh: "上升"}
		if difference.IsNegative() {
			direction = jobs.Text{En: "down", Zh: "下降"}
		}
		v.note = jobs.Textf("%s %s from %s; at most %s is allowed", "比 %[3]s %[1]s %[2]s，上限为 %[4]s", direction, size, baseline, c.Max)
	}
	return v
}

// baseline returns the readings whose average the value is held against. Of a day with
// several slots it takes the one nearest to this slot's time of day.
func (c *change) baseline(e *evaluation) ([]reading, error) {
	days, average := c.Against.parts()
	from, to := jobs.DayStart(e.slot, -days), jobs.DayStart(e.slot, 1-days)
	if average {
		to = jobs.DayStart(e.slot, 0)
	}
	readings, err := e.readings(from, to)
	if err != nil || len(readings) > 0 {
		return onePerDay(readings, e.slot), err
	}
	if average {
		return e.readings(to, e.slot)
	}
	readings, err = e.readings(jobs.DayStart(from, -fallbackDays), from)
	readings = onePerDay(readings, e.slot)
	return readings[max(len(readings)-1, 0):], err
}

func onePerDay(readings []reading, slot time.Time) []reading {
	sinceMidnight := func(t time.Time) time.Duration {
		hour, minute, second := t.Clock()
		return time.Duration(hour*3600+minute*60+second) * time.Second
	}
	distance := func(r reading) time.Duration { return (sinceMidnight(r.slot) - sinceMidnight(slot)).Abs() }
	var days []reading
	for _, r := range readings {
		switch last := len(days) - 1; {
		case last < 0 || !jobs.DayStart(days[last].slot, 0).Equal(jobs.DayStart(r.slot, 0)):
			days = append(days, r)
		case distance(r) <= distance(days[last]):
			days[last] = r
		}
	}
	return days
}

func (e *evaluation) readings(from, to time.Time) ([]reading, error) {
	runs, err := e.run.attempt.History.Between(e.run.attempt.Job, from, to)
	var readings []reading
	for _, earlier := range runs {
		slot := earlier.Slot.In(e.slot.Location())
		if value, ok := warehouse.NewValue(warehouse.Text, e.valueIn(earlier.Rules, slot)).Number(); ok && earlier.Released() {
			readings = append(readings, reading{slot, value})
		}
	}
	return readings, err
}

// valueIn finds this rule among an earlier run's results: by its name or, if it was
// renamed, as the only one that measured the same and is no other rule of today's.
func (e *evaluation) valueIn(results []jobs.RuleResult, slot time.Time) string {
	var renamed []string
	for _, r := range results {
		switch {
		case r.Kind != e.rule.kind || r.Target != e.rule.target || r.Table != e.group.table.Render(slot):
		case r.Name == e.rule.name:
			return r.Value
		case !slices.ContainsFunc(e.group.rules, func(other *rule) bool { return other.name == r.Name }):
			renamed = append(renamed, r.Value)
		}
	}
	if len(renamed) == 1 {
		return renamed[0]
	}
	return ""
}
