package dbt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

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
	} `json:"metadata"`
	Nodes     map[string]*rawNode `json:"nodes"`
	Sources   map[string]*rawNode `json:"sources"`
	UnitTests map[string]struct{} `json:"unit_tests"`
}

type rawNode struct {
	Type        string `json:"resource_type"`
	Name        string `json:"name"`
	SourceName  string `json:"source_name"`
	Description string `json:"description"`
	Database    string `json:"database"`
	Schema      string `json:"schema"`
	Alias       string `json:"alias"`
	Identifier  string `json:"identifier"`
	Relation    string `json:"relation_name"`
	DependsOn   struct {
		Nodes  []string `json:"nodes"`
		Macros []string `json:"macros"`
	} `json:"depends_on"`
	Config struct {
		Enabled      *bool           `json:"enabled"`
		Materialized string          `json:"materialized"`
		Severity     string          `json:"severity"`
		Where        string          `json:"where"`
		WarnIf       string          `json:"warn_if"`
		ErrorIf      string          `json:"error_if"`
		FailCalc     string          `json:"fail_calc"`
		Limit        json.RawMessage `json:"limit"`
	} `json:"config"`

	LoadedAt  string `json:"loaded_at_field"`
	Freshness struct {
		WarnAfter  rawAge `json:"warn_after"`
		ErrorAfter rawAge `json:"error_after"`
		Filter     string `json:"filter"`
	} `json:"freshness"`

	Column   string `json:"column_name"`
	Attached string `json:"attached_node"`
	Code     string `json:"compiled_code"`
	OldCode  string `json:"compiled_sql"` // before dbt 1.3
	Test     struct {
		Name      string                     `json:"name"`
		Namespace string                     `json:"namespace"`
		Arguments map[string]json.RawMessage `json:"kwargs"`
	} `json:"test_metadata"`

	file string // of a test that was read from a project's own files
}

type rawAge struct {
	Count  json.Number `json:"count"`
	Period string      `json:"period"`
}

var periods = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}

// duration returns zero for no limit. Otherwise it returns whole minutes, from one minute to a
// century.
func (a rawAge) duration() time.Duration {
	const century = 100 * 365 * 24 * 60
	count, err := a.Count.Float64()
	if err != nil || periods[a.Period] == 0 || math.IsNaN(count) {
		return 0
	}
	return time.Duration(min(max(count*periods[a.Period].Minutes(), 1), century)) * time.Minute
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
	if err := json.NewDecoder(asUTF8(io.LimitReader(r, MaxSize))).Decode(&raw); err != nil {
		return nil, fmt.Errorf("it is not a complete dbt manifest (%w); `dbt compile` writes one", err)
	}
	if !strings.Contains(raw.Metadata.Version, "manifest") {
		return nil, errors.New("it is not a dbt manifest; name target/manifest.json, which `dbt compile` writes")
	}
	m := assemble(raw.Nodes, raw.Sources)
	m.Project, m.Adapter = raw.Metadata.Project, raw.Metadata.Adapter
	m.UnitTests = slices.Sorted(maps.Keys(raw.UnitTests))
	return m, nil
}

func assemble(all ...map[string]*rawNode) *Manifest {
	p := project{nodes: map[string]*rawNode{}, tables: map[string]*Table{}}
	for _, nodes := range all {
		for id, node := range nodes {
			if node != nil && (node.Config.Enabled == nil || *node.Config.Enabled) {
				p.nodes[id] = node
			}
		}
	}
	m := &Manifest{}
	ids := slices.Sorted(maps.Keys(p.nodes))
	for _, id := range ids {
		if table := tableOf(p.nodes[id]); table != nil {
			p.tables[id] = table
			m.Tables = append(m.Tables, table)
		}
	}
	for _, id := range ids {
		if table := p.tables[id]; table != nil {
			table.Parents = p.parents(id, map[string]bool{id: true})
		} else if p.nodes[id].Type == "test" {
			m.Tests = append(m.Tests, p.test(id))
		}
	}
	return m
}

func tableOf(n *rawNode) *Table {
	if !slices.Contains([]Kind{Model, Seed, Snapshot, Source}, Kind(n.Type)) || n.Config.Materialized == "ephemeral" {
		return nil
	}
	t := &Table{
		Kind: Kind(n.Type), Name: n.Name, SourceName: n.SourceName, Description: n.Description,
		Database: n.Database, Schema: n.Schema, Identifier: cmp.Or(n.Alias, n.Identifier, n.Name), Relation: n.Relation,
	}
	f := Freshness{n.LoadedAt, n.Freshness.WarnAfter.duration(), n.Freshness.ErrorAfter.duration(), n.Freshness.Filter}
	if f.WarnAfter > 0 || f.ErrorAfter > 0 {
		t.Freshness = &f
	}
	return t
}

type project struct {
	nodes  map[string]*rawNode
	tables map[string]*Table
}

// parents returns the tables that a node is made from. It replaces an ephemeral model with its own
// parents.
func (p project) parents(id string, seen map[string]bool) (tables []*Table) {
	for _, parent := range p.nodes[id].DependsOn.Nodes {
		if seen[parent] || p.nodes[parent] == nil {
			continue
		}
		seen[parent] = true
		if p.tables[parent] != nil {
			tables = append(tables, p.tables[parent])
		} else {
			tables = append(tables, p.parents(parent, seen)...)
		}
	}
	return tables
}

func (p project) test(id string) *Test {
	n := p.nodes[id]
	argument := func(name string) string { return scalar(n.Test.Arguments[name]) }
	t := &Test{
		Name: n.Name, Generic: n.Test.Name, Namespace: cmp.Or(n.Test.Namespace, n.overrider()), Arguments: n.Test.Arguments,
		Table: p.tables[n.Attached], Column: cmp.Or(n.Column, argument("column_name")), Reads: p.parents(id, map[string]bool{}),
		To:       p.called(argument("to"), n),
		Severity: cmp.Or(Severity(strings.ToLower(n.Config.Severity)), Error), Where: n.Config.Where,
		WarnIf: n.Config.WarnIf, ErrorIf: n.Config.ErrorIf, FailCalc: n.Config.FailCalc, SQL: cmp.Or(n.Code, n.OldCode),
		Limit: scalar(n.Config.Limit), Compared: p.called(argument("compare_model"), n),
	}
	if n.Attached == "" { // as on a source
		t.Table = p.called(argument("model"), n)
	}
	return t
}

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

// scalar returns a string's text, or any other JSON value as it was written.
func scalar(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

var call = regexp.MustCompile(`\b(ref|source)\(\s*['"]([^'"]+)['"](?:\s*,\s*['"]([^'"]+)['"])?`)

// called returns the table that a ref() or source() names, among the dependencies of a test.
func (p project) called(template string, test *rawNode) *Table {
	m := call.FindStringSubmatch(template)
	if m == nil {
		return nil
	}
	source, name := "", cmp.Or(m[3], m[2])
	if m[1] == "source" {
		source = m[2]
	}
	for _, id := range test.DependsOn.Nodes {
		if t := p.tables[id]; t != nil && t.Name == name && t.SourceName == source {
			return t
		}
	}
	return nil
}
