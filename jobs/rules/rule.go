// Package rules holds the kinds of quality rule, one file for each. A kind reads its options from
// the config, turns them into a Plan of SQL for one table, and judges the Findings.
//
// The check job runs the plans. It owns the scan, the files of bad rows and the masking, and a
// kind can reach those only through the Host interface.
package rules

import (
	"context"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// kinds holds every kind of rule.
var kinds = map[string]kind{
	"not_null":   {parse: parseNotNull, each: true},
	"unique":     {parse: parseUnique},
	"accepted":   {parse: parseAccepted},
	"range":      {parse: parseRange},
	"length":     {parse: parseLength},
	"pattern":    {parse: parsePattern},
	"format":     {parse: parseFormat},
	"references": {parse: parseReferences},
	"expect":     {parse: parseExpect},
	"freshness":  {parse: parseFreshness},
	"metric":     {parse: parseMetric},
	"scalar":     {parse: parseScalar, tableless: true},
	"bad_rows":   {parse: parseBadRows, tableless: true},
	"reconcile":  {parse: parseReconcile},
	"columns":    {parse: parseColumns, wholeTable: true},
}

type kind struct {
	// parse reads the rule's options. It also returns the rule's default name.
	parse     func(*parser) (binder, locale.Text)
	each      bool // a list of targets makes one rule for each
	tableless bool // the rule is a query of its own
	// wholeTable means that the value of the kind's key is a requirement, and not a target.
	wholeTable bool
}

// binder writes a rule's plan for the table as it is now.
type binder func(context.Context, *table) (Plan, error)

// Group is the rules of one table or, without a table, the rules of the check itself.
type Group struct {
	Table      schedule.Template `yaml:"table,required"`
	Where      schedule.Template `yaml:"where"`
	AllowEmpty bool              `yaml:"allow_empty"`
	Rules      []*Rule

	hasRows *Rule // nil if the table may be empty
}

// Rule is a valid rule of the config.
type Rule struct {
	ID   string // unique in the job
	Name locale.Text

	Kind      string
	Target    string
	SQL       schedule.Template // the target, if that is SQL
	Where     schedule.Template
	Named     bool // the config gives the name
	Weak      bool
	Tableless bool
	Other     *OtherTable // nil unless the rule has `to` or `with`

	// ShownSQL and ShownWhere are the target and the `where`, shortened for a message. They
	// are empty for a named rule, because its name stands for them.
	ShownSQL, ShownWhere string

	// measures is a fingerprint of the rule's kind, table, target and filters, and is the default
	// id. Rules that differ only in their limits share it, and with it their earlier values.
	measures string
	label    string            // the name in the config's language, without the rule's `where`
	options  []configs.Setting // as the config has them, for the audit log

	group    *Group
	change   *change // set if the rule compares with earlier runs
	allow    margin
	nullsBad bool
	chosenID bool // the config gives the id
	bind     binder
}

// NeedsTable reports whether the rule has no verdict unless its table's rows can be counted.
func (r *Rule) NeedsTable() bool { return !r.Tableless || r.allow.percent }

// JudgeCount judges a rule whose plan has no Judge. Such a rule is broken if it has more bad rows
// than it allows.
func (r *Rule) JudgeCount(f *Findings) (Verdict, error) {
	switch {
	case f.Bad == 0 || r.allow.amount.IsZero():
		return Verdict{Broken: f.Bad > 0}, nil
	case r.allow.covers(decimal.NewFromInt(f.Bad), decimal.NewFromInt(f.Checked)):
		return Verdict{Note: locale.New("rules:within_allowed", "allow", r.allow)}, nil
	}
	return Verdict{Broken: true, Note: locale.New("rules:over_allowed", "allow", r.allow)}, nil
}

// Describe returns the rule as the audit log records it.
func (r *Rule) Describe() revision.Rule {
	const added = 3
	settings := append(make([]configs.Setting, 0, len(r.options)+added), r.options...)
	add := func(key, value string) {
		if trimmed := strings.TrimSpace(value); trimmed != "" {
			settings = append(settings, configs.Setting{Key: key, Values: []string{trimmed}})
		}
	}
	add(revision.KeyTable, r.group.Table.String())
	add(revision.KeyTableWhere, r.group.Where.String())
	if !kinds[r.Kind].wholeTable {
		add(revision.KeyTarget, r.Target)
	}
	return revision.Rule{ID: r.ID, Measures: r.measures, Kind: r.Kind, Name: r.label, Settings: settings}
}
