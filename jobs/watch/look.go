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
	// restFactor keeps the counting of one table to a twentieth of the time.
	restFactor = 20
	// retryLargeAfter is when a table whose count did not end is tried again.
	retryLargeAfter = 24 * time.Hour
)

// errPutOff means that a table must wait for a later poll.
var errPutOff = errors.New("put off")

// reading is one look at a table, before its model gets it.
type reading struct {
	signal warehouse.TableStats
	tally  Tally
	move
	counted bool // the tally is a real count, made just now
}

// look brings one table up to date. If it cannot, nothing of the signal is kept, so
// the next look finds the same changes.
func (p *poll) look(ctx context.Context, t *table, signal warehouse.TableStats) {
	due := !p.now.Before(t.next)
	if signal.Denied {
		t.fail(locale.Textf("this account may not read it; grant it SELECT, or exclude it", "此账号无权读取；请授予 SELECT 权限，或将其排除"), p.now)
		return
	}
	if !due && (!t.problem.IsZero() || signal.Journal != "" || same(t.Signal, signal)) {
		if signal.Counters != nil || signal.Exact || signal.Written != "" {
			t.shown.Checked = p.now
		}
		return
	}
	r, err := p.measure(ctx, t, signal)
	if err == nil {
		err = p.judge(ctx, t, r)
	}
	if err != nil && p.down == nil && !errors.Is(err, errPutOff) {
		t.fail(p.explain(err), p.now)
	}
}

func same(a, b warehouse.TableStats) bool {
	counters := a.Counters == b.Counters || a.Counters != nil && b.Counters != nil && *a.Counters == *b.Counters
	a.Counters, b.Counters = nil, nil
	return counters && a == b
}

// measure finds how many rows a table has, in the cheapest way that its engine allows.
func (p *poll) measure(ctx context.Context, t *table, signal warehouse.TableStats) (r reading, err error) {
	if signal.Journal != "" {
		if signal, err = p.latest(ctx, t, signal); err != nil {
			return r, err
		}
	}
	old, first := t.Signal, t.Signal.Table == ""
	r = reading{signal: signal, tally: t.Tally}
	if signal.Counters != nil {
		switch {
		case old.Counters != nil:
			r.move = r.tally.follow(old, signal)
		case first || r.tally.Rows == anomaly.UnknownRows:
			r.tally = Tally{Rows: max(signal.Rows, 0)}
		default: // a standby was promoted
			r.tally.Trust = Holed
		}
		return r, nil
	}
	r.written = !first && (signal.Written != "" && signal.Written != old.Written || signal.Identity != old.Identity)
	silent := signal.Written == "" && signal.Hint == "" && signal.Rows == warehouse.UnknownRows
	switch {
	case signal.Exact:
		r.tally = Tally{Rows: signal.Rows, Trust: Exact}
	case first || silent || !same(old, signal):
		r.tally.Trust = Exact
		r.tally.Rows, err = p.count(ctx, t)
		if r.counted = err == nil; errors.Is(err, errTooSlow) && !silent {
			// Too large to count, so only its freshness is judged.
			r.tally.Rows, r.written, err = anomaly.UnknownRows, r.written || !first && signal.Hint != old.Hint, nil
		}
	}
	return r, err
}

// judge gives a reading to the model, after a real count if that would raise an alert.
func (p *poll) judge(ctx context.Context, t *table, r reading) error {
	if t.DateLag > 0 && r.tally.Rows > t.Tally.Rows && !r.rewritten {
		p.realign(ctx, t)
	}
	raises := len(t.model.Preview(t.observation(r, p.now)).Raised) > 0 || r.doubtful() && p.wouldMisfit(t, r)
	if raises && !r.counted {
		if err := p.confirm(ctx, t, &r); err != nil {
			return err
		}
	}
	if raises {
		t.Told.Unconfirmed = !r.counted
	}
	if !r.counted {
		r.tally.accept(r.move)
	}
	o := t.observation(r, p.now)
	t.dirty = t.dirty || t.Tally != r.tally || !same(t.Signal, r.signal)
	t.Signal, t.Tally = r.signal, r.tally
	t.observe(o)
	return nil
}

// doubtful reports whether the size of a load is only the counters' best guess.
func (r reading) doubtful() bool {
	return r.written && r.signal.Counters != nil && (r.guessed || r.holed || r.tally.Trust == Holed)
}

// wouldMisfit reports whether a load will be an anomaly once the model takes it for
// complete. By then a wrong size could no longer be told from older drift.
func (p *poll) wouldMisfit(t *table, r reading) bool {
	trial, err := anomaly.Decode(t.model.Encode(), p.zone)
	if err != nil {
		return true
	}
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

// confirm puts a real count into a reading. If the count does not end, the catalog's word stands.
func (p *poll) confirm(ctx context.Context, t *table, r *reading) error {
	rows, err := p.count(ctx, t)
	if errors.Is(err, errTooSlow) {
		return nil
	} else if err != nil {
		return err
	}
	drift := rows - r.tally.Rows
	old := drift != 0 && r.signal.Counters != nil && r.tally.Trust == Drifted && !r.rewritten
	if old && !r.written && !t.doubted {
		// It may be old drift, or a load that the counters will show in a moment.
		t.doubted, t.next = true, p.now.Add(retryEvery)
		return errPutOff
	}
	// If the count makes a guessed load an ordinary one, it was the guess that was wrong.
	if r.tally.count(rows, r.move); old && (!r.guessed || p.wouldMisfit(t, *r)) {
		t.Tally.Rows, r.tally.Ahead = max(t.Tally.Rows+drift, 0), 0
		t.model.Rebase(t.Tally.Rows)
		t.touch()
	}
	r.counted = true
	return nil
}

func (p *poll) nameOf(t *table) warehouse.Name { return append(slices.Clip(p.name), t.Name) }

// count reads a table's rows, if the budget and the table's last count allow it.
func (p *poll) count(ctx context.Context, t *table) (rows int64, err error) {
	switch {
	case p.now.Before(t.tooLarge):
		return 0, errTooSlow
	case p.now.Before(t.restUntil):
		t.next = t.restUntil
		return 0, errPutOff
	case !p.within(p.Budget.Counts):
		return 0, errPutOff
	}
	err = p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		started := time.Now()
		rows, err = countRows(ctx, s, p.nameOf(t))
		if rest := restFactor * time.Since(started); errors.Is(err, errTooSlow) && t.Signal.Counters == nil {
			t.tooLarge = p.now.Add(retryLargeAfter)
		} else if rest > retryEvery && err == nil {
			t.restUntil = p.now.Add(rest)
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
	row, err := warehouse.One(ctx, s, "SELECT "+watchable(s).Count()+" FROM "+name)
	if err != nil || row == nil {
		return 0, err
	}
	return row[0].Int(), nil
}

// latest asks a table that keeps its own record for its signal.
func (p *poll) latest(ctx context.Context, t *table, listed warehouse.TableStats) (signal warehouse.TableStats, err error) {
	if !p.within(p.Budget.Counts) {
		return signal, errPutOff
	}
	err = p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		signal, err = s.Dialect().(warehouse.HistoryReader).LatestStats(ctx, s, p.nameOf(t), listed)
		return err
	})
	return signal, err
}
