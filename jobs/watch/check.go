package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

const (
	// countPauseFactor limits the counting of one table to a twentieth of the time.
	countPauseFactor = 20
	// retryLargeAfter is how long to wait before counting a table again whose count timed out.
	retryLargeAfter = 24 * time.Hour
)

// errPostponed means that a table must wait for a later poll.
var errPostponed = errors.New("postponed to a later poll")

// reading is what one poll found out about a table, before it is given to the model.
type reading struct {
	stats warehouse.TableStats
	tally Tally
	tableChange
	counted bool // the tally is a real count, made just now
}

// check brings one table up to date. If it fails, it keeps nothing of the statistics, so the next poll
// finds the same changes.
func (p *poll) check(ctx context.Context, t *table, stats warehouse.TableStats) {
	due := !p.now.Before(t.nextCheck)
	if stats.Denied {
		t.fail(locale.New("watch:denied"), p.now)
		return
	}
	if !due && (!t.problem.IsZero() || stats.Journal != "" || sameStats(t.Stats, stats)) {
		if stats.Counters != nil || stats.Exact || stats.Written != "" {
			t.status.Checked = p.now
		}
		return
	}
	r, err := p.measure(ctx, t, stats)
	if err == nil {
		err = p.judge(ctx, t, r)
	}
	if err != nil && p.fatal == nil && !errors.Is(err, errPostponed) {
		t.fail(p.describe(err), p.now)
	}
}

func sameStats(a, b warehouse.TableStats) bool {
	counters := a.Counters == b.Counters || a.Counters != nil && b.Counters != nil && *a.Counters == *b.Counters
	a.Counters, b.Counters = nil, nil
	return counters && a == b
}

// measure finds out how many rows a table has, in the cheapest way that its engine allows.
func (p *poll) measure(ctx context.Context, t *table, stats warehouse.TableStats) (r reading, err error) {
	if stats.Journal != "" {
		if stats, err = p.readJournal(ctx, t, stats); err != nil {
			return r, err
		}
	}
	old := t.Stats
	first := old.Table == ""
	r = reading{stats: stats, tally: t.Tally}
	if stats.Counters != nil {
		switch {
		case old.Counters != nil:
			r.tableChange = r.tally.follow(old, stats)
		case first || r.tally.Rows == anomaly.UnknownRows:
			r.tally = Tally{Rows: max(stats.Rows, 0)}
		default: // a standby was promoted
			r.tally.Trust = Incomplete
		}
		return r, nil
	}
	r.written = !first && (stats.Written != "" && stats.Written != old.Written || stats.Identity != old.Identity)
	noStats := stats.Written == "" && stats.Hint == "" && stats.Rows == warehouse.UnknownRows
	switch {
	case stats.Exact:
		r.tally = Tally{Rows: stats.Rows, Trust: Exact}
	case first || noStats || !sameStats(old, stats):
		r.tally.Trust = Exact
		r.tally.Rows, err = p.count(ctx, t)
		r.counted = err == nil
		if errors.Is(err, errTooSlow) && !noStats {
			// The table is too large to count, so only its freshness is judged.
			r.tally.Rows = anomaly.UnknownRows
			r.written = r.written || !first && stats.Hint != old.Hint
			return r, nil
		}
	}
	return r, err
}

// judge gives a reading to the model. If the reading would raise an alert, it counts the table first.
func (p *poll) judge(ctx context.Context, t *table, r reading) error {
	if t.DateLag > 0 && r.tally.Rows > t.Tally.Rows && !r.rewritten {
		p.correctDateLag(ctx, t)
	}
	raises := len(t.Model.Preview(t.observation(r, p.now)).Raised) > 0 || r.isGuess() && p.wouldHaveWrongSize(t, r)
	if raises && !r.counted {
		if err := p.confirm(ctx, t, &r); err != nil {
			return err
		}
	}
	if raises {
		t.incident.Unconfirmed = !r.counted
	}
	if !r.counted {
		r.tally.accept(r.tableChange)
	}
	o := t.observation(r, p.now)
	t.dirty = t.dirty || t.Tally != r.tally || !sameStats(t.Stats, r.stats)
	t.Stats = r.stats
	t.Tally = r.tally
	t.observe(o)
	return nil
}

