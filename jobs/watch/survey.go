package watch

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

const (
	// maxSurveyed is the most rows that are read to start a table's baseline.
	maxSurveyed = 100_000_000
	historyDays = 120
	maxLoads    = 5000
	// abandonedAfter keeps a table that nobody loads any more from alerting as soon as it is found.
	abandonedAfter = 14 * configs.Day
)

// The names of the columns that history is read from, less any _ around them.
var (
	loadColumn = regexp.MustCompile(`(?i)(^|_)(load(ed)?|etl|ingest(ed|ion)?)_?(at|on|time|ts|tm|dt|timestamp|datetime)$|` +
		`^((etl|dw)_(insert|create)_time|airbyte_(extracted|emitted)_at)$`)
	// These are usually the business's times, and count only if the rows came in batches.
	createdColumn = regexp.MustCompile(`(?i)^(created?|insert(ed)?|sync(ed)?)_?(at|time)$`)
	dateColumn    = regexp.MustCompile(`(?i)^(dt|ds|pt|day|date|(partition|part|biz|business|data|stat|etl|load|snapshot|event|log)_?(date|dt|day))$`)
)

// survey reads a new table once: for a count that its tally can start from, and for
// history that spares it the weeks of learning. A table that yields neither just learns.
func (p *poll) survey(ctx context.Context, t *table) {
	var past history
	rows := t.Tally.Rows
	counts := t.Signal.Counters != nil && rows <= maxSurveyed
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		if counts {
			if rows, err = countRows(ctx, s, p.nameOf(t)); err != nil {
				return err
			}
		}
		past, err = p.history(ctx, s, t)
		return err
	})
	if p.down != nil {
		return
	}
	t.Surveyed = true
	if t.touch(); err != nil {
		p.Log.Info("a table's history could not be read, so it learns from now on", "schema", p.Name, "table", t.Name, "error", p.explain(err).String())
		return
	}
	if counts {
		t.Tally.count(rows, move{})
		t.model.Rebase(rows)
	}
	if len(past.loads) > t.shown.Updates && !past.abandoned(p.now) {
		t.DateLag = past.lag
		t.model.Seed(past.loads)
		t.observe(anomaly.Observation{Time: p.now, Rows: t.Tally.Rows})
		p.comeBack(t.next)
	}
}

// realign moves a date partition's history to the right weekdays, once its first
// load shows that a partition comes sooner after its date than was assumed.
func (p *poll) realign(ctx context.Context, t *table) {
	assumed := t.DateLag
	var past history
	t.DateLag = 0
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		past, err = p.history(ctx, s, t)
		return err
	})
	if t.touch(); err == nil && past.lag < assumed && len(past.loads) > 1 {
		t.model.Seed(past.loads[:len(past.loads)-1])
		t.model.Observe(anomaly.Observation{Time: jobs.DayStart(p.now, 0), Rows: t.Tally.Rows})
	}
}

// history is a table's earlier loads, oldest first.
type history struct {
	loads []anomaly.Load
	lag   int // for dates: the days from a partition's date to its assumed arrival
}

func (h history) abandoned(now time.Time) bool {
	last := h.loads[len(h.loads)-1].Time
	usual := last.Sub(h.loads[0].Time) / time.Duration(max(len(h.loads)-1, 1))
	return now.Sub(last)+time.Duration(h.lag)*configs.Day > max(abandonedAfter, 2*usual)
}

func (p *poll) history(ctx context.Context, s warehouse.Session, t *table) (h history, err error) {
	if t.Signal.Journal != "" {
		commits, err := s.Dialect().(warehouse.HistoryReader).Commits(ctx, s, p.nameOf(t), t.Signal)
		for _, c := range commits[max(len(commits)-maxLoads, 0):] {
			h.loads = append(h.loads, anomaly.Load{Time: c.Time.In(p.zone), Rows: c.Rows, Rewritten: c.Rewritten})
		}
		if err != nil || len(h.loads) >= anomaly.FreshnessUpdates {
			return h, err
		}
	}
	if t.Tally.Rows > maxSurveyed || t.Tally.Rows == anomaly.UnknownRows {
		return h, nil
	}
	table, err := s.Dialect().Describe(ctx, s, p.nameOf(t))
	if err == nil {
		err = s.Hold(ctx, []string{table.SQL})
	}
	if err != nil {
		return h, err
	}
	for _, name := range []*regexp.Regexp{loadColumn, createdColumn} {
		for _, c := range named(table, name) {
			if times, ok := s.Dialect().As(c, warehouse.Timestamp); ok && c.Class != warehouse.Date {
				loads, err := p.loadTimes(ctx, s, table, times)
				if err != nil || len(loads) > 1 && (name == loadColumn || batched(loads) && !allMidnight(loads)) {
					for i, days := 0, allMidnight(loads); i < len(loads); i++ {
						loads[i].DateOnly = days
					}
					return history{loads: loads}, err
				}
			}
		}
	}
	if dates := named(table, dateColumn); len(dates) > 0 {
		return p.partitions(ctx, s, table, dates[0])
	}
	return h, nil
}

