package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// Budget limits what a poll may use of a server and of the store. Its durations are real time.
type Budget struct {
	Query   time.Duration // for one query
	Counts  time.Duration // after this, a poll starts no more queries of single tables
	History time.Duration // the same, for reading the past loads of new tables
	// CommitBytes limits the table states in one commit, so that commands can be committed in between.
	CommitBytes int
}

// DefaultBudget is the budget that the service uses.
var DefaultBudget = Budget{Query: time.Minute, Counts: 30 * time.Second, History: 10 * time.Second, CommitBytes: 4 << 20}

const readViewsEvery = time.Hour

var errTooSlow = errors.New("the server took too long")

// poll reads a schema's catalog once, and checks its tables.
type poll struct {
	*schema
	Options
	source warehouse.Source
	zone   *time.Location
	now    time.Time

	serverName   warehouse.Name // the schema's name, as the server spells it
	budgetStart  time.Time      // in real time
	fatal        error          // set if the source is unreachable or the poll was stopped
	foundAnomaly bool           // a table has more anomalies than its incident
}

func (p *poll) run(ctx context.Context) {
	var catalog []warehouse.TableStats
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		p.serverName, catalog, err = statsReader(s).Stats(ctx, s, p.spec.Schema)
		return err
	})
	if err == nil && len(catalog) > 0 {
		p.nextPoll = p.now.Add(maxPollEvery)
		p.checkTables(ctx, catalog)
		p.readViews(ctx)
		err = p.fatal
	}
	switch {
	case ctx.Err() != nil:
	case login.Refused(err):
		p.fail(p.describe(err), p.now, 0) // this will not go away by itself
	case err != nil:
		p.fail(p.describe(err), p.now, outageGrace)
	case len(catalog) == 0:
		// A lost grant or a typo is as likely as that every table was dropped.
		p.fail(locale.New("watch:no_tables"), p.now, outageGrace)
	default:
		p.Checked = p.now
		p.problem = locale.Text{}
	}
}

func statsReader(s warehouse.Session) warehouse.StatsReader {
	return s.Dialect().(warehouse.StatsReader)
}

func (p *poll) describe(err error) locale.Text {
	return jobs.WithCause(jobs.CauseOf(err), mask.NewExit(p.Redact).Text(err.Error()))
}

// read runs work in its own session, so that its locks are released when it ends. The time
// limit does not include waiting for one of the source's max_queries.
func (p *poll) read(ctx context.Context, work func(context.Context, warehouse.Session) error) error {
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// One limit covers all the tries, because a locked table is tried until the context ends.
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
		p.fatal = errors.Join(err, ctx.Err())
	}
	return err
}

// hasTimeLeft reports whether a budget allows another query. If not, it brings the next poll forward.
func (p *poll) hasTimeLeft(budget time.Duration) bool {
	if p.fatal == nil && time.Since(p.budgetStart) < budget {
		return true
	}
	p.pollAgainBy(p.now.Add(retryEvery))
	return false
}

func (p *poll) pollAgainBy(at time.Time) {
	if at.Before(p.nextPoll) {
		p.nextPoll = at
	}
}

// listing is a table with its current statistics from the catalog.
type listing struct {
	*table
	stats warehouse.TableStats
}

func (p *poll) checkTables(ctx context.Context, catalog []warehouse.TableStats) {
	p.budgetStart = time.Now()
	listings := p.match(catalog)
	// The tables that have waited longest come first, so that each gets a turn when the budget runs out.
	slices.SortStableFunc(listings, func(a, b listing) int { return a.status.Checked.Compare(b.status.Checked) })
	var unseeded []*table
	for _, l := range listings {
		known := l.Stats.Table != ""
		p.check(ctx, l.table, l.stats)
		p.pollAgainBy(slices.MaxFunc([]time.Time{l.nextCheck, p.now.Add(retryEvery)}, time.Time.Compare))
		switch {
		case l.Seeded || l.Stats.Table == "" || !l.problem.IsZero():
		case known:
			unseeded = append(unseeded, l.table)
		default:
			p.pollAgainBy(p.now) // a new table is put on the board first, and its history is read by the next poll
		}
	}
	p.budgetStart = time.Now()
	for _, t := range unseeded {
		if p.hasTimeLeft(p.Budget.History) {
			p.seed(ctx, t)
		}
	}
	for _, t := range p.tables {
		t.refresh()
		p.foundAnomaly = p.foundAnomaly || len(t.status.Anomalies) > len(t.incident.Problems)
	}
}

// match pairs the statistics with their tables. It adds new tables, and marks or drops the missing ones.
func (p *poll) match(catalog []warehouse.TableStats) []listing {
	listings := make([]listing, 0, len(catalog))
	listed := make(map[*table]bool, len(catalog))
	for _, stats := range catalog {
		if p.spec.excludes(stats.Table) {
			continue
		}
		t := p.tables[stats.Table]
		if t == nil {
			t = p.add(stats.Table, TableState{Model: anomaly.New(p.zone)})
		}
		t.markPresent()
		listed[t] = true
		listings = append(listings, listing{t, stats})
	}
	for _, t := range p.tables {
		if !listed[t] && (p.spec.excludes(t.name) || t.markMissing(p.now)) {
			p.drop(t, p.now)
		}
	}
	return listings
}

// readViews reads the lineage of views now and then, and always before an alert names a root cause.
func (p *poll) readViews(ctx context.Context) {
	if p.fatal != nil || p.now.Sub(p.linksRead) < readViewsEvery && !p.foundAnomaly {
		return
	}
	p.linksRead = p.now
	var dependencies []warehouse.ViewDependency
	err := p.read(ctx, func(ctx context.Context, s warehouse.Session) (err error) {
		dependencies, err = warehouse.ListViewDependencies(ctx, s, p.serverName)
		return err
	})
	if err != nil {
		p.Log.Warn("views could not be read, so their lineage may be missing", "schema", p.Name, "error", p.describe(err).String())
		return
	}
	p.links = nil // boards share the old slice
	for _, d := range dependencies {
		p.links = append(p.links, lineage.Link{From: lineage.In(p.spec.Source, d.Reads), To: lineage.In(p.spec.Source, d.View)})
	}
}
