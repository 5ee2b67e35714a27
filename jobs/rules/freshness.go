package rules

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxAhead is how far in the future the newest value may lie, for clocks that differ.
const maxAhead = time.Hour

type freshness struct {
	MaxAge time.Duration `yaml:"max_age,required"`
}

func parseFreshness(p *parser) (binder, locale.Text) {
	r := &freshness{}
	p.column()
	if p.decode(r) && r.MaxAge == 0 {
		p.node.Key("max_age").Errorf("max_age must be longer than 0, such as 24h")
	}
	return r.bind, locale.New("rulename:freshness", "target", p.short())
}

func (r *freshness) bind(_ context.Context, t *table) (Plan, error) {
	plain, err := t.column(t.rule.Target, warehouse.Timestamp)
	if err != nil {
		return Plan{}, err
	}
	judge := func(f *Findings) (Verdict, error) { return r.judge(t, f) }
	search := &newestSearch{table: t}
	switch times, isTime := t.Dialect.As(plain, warehouse.Timestamp); {
	case plain.Class == warehouse.Text || plain.Class == warehouse.Null:
		search.column, err = t.as(plain, warehouse.Text)
	case isTime:
		return Plan{Aggregate: "max(" + times.SQL + ")", Judge: judge}, nil
	case plain.Class.IsNumber() && t.Dialect.FloatBits(plain) != 32: // 32 bits are too few for any of the forms
		search.column, err = t.as(plain, warehouse.Decimal)
	default:
		err = wrongType(plain, "a date or time, or one that is written as text or a number")
	}
	return Plan{Count: search.find, Judge: judge}, err
}

func (r *freshness) judge(t *table, f *Findings) (Verdict, error) {
	column := t.rule.Target
	if f.Value.IsNull() || f.Checked == 0 { // over no rows, ClickHouse answers 1970
		f.Value = warehouse.Value{}
		return t.absent(f, sqlSubject(column))
	}
	newest, ok := f.Value.Time(t.zone)
	switch {
	case strings.HasSuffix(f.Value.Raw(), "infinity") || !ok && f.Value.Class.IsTime():
		return broken(locale.New("rules:not_a_time", "target", column))
	case !ok:
		return Verdict{}, errors.New("the newest value is not a date or time")
	case !f.Value.Class.IsTime():
		f.Value = warehouse.TimeValue(newest, warehouse.Timestamp)
	}
	now := t.Env.Now
	if newest.Sub(now) > maxAhead {
		var ahead locale.Text
		if !t.masks(f.Value) {
			ahead = duration(newest.Sub(now), 0)
		}
		return broken(locale.New("rules:in_future", "target", column, "ahead", ahead))
	}
	// An old slot is judged as it would have been on its own day.
	if next := t.Env.NextSlot; !next.IsZero() && next.Before(now) {
		now = next
	}
	age, limit := now.Sub(newest), duration(r.MaxAge, r.MaxAge)
	switch {
	case age <= r.MaxAge:
		return Verdict{}, nil
	case t.masks(f.Value):
		return broken(locale.New("rules:too_old_masked", "target", column, "limit", limit))
	}
	return broken(withLimit(locale.New("rules:too_old", "target", column, "age", duration(age, r.MaxAge), "value", newest.Format(time.DateTime)), limit))
}

// duration writes d in its two largest units. It adds smaller units until the result exceeds
// the limit, so that an age of 1d 5m does not look like the limit of 1d.
func duration(d, limit time.Duration) locale.Text {
	const day = configs.Day
	units := []struct {
		size time.Duration
		text locale.Text
	}{
		{day, locale.New("rules:days", "count", int64(d/day))},
		{time.Hour, locale.New("rules:hours", "count", int64(d%day/time.Hour))},
		{time.Minute, locale.New("rules:minutes", "count", int64(d%time.Hour/time.Minute))},
		{time.Second, locale.New("rules:seconds", "count", int64(d%time.Minute/time.Second))},
	}
	for len(units) > 1 && d < units[0].size {
		units = units[1:]
	}
	text := units[0].text
	for i := 1; i < len(units) && (i == 1 || d.Truncate(units[i-1].size) <= limit); i++ {
		if d%units[i-1].size >= units[i].size {
			text = locale.New("rules:duration", "larger", text, "smaller", units[i].text)
		}
	}
	return text
}
