// Package draft prints jobs and rules as a config file for people to read and edit.
// All that it is given is text: what looks like a secret, a variable or a date
// parameter is escaped, so that it means the same when the file is loaded.
package draft

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// File is a config file that `include` takes.
type File struct {
	Comment string
	// Vars are written as they are, and ${NAME} of each stays a variable in SQL.
	Vars map[string]string
	Jobs []*Job
}

// Job is a check, or with a Follow a trigger that only observes.
type Job struct {
	Name                 string
	Project, Description string
	Schedule             string
	After                []After
	Source               string

	Tables []*Table
	Rules  []Rule // those that need no table
	Follow *Workflow
}

// After names an upstream job. The offset may be empty.
type After struct{ Job, Offset string }

// Workflow is a workflow of another scheduler.
type Workflow struct{ Project, Name string }

// Table is an entry of a check's `tables`.
type Table struct {
	Name, Where string
	Dated       bool // Where selects the business date, and its date parameters stay such
	AllowEmpty  bool
	Rules       []Rule
}

// TableName writes a name as a rule takes it, with quotes only where a part would be misread.
func TableName(name warehouse.Name) string {
	return name.Map(func(part string) string {
		if strings.ContainsAny(part, ".\"`[") || part != strings.TrimSpace(part) {
			return warehouse.Enclose(`"`, part, `"`)
		}
		return part
	}).String()
}

// Rule is a rule of any kind. What is empty is not printed.
type Rule struct {
	Kind    string
	Columns []string // the target of a kind that takes columns
	SQL     string   // the target of a kind that takes SQL
	Types   []Column // the target of `columns`

	Values            []string
	Min, Max          string
	Regex, Is, MaxAge string
	To, With          *Other
	Exact             bool

	NullsBad      bool
	Allow, Where  string
	Weak          bool
	Name, Comment string

	Evidence string // a rule that has some is printed on one line, with it as a comment
	Off      bool   // the whole rule is printed as a comment
}

// Column is a column that must exist. An empty type stands for any.
type Column struct{ Name, Type string }

// Other is the table that `to` or `with` names.
type Other struct {
	Source, Table, Where string
	Columns              []string
}
