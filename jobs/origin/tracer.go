package origin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

const (
	// maxViewDepth is how many views are followed, one inside another.
	maxViewDepth = 32
	// maxSteps bounds the work on one query. Past it the origin is unknown.
	maxSteps = 300_000
)

// Tracer traces queries on one source, and asks its catalog about each table once. Keep
// it no longer than an attempt, since tables change. The zero value is ready and safe
// for concurrent use.
type Tracer struct {
	tables      sync.Map // warehouse.Table by key
	relations   sync.Map // relation by key
	definitions sync.Map // a view's query, by its quoted name
	views       sync.Map // the names of a schema's views, by the schema's key
}

func keyOf(name warehouse.Name) string { return strings.Join(name, "\x00") }

// Know saves the tracer from describing a table that the caller has described already.
func (t *Tracer) Know(table warehouse.Table) {
	if name, err := warehouse.ParseName(table.SQL); err == nil {
		t.tables.Store(keyOf(name), table)
	}
}

// Trace finds the origins of a query's columns, with the help of the catalog. What the
// account may not read there is judged by its name. It fails only if the session is lost.
func (t *Tracer) Trace(ctx context.Context, s warehouse.Session, query string) (Trace, error) {
	c := &catalog{Tracer: t, ctx: ctx, session: s}
	trace := read(s.Dialect(), query, func(name warehouse.Name) relation { return c.relation(name, 0) })
	return trace, c.err
}

// Value finds the origin of a query's one value. A count needs no question to the catalog.
func (t *Tracer) Value(ctx context.Context, s warehouse.Session, query string) (Origin, error) {
	if o := byNames(s.Dialect(), query).Any(); o.isConstant() {
		return o, nil
	}
	trace, err := t.Trace(ctx, s, query)
	return trace.Any(), err
}

// IsView reports whether a table that has been traced is a view.
func (t *Tracer) IsView(table warehouse.Table) bool {
	_, isView := t.definitions.Load(table.SQL)
	return isView
}

// byNames traces a query without a catalog, so it knows no comments and no views.
func byNames(d warehouse.Dialect, query string) Trace {
	return read(d, query, func(warehouse.Name) relation { return undescribed() })
}

// reading is the work on one query or view.
type reading struct {
	syntax warehouse.Syntax
	sql    string
	stored func(warehouse.Name) relation
	// aliasesWin means that an alias hides a column of the same name, even within its own SELECT.
	aliasesWin bool

	steps   int
	touched []Origin
}

func read(d warehouse.Dialect, sql string, stored func(warehouse.Name) relation) Trace {
	_, aliasesWin := d.(warehouse.AliasPreferrer)
	r := &reading{syntax: d.Syntax(), sql: sql, stored: stored, aliasesWin: aliasesWin}
	nodes, _ := r.syntax.Tree(sql) // without nodes it is unreadable
	nodes = slices.DeleteFunc(nodes, func(n node) bool { return n.Is(";") })
	if at(nodes, 0).Is("create") {
		nodes = bodyOfView(nodes)
	}
	outputs := (&scope{reading: r}).query(nodes)
	return Trace{outputs: outputs, Touched: Merge(append(r.touched, outputs.wholeRow())...)}
}

// bodyOfView returns the query of a CREATE VIEW.
func bodyOfView(nodes []node) []node {
	as := indexWhere(nodes, func(nodes []node, i int) bool {
		return nodes[i].Is("as") && isQuery(nodes[i+1:min(i+2, len(nodes))])
	})
	return nodes[min(as+1, len(nodes)):]
}

func (r *reading) spend(steps int) bool {
	r.steps += steps + 1
	return r.steps < maxSteps
}

func (r *reading) record(o Origin) Origin {
	if !o.isConstant() {
		r.touched = append(r.touched, o)
	}
	return o
}

// unreadable is the relation of SQL that is not understood. Each of its columns may be
// made from any column that the query names.
func (r *reading) unreadable() relation {
	if r.steps >= maxSteps {
		return anyColumns(Origin{Unknown: true, Computed: true})
	}
	words := r.syntax.Words(r.sql)
	r.spend(len(words))
	named := []Origin{byName(words...)}
	for _, name := range r.syntax.Reads(r.sql) {
		table := r.stored(name)
		for _, word := range words {
			found, _ := table.find(word)
			named = append(named, found)
		}
	}
	return anyColumns(computed(named...))
}

// catalog asks one session what the tracer does not know yet.
type catalog struct {
	*Tracer
	ctx     context.Context
	session warehouse.Session
	err     error // why the session is of no more use
}

// failed notes an error, and reports whether it was a passing one. A missing table or
// right is an answer, but after a timeout nothing is known.
func (c *catalog) failed(err error) bool {
	if err != nil && (c.ctx.Err() != nil || errors.Is(err, warehouse.ErrDropped)) {
		c.err = err
	}
	cause := jobs.CauseOf(err)
	return c.err != nil || cause == warehouse.Locked || cause == warehouse.TimedOut
}

// relation returns the columns of a table. Those of a view also have the sources of its query.
func (c *catalog) relation(name warehouse.Name, depth int) relation {
	if known, ok := c.relations.Load(keyOf(name)); ok {
		return known.(relation)
	}
	table, err := c.describe(name)
	if c.failed(err) || err != nil {
		return undescribed()
	}
	definition, err := c.definition(table)
	unknown := c.failed(err) || depth == maxViewDepth
	origins := make([]Origin, len(table.Columns))
	if definition != "" && !unknown {
		origins = c.traceView(name, definition, depth).Of(table.Columns)
	}
	columns := make(relation, len(table.Columns))
	for i, column := range table.Columns {
		column.Table = &table
		own := Origin{Sources: []warehouse.Column{column}, Unknown: unknown}
		if origins[i].Counted {
			own = Origin{}
		}
		columns[i] = output{Origin: Merge(own, origins[i]), name: column.Name}
	}
	if c.err == nil {
		c.relations.Store(keyOf(name), columns)
	}
	return columns
}

func (c *catalog) traceView(view warehouse.Name, definition string, depth int) Trace {
	return read(c.session.Dialect(), definition, func(name warehouse.Name) relation {
		// Engines differ in whether a short name is in the view's schema or the session's.
		if missing := len(view) - len(name); missing > 0 {
			beside := slices.Concat(view[:missing], name)
			if _, err := c.describe(beside); err == nil && keyOf(beside) != keyOf(view) {
				name = beside
			}
		}
		return c.relation(name, depth+1)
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

// definition returns a view's query, or "" for a table. One question covers a whole
// schema, so that a check of many tables does not ask about each.
func (c *catalog) definition(table warehouse.Table) (string, error) {
	viewer, ok := c.session.Dialect().(warehouse.Viewer)
	name, err := warehouse.ParseName(table.SQL)
	if !ok || err != nil {
		return "", err
	}
	schema, last := name[:len(name)-1], name[len(name)-1]
	views, ok := c.views.Load(keyOf(schema))
	if !ok {
		if views, err = warehouse.Names(c.ctx, c.session, viewer.ViewsIn(schema)); c.failed(err) {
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
	texts, err := warehouse.Names(c.ctx, c.session, viewer.DefinitionOf(schema, names[at]))
	if !c.failed(err) {
		c.definitions.Store(table.SQL, strings.Join(texts, ""))
	}
	return strings.Join(texts, ""), err
}