func named(table warehouse.Table, name *regexp.Regexp) []warehouse.Column {
	return slices.DeleteFunc(slices.Clone(table.Columns), func(c warehouse.Column) bool { return !name.MatchString(strings.Trim(c.Name, "_")) })
}

func allMidnight(loads []anomaly.Load) bool {
	return !slices.ContainsFunc(loads, func(l anomaly.Load) bool { return !l.Time.Equal(jobs.DayStart(l.Time, 0)) })
}

// batched reports whether nearly all times are those of many rows, well apart.
func batched(loads []anomaly.Load) bool {
	const manyRows, apart = 20, 30 * time.Minute
	batches := 0
	for i, l := range loads[1:] {
		if l.Rows >= manyRows && l.Time.Sub(loads[i].Time) >= apart {
			batches++
		}
	}
	return 10*batches >= 9*(len(loads)-1)
}

var errManyGroups = errors.New("the column has too many values to be a load's time or date")

// groups runs a query of times and counts, and returns them oldest first.
func (p *poll) groups(ctx context.Context, s warehouse.Session, query string, zone *time.Location) (loads []anomaly.Load, err error) {
	const maxGroups = (historyDays + 1) * 24 * 60
	read := 0
	err = warehouse.Each(ctx, s, query, func(row []warehouse.Value) error {
		if at, ok := row[0].Time(zone); ok {
			loads = append(loads, anomaly.Load{Time: at.In(p.zone), Rows: row[1].Int()})
		}
		if read++; read > maxGroups {
			return errManyGroups
		}
		return nil
	})
	slices.SortFunc(loads, func(a, b anomaly.Load) int { return a.Time.Compare(b.Time) })
	return loads, err
}

func (p *poll) loadTimes(ctx context.Context, s warehouse.Session, table warehouse.Table, c warehouse.Column) ([]anomaly.Load, error) {
	since := s.Dialect().Literal(warehouse.TimeValue(jobs.DayStart(p.now, -historyDays).In(p.source.Zone()), c.Class), c)
	loads, err := p.groups(ctx, s, "SELECT max("+c.SQL+"), "+watchable(s).Count()+" FROM "+table.SQL+
		" WHERE "+c.SQL+" >= "+since+" GROUP BY "+watchable(s).TruncateToMinute(c), p.source.Zone())
	if len(loads) > 0 && loads[len(loads)-1].Time.After(p.now.Add(time.Hour)) {
		return nil, errors.New("its load times lie in the future; set the source's `timezone`")
	}
	loads = joinMinutes(loads)
	return loads[max(len(loads)-maxLoads, 0):], err
}

// joinMinutes makes one load of the minutes that one took, unless they go on for so
// long that the table is a stream.
func joinMinutes(minutes []anomaly.Load) (loads []anomaly.Load) {
	const pause, longest = 3 * time.Minute, 3 * time.Hour
	for len(minutes) > 0 {
		n, rows := 1, minutes[0].Rows
		for ; n < len(minutes) && minutes[n].Time.Sub(minutes[n-1].Time) < pause; n++ {
			rows += minutes[n].Rows
		}
		if end := minutes[n-1].Time; end.Sub(minutes[0].Time) < longest {
			loads = append(loads, anomaly.Load{Time: end, Rows: rows})
		} else {
			loads = append(loads, minutes[:n]...)
		}
		minutes = minutes[n:]
	}
	return loads
}

// partitions takes the newest partition to have come today. It may have come earlier,
// but then the next is only awaited too long, never too soon.
func (p *poll) partitions(ctx context.Context, s warehouse.Session, table warehouse.Table, c warehouse.Column) (h history, err error) {
	days, err := p.groups(ctx, s, "SELECT "+c.SQL+", "+watchable(s).Count()+" FROM "+table.SQL+" GROUP BY "+c.SQL, p.zone)
	days = slices.DeleteFunc(days, func(l anomaly.Load) bool { return l.Time.Year() > 2900 }) // such as 9999-12-31
	// Days to come are those of a calendar or a forecast, not of loads.
	if err != nil || len(days) == 0 || !allMidnight(days) || days[len(days)-1].Time.After(p.now) {
		return h, err
	}
	h.lag = int(math.Round(float64(jobs.DayStart(p.now, 0).Sub(days[len(days)-1].Time)) / float64(configs.Day)))
	for _, day := range days[max(len(days)-historyDays, 0):] {
		h.loads = append(h.loads, anomaly.Load{Time: jobs.DayStart(day.Time, h.lag), Rows: day.Rows, DateOnly: true})
	}
	return h, nil
}
