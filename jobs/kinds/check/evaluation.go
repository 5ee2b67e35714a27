package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// probe is how a rule looks at its table. It may use any of its means together.
type probe struct {
	marked   []string // the columns that the rule is about
	personal bool     // they hold personal data, whatever their names

	problem       locale.Text
	values, codes bool

	unscanned bool // it needs none of the table's rows

	// In the scan that the table's rules share:
	bad       string           // the condition that a row is bad
	lines     *warehouse.Lines // a quicker way to rule that out
	aggregate string           // what gives the evaluation's value

	// In statements of its own:
	count func(context.Context, warehouse.Session) error // sets the evaluation's bad or value
	plan  []string
	seeks bool // count looks keys up in an index
	// fold may give a bad that replaces count and query. It holds only in the session's snapshot.
	fold func(context.Context) (bad string, err error)

	// Its bad rows, if they are not those that meet bad. Only one of the two is set.
	query func(columns string) string // selects them from the table
	rows  func(context.Context, warehouse.Session, *sink) error
	order string // for rows that are fetched by their places
	made  bool   // those rows are a report of ours, in which `details.columns` has no say

	// What the value and the keys of the other side are made from, if they are shown too.
	otherValue origin.Origin
	otherKeys  []origin.Origin

	// judge is nil for a rule that is broken by more bad rows than it allows.
	judge func() (verdict, error)
}

// verdict is what a rule makes of its findings. The zero value passes.
type verdict struct {
	broken  bool
	weak    bool // it holds nothing back, even if the rule is strong
	note    locale.Text
	problem locale.Text
}

func broken(code locale.Code, args ...any) verdict {
	return verdict{broken: true, problem: locale.New(code, args...)}
}

// evaluation is one rule at one slot.
type evaluation struct {
	*table
	probe
	origins
	rule  *rule
	where string // the rule's own, as SQL

	checkedBy, badBy, valueBy *tally // nil where the rule has none
	counted                   bool   // its own statements have run
	err                       error

	value     warehouse.Value
	result    jobs.RuleResult
	places    []string // where its wanted bad rows lie, if that is known
	offenders *offenders
	sample    *profile           // of its bad rows
	shows     []warehouse.Column // the columns of its bad rows, where they were asked for
}

// from is the FROM clause of the rule's rows that also meet these conditions.
func (e *evaluation) from(conditions ...string) string {
	return e.view.from(append([]string{e.where}, conditions...)...)
}

// onColumn is the probe of a rule that judges each value of a column.
func (e *evaluation) onColumn(c warehouse.Column, bad string) probe {
	if e.rule.nullsBad {
		return probe{marked: []string{c.Name}, bad: or(isNull(c), bad)}
	}
	return probe{marked: []string{c.Name}, bad: "(" + and(bad, isNotNull(c)) + ")"}
}

// badRow is the condition that a row is among the rule's rows and bad.
func (e *evaluation) badRow() string { return guarded(e.where, e.bad) }

// guarded is "guard AND condition", but keeps the engine from trying a cast, say, on
// rows that the guard is there to leave out.
func guarded(guard, condition string) string {
	if guard == "" {
		return condition
	}
	return "CASE WHEN " + guard + " THEN CASE WHEN " + condition + " THEN 1 ELSE 0 END ELSE 0 END = 1"
}

// countBy sets the number of bad rows to the sum of what some queries return.
func (e *evaluation) countBy(ctx context.Context, s warehouse.Session, queries ...string) error {
	var bad int64
	for _, query := range present(queries) {
		row, err := warehouse.One(ctx, s, query)
		if err != nil {
			return err
		}
		if row != nil {
			bad += row[0].Int()
		}
	}
	e.result.Bad = bad
	return nil
}

// needs lists the tallies without which the rule has no verdict.
func (e *evaluation) needs() []*tally {
	tallies := []*tally{e.badBy, e.valueBy}
	if !e.rule.tableless || e.rule.allow.percent {
		tallies = append(tallies, e.checkedBy)
	}
	return slices.DeleteFunc(tallies, func(t *tally) bool { return t == nil })
}

