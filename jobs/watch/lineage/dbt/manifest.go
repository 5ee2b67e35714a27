// Package dbt reads a dbt project from its manifest.json or from its source files. It returns the
// tables, their parents, the tests and the freshness limits of the sources.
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
	Doubts    []string // for a project that is not compiled: the questions that only dbt can answer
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

// Table is a model, seed, snapshot or source table. An ephemeral model is not a Table: its parents
// are listed as the Parents of its children.
type Table struct {
	Kind        Kind
	Name        string // as ref() or source() names it
	SourceName  string // source()'s first argument
	Description string

	Database, Schema, Identifier string // in the warehouse, without quotes; Database may be empty
	Relation                     string // the same name, as dbt quotes it

	Parents   []*Table
	Freshness *Freshness // nil if it has no freshness limit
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

// Test is a generic test, or a singular test if Generic is empty.
type Test struct {
	Name      string
	Generic   string // such as not_null
	Namespace string // the package that defines it, such as dbt_utils; empty for dbt's own
	Table     *Table // the table that it is attached to, or nil
	Column    string // may be an expression
	Reads     []*Table

	// To is the parent table of a relationships test, or nil.
	To *Table
	// Compared is the table that a package's test names in compare_model, or nil.
	Compared *Table
	// Arguments holds all the arguments of a generic test.
	Arguments map[string]json.RawMessage

	Severity Severity
	Where    string
	WarnIf   string // such as != 0
	ErrorIf  string
	FailCalc string // such as count(*)
	Limit    string // the most rows that dbt reads; may be empty
	SQL      string // empty until the project is compiled
}
