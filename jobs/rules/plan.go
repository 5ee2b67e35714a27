package rules

import (
	"context"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// Plan says how one rule is evaluated on one table. A kind sets only the fields that it needs,
// and may combine the shared scan with statements of its own.
type Plan struct {
	Where string // the rule's own `where` as SQL; Bind sets it

	// These are computed in the scan that all the rules of a table share.

	Bad       string           // the condition that a row is bad
	Lines     *warehouse.Lines // a faster way to find that no row meets Bad
	Aggregate string           // gives Findings.Value
	Extra     []string         // more aggregates, which give Findings.Extra
	Unscanned bool             // the table's rows need not even be counted

	// These are for statements of the rule's own.

	Count     func(context.Context, warehouse.Session, *Findings) error
	SQL       []string // what `sluice plan` shows for Count
	UsesIndex bool     // Count looks keys up in an index
	// Shortcut may change the plan to a faster one. It is called once the snapshot is final,
	// because the new plan may be correct only in that snapshot.
	Shortcut func(context.Context, *Plan) error

	// At most one of these gives the bad rows, if they are not the rows that meet Bad.

	Query    func(columns string) string // selects them from the table
	OwnQuery string                      // a query of the user's
	Rows     func(ctx context.Context, s warehouse.Session, columns string, add Sink) error

	// These describe the bad rows.

	Columns  []string // the columns that the rule is about
	Personal bool     // Columns hold personal data, whatever their names
	Order    string   // the ORDER BY clause for rows that are fetched by their addresses
	Report   bool     // the kind makes up the rows, so `details.columns` does not apply
	// Problem says what is wrong with one bad row, such as "amount is below 0".
	Problem     locale.Text
	NamesValues bool // the message names a few values of Columns
	HoldsCodes  bool // the values are codes, which are named even under `details: none`

	// These are the origins of the other table's value and keys, which decide their masking.

	OtherValue origin.Origin
	OtherKeys  []origin.Origin

	// Judge gives the verdict, and may correct the findings. If it is nil, Rule.JudgeCount does.
	Judge func(*Findings) (Verdict, error)
}

// Findings is what the statements of a plan returned. Its values are not masked.
type Findings struct {
	Checked  int64
	Bad      int64
	NoRows   bool // the rule's rows were counted, and there are none
	Value    warehouse.Value
	Extra    map[string]warehouse.Value // by their SQL; one that failed is missing
	Measured jobs.Measurement           // what later runs compare with
}

// Verdict is a rule's judgement of its findings. The zero value passes.
type Verdict struct {
	Broken  bool
	Weak    bool        // it holds no downstream job, even if the rule is strong
	Problem locale.Text // empty if the Plan's Problem and the counts say it all
	Note    locale.Text
}

func broken(problem locale.Text) (Verdict, error) {
	return Verdict{Broken: true, Problem: problem}, nil
}

// judged puts a sentence where it belongs: it is the problem of a broken rule, and otherwise a note.
func judged(passes bool, text locale.Text) (Verdict, error) {
	if passes {
		return Verdict{Note: text}, nil
	}
	return broken(text)
}

// Sink takes one bad row, and reports whether more are wanted.
type Sink func(columns []warehouse.Column, row []warehouse.Value) bool

// Drain passes a query's rows to the sink, for as long as more are wanted.
func (add Sink) Drain(ctx context.Context, s warehouse.Session, query string) error {
	return s.Query(ctx, query, func(rows warehouse.Rows) error {
		for more := true; more && rows.Next(); {
			more = add(rows.Columns(), rows.Values())
		}
		return nil
	})
}

// count sets the number of bad rows to the sum of what the queries return. It skips empty queries.
func (f *Findings) count(ctx context.Context, s warehouse.Session, queries ...string) error {
	f.Bad = 0
	for _, query := range present(queries) {
		row, err := warehouse.One(ctx, s, query)
		if err != nil {
			return err
		}
		if row != nil {
			f.Bad += row[0].Int()
		}
	}
	return nil
}

// reportHeader returns columns for the rows of a plan with Report.
func reportHeader(class warehouse.Class, names ...string) []warehouse.Column {
	return mapped(names, func(name string) warehouse.Column { return warehouse.Column{Name: name, Class: class} })
}
