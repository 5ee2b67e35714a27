// Package dbt reads a dbt project from its manifest.json or from its source files. It returns the
// tables, their parents, the tests and the freshness limits of the sources.
package dbt

import (
	"encoding/json"
	"math"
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

// kindTest is the resource type of a test.
const kindTest Kind = "test"

// Table is a model, seed, snapshot or source table. An ephemeral model is not a Table: its parents
// are listed as the Parents of its children.
type Table struct {
	Kind        Kind   `json:"resource_type"`
	Name        string // as ref() or source() names it
	SourceName  string `json:"source_name"` // source()'s first argument
	Description string

	Database, Schema, Identifier string // in the warehouse, without quotes; Database may be empty
	Relation                     string `json:"relation_name"` // the same name, as dbt quotes it

	Parents   []*Table `json:"-"`
	LoadedAt  string   `json:"loaded_at_field"` // may be an expression, or empty if dbt asks the catalog
	Freshness Freshness
}

// FullName returns a model's name, or source.table.
func (t *Table) FullName() string { return strings.TrimPrefix(t.SourceName+"."+t.Name, ".") }

// Freshness is how old a source's newest row may be.
type Freshness struct {
	WarnAfter  Age `json:"warn_after"`
	ErrorAfter Age `json:"error_after"`
	Filter     string
}

// Age is a freshness limit, as dbt writes it.
type Age struct {
	Count  json.Number
	Period string
}

var periods = map[string]float64{"minute": 1, "hour": 60, "day": 24 * 60}

// Duration returns zero for no limit. Otherwise, it returns whole minutes, from one minute to a century.
func (a Age) Duration() time.Duration {
	const century = 100 * 365 * 24 * 60
	count, err := a.Count.Float64()
	if err != nil || periods[a.Period] == 0 || math.IsNaN(count) {
		return 0
	}
	return time.Duration(min(max(count*periods[a.Period], 1), century)) * time.Minute
}

// TestConfig holds the settings that decide a test's verdict. Those that are not set are empty.
type TestConfig struct {
	Severity string // "error" or "warn", in any letter case
	Where    string
	WarnIf   string `json:"warn_if"` // such as != 0
	ErrorIf  string `json:"error_if"`
	FailCalc string `json:"fail_calc"` // such as count(*)
}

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
	// Arguments holds all the arguments of a generic test, as encoding/json decodes them. Printing
	// a number gives all its digits.
	Arguments map[string]any

	TestConfig
	Limit string // the most rows that dbt reads; may be empty
	SQL   string // empty until the project is compiled
}
