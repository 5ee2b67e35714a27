package lineage

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Link says that one table or view is made from another.
type Link struct{ From, To Name }

// Checker is a jobs.Kind that checks tables, and is therefore downstream of them.
type Checker interface {
	Checked() []Checked
}

// Checked is a table that a job checks, named as in the config.
type Checked struct{ Source, Table string }

// Accessor is a jobs.Kind that knows which tables it reads and writes. A table's name may
// hold date parameters.
type Accessor interface {
	Accessed() Access
}

// Access lists the tables that a job uses.
type Access struct {
	Reads, Writes []Name
	Fills         []Name // the tables in Writes that it adds rows to
}

// Inputs is everything that the lineage is built from.
type Inputs struct {
	Jobs    []*jobs.Job
	Sources []string // their names
	Tables  []Name   // the full names of the tables that a server has listed
	Links   []Link   // from views' definitions and dbt
	// SchemaOf, if set, returns a table's watched schema, or nil.
	SchemaOf func(Name) jobs.Owned
}

// defaultScope applies to the tables that are in no watched schema and that no job names.
const defaultScope = jobs.Project("default")

// mention is one end of an edge, as it was written.
type mention struct {
	readings []Name
	prefer   string  // the source to pick when several have such a table
	nodes    []*Node // several for a name with a date in it
}

type builder struct {
	*Graph
	dated    datedTables // only the tables that a server has listed
	mentions []*mention
	edges    [][2]*mention
	fills    map[*Node][]*mention // by job
}

// Build makes the graph. A name that leaves out its source or schema means the one table that
// matches it. If several tables match, the name gets a separate node.
func Build(in Inputs) *Graph {
	b := &builder{dated: datedTables{}, fills: map[*Node][]*mention{}, Graph: &Graph{
		jobs: make(map[string]*Node, len(in.Jobs)), sources: in.Sources,
		tables: tables{make(map[Name]*Node, len(in.Tables)), make(map[Name][]*Node, 2*len(in.Tables))},
	}}
	for _, name := range in.Tables {
		b.dated.add(b.table(name))
	}
	for _, job := range in.Jobs {
		b.jobs[job.Name] = b.add(&Node{Name: job.Name, Job: job, Scopes: []jobs.Owned{job}})
	}
	for _, job := range in.Jobs {
		b.readJob(job)
	}
	for _, link := range in.Links {
		b.link(b.mention("", link.From), b.mention("", link.To))
	}
	// The most complete names come first. They create the nodes that the shorter names then match.
	slices.SortStableFunc(b.mentions, func(x, y *mention) int { return y.readings[0].detail() - x.readings[0].detail() })
	for _, m := range b.mentions {
		m.nodes = b.resolve(m)
	}
	b.join()
	b.dropReadBacks()
	b.assignScopes(in.SchemaOf)
	b.group()
	return b.Graph
}

func (b *builder) add(node *Node) *Node {
	node.index = len(b.nodes)
	b.nodes = append(b.nodes, node)
	return node
}

func (b *builder) table(name Name) *Node {
	if b.tables.exact[name] == nil {
		b.tables.add(b.add(&Node{Name: name.String(), Table: name}))
	}
	return b.tables.exact[name]
}

func (b *builder) mention(prefer string, readings ...Name) *mention {
	m := &mention{readings: readings, prefer: prefer}
	b.mentions = append(b.mentions, m)
	return m
}

func (b *builder) link(from, to *mention) { b.edges = append(b.edges, [2]*mention{from, to}) }

func (b *builder) jobMention(name string) *mention {
	if node := b.jobs[name]; node != nil {
		return &mention{nodes: []*Node{node}}
	}
	return &mention{}
}

func (b *builder) readJob(job *jobs.Job) {
	self := b.jobMention(job.Name)
	source := ""
	if job.Kind != nil {
		source = job.Kind.Traits().Pool
	}
	for _, dep := range job.After {
		b.link(b.jobMention(dep.Job), self)
	}
	for _, text := range job.Reads {
		b.link(b.mention(source, readings(text, b.sources)...), self)
	}
	for _, text := range job.Writes {
		b.link(self, b.mention(source, readings(text, b.sources)...))
	}
	if accessor, ok := job.Kind.(Accessor); ok {
		access := accessor.Accessed()
		for _, name := range access.Fills {
			b.fills[self.nodes[0]] = append(b.fills[self.nodes[0]], b.mention("", name))
		}
		for _, name := range access.Reads {
			b.link(b.mention("", name), self)
		}
		for _, name := range access.Writes {
			b.link(self, b.mention("", name))
		}
	}
	if checker, ok := job.Kind.(Checker); ok {
		for _, table := range checker.Checked() {
			if parts, err := warehouse.ParseName(table.Table); err == nil {
				b.link(b.mention("", In(table.Source, parts)), self)
			}
		}
	}
}

func (b *builder) resolve(m *mention) []*Node {
	for _, name := range m.readings {
		if dated := b.dated.matching(name); len(dated) > 0 {
			return dated
		}
		found := b.tables.matching(name)
		if len(found) > 1 {
			found = slices.DeleteFunc(found, func(n *Node) bool { return m.prefer == "" || n.Table.Source != m.prefer })
		}
		if len(found) == 1 {
			return found
		}
	}
	return []*Node{b.table(m.readings[0])}
}

func (b *builder) join() {
	joined := make(map[[2]*Node]bool, len(b.edges))
	for _, edge := range b.edges {
		for _, from := range edge[0].nodes {
			for _, to := range edge[1].nodes {
				if pair := [2]*Node{from, to}; from != to && !joined[pair] {
					joined[pair] = true
					from.Downstream = append(from.Downstream, to)
					to.Upstream = append(to.Upstream, from)
				}
			}
		}
	}
}

// dropReadBacks removes a table from a job's inputs if only that job fills it. The table is an
// output of the job, and would otherwise be named as the root cause of the job's other outputs.
func (b *builder) dropReadBacks() {
	for job, mentions := range b.fills {
		own := map[*Node]bool{}
		for _, m := range mentions {
			for _, table := range m.nodes {
				if len(table.Upstream) == 1 {
					own[table] = true
					table.Downstream = slices.DeleteFunc(table.Downstream, func(n *Node) bool { return n == job })
				}
			}
		}
		job.Upstream = slices.DeleteFunc(job.Upstream, func(n *Node) bool { return own[n] })
	}
}

func (b *builder) assignScopes(schemaOf func(Name) jobs.Owned) {
	for _, node := range b.nodes {
		if node.Job != nil {
			continue
		}
		if schemaOf != nil {
			if schema := schemaOf(node.Table); schema != nil {
				node.Scopes = []jobs.Owned{schema}
				continue
			}
		}
		for _, other := range slices.Concat(node.Upstream, node.Downstream) {
			if other.Job != nil {
				node.Scopes = append(node.Scopes, other.Job)
			}
		}
		if node.Scopes == nil {
			node.Scopes = []jobs.Owned{defaultScope}
		}
	}
}
