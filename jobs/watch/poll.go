package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// Budget limits, in real time, what watching asks of a server. A schema runs one query at a time.
type Budget struct {
	Query  time.Duration // for one query
	Counts time.Duration // after which a poll starts no more queries of single tables
	Survey time.Duration // likewise, for the search of new tables for history
}

// DefaultBudget is the service's.
var DefaultBudget = Budget{Query: time.Minute, Counts: 30 * time.Second, Survey: 10 * time.Second}

const linksEvery = time.Hour

var errTooSlow = errors.New("the server took too long")

// poll is one look at a schema.
type poll struct {
	*schema
	Options
	source warehouse.Source
	zone   *time.Location
	now    time.Time

	name    warehouse.Name // the schema's, as the server spells it
	started time.Time      // in real time
	down    error          // the whole source failed, or the poll was stopped
}

// runGuarded turns a panic, such as a driver's, into a failed poll of this one schema.
func (p *poll) runGuarded(ctx context.Context) {
	if caught := panics.Try(func() { p.run(ctx) }); caught != nil {
		p.Log.Error("a poll panicked", "schema", p.Name, "panic", caught.Value, "stack", string(caught.Stack))
		p.fail(locale.Textf("internal error; the service's log has the details for a bug report", "内部错误，详情见服务日志，请据此反馈问题"), p.now, 0)
	}
}

func (p *poll) run(ctx context.Context) {
	var signals []warehouse.TableStats
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		p.name, signals, err = watchable(s).Stats(ctx, s, p.spec.Schema)
		return err
	})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		p.fail(p.explain(err), p.now, patienceWith(err))
	case len(signals) == 0:
		// As likely a lost grant or a typo as every table dropped.
		p.fail(locale.Textf("the schema has no table that this account may see", "该 schema 下没有此账号可见的表"), p.now, noticeAfter)
	default:
		p.started, p.next = time.Now(), p.now.Add(maxPollEvery)
		p.lookAtAll(ctx, signals)
		p.readLinks(ctx)
		if p.down == nil {
			p.succeed(p.now)
		} else if ctx.Err() == nil {
			p.fail(p.explain(p.down), p.now, patienceWith(p.down))
		}
	}
}

// patienceWith returns how long an error may last before people are notified. A refused
// login does not pass by itself.
func patienceWith(err error) time.Duration {
	if login.Refused(err) {
		return 0
	}
	return noticeAfter
}

func watchable(s warehouse.Session) warehouse.StatsReader { return s.Dialect().(warehouse.StatsReader) }

func (p *poll) explain(err error) locale.Text {
	return jobs.WithCause(jobs.CauseOf(err), mask.NewExit(p.Redact).Text(err.Error()))
}

// read runs work in a session of its own, so that no lock outlasts it. The wait for
// a place among the source's max_queries is not part of its time.
func (p *poll) read(ctx context.Context, work func(context.Context, warehouse.Session) error) error {
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// One limit covers all the tries, since a locked table is tried until the context ends.
	var limit *time.Timer
	err := p.source.Read(limited, func(s warehouse.Session) error {
		if limit == nil {
			limit = time.AfterFunc(p.Budget.Query, func() { cancel(errTooSlow) })
		}
		return work(limited, s)
	})
	if limit != nil {
		limit.Stop()
	}
	if _, unreachable := errors.AsType[*jobs.Unreachable](err); unreachable || ctx.Err() != nil {
		p.down = errors.Join(err, ctx.Err())
	}
	return err
}

// within reports whether a budget has time left, and otherwise brings the next poll forward.
func (p *poll) within(budget time.Duration) bool {
	if p.down == nil && time.Since(p.started) < budget {
		return true
	}
	p.comeBack(p.now.Add(retryEvery))
	return false
}

func (p *poll) comeBack(at time.Time) {
	if at.Before(p.next) {
		p.next = at
	}
}

// sighting is a table with what the catalog now says of it.
type sighting struct {
	*table
	signal warehouse.TableStats
}

func (p *poll) lookAtAll(ctx context.Context, signals []warehouse.TableStats) {
	sightings := p.match(signals)
	// Longest unchecked first, so that a budget starves none.
	slices.SortStableFunc(sightings, func(a, b sighting) int { return a.shown.Checked.Compare(b.shown.Checked) })
	var unsurveyed []sighting
	for _, s := range sightings {
		known := s.Signal.Table != ""
		p.look(ctx, s.table, s.signal)
		p.comeBack(slices.MaxFunc([]time.Time{s.next, p.now.Add(retryEvery)}, time.Time.Compare))
		switch {
		case s.Surveyed || s.Signal.Table == "" || !s.problem.IsZero():
		case known:
			unsurveyed = append(unsurveyed, s)
		default:
			p.comeBack(p.now) // new tables are listed first, and read afterwards
		}
	}
	p.started = time.Now()
	for _, s := range unsurveyed {
		if p.within(p.Budget.Survey) {
			p.survey(ctx, s.table)
		}
	}
}

// match pairs the signals with their tables, and deals with the tables that have none.
func (p *poll) match(signals []warehouse.TableStats) []sighting {
	sightings, listed := make([]sighting, 0, len(signals)), make(map[*table]bool, len(signals))
	for _, signal := range signals {
		if p.spec.excludes(signal.Table) {
			continue
		}
		t := p.tables[signal.Table]
		if t == nil {
			t = p.add(TableRecord{Name: signal.Table}, anomaly.New(p.zone))
			t.shown.Checked = time.Time{}
		}
		if !t.Missing.IsZero() {
			t.Missing, t.Gone, t.next = time.Time{}, time.Time{}, time.Time{}
			t.touch()
		}
		listed[t], sightings = true, append(sightings, sighting{t, signal})
	}
	for _, t := range p.tables {
		if !listed[t] && (p.spec.excludes(t.Name) || t.miss(p.now)) {
			p.drop(t, p.now)
		}
	}
	return sightings
}

// readLinks reads the views now and then, and before an alert names a cause.
func (p *poll) readLinks(ctx context.Context) {
	if p.down != nil || p.now.Sub(p.linksRead) < linksEvery && !p.hasNews() {
		return
	}
	var parts []warehouse.ViewDependency
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		parts, err = watchable(s).ViewDependencies(ctx, s, p.name)
		return err
	})
	if p.linksRead = p.now; err != nil {
		p.Log.Warn("views could not be read, so their lineage may be missing", "schema", p.Name, "error", p.explain(err).String())
		return
	}
	links := make([]lineage.Link, len(parts))
	for i, part := range parts {
		links[i] = lineage.Link{From: lineage.In(p.spec.Source, part.Reads), To: lineage.In(p.spec.Source, part.View)}
	}
	if !slices.Equal(links, p.links) {
		p.links, p.shape = links, p.shape+1
	}
}

// hasNews reports whether a table has more anomalies than were told.
func (s *schema) hasNews() bool {
	for _, t := range s.tables {
		if t.refresh(); len(t.shown.Anomalies) > len(t.Told.Anomalies) {
			return true
		}
	}
	return false
}
