// Package draft prints jobs and rules as a config file for people to read and edit. It treats
// every value as plain text. Anything that looks like a secret, a variable or a date parameter is
// escaped, so that it means the same when the file is loaded.
package draft

import (
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// File is a file of jobs, for the config's `include`.
type File struct {
	Comment string
	// Vars are written without escaping. In SQL, ${NAME} of each one stays a variable.
	Vars map[string]string
	Jobs []*Job

	byName map[string]*Job
}

// New returns a file without jobs. No job that is added to it will get one of the reserved names.
func New(comment string, reserved []string) *File {
	f := &File{Comment: comment, byName: map[string]*Job{}}
	for _, name := range reserved {
		f.byName[name] = &Job{}
	}
	return f
}

// Add adds an empty job. If its name is taken, it gets a suffix such as _2.
func (f *File) Add(name string) *Job {
	job := &Job{Name: name}
	for n := 2; f.byName[job.Name] != nil; n++ {
		job.Name = fmt.Sprint(name, "_", n)
	}
	f.byName[job.Name] = job
	f.Jobs = append(f.Jobs, job)
	return job
}

// Job returns the job that Add gave this name.
func (f *File) Job(name string) *Job { return f.byName[name] }

// Job is a check. If it has Follow, it is a trigger that only follows a workflow's runs.
type Job struct {
	Name                 string
	Project, Description string
	Schedule             string
	After                []After
	Source               string

	Tables []*Table
	Rules  []Rule // the rules that need no table
	Follow *Workflow
}

// After names an upstream job. The offset may be empty.
type After struct{ Job, Offset string }

// Workflow is a workflow of another scheduler.
type Workflow struct{ Project, Name string }

// Table is an entry of a check's `tables`.
type Table struct {
	Name, Where string
	Dated       bool // Where selects the business date, so its date parameters are not escaped
	AllowEmpty  bool
	Rules       []Rule
}

// TableName formats a table's name for a rule. A part is quoted only if it would be misread.
func TableName(name warehouse.Name) string {
	return name.Map(func(part string) string {
		if strings.ContainsAny(part, ".\"`[") || part != strings.TrimSpace(part) {
			return warehouse.Enclose(`"`, part, `"`)
		}
		return part
	}).String()
}

// Rule is a rule of any kind. Its empty fields are not printed.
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

	Evidence string // if it is set, the rule is printed on one line with this as its comment
	Off      bool   // the whole rule is printed as a comment
}

// Column is a column that must exist. An empty Type allows any type.
type Column struct{ Name, Type string }

// Other is the table that `to` or `with` names.
type Other struct {
	Table, Where string
	Columns      []string
}
