package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Requirer is a job kind that can list what an attempt relies on, without any I/O.
type Requirer interface {
	Requirements(jobs.Attempt) []Requirement
}

// Requirement is one thing that a job relies on, such as a table with certain columns.
type Requirement struct {
	Source string // empty for something on this machine
	What   string
	Remedy string
	// Later means that it may not exist until the job is due, such as a table with a date in its
	// name.
	Later  bool
	Writes bool // the job writes to the source
	// Try tests the requirement without reading data or changing anything. It may join several
	// errors, and may be nil.
	Try func(context.Context, *Prober) error
	// Report gives further findings about a requirement that is met. It may be nil.
	Report func(context.Context, *Prober) ([]Finding, error)
}

// Prober tests requirements. It asks the source each question once, however many jobs have it.
type Prober struct {
	warehouse.Session // nil unless the source is a database
	cache             *cache
}

type cache struct{ answers, tables sync.Map }

// Once calls try unless it has already been called for this key.
func (b *Prober) Once(key string, try func() error) error {
	_, err := cached(&b.cache.answers, key, func() (struct{}, error) { return struct{}{}, try() })
	return err
}

func cached[T any](known *sync.Map, key string, ask func() (T, error)) (T, error) {
	stored, _ := known.LoadOrStore(key, sync.OnceValues(ask))
	answer, err := stored.(func() (T, error))()
	if errors.Is(err, warehouse.ErrDropped) {
		known.Delete(key)
	}
	return answer, err
}

// Dialect returns the session's dialect, with a cache of the tables that it has described.
func (b *Prober) Dialect() warehouse.Dialect { return cachingDialect{b.Session.Dialect(), b.cache} }

type cachingDialect struct {
	warehouse.Dialect
	cache *cache
}

func (r cachingDialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	return cached(&r.cache.tables, name.SQL(r), func() (warehouse.Table, error) { return r.Dialect.Describe(ctx, q, name) })
}

// Ask runs a query that reads no rows, to see whether the server accepts it.
func (b *Prober) Ask(ctx context.Context, query string) error {
	return b.Once(query, func() error {
		// The answer is read to its end, because MariaDB sends the error of an EXPLAIN after the header.
		_, err := warehouse.All(ctx, b, query)
		return err
	})
}

// Explainer is a dialect that can have a query checked without running it.
type Explainer interface {
	Explain(query string) string
}

// Explain asks the server to check a user's query, if the server can do so without running it.
func (b *Prober) Explain(ctx context.Context, query string) error {
	d := b.Session.Dialect()
	explainer, ok := d.(Explainer)
	if words := d.Syntax().Keywords(query); !ok || len(words) == 0 || !slices.Contains([]string{"select", "with"}, words[0]) {
		return nil
	}
	return b.Ask(ctx, explainer.Explain(query))
}

// OfQuery returns the requirement of a job that runs one query.
func OfQuery(source warehouse.Source, query string) []Requirement {
	return []Requirement{{
		Source: source.Name(), What: "the query", Remedy: "correct the job's `query`, or grant the account SELECT on what it reads",
		Try: func(ctx context.Context, b *Prober) error { return b.Explain(ctx, query) },
	}}
}
