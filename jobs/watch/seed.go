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
	// maxHistoryRows is the size of the largest table that is read to find its past loads.
	maxHistoryRows = 100_000_000
	historyDays    = 120
	maxLoads       = 5000
	// abandonedAfter keeps a table that is no longer loaded from alerting as soon as it is found.
	abandonedAfter = 14 * configs.Day
)

// The names of the columns that past loads are read from, without any _ at their start or end.
var (
	loadColumn = regexp.MustCompile(`(?i)(^|_)(load(ed)?|etl|ingest(ed|ion)?)_?(at|on|time|ts|tm|dt|timestamp|datetime)$|` +
		`^((etl|dw)_(insert|create)_time|airbyte_(extracted|emitted)_at)$`)
	// These usually hold business times, so they are used only if the rows came in batches.
	createdColumn = regexp.MustCompile(`(?i)^(created?|insert(ed)?|sync(ed)?)_?(at|time)$`)
	dateColumn    = regexp.MustCompile(`(?i)^(dt|ds|pt|day|date|(partition|part|biz|business|data|stat|etl|load|snapshot|event|log)_?(date|dt|day))$`)
)

// seed reads a new table once. It gets a real count for the tally to start from, and past loads
// that save the weeks of learning. A table that gives neither learns from its next loads.
func (p *poll) seed(ctx context.Context, t *table) {
	var past history
	rows := t.Tally.Rows
	counts := t.Stats.Counters != nil && rows <= maxHistoryRows
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		if counts {
			if rows, err = countRows(ctx, s, p.nameOf(t)); err != nil {
				return err
			}
		}
		past, err = p.history(ctx, s, t)
		return err
	})
	if p.fatal != nil {
		return
	}
	t.Seeded = true
	t.modelChanged()
	if err != nil {
		p.Log.Info("a table's history could not be read, so it learns from now on", "schema", p.Name, "table", t.name, "error", p.describe(err).String())
		return
	}
	if counts {
		t.Tally.count(rows, tableChange{})
		t.Model.Rebase(rows)
	}
	if len(past.loads) > t.status.Updates && !past.abandoned(p.now) {
		t.DateLag = past.lag
		t.Model.Seed(past.loads)
		t.observe(anomaly.Observation{Time: p.now, Rows: t.Tally.Rows})
		p.pollAgainBy(t.nextCheck)
	}
}

// correctDateLag moves the history of a date-partitioned table to the right weekdays, if its first
// real load shows that partitions come sooner after their date than was assumed.
func (p *poll) correctDateLag(ctx context.Context, t *table) {
	assumed := t.DateLag
	var past history
	t.DateLag = 0
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		past, err = p.history(ctx, s, t)
		return err
	})
	t.modelChanged()
	if err == nil && past.lag < assumed && len(past.loads) > 1 {
		t.Model.Seed(past.loads[:len(past.loads)-1])
		t.Model.Observe(anomaly.Observation{Time: jobs.DayStart(p.now, 0), Rows: t.Tally.Rows})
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
	if t.Stats.Journal != "" {
		commits, err := s.Dialect().(warehouse.HistoryReader).Commits(ctx, s, p.nameOf(t), t.Stats)
		for _, c := range commits[max(len(commits)-maxLoads, 0):] {
			h.loads = append(h.loads, anomaly.Load{Time: c.Time.In(p.zone), Rows: c.Rows, Rewritten: c.Rewritten})
		}
		if err != nil || len(h.loads) >= anomaly.FreshnessUpdates {
			return h, err
		}
	}
	if t.Tally.Rows > maxHistoryRows || t.Tally.Rows == anomaly.UnknownRows {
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
		for _, c := range columnsNamed(table, name) {
			times, ok := s.Dialect().As(c, warehouse.Timestamp)
			if !ok || c.Class == warehouse.Date {
				continue
			}
			loads, err := p.loadTimes(ctx, s, table, times)
			if err != nil {
				return history{}, err
			}
			dateOnly := allMidnight(loads)
			if len(loads) > 1 && (name == loadColumn || batched(loads) && !dateOnly) {
				for i := range loads {
					loads[i].DateOnly = dateOnly
				}
				return history{loads: loads}, nil
			}
		}
	}
	if dates := columnsNamed(table, dateColumn); len(dates) > 0 {
		return p.partitions(ctx, s, table, dates[0])
	}
	return h, nil
}

