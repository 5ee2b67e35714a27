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

// State is how a table stands.
type State string

// The states of a table.
const (
	Unhealthy State = "unhealthy"
	Unknown   State = "unknown" // it cannot be read
	Healthy   State = "healthy"
	Learning  State = "learning"
)

// States lists every state, the most pressing first.
var States = []State{Unhealthy, Unknown, Healthy, Learning}

// Gone is the cause of the anomaly of a table that was dropped and stays so.
const Gone anomaly.Cause = "gone"

// Anomaly is one thing that is wrong with a table.
type Anomaly struct {
	Kind  anomaly.Kind
	Cause anomaly.Cause
	Since time.Time
	Text  locale.Text // what was expected and what was seen
}

// Table is how a watched table stood at its last check.
type Table struct {
	Name   string // such as dw.ods.orders
	Schema string // such as dw.ods
	ID     lineage.Name
	State  State
	// A table is judged for freshness before it has learned enough for completeness.
	Freshness, Completeness anomaly.State

	Anomalies []Anomaly
	Incident  int
	Cause     jobs.Cause  // zero without anomalies
	Problem   locale.Text // why it is Unknown

	Rows      int64 // or anomaly.UnknownRows
	Updates   int
	LastLoad  time.Time
	Rhythm    anomaly.Rhythm
	PollEvery time.Duration
	Checked   time.Time
}

// Schema is a schema that is watched, or was switched off.
type Schema struct {
	*Spec
	On       bool
	Switched *jobs.Switch // nil unless someone used `watch on` or `watch off`
	Checked  time.Time    // when its catalog was last read
	Problem  locale.Text  // why it cannot be read
	Tables   []Table      // by name; none while it is off

	links []lineage.Link
	shape int // changes with the tables' names and the links
}

// Board is all that is watched, at one moment. It never changes, and is not filtered by rights.
type Board struct {
	Config  *Config
	Schemas []*Schema
	// Lineage returns the graph of all tables and jobs, which is built on first use.
	Lineage func() *lineage.Graph

	store    Store
	troubles func() map[jobs.Cause][]*Table
}

// Unwatched returns the board of a config that no service watches.
func Unwatched(c *Config) *Board { return newBoard(c, nil, nil, nil) }

// newBoard takes over the lineage of an earlier board, if it has the same inputs.
func newBoard(c *Config, schemas []*Schema, store Store, earlier *Board) *Board {
	b := &Board{Config: c, Schemas: schemas, store: store}
	b.troubles = sync.OnceValue(b.byCause)
	b.Lineage = sync.OnceValue(b.buildLineage)
	if earlier != nil && earlier.Config == c && slices.EqualFunc(earlier.Schemas, schemas, func(x, y *Schema) bool {
		return x.Spec == y.Spec && x.shape == y.shape && x.On == y.On
	}) {
		b.Lineage = earlier.Lineage
	}
	return b
}

func (b *Board) buildLineage() *lineage.Graph {
	in := lineage.Inputs{Jobs: b.Config.Graph.Jobs(), Sources: slices.Sorted(maps.Keys(b.Config.Sources)), Links: slices.Clip(b.Config.Links)}
	keepers := map[string]jobs.Owned{}
	for _, s := range b.Schemas {
		keepers[strings.ToLower(s.Name)], in.Links = s.Spec, append(in.Links, s.links...)
		for i := range s.Tables {
			in.Tables = append(in.Tables, s.Tables[i].ID)
		}
	}
	in.Keeper = func(n lineage.Name) jobs.Owned {
		n.Table = ""
		if keeper := keepers[strings.ToLower(n.String())]; keeper != nil {
			return keeper
		}
		n.Catalog = "" // dbt names the database even where a source is only one
		return keepers[strings.ToLower(n.String())]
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

// Node returns a cause's place in the lineage, or nil if it has left it.
func (b *Board) Node(c jobs.Cause) *lineage.Node {
	if c.Job {
		return b.Lineage().Job(c.Name)
	}
	if t := b.Table(c.Name); t != nil {
		return b.Lineage().Table(t.ID)
	}
	return nil
}

// CauseUnknown reports whether a table is its own root cause only because nothing is known
// to lie upstream of it.
func (b *Board) CauseUnknown(table string, cause jobs.Cause) bool {
	if cause != (jobs.Cause{Name: table}) {
		return false
	}
	node := b.Node(cause)
	return node == nil || len(node.Up) == 0
}

// Caused returns the tables whose anomalies have this cause.
func (b *Board) Caused(c jobs.Cause) []*Table { return b.troubles()[c] }

func (b *Board) byCause() map[jobs.Cause][]*Table {
	tables := map[jobs.Cause][]*Table{}
	for _, s := range b.Schemas {
		for i := range s.Tables {
			if t := &s.Tables[i]; len(t.Anomalies) > 0 {
				tables[t.Cause] = append(tables[t.Cause], t)
			}
		}
	}
	return tables
}

// Model returns a table's stored model, for its history. The copy is the caller's own.
func (b *Board) Model(t *Table) (*anomaly.Model, error) {
	record, found, err := b.store.WatchedTable(t.Schema, t.ID.Table)
	if !found || err != nil {
		return anomaly.New(b.Config.Graph.Zone), err
	}
	return anomaly.Decode(record.Model, b.Config.Graph.Zone)
}

// Taught returns the lesson about a table's incident that is stored but not yet learned, or nil.
func (b *Board) Taught(t *Table) (*jobs.Lesson, error) {
	lessons, err := b.store.Lessons()
	if i := slices.IndexFunc(lessons, func(l jobs.Lesson) bool {
		return l.Schema == t.Schema && l.Table == t.ID.Table && l.Incident == t.Incident
	}); i >= 0 {
		return &lessons[i], err
	}
	return nil, err
}

// MaxImpact bounds the nodes that an Impact looks at.
const MaxImpact = 2000

// Impact is what lies downstream of a node, nearest first, as far as someone may know.
type Impact struct {
	Tables, Jobs, Owners []string
	Hidden               int  // how many more they may not look at
	Cut                  bool // there is more than MaxImpact
}

// Impact returns what lies below a node, which may be nil, for someone who may look at
// the jobs that sees picks.
func (b *Board) Impact(from *lineage.Node, sees func(jobs.Owned) bool) (impact Impact) {
	if from == nil {
		return impact
	}
	var below []lineage.Step
	below, impact.Cut = lineage.Walk(from, lineage.Downstream, MaxImpact, MaxImpact)
	owners := map[string]bool{}
	for _, node := range below {
		switch {
		case !node.SeenBy(sees):
			impact.Hidden++
			continue
		case node.Job != nil:
			impact.Jobs = append(impact.Jobs, node.Name)
		default:
			impact.Tables = append(impact.Tables, node.Name)
		}
		// A job owns itself and a schema its tables. A job that names a table does not own it.
		if keeper := node.Keepers[0]; node.Job != nil || keeper.Profile().Type == jobs.SchemaProfile {
			for _, owner := range keeper.Profile().Owners {
				owners[owner] = true
			}
		}
	}
	impact.Owners = slices.Sorted(maps.Keys(owners))
	return impact
}
