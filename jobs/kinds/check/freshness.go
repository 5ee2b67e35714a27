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
	p.title("%s is fresh", "%s 及时更新")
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
		return e.absent(), nil
	}
	newest, ok := e.value.Time(e.zone)
	switch {
	case strings.HasSuffix(e.value.Raw(), "infinity") || !ok && e.value.Class.IsTime():
		return broken("the newest value is no real time", "最新值不是有效的时间"), nil
	case !ok:
		return verdict{}, errors.New("the newest value is not a date or time")
	case !e.value.Class.IsTime():
		e.result.Value = e.shown(warehouse.TimeValue(newest, warehouse.Timestamp))
	}
	now := e.run.attempt.Now
	if ahead := newest.Sub(now); ahead > maxAhead {
		if e.valueIsMasked() { // the distance from now would give the value away
			return broken("the newest value is in the future; is the source's timezone right?", "最新值晚于当前时间，请检查数据源的时区"), nil
		}
		return broken("the newest value is %s in the future; is the source's timezone right?", "最新值比当前时间晚 %s，请检查数据源的时区", span(ahead)), nil
	}
	// An old slot is judged as it would have been in its day.
	if next := e.run.attempt.NextSlot; !next.IsZero() && next.Before(now) {
		now = next
	}
	if age := now.Sub(newest); age > r.MaxAge {
		if e.valueIsMasked() {
			return broken("older than the %s allowed", "超过 %s未更新", span(r.MaxAge)), nil
		}
		return broken("%s old, and at most %s is allowed", "已有 %s未更新，上限为 %s", span(age), span(r.MaxAge)), nil
	}
	return verdict{}, nil
}

// span words a duration in its two largest units.
func span(d time.Duration) locale.Text {
	units := []struct {
		size   time.Duration
		en, zh string
	}{{configs.Day, "d", "天"}, {time.Hour, "h", "小时"}, {time.Minute, "m", "分钟"}, {time.Second, "s", "秒"}}
	for len(units) > 1 && d < units[0].size {
		units = units[1:]
	}
	var en, zh []string
	for i, unit := range units[:min(2, len(units))] {
		if n := int64(d / unit.size); n > 0 || i == 0 {
			en, zh = append(en, fmt.Sprint(n, unit.en)), append(zh, fmt.Sprint(n, " ", unit.zh))
		}
		d %= unit.size
	}
	return locale.Pair(strings.Join(en, " "), strings.Join(zh, " "))
}
