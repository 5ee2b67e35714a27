package origin

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

const (
	// maxViewDepth is how many views are followed, one inside another.
	maxViewDepth = 32
	// maxSteps limits the work on one query. Beyond it, the origin is unknown.
	maxSteps = 300_000
)

// unknowable is the origin of a value that may be made from any column, whatever it is called.
var unknowable = Origin{Unknown: true, Computed: true}

// Tracer traces queries on one source, and asks its catalog about each table once. Keep
// it no longer than an attempt, since tables change. The zero value is ready and safe
// for concurrent use.
type Tracer struct {
	tables      sync.Map // warehouse.Table by key
	traces      sync.Map // the Trace of a table or view, by key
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

// Trace finds the origins of a query's columns, with the help of the catalog. If the account may
// not read a table's definition, its columns are known only by name. Trace fails only if the
// session is lost.
func (t *Tracer) Trace(ctx context.Context, s warehouse.Session, query string) (Trace, error) {
	c := &catalog{Tracer: t, ctx: ctx, session: s}
	trace := c.read(query, func(name warehouse.Name) Trace { return c.table(name, 0) })
	return trace, c.err
}

// Value finds the origin of a query's one value. For a count, it does not query the catalog.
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
	syntax sqltext.Syntax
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
	nodes := r.syntax.Tree(sql) // SQL that cannot be parsed has no nodes, and is treated as unreadable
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
		return anyColumns(unknowable)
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
