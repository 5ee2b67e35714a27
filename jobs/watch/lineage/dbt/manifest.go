// Package dbt reads a dbt project's manifest.json, or its own files: its tables, what each is made
// from, its tests and its sources' freshness.
package dbt

import (
	"encoding/json"
	"strings"
	"time"
)

// Manifest is the enabled part of a project, in the order of dbt's ids.
type Manifest struct {
	Project   string
	Adapter   string // such as postgres
	Tables    []*Table
	Tests     []*Test
	UnitTests []string // their names
	Doubts    []string // what only dbt could tell, of a project that is not compiled
}

// Kind is a table's resource type.
type Kind string

// The resource types that are tables or views in the warehouse.
const (
	Model    Kind = "model"
	Seed     Kind = "seed"
	Snapshot Kind = "snapshot"
	Source   Kind = "source"
)

// Table is a model, seed, snapshot or source table. An ephemeral model is none: what
// it is made from counts among its children's Parents.
type Table struct {
	Kind        Kind
	Name        string // as ref() or source() names it
	SourceName  string // source()'s first argument
	Description string

	Database, Schema, Identifier string // in the warehouse, without quotes; Database may be empty
	Relation                     string // the same, as dbt quotes it

	Parents   []*Table
	Freshness *Freshness // nil unless it has a limit
}

// Dotted returns schema.table, or the table alone if its schema is not known.
func (t *Table) Dotted() string { return strings.TrimPrefix(t.Schema+"."+t.Identifier, ".") }

// Freshness is how old a source's newest row may be.
type Freshness struct {
	Column     string        // loaded_at_field: may be an expression, or empty if dbt asks the catalog
	WarnAfter  time.Duration // zero for no such limit
	ErrorAfter time.Duration
	Filter     string
}

// Severity is what a failed test does to dbt's run.
type Severity string

// The severities, in lower case however they were written.
const (
	Error Severity = "error"
	Warn  Severity = "warn"
)

// Test is a generic test, or with an empty Generic a singular one.
type Test struct {
	Name      string
	Generic   string // such as not_null
	Namespace string // the package that defines it, such as dbt_utils; empty for dbt's own
	Table     *Table // what it is attached to; nil if that is no table
	Column    string // may be an expression
	Reads     []*Table

	// To is relationships' parent, if that is a table.
	To *Table
	// Compared is what the compare_model of a package's test names, if that is a table.
	Compared *Table
	// Arguments is all of a generic test's.
	Arguments map[string]json.RawMessage

	Severity Severity
	Where    string
	WarnIf   string // such as != 0
	ErrorIf  string
	FailCalc string // such as count(*)
	Limit    string // the most rows that dbt looks at; may be empty
	SQL      string // empty until the project is compiled
}
