package dbt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest manifest, in bytes.
const MaxSize = 512 << 20

type rawManifest struct {
	Metadata struct {
		Version string `json:"dbt_schema_version"`
		Project string `json:"project_name"`
		Adapter string `json:"adapter_type"`
	}
	Nodes, Sources nodes
	UnitTests      map[string]struct{} `json:"unit_tests"`
}

// rawNode is a model, source, test or other resource, as the manifest has it.
type rawNode struct {
	Table
	Alias     string
	DependsOn struct{ Nodes, Macros []string } `json:"depends_on"`
	Config    rawConfig

	Column   string `json:"column_name"`
	Attached string `json:"attached_node"`
	Code     string `json:"compiled_code"`
	OldCode  string `json:"compiled_sql"` // before dbt 1.3
	Test     struct {
		Name, Namespace string
		Arguments       map[string]any `json:"kwargs"`
	} `json:"test_metadata"`

	// These are set for a node that was read from a project's source files.
	file     projectPath
	settings settings
}

type rawConfig struct {
	TestConfig
	Enabled      *bool
	Materialized string
	Limit        any // a number or null in a manifest
}

func (n *rawNode) identifier() string { return cmp.Or(n.Alias, n.Identifier, n.Name) }

// table returns nil if the node is nil, or is not a table or view in the warehouse.
func (n *rawNode) table() *Table {
	if n == nil || !slices.Contains([]Kind{Model, Seed, Snapshot, Source}, n.Kind) || n.Config.Materialized == "ephemeral" {
		return nil
	}
	return &n.Table
}

// ReadFile reads the manifest at a path.
func ReadFile(path string) (*Manifest, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; `dbt compile` writes target/manifest.json", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s is over %d MB, the limit for a dbt manifest", path, MaxSize>>20)
	}
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Read reads a manifest.
func Read(r io.Reader) (*Manifest, error) {
	var raw rawManifest
	decoder := json.NewDecoder(asUTF8(io.LimitReader(r, MaxSize)))
	decoder.UseNumber()
	if err := decoder.Decode(&raw); err != nil {
		return nil, fmt.Errorf("it is not a complete dbt manifest (%w); `dbt compile` writes one", err)
	}
	if !strings.Contains(raw.Metadata.Version, "manifest") {
		return nil, errors.New("it is not a dbt manifest; name target/manifest.json, which `dbt compile` writes")
	}
	m := &Manifest{Project: raw.Metadata.Project, Adapter: raw.Metadata.Adapter, UnitTests: slices.Sorted(maps.Keys(raw.UnitTests))}
	all := nodes{}
	maps.Copy(all, raw.Nodes)
	maps.Copy(all, raw.Sources)
	all.addTo(m)
	return m, nil
}

// nodes holds a project's nodes by their ids.
type nodes map[string]*rawNode

// addTo removes the nodes that are disabled, and adds the other tables and tests to a manifest.
func (all nodes) addTo(m *Manifest) {
	maps.DeleteFunc(all, func(_ string, n *rawNode) bool { return n == nil || n.Config.Enabled != nil && !*n.Config.Enabled })
	for _, id := range slices.Sorted(maps.Keys(all)) {
		n := all[id]
		n.Identifier = n.identifier()
		if table := n.table(); table != nil {
			table.Parents = all.parents(n, map[string]bool{id: true})
			m.Tables = append(m.Tables, table)
		} else if n.Kind == kindTest {
			m.Tests = append(m.Tests, all.test(n))
		}
	}
}

// parents returns the tables that a node is made from. It replaces an ephemeral model with its own
// parents.
func (all nodes) parents(n *rawNode, seen map[string]bool) (tables []*Table) {
	for _, id := range n.DependsOn.Nodes {
		if seen[id] || all[id] == nil {
			continue
		}
		seen[id] = true
		if table := all[id].table(); table != nil {
			tables = append(tables, table)
		} else {
			tables = append(tables, all.parents(all[id], seen)...)
		}
	}
	return tables
}

func (all nodes) test(n *rawNode) *Test {
	t := &Test{
		Name: n.Name, Generic: n.Test.Name, Namespace: cmp.Or(n.Test.Namespace, n.overrider()), Arguments: n.Test.Arguments,
		Table: all[n.Attached].table(), Column: n.column(), Reads: all.parents(n, map[string]bool{}),
		To: all.called(n, "to"), Compared: all.called(n, "compare_model"),
		TestConfig: n.Config.TestConfig, Limit: textOf(n.Config.Limit), SQL: cmp.Or(n.Code, n.OldCode),
	}
	if n.Attached == "" { // as for a test of a source
		t.Table = all.called(n, "model")
	}
	return t
}

func (n *rawNode) column() string { return cmp.Or(n.Column, textOf(n.Test.Arguments["column_name"])) }

// overrider returns the package whose macro a test uses, unless that is dbt itself. A project may
// define its own `unique`, with a different meaning.
func (n *rawNode) overrider() string {
	for _, id := range n.DependsOn.Macros {
		if owner, found := strings.CutSuffix(strings.TrimPrefix(id, "macro."), ".test_"+n.Test.Name); found && owner != "dbt" {
			return owner
		}
	}
	return ""
}

func textOf(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

var call = regexp.MustCompile(`\b(ref|source)\(\s*['"]([^'"]+)['"](?:\s*,\s*['"]([^'"]+)['"])?`)

// called returns the table that a ref() or source() in a test's argument names, or nil.
func (all nodes) called(test *rawNode, argument string) *Table {
	m := call.FindStringSubmatch(textOf(test.Test.Arguments[argument]))
	if m == nil {
		return nil
	}
	for _, id := range test.DependsOn.Nodes {
		if t := all[id].table(); t != nil && t.FullName() == calledName(m) {
			return t
		}
	}
	return nil
}

// calledName returns the FullName of the table in a match of the pattern call.
func calledName(m []string) string {
	if m[1] == "source" {
		return m[2] + "." + m[3]
	}
	return cmp.Or(m[3], m[2]) // ref() may name a package first
}
