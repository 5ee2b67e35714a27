package doctor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Needer is a kind that can say what an attempt would rely on. It touches nothing.
type Needer interface {
	Needs(jobs.Attempt) []Need
}

// Need is one thing that a job relies on, such as a table with certain columns.
type Need struct {
	Source string // empty for something on this machine
	What   string
	Remedy string
	// Later means that it may not be there until the job's time has come, as with a
	// table whose name holds a date.
	Later  bool
	Writes bool // the job writes to the source
	// Try reads no data and changes nothing. It may join several errors, or be nil.
	Try func(context.Context, *Bench) error
	// Report has more to say about a need that is in order. It may be nil.
	Report func(context.Context, *Bench) ([]Finding, error)
}

// Bench is what a Need is tried with. It asks the source each thing once, however
// many jobs need it.
type Bench struct {
	warehouse.Session // nil unless the source is a database
	memo              *memo
}

type memo struct{ answers, tables sync.Map }

// Once calls try unless it has been called for this key.
func (b *Bench) Once(key string, try func() error) error {
	_, err := remembered(&b.memo.answers, key, func() (struct{}, error) { return struct{}{}, try() })
	return err
}

func remembered[T any](known *sync.Map, key string, ask func() (T, error)) (T, error) {
	stored, _ := known.LoadOrStore(key, sync.OnceValues(ask))
	answer, err := stored.(func() (T, error))()
	if errors.Is(err, warehouse.ErrDropped) {
		known.Delete(key)
	}
	return answer, err
}

// Dialect is the session's, but remembers the tables that it has described.
func (b *Bench) Dialect() warehouse.Dialect { return recalling{b.Session.Dialect(), b.memo} }

type recalling struct {
	warehouse.Dialect
	memo *memo
}

func (r recalling) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	return remembered(&r.memo.tables, name.SQL(r), func() (warehouse.Table, error) { return r.Dialect.Describe(ctx, q, name) })
}

// Ask runs a query that reads no rows, to see whether the server takes it.
func (b *Bench) Ask(ctx context.Context, query string) error {
	return b.Once(query, func() error { return b.Query(ctx, query, func(warehouse.Rows) error { return nil }) })
}

// Explainer is a dialect that can have a query checked without running it.
type Explainer interface {
	Explain(query string) string
}

// Explain has the server check a query of the user's, if it can without running it.
func (b *Bench) Explain(ctx context.Context, query string) error {
	d := b.Session.Dialect()
	explainer, ok := d.(Explainer)
	if words := d.Syntax().Keywords(query); !ok || len(words) == 0 || !slices.Contains([]string{"select", "with"}, words[0]) {
		return nil
	}
	return b.Ask(ctx, explainer.Explain(query))
}

// OfQuery is the Need of a job that runs one query.
func OfQuery(source warehouse.Source, query string) []Need {
	return []Need{{
		Source: source.Name(), What: "the query", Remedy: "correct the job's `query`, or grant the account SELECT on what it reads",
		Try: func(ctx context.Context, b *Bench) error { return b.Explain(ctx, query) },
	}}
}