// isGuess reports whether the size of a load is only a guess from the counters.
func (r reading) isGuess() bool {
	return r.written && r.stats.Counters != nil && (r.guessed || r.incomplete || r.tally.Trust == Incomplete)
}

// wouldHaveWrongSize reports whether a load will be an anomaly when the model considers it
// complete. A count at that time could not separate a wrong size from an older error in the tally.
func (p *poll) wouldHaveWrongSize(t *table, r reading) bool {
	trial := t.Model.Clone()
	now := trial.Observe(t.observation(r, p.now))
	later := trial.Observe(anomaly.Observation{Time: p.now.Add(trial.Rhythm().Every / 2), Rows: r.tally.Rows})
	return slices.ContainsFunc(slices.Concat(now.Raised, later.Raised), func(a anomaly.Anomaly) bool { return a.Kind == anomaly.Completeness })
}

func (t *table) observation(r reading, now time.Time) anomaly.Observation {
	o := anomaly.Observation{Time: now, Rows: r.tally.Rows, Changed: r.written, Rewritten: r.rewritten, GapFrom: t.gapFrom(now)}
	if o.Changed && o.Rows == t.Tally.Rows && o.Rows != anomaly.UnknownRows && t.appends() {
		o.Changed, o.Rewritten = false, false
	}
	return o
}

// confirm puts a real count into a reading. If the count times out, the catalog's number is kept.
func (p *poll) confirm(ctx context.Context, t *table, r *reading) error {
	rows, err := p.count(ctx, t)
	if errors.Is(err, errTooSlow) {
		return nil
	} else if err != nil {
		return err
	}
	drift := rows - r.tally.Rows
	oldError := drift != 0 && r.stats.Counters != nil && r.tally.Trust == Estimated && !r.rewritten
	if oldError && !r.written && !t.recounting {
		// The difference may be an old error in the tally, or a load that the counters will show in a moment.
		t.recounting = true
		t.nextCheck = p.now.Add(retryEvery)
		return errPostponed
	}
	// If the count turns a guessed load into a normal one, then the guess was wrong, and not the old tally.
	r.tally.count(rows, r.tableChange)
	if oldError && (!r.guessed || p.wouldHaveWrongSize(t, *r)) {
		t.Tally.Rows = max(t.Tally.Rows+drift, 0)
		r.tally.Ahead = 0
		t.Model.Rebase(t.Tally.Rows)
		t.modelChanged()
	}
	r.counted = true
	return nil
}

func (p *poll) nameOf(t *table) warehouse.Name { return append(slices.Clip(p.serverName), t.name) }

// count counts a table's rows, unless the budget is used up or the table's last count was too slow.
func (p *poll) count(ctx context.Context, t *table) (rows int64, err error) {
	switch {
	case p.now.Before(t.tooLargeUntil):
		return 0, errTooSlow
	case p.now.Before(t.nextCount):
		t.nextCheck = t.nextCount
		return 0, errPostponed
	case !p.hasTimeLeft(p.Budget.Counts):
		return 0, errPostponed
	}
	err = p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		started := time.Now()
		rows, err = countRows(ctx, s, p.nameOf(t))
		pause := countPauseFactor * time.Since(started)
		if errors.Is(err, errTooSlow) && t.Stats.Counters == nil {
			t.tooLargeUntil = p.now.Add(retryLargeAfter)
		} else if pause > retryEvery && err == nil {
			t.nextCount = p.now.Add(pause)
		}
		return err
	})
	return rows, err
}

func countRows(ctx context.Context, s warehouse.Session, table warehouse.Name) (int64, error) {
	name := table.SQL(s.Dialect())
	if err := s.Hold(ctx, []string{name}); err != nil {
		return 0, err
	}
	row, err := warehouse.One(ctx, s, "SELECT "+statsReader(s).Count()+" FROM "+name)
	if err != nil || row == nil {
		return 0, err
	}
	return row[0].Int(), nil
}

// readJournal reads the statistics of a table that keeps its own log of commits, such as an Iceberg table.
func (p *poll) readJournal(ctx context.Context, t *table, listed warehouse.TableStats) (stats warehouse.TableStats, err error) {
	if !p.hasTimeLeft(p.Budget.Counts) {
		return stats, errPostponed
	}
	err = p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		stats, err = s.Dialect().(warehouse.HistoryReader).LatestStats(ctx, s, p.nameOf(t), listed)
		return err
	})
	return stats, err
}
