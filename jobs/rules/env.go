package rules

import (
	"context"
	"errors"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// Env is what all the rules share during one attempt of a check. It is safe for concurrent use.
type Env struct {
	jobs.Attempt
	Source   warehouse.Source
	Language locale.Language

	described sync.Map // the warehouse.Table for each `to` and `with`, by source and name
	tracers   sync.Map // an *origin.Tracer for each source, by its name
	down      sync.Map // the error of each source that could not be reached, by its name
}

// Tracer returns the tracer of a source, and tells it about a table that has been described.
func (e *Env) Tracer(source warehouse.Source, known warehouse.Table) *origin.Tracer {
	stored, _ := e.tracers.LoadOrStore(source.Name(), &origin.Tracer{})
	tracer := stored.(*origin.Tracer)
	if len(known.Columns) > 0 {
		tracer.Know(known)
	}
	return tracer
}

// Read opens a session, unless the source is known to be down. Otherwise each of five hundred
// tables would wait for it in turn.
func (e *Env) Read(ctx context.Context, source warehouse.Source, work func(warehouse.Session) error) error {
	if err := e.Down(source); err != nil {
		return err
	}
	return source.Read(ctx, work)
}

// Down returns the error that NoteDown recorded for a source, or nil.
func (e *Env) Down(source warehouse.Source) error {
	stored, _ := e.down.Load(source.Name())
	err, _ := stored.(error)
	return err
}

// NoteDown records a source as down if the error says that it refused a session.
func (e *Env) NoteDown(err error) {
	if IsRefusal(err) {
		e.down.Store(UnreachableSource(err), err)
	}
}

// UnreachableSource returns the name of the source that an error says cannot be reached, or "".
func UnreachableSource(err error) string {
	if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
		return down.Source
	}
	return ""
}

// IsRefusal reports whether a source gave no session. It is false for a source that keeps losing
// one table's session, as it would to a query that crashes it, since it may still serve other tables.
func IsRefusal(err error) bool {
	return UnreachableSource(err) != "" && !errors.Is(err, warehouse.ErrDropped)
}

// OnlyFatal returns an error that ends the session, and nil for one that concerns a single rule.
func OnlyFatal(ctx context.Context, err error) error {
	// A session's own errors are never Unreachable. Such an error comes from another source.
	if ctx.Err() != nil || errors.Is(err, warehouse.ErrDropped) && UnreachableSource(err) == "" {
		return err
	}
	return nil
}

// IsFatal reports whether an error ends the session.
func IsFatal(ctx context.Context, err error) bool { return OnlyFatal(ctx, err) != nil }
