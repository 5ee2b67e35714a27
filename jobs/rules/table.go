package rules

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/rules/spool"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Host is all that a rule can ask of the job that evaluates it.
type Host interface {
	// Shown returns the rule's value, or one that it is compared with, masked for a message.
	// It cannot be used before the plan's statements run.
	Shown(warehouse.Value) string
	// WantedRows is the greatest number of bad rows that will be fetched.
	WantedRows() int64
	// Locate counts the rows of the plan's Query into the findings and remembers their addresses,
	// so that the query need not run again to fetch them. It reports false if it did not try.
	Locate(context.Context, warehouse.Session) (bool, error)
}

// Snapshot is a group's table as one session sees it.
type Snapshot struct {
	View
	Env   *Env
	Group *Group
	Sides Sides // nil for `plan` and `doctor`

	missing error // why the table could not be opened
	spools  spool.Set
	// The session must see these tables, and all that this SQL reads, in one consistent state.
	heldTables, heldSQL []string
}

// Open describes the table. If that fails, so does Bind for each rule that needs the table.
// Open itself returns only an error that ends the session.
func (s *Snapshot) Open(ctx context.Context) error {
	if !s.Group.Table.IsZero() {
		s.View, s.missing = s.open(ctx, s.Group.Table, s.Group.Where)
		if s.missing == nil {
			s.hold(s.View)
		}
	}
	return OnlyFatal(ctx, s.missing)
}

// Bind returns the plan of one of the group's rules.
func (s *Snapshot) Bind(ctx context.Context, r *Rule, host Host) (Plan, error) {
	if s.missing != nil && r.NeedsTable() {
		return Plan{}, s.missing
	}
	where, err := s.expression(r.Where)
	if err != nil {
		return Plan{}, fmt.Errorf("the rule's `where`: %w", err)
	}
	p, err := r.bind(ctx, &table{s, host, r, where})
	if err != nil {
		return p, err
	}
	s.heldSQL = append(s.heldSQL, where, r.SQL.Render(s.slot))
	p.Where = where
	p.Unscanned = p.Unscanned || s.missing != nil || s.Group.Table.IsZero()
	if r.nullsBad {
		p.Problem = locale.New("rules:or_null", "problem", p.Problem)
	}
	return p, nil
}

func (s *Snapshot) hold(v View) {
	s.heldTables = append(s.heldTables, v.SQL)
	s.heldSQL = append(s.heldSQL, v.Filter)
}

// Hold waits until no load is replacing a table that the bound rules read.
func (s *Snapshot) Hold(ctx context.Context) error {
	return s.Session.Hold(ctx, s.heldTables, s.heldSQL...)
}

// Close removes the rules' temporary files.
func (s *Snapshot) Close() { s.spools.Close() }

// table is what a kind is given: the rows that one rule checks.
type table struct {
	*Snapshot
	Host
	rule  *Rule
	where string // the rule's own, as SQL
}

// from returns the FROM clause of the rule's rows that also meet these conditions.
func (t *table) from(conditions ...string) string { return t.From(t.where, And(conditions...)) }

// onColumn returns the plan of a rule that judges each value of a column.
func (t *table) onColumn(c warehouse.Column, bad string, problem locale.Text) Plan {
	return Plan{Columns: []string{c.Name}, Bad: t.orNull(c, bad), Problem: problem, NamesValues: true}
}

// orNull adds the rule's `nulls` option to the condition that a value is bad.
func (t *table) orNull(c warehouse.Column, bad string) string {
	if t.rule.nullsBad {
		return Or(isNull(c), bad)
	}
	return "(" + And(bad, isNotNull(c)) + ")"
}

// absent is the verdict on a value that is NULL or missing.
func (t *table) absent(f *Findings, subject locale.Text) (Verdict, error) {
	if t.Group.AllowEmpty && f.NoRows {
		return judged(true, locale.New("rules:empty_allowed"))
	}
	return broken(locale.New("rules:no_value", "subject", subject))
}
