package watch

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// State is the health of a table.
type State string

// The states of a table.
const (
	Unhealthy State = "unhealthy"
	Unknown   State = "unknown" // it cannot be read
	Healthy   State = "healthy"
	Learning  State = "learning"
)

// States lists every state, the most urgent first.
var States = []State{Unhealthy, Unknown, Healthy, Learning}

// Gone is the cause of the anomaly of a table that was dropped and has not been created again.
const Gone anomaly.Cause = "gone"

// Anomaly is one thing that is wrong with a table.
type Anomaly struct {
	Kind  anomaly.Kind
	Cause anomaly.Cause
	Since time.Time
	Text  locale.Text // what was expected and what was seen
}

// Table is the state of a watched table at its last check.
type Table struct {
	Name   string // such as dw.ods.orders
	Schema string // such as dw.ods
	ID     lineage.Name
	State  State
	// A table is judged for freshness before it has learned enough for completeness.
	Freshness, Completeness anomaly.State

	Anomalies []Anomaly
	Incident  int            // the Number of its latest incident
	Cause     jobs.RootCause // zero without anomalies
	Problem   locale.Text    // why it is Unknown

	Rows      int64 // or anomaly.UnknownRows
	Updates   int
	LastLoad  time.Time
	Rhythm    anomaly.Rhythm
	PollEvery time.Duration
	Checked   time.Time
}

// Schema is a schema that is watched, or was turned off.
type Schema struct {
	*Spec
	On       bool
	Override *jobs.WatchOverride // nil unless someone used `watch on` or `watch off`
	Checked  time.Time           // when its catalog was last read
	Problem  locale.Text         // why it cannot be read
	Tables   []Table             // sorted by name; empty while it is off

	links []lineage.Link // from its views
}

// sameLineage reports whether two states of a schema add the same nodes and edges to the lineage.
func (s *Schema) sameLineage(other *Schema) bool {
	return s.Spec == other.Spec && slices.Equal(s.links, other.links) &&
		slices.EqualFunc(s.Tables, other.Tables, func(a, b Table) bool { return a.Name == b.Name })
}

// withProblem returns the schema as it is shown while it cannot be read, unless problem is empty.
func (s Schema) withProblem(problem locale.Text) Schema {
	if problem.IsZero() {
		return s
	}
	s.Problem = problem
	s.Tables = slices.Clone(s.Tables)
	for i := range s.Tables {
		s.Tables[i].State = Unknown
		s.Tables[i].Problem = problem
	}
	return s
}

// Board is the state of all watched schemas at one moment. It never changes, and is not filtered by rights.
type Board struct {
	Config  *Config
	Schemas []*Schema
	// Lineage returns the graph of all tables and jobs, which is built on first use.
	Lineage func() *lineage.Graph

	store   Store
	byCause func() map[jobs.RootCause][]*Table
}

// Unwatched returns the board for a config when no service is running.
func Unwatched(c *Config) *Board { return newBoard(c, nil, nil, nil) }

// newBoard reuses the lineage of an earlier board, if it has the same inputs.
func newBoard(c *Config, schemas []*Schema, store Store, earlier *Board) *Board {
	b := &Board{Config: c, Schemas: schemas, store: store}
	b.byCause = sync.OnceValue(b.groupByCause)
	b.Lineage = sync.OnceValue(b.buildLineage)
	if earlier != nil && earlier.Config == c && slices.EqualFunc(earlier.Schemas, schemas, (*Schema).sameLineage) {
		b.Lineage = earlier.Lineage
	}
	return b
}

func (b *Board) buildLineage() *lineage.Graph {
	in := lineage.Inputs{Jobs: b.Config.Graph.Jobs(), Sources: slices.Sorted(maps.Keys(b.Config.Sources)), Links: slices.Clip(b.Config.Links)}
	specs := map[string]jobs.Owned{}
	for _, s := range b.Schemas {
		specs[strings.ToLower(s.Name)] = s.Spec
		in.Links = append(in.Links, s.links...)
		for i := range s.Tables {
			in.Tables = append(in.Tables, s.Tables[i].ID)
		}
	}
	in.SchemaOf = func(n lineage.Name) jobs.Owned {
		n.Table = ""
		if spec := specs[strings.ToLower(n.String())]; spec != nil {
			return spec
		}
		n.Catalog = "" // dbt names the database even if the source has only one
		return specs[strings.ToLower(n.String())]
	}
	return lineage.Build(in)
}

// Schema returns the schema of this name, in any letter case, or nil.
func (b *Board) Schema(name string) *Schema {
	if i := slices.IndexFunc(b.Schemas, func(s *Schema) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
		return b.Schemas[i]
	}
	return nil
}

// Table returns the watched table with exactly this name, or nil.
func (b *Board) Table(name string) *Table {
	for _, s := range b.Schemas {
		if !strings.HasPrefix(name, s.Name) {
			continue
		}
		if i, found := slices.BinarySearchFunc(s.Tables, name, func(t Table, name string) int { return strings.Compare(t.Name, name) }); found {
			return &s.Tables[i]
		}
	}
	return nil
}

// Node returns a root cause's node in the lineage, or nil if it is no longer there.
func (b *Board) Node(c jobs.RootCause) *lineage.Node {
	if c.Job {
		return b.Lineage().Job(c.Name)
	}
	if t := b.Table(c.Name); t != nil {
		return b.Lineage().Table(t.ID)
	}
	return nil
}

// CauseUnknown reports whether a table is its own root cause only because nothing upstream
// of it is known.
func (b *Board) CauseUnknown(table string, cause jobs.RootCause) bool {
	if cause != (jobs.RootCause{Name: table}) {
		return false
	}
	node := b.Node(cause)
	return node == nil || len(node.Upstream) == 0
}

// Caused returns the tables whose anomalies have this cause.
func (b *Board) Caused(c jobs.RootCause) []*Table { return b.byCause()[c] }

func (b *Board) groupByCause() map[jobs.RootCause][]*Table {
	tables := map[jobs.RootCause][]*Table{}
	for _, s := range b.Schemas {
		for i := range s.Tables {
			if t := &s.Tables[i]; len(t.Anomalies) > 0 {
				tables[t.Cause] = append(tables[t.Cause], t)
			}
		}
	}
	return tables
}

// Model returns a table's stored model, for its history. The caller may change it.
func (b *Board) Model(t *Table) (*anomaly.Model, error) {
	stored, err := b.store.WatchedTable(jobs.TableKey{Schema: t.Schema, Table: t.ID.Table})
	if stored.Data == nil || err != nil {
		return anomaly.New(b.Config.Graph.Zone), err
	}
	state, err := DecodeState(stored, b.Config.Graph.Zone)
	return state.Model, err
}

// PendingFeedback returns the feedback on a table's incident that is stored but not yet applied, or nil.
func (b *Board) PendingFeedback(t *Table) (*jobs.Feedback, error) {
	all, err := b.store.Feedback()
	for _, f := range all {
		if f.Schema == t.Schema && f.Table == t.ID.Table && f.Incident == t.Incident {
			return &f, nil
		}
	}
	return nil, err
}
