package check

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// output says how a group's findings may leave the source.
type output struct {
	env     *rules.Env
	details export.Spec
	exit    mask.Exit
}

// WantedRows implements rules.Host.
func (o *output) WantedRows() int64 {
	switch {
	case o.env.Dir == "":
		return 0
	case o.details.None:
		return profiledRows
	}
	return max(o.details.MaxRows(), profiledRows)
}

// masker masks one rule's findings, according to the columns that they are made from. Each origin
// is traced only when something is about to be shown. Whatever has not been traced is masked.
type masker struct {
	*output
	ofValue *mask.Classification
	ofError *origin.Origin // all that the failed statement touches
	ofRows  *origin.Trace
}

// Shown implements rules.Host. A number that only looks like a phone number, such as a sum, is left alone.
func (m *masker) Shown(v warehouse.Value) string {
	switch {
	case v.IsNull():
		return ""
	case m.ofValue == nil || m.ofValue.Masked():
		return mask.Stars
	case v.Class.IsNumber() || v.Class.IsTime() || v.Class == warehouse.Bool:
		return m.exit.RedactOnly(v.Raw())
	}
	text, _ := m.exit.Value(*m.ofValue, v.Raw())
	return rules.Abridged(text)
}

// maskError returns an error's text, masked and on one line.
func (m *masker) maskError(err error) string {
	const mostCharacters = 600
	text := m.exit.Text(m.details.Policy().Explain(err, *cmp.Or(m.ofError, &origin.Origin{Unknown: true})).Error())
	return rules.Clip(strings.Join(strings.Fields(text), " "), mostCharacters)
}

// columnOrigin returns the origin of a column of the rule's table.
func (m *masker) columnOrigin(name string) origin.Origin {
	if m.ofRows == nil {
		return origin.Origin{Unknown: true}
	}
	return m.ofRows.Named(name)
}

func (t *table) tracer() *origin.Tracer { return t.env.Tracer(t.env.Source, t.snapshot.Table) }

// trace calls one of the trace methods of each rule.
func (t *table) trace(ctx context.Context, method func(*evaluation, context.Context, *origin.Tracer) error) error {
	tracer := t.tracer()
	for _, e := range t.evaluations {
		if err := method(e, ctx, tracer); err != nil {
			return err
		}
	}
	return nil
}

// traceValue traces a rule that measures a value, since that is shown even if the rule passes.
func (e *evaluation) traceValue(ctx context.Context, tracer *origin.Tracer) error {
	if e.plan.Judge == nil {
		return nil
	}
	// The query's value is made from the same columns as the rule's.
	query := "SELECT " + e.scan.CountOf("")
	switch c, err := e.scan.Column(e.rule.Target); {
	case e.rule.Tableless:
		query = e.rule.SQL.Render(e.env.Slot)
	case e.plan.Aggregate != "" || err == nil:
		query = "SELECT " + cmp.Or(e.plan.Aggregate, c.SQL) + " FROM " + e.scan.SQL
	}
	own, err := tracer.Value(ctx, e.scan.Session, query)
	if err == nil {
		// Two sides that agree have the same value, so if one is masked, both are.
		e.ofValue = new(e.details.Policy().Classify(mask.Column{Origin: origin.Merge(own, e.plan.OtherValue)}))
	}
	return err
}

// traceError traces a statement that failed on the check's own source.
func (e *evaluation) traceError(ctx context.Context, tracer *origin.Tracer) error {
	e.ready() // this takes over the errors of the rule's tallies
	failed, ok := errors.AsType[*mask.SQLError](e.err)
	if !ok || e.rule.ReadsOtherSource() {
		return nil
	}
	trace, err := tracer.Trace(ctx, e.scan.Session, failed.SQL)
	if err == nil {
		e.ofError = &trace.Touched
	}
	return err
}

// traceRows traces the columns of the bad rows, if those will be fetched.
func (e *evaluation) traceRows(ctx context.Context, tracer *origin.Tracer) error {
	if !e.wantsRows() {
		return nil
	}
	query := "SELECT * FROM " + e.scan.SQL
	if e.rule.Tableless {
		query = e.rule.SQL.Render(e.env.Slot)
	}
	trace, err := tracer.Trace(ctx, e.scan.Session, query)
	if err == nil {
		e.ofRows = &trace
	}
	return err
}

// fileColumn describes a column for the rule's file.
func (e *evaluation) fileColumn(c warehouse.Column, madeFrom origin.Origin) export.Column {
	column := export.ColumnOf(c, madeFrom)
	column.Offending = slices.Contains(e.plan.Columns, c.Name)
	column.Personal = column.Offending && e.plan.Personal
	return column
}

// fileColumns describes the columns of the rule's bad rows.
func (e *evaluation) fileColumns(columns []warehouse.Column) []export.Column {
	described := make([]export.Column, len(columns))
	var ofQuery []origin.Origin
	if e.rule.Tableless && e.ofRows != nil {
		ofQuery = e.ofRows.Of(columns)
	}
	for i, c := range columns {
		var madeFrom origin.Origin
		switch {
		case ofQuery != nil:
			madeFrom = ofQuery[i]
		case !e.plan.Report:
			madeFrom = e.columnOrigin(c.Name)
		case i < len(e.plan.OtherKeys):
			madeFrom = origin.Merge(e.columnOrigin(c.Name), e.plan.OtherKeys[i])
		}
		described[i] = e.fileColumn(c, madeFrom)
	}
	return described
}

// valueMasker returns the masker for a column whose values a message may name. It reports false for
// a masked column, and for one where only the rest of the row says whether a value may be shown.
func (o *output) valueMasker(c export.Column) (export.Masker, bool) {
	hidden := o.details.Classify(c).Masked() || c.Type != export.Number && mask.HoldsFieldValue(c.Name)
	return o.details.Masker(o.exit, c), !hidden
}