// ready reports whether all that the rule asked for has come, or some of it never will.
func (e *evaluation) ready() bool {
	ready := e.count == nil || e.counted
	for _, t := range e.needs() {
		e.err, ready = cmp.Or(e.err, t.err), ready && t.done
	}
	return ready || e.err != nil
}

// settle gives the rule its state, once nothing more will be counted.
func (e *evaluation) settle(ctx context.Context) {
	e.result.Finished = e.run.clock.Now().In(e.slot.Location())
	if !e.ready() {
		e.result.State, e.result.Bad = jobs.RuleInterrupt, 0
		e.result.Error = e.masked(cmp.Or(context.Cause(ctx), context.Canceled))
		return
	}
	var v verdict
	if e.err == nil {
		v, e.err = e.decide()
	}
	e.result.Problem = v.problem
	switch e.result.Note = v.note; {
	case e.err != nil:
		e.result.State, e.result.Error, e.result.Bad = jobs.RuleFailed, e.masked(e.err), 0
		e.result.Note, e.result.Fault = jobs.CauseOf(e.err), jobs.FaultOf(e.err)
	case !v.broken:
		e.result.State = jobs.RulePass
	case v.weak || e.rule.weak:
		e.result.State = jobs.RuleWeakNotPass
	default:
		e.result.State = jobs.RuleNotPass
	}
}

func (e *evaluation) decide() (verdict, error) {
	if e.checkedBy != nil && e.checkedBy.done {
		e.result.Checked = e.checkedBy.rows
	}
	if e.badBy != nil {
		e.result.Bad, e.places = e.badBy.rows, e.badBy.places
	}
	if e.valueBy != nil {
		e.value = e.valueBy.value
	}
	if e.judge != nil {
		e.result.Value = e.shown(e.value)
		v, err := e.judge()
		if errors.Is(err, errNotNumber) {
			e.result.Value = ""
		}
		return v, err
	}
	switch allow := e.rule.allow; {
	case e.result.Bad == 0 || allow.amount.IsZero():
		return verdict{broken: e.result.Bad > 0}, nil
	case allow.covers(decimal.NewFromInt(e.result.Bad), decimal.NewFromInt(e.result.Checked)):
		return verdict{note: locale.New("rules:within_allowed", "allow", allow)}, nil
	default:
		return verdict{broken: true, note: locale.New("rules:over_allowed", "allow", allow)}, nil
	}
}

func (e *evaluation) isBroken() bool {
	return e.result.State == jobs.RuleNotPass || e.result.State == jobs.RuleWeakNotPass
}

// absent is the verdict on a value that is NULL or missing.
func (e *evaluation) absent(subject locale.Text) verdict {
	if e.group.allowEmpty && e.checkedBy != nil && e.checkedBy.done && e.checkedBy.rows == 0 {
		return verdict{note: locale.New("rules:empty_allowed")}
	}
	return broken("rules:no_value", "subject", subject)
}

func (e *evaluation) describeProblem(withValues bool) locale.Text {
	problem, found := e.result.Problem, e.offenders
	if !withValues {
		found = nil
	}
	switch {
	case !e.isBroken():
		return locale.Text{}
	case e.judge != nil:
	case e.rule.tableless:
		problem = locale.New("rules:returned_rows", "count", e.result.Bad, "sql", e.shownSQL())
	case e.rule.nullsBad:
		problem = found.describe(locale.New("rules:or_null", "problem", e.problem), e.result.Bad, e.result.Checked, e.codes)
	default:
		problem = found.describe(e.problem, e.result.Bad, e.result.Checked, e.codes)
	}
	if where := e.rule.shownWhere(e.run.secrets); where != "" {
		return locale.New("rules:where", "where", where, "problem", problem)
	}
	return problem
}