func columnsNamed(table warehouse.Table, name *regexp.Regexp) []warehouse.Column {
	return slices.DeleteFunc(slices.Clone(table.Columns), func(c warehouse.Column) bool { return !name.MatchString(strings.Trim(c.Name, "_")) })
}

func allMidnight(loads []anomaly.Load) bool {
	return !slices.ContainsFunc(loads, func(l anomaly.Load) bool { return !l.Time.Equal(jobs.DayStart(l.Time, 0)) })
}

// batched reports whether nearly all loads have many rows and are well apart.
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

// queryLoads runs a query that returns times and counts, and returns its rows as loads, oldest first.
func (p *poll) queryLoads(ctx context.Context, s warehouse.Session, query string, zone *time.Location) (loads []anomaly.Load, err error) {
	const maxGroups = (historyDays + 1) * 24 * 60
	read := 0
	err = warehouse.Each(ctx, s, query, func(row []warehouse.Value) error {
		if at, ok := row[0].Time(zone); ok {
			loads = append(loads, anomaly.Load{Time: at.In(p.zone), Rows: row[1].Int()})
		}
		read++
		if read > maxGroups {
			return errManyGroups
		}
		return nil
	})
	slices.SortFunc(loads, func(a, b anomaly.Load) int { return a.Time.Compare(b.Time) })
	return loads, err
}

func (p *poll) loadTimes(ctx context.Context, s warehouse.Session, table warehouse.Table, c warehouse.Column) ([]anomaly.Load, error) {
	since := s.Dialect().Literal(warehouse.TimeValue(jobs.DayStart(p.now, -historyDays).In(p.source.Zone()), c.Class), c)
	loads, err := p.queryLoads(ctx, s, "SELECT max("+c.SQL+"), "+statsReader(s).Count()+" FROM "+table.SQL+
		" WHERE "+c.SQL+" >= "+since+" GROUP BY "+statsReader(s).TruncateToMinute(c), p.source.Zone())
	if len(loads) > 0 && loads[len(loads)-1].Time.After(p.now.Add(time.Hour)) {
		return nil, errors.New("its load times are in the future; set the source's `timezone`")
	}
	loads = joinMinutes(loads)
	return loads[max(len(loads)-maxLoads, 0):], err
}

// joinMinutes merges consecutive minutes into one load, unless they go on for so
// long that the table is a stream.
func joinMinutes(minutes []anomaly.Load) (loads []anomaly.Load) {
	const pause, longest = 3 * time.Minute, 3 * time.Hour
	for len(minutes) > 0 {
		n := 1
		rows := minutes[0].Rows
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

// partitions reads the loads from a date column. It assumes that the newest partition came today.
// If it came earlier, the next one is expected too late, which cannot cause a false alert.
func (p *poll) partitions(ctx context.Context, s warehouse.Session, table warehouse.Table, c warehouse.Column) (h history, err error) {
	days, err := p.queryLoads(ctx, s, "SELECT "+c.SQL+", "+statsReader(s).Count()+" FROM "+table.SQL+" GROUP BY "+c.SQL, p.zone)
	days = slices.DeleteFunc(days, func(l anomaly.Load) bool { return l.Time.Year() > 2900 }) // such as 9999-12-31
	// Future dates belong to a calendar or a forecast, and not to loads.
	if err != nil || len(days) == 0 || !allMidnight(days) || days[len(days)-1].Time.After(p.now) {
		return h, err
	}
	h.lag = int(math.Round(float64(jobs.DayStart(p.now, 0).Sub(days[len(days)-1].Time)) / float64(configs.Day)))
	for _, day := range days[max(len(days)-historyDays, 0):] {
		h.loads = append(h.loads, anomaly.Load{Time: jobs.DayStart(day.Time, h.lag), Rows: day.Rows, DateOnly: true})
	}
	return h, nil
}
