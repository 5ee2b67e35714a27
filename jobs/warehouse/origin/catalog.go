package origin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// catalog uses one session to look up what the tracer does not know yet.
type catalog struct {
	*Tracer
	ctx     context.Context
	session warehouse.Session
	err     error // why the session can no longer be used
}

// failed reports whether an error leaves a lookup without an answer, as a timeout does. A missing
// table or privilege is an answer. It also records an error that ends the session.
func (c *catalog) failed(err error) bool {
	if err != nil && (c.ctx.Err() != nil || errors.Is(err, warehouse.ErrDropped)) {
		c.err = err
	}
	cause := jobs.CauseOf(err)
	return c.err != nil || cause.Code() == warehouse.Locked || cause.Code() == warehouse.TimedOut
}

// read traces a query. The query also touches whatever its views touch, because they run as part of
// it.
func (c *catalog) read(query string, table func(warehouse.Name) Trace) Trace {
	var inViews []Origin
	trace := read(c.session.Dialect(), query, func(name warehouse.Name) relation {
		found := table(name)
		inViews = append(inViews, found.Touched)
		return found.outputs
	})
	trace.Touched = Merge(append(inViews, trace.Touched)...)
	return trace
}

// table returns the columns of a table. Those of a view also have the sources of its query.
func (c *catalog) table(name warehouse.Name, depth int) Trace {
	if known, ok := c.traces.Load(keyOf(name)); ok {
		return known.(Trace)
	}
	table, err := c.describe(name)
	switch {
	case c.failed(err):
		return Trace{outputs: anyColumns(unknowable), Touched: unknowable}
	case err != nil:
		return Trace{outputs: undescribed()}
	}
	var trace Trace
	origins := make([]Origin, len(table.Columns))
	switch definition, err := c.definition(table); {
	case c.failed(err) || depth == maxViewDepth:
		trace.Touched = unknowable
		origins = slices.Repeat([]Origin{unknowable}, len(origins))
	case definition != "":
		view := c.traceView(name, definition, depth)
		trace.Touched = view.Touched
		origins = view.Of(table.Columns)
	}
	for i, column := range table.Columns {
		column.Table = &table
		made := origins[i]
		if !made.Counted {
			made = Merge(Origin{Sources: []warehouse.Column{column}}, made)
		}
		trace.outputs = append(trace.outputs, output{Origin: made, name: column.Name})
	}
	if c.err == nil {
		c.traces.Store(keyOf(name), trace)
	}
	return trace
}

func (c *catalog) traceView(view warehouse.Name, definition string, depth int) Trace {
	return c.read(definition, func(name warehouse.Name) Trace {
		// Engines differ in whether a short name is in the view's schema or the session's.
		if missing := len(view) - len(name); missing > 0 {
			beside := slices.Concat(view[:missing], name)
			if _, err := c.describe(beside); err == nil && keyOf(beside) != keyOf(view) {
				name = beside
			}
		}
		return c.table(name, depth+1)
	})
}

func (c *catalog) describe(name warehouse.Name) (warehouse.Table, error) {
	if known, ok := c.tables.Load(keyOf(name)); ok {
		return known.(warehouse.Table), nil
	}
	table, err := c.session.Dialect().Describe(c.ctx, c.session, name)
	if err == nil {
		c.tables.Store(keyOf(name), table)
	}
	return table, err
}

// definition returns a view's query, or "" for a table. It lists the views of a whole schema at
// once, so that a check of many tables does not need a query for each.
func (c *catalog) definition(table warehouse.Table) (string, error) {
	name, err := warehouse.ParseName(table.SQL)
	if err != nil {
		return "", err
	}
	schema, last := name[:len(name)-1], name[len(name)-1]
	d := c.session.Dialect()
	nameColumn, sqlColumn, from := d.Views(schema)
	views, ok := c.views.Load(keyOf(schema))
	if !ok {
		views, err = warehouse.Names(c.ctx, c.session, "SELECT "+nameColumn+" "+from)
		if c.failed(err) {
			return "", err
		}
		c.views.Store(keyOf(schema), views)
	}
	names := views.([]string)
	at := slices.Index(names, last)
	if at < 0 {
		at = slices.IndexFunc(names, func(view string) bool { return strings.EqualFold(view, last) })
	}
	if at < 0 {
		return "", nil
	}
	if known, ok := c.definitions.Load(table.SQL); ok {
		return known.(string), nil
	}
	query := fmt.Sprintf("SELECT %s %s AND %s = %s", sqlColumn, from, nameColumn, warehouse.TextLiteral(d, names[at]))
	texts, err := warehouse.Names(c.ctx, c.session, query)
	definition := strings.Join(texts, "")
	if !c.failed(err) {
		c.definitions.Store(table.SQL, definition)
	}
	return definition, err
}
