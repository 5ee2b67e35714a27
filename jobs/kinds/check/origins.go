package check

import (
	"context"
	"errors"

	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// origins says what a rule's findings are made from, which decides how they are masked.
// Each is traced only when something is about to leave. What was not traced is masked.
type origins struct {
	ofValue *mask.Classification
	ofError *origin.Origin // all that the failed statement touches
	ofRows  *origin.Trace
}

func orUnknown(o *origin.Origin) origin.Origin {
	if o == nil {
		return origin.Origin{Unknown: true}
	}
	return *o
}

// tracer returns the attempt's tracer for a source.
func (r *run) tracer(source warehouse.Source) *origin.Tracer {
	tracer, _ := r.tracers.LoadOrStore(source.Name(), &origin.Tracer{})
	return tracer.(*origin.Tracer)
}

// ownTracer returns the tracer of the check's source, which knows this table.
func (t *table) ownTracer() *origin.Tracer {
	tracer := t.run.tracer(t.run.source)
	if len(t.Columns) > 0 {
		tracer.Know(t.Table)
	}
	return tracer
}

// traceValues traces the rules that measure a value, since that is shown even if they pass.
func (t *table) traceValues(ctx context.Context) error {
	for _, e := range t.evaluations {
		if e.err != nil || e.judge == nil {
			continue
		}
		own, err := t.ownTracer().Value(ctx, t.session, e.valueSQL())
		if err != nil {
			return err
		}
		// Two sides that agree have the same value, so one that is masked masks both.
		classification := e.group.details.Policy().Classify(mask.Column{Origin: origin.Merge(own, e.otherValue)})
		e.ofValue = &classification
	}
	return nil
}

// valueSQL is a query whose value is made from the same columns as the rule's.
func (e *evaluation) valueSQL() string {
	if e.rule.tableless {
		return e.rule.sql.Render(e.slot)
	}
	if e.aggregate != "" {
		return "SELECT " + e.aggregate + " FROM " + e.SQL
	}
	if c, err := e.Column(e.rule.target); err == nil {
		return "SELECT " + c.SQL + " FROM " + e.SQL
	}
	return "SELECT " + e.countOf("")
}

// traceErrors traces the statements that failed on the check's own source.
func (t *table) traceErrors(ctx context.Context) error {
	for _, e := range t.evaluations {
		e.ready() // which takes over the errors of its tallies
		failed, ok := errors.AsType[*mask.SQLError](e.err)
		if !ok || t.sides[e.rule] != nil {
			continue
		}
		trace, err := t.ownTracer().Trace(ctx, t.session, failed.SQL)
		if err != nil {
			return err
		}
		e.ofError = &trace.Touched
	}
	return nil
}

// traceRows traces the columns of the bad rows that will be fetched.
func (t *table) traceRows(ctx context.Context) error {
	for _, e := range t.evaluations {
		if !e.wantsRows() {
			continue
		}
		query := "SELECT * FROM " + t.SQL
		if e.rule.tableless {
			query = e.rule.sql.Render(e.slot)
		}
		trace, err := t.ownTracer().Trace(ctx, t.session, query)
		if err != nil {
			return err
		}
		e.ofRows = &trace
	}
	return nil
}

// columnOrigin returns the origin of a column of the rule's table.
func (e *evaluation) columnOrigin(name string) origin.Origin {
	if e.ofRows == nil {
		return orUnknown(nil)
	}
	return e.ofRows.Named(name)
}

// rowOrigins returns the origin of each column of the rule's bad rows.
func (e *evaluation) rowOrigins(columns []warehouse.Column) []origin.Origin {
	if e.rule.tableless && e.ofRows != nil {
		return e.ofRows.Of(columns)
	}
	found := make([]origin.Origin, len(columns))
	for i, c := range columns {
		switch {
		case !e.made:
			found[i] = e.columnOrigin(c.Name)
		case i < len(e.otherKeys):
			found[i] = origin.Merge(e.columnOrigin(c.Name), e.otherKeys[i])
		}
	}
	return found
}

// traceSide returns the origins of the keys and then the value that are read from a rule's other table.
func (t *table) traceSide(ctx context.Context, s warehouse.Session, other *otherTable, v view, g grouping) ([]origin.Origin, error) {
	source := other.source
	if source == nil {
		source = t.run.source
	}
	tracer := t.run.tracer(source)
	tracer.Know(v.Table)
	trace, err := tracer.Trace(ctx, s, g.sql)
	return trace.First(len(g.keys) + 1), err
}
