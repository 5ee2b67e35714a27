package check

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxAhead is how far in the future the newest value may lie, for clocks that differ.
const maxAhead = time.Hour

type freshness struct {
	column string
	MaxAge time.Duration `yaml:"max_age,required"`
}

func parseFreshness(p *parser) test {
	r := &freshness{column: p.column()}
	if p.decode(r) && r.MaxAge == 0 {
		p.node.Key("max_age").Errorf("max_age must be longer than 0, such as 24h")
	}
	p.title(locale.New("rulename:freshness", "target", p.short()))
	return r
}

func (r *freshness) bind(_ context.Context, e *evaluation) (probe, error) {
	plain, err := e.column(r.column, warehouse.Timestamp)
	if err != nil {
		return probe{}, err
	}
	judge := func() (verdict, error) { return r.judge(e) }
	search := &newestSearch{evaluation: e}
	switch times, isTime := e.dialect.As(plain, warehouse.Timestamp); {
	case plain.Class == warehouse.Text || plain.Class == warehouse.Null:
		search.column, err = e.as(plain, warehouse.Text)
	case isTime:
		return probe{aggregate: "max(" + times.SQL + ")", judge: judge}, nil
	case plain.Class.IsNumber() && e.dialect.FloatBits(plain) != 32: // 32 bits are too few for any of the forms
		search.column, err = e.as(plain, warehouse.Decimal)
	default:
		err = fmt.Errorf("the column %s is %s, and this rule needs a date or time, or one that is written as text or a number", plain.Name, plain.Type)
	}
	return probe{count: search.find, judge: judge}, err
}

func (r *freshness) judge(e *evaluation) (verdict, error) {
	// Over no rows ClickHouse answers 1970.
	if e.value.IsNull() || e.result.Checked == 0 {
		e.result.Value = ""
		return e.absent(locale.New("rules:subject_sql", "sql", r.column)), nil
	}
	newest, ok := e.value.Time(e.zone)
	switch {
	case strings.HasSuffix(e.value.Raw(), "infinity") || !ok && e.value.Class.IsTime():
		return broken("rules:not_a_time", "target", r.column), nil
	case !ok:
		return verdict{}, errors.New("the newest value is not a date or time")
	case !e.value.Class.IsTime():
		e.result.Value = e.shown(warehouse.TimeValue(newest, warehouse.Timestamp))
	}
	now := e.run.attempt.Now
	if ahead := newest.Sub(now); ahead > maxAhead {
		if e.valueIsMasked() { // the distance from now would give the value away
			return broken("rules:in_future", "target", r.column, "ahead", ""), nil
		}
		return broken("rules:in_future", "target", r.column, "ahead", duration(ahead, 0)), nil
	}
	// An old slot is judged as it would have been in its day.
	if next := e.run.attempt.NextSlot; !next.IsZero() && next.Before(now) {
		now = next
	}
	if age := now.Sub(newest); age > r.MaxAge {
		limit := duration(r.MaxAge, r.MaxAge)
		if e.valueIsMasked() {
			return broken("rules:too_old_masked", "target", r.column, "limit", limit), nil
		}
		tooOld := locale.New("rules:too_old", "target", r.column, "age", duration(age, r.MaxAge), "value", newest.Format(time.DateTime))
		return broken("rules:with_limit", "problem", tooOld, "limit", limit), nil
	}
	return verdict{}, nil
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
