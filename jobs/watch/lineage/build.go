package lineage

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Link says that one table or view is made from another.
type Link struct{ From, To Name }

// Checker is a jobs.Kind that looks at tables, and so lies below them.
type Checker interface {
	Checked() []Checked
}

// Checked is a table that a job looks at, named as the config has it.
type Checked struct{ Source, Table string }

// Accessor is a jobs.Kind that knows which tables it reads and writes. A table's name may
// hold date parameters.
type Accessor interface {
	Accessed() Access
}

// Access is the tables of a job.
type Access struct {
	Reads, Writes []Name
	Fills         []Name // those of Writes that it adds rows to
}

// Inputs is all that is known of the lineage.
type Inputs struct {
	Jobs    []*jobs.Job
	Sources []string // their names
	Tables  []Name   // those that a server has listed, in full
	Links   []Link   // from views' definitions and dbt
	// Keeper returns the job that stands for a table's watched schema, or nil. It may be nil.
	Keeper func(Name) jobs.Owned
}

// unclaimed keeps the tables that no watched schema holds and no job names.
var unclaimed = &jobs.Job{Project: "default", Severity: jobs.Warning}

// mention is one end of an edge, as it was written.
type mention struct {
	readings []Name
	prefer   string  // the source to pick when several have such a table
	nodes    []*Node // several for a name with a date in it
}

type builder struct {
	*Graph
	dated    datedTables // of those that a server has listed
	mentions []*mention
	edges    [][2]*mention
	fills    map[*Node][]*mention // by job
}

// Build joins the inputs. A name that leaves out its source or schema means the one
// table that fits it; where several do, it is not guessed at, and stays a node apart.
func Build(in Inputs) *Graph {
	b := &builder{dated: datedTables{}, fills: map[*Node][]*mention{}, Graph: &Graph{
		jobs: make(map[string]*Node, len(in.Jobs)), sources: in.Sources,
		tables: tables{make(map[Name]*Node, len(in.Tables)), make(map[Name][]*Node, 2*len(in.Tables))},
	}}
	for _, name := range in.Tables {
		b.dated.add(b.table(name))
	}
	for _, job := range in.Jobs {
		b.jobs[job.Name] = b.add(&Node{Name: job.Name, Job: job, Keepers: []jobs.Owned{job}})
	}
	for _, job := range in.Jobs {
		b.readJob(job)
	}
	for _, link := range in.Links {
		b.edges = append(b.edges, [2]*mention{b.mention("", link.From), b.mention("", link.To)})
	}
	// The fullest names make the nodes that the shorter ones then find.
	slices.SortStableFunc(b.mentions, func(x, y *mention) int { return y.readings[0].detail() - x.readings[0].detail() })
	for _, m := range b.mentions {
		m.nodes = b.resolve(m)
	}
	b.join()
	b.dropReadBacks()
	b.assignKeepers(in.Keeper)
	b.group()
	return b.Graph
}

func (b *builder) add(node *Node) *Node {
	node.index, b.nodes = len(b.nodes), append(b.nodes, node)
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

func (b *builder) jobMention(name string) *mention {
	if node := b.jobs[name]; node != nil {
		return &mention{nodes: []*Node{node}}
	}
	return &mention{}
}

func (b *builder) readJob(job *jobs.Job) {
	self, source := b.jobMention(job.Name), ""
	if job.Kind != nil {
		source = job.Kind.Traits().Pool
	}
	for _, dep := range job.After {
		b.edges = append(b.edges, [2]*mention{b.jobMention(dep.Job), self})
	}
	for _, text := range job.Reads {
		b.edges = append(b.edges, [2]*mention{b.mention(source, readings(text, b.sources)...), self})
	}
	for _, text := range job.Writes {
		b.edges = append(b.edges, [2]*mention{self, b.mention(source, readings(text, b.sources)...)})
	}
	if accessor, ok := job.Kind.(Accessor); ok {
		access := accessor.Accessed()
		for _, name := range access.Fills {
			b.fills[self.nodes[0]] = append(b.fills[self.nodes[0]], b.mention("", name))
		}
		for _, name := range access.Reads {
			b.edges = append(b.edges, [2]*mention{b.mention("", name), self})
		}
		for _, name := range access.Writes {
			b.edges = append(b.edges, [2]*mention{self, b.mention("", name)})
		}
	}
	if checker, ok := job.Kind.(Checker); ok {
		for _, table := range checker.Checked() {
			if parts, err := warehouse.ParseName(table.Table); err == nil {
				b.edges = append(b.edges, [2]*mention{b.mention("", In(table.Source, parts)), self})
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
				if from != to && !joined[[2]*Node{from, to}] {
					joined[[2]*Node{from, to}] = true
					from.Down, to.Up = append(from.Down, to), append(to.Up, from)
				}
			}
		}
	}
}

// dropReadBacks takes a table that one job alone fills out of that job's inputs. The table
// is a result of the job, and would otherwise be blamed for the job's other results.
func (b *builder) dropReadBacks() {
	for job, mentions := range b.fills {
		own := map[*Node]bool{}
		for _, m := range mentions {
			for _, table := range m.nodes {
				if len(table.Up) == 1 {
					own[table] = true
					table.Down = slices.DeleteFunc(table.Down, func(n *Node) bool { return n == job })
				}
			}
		}
		job.Up = slices.DeleteFunc(job.Up, func(n *Node) bool { return own[n] })
	}
}

func (b *builder) assignKeepers(keeper func(Name) jobs.Owned) {
	for _, node := range b.nodes {
		if node.Job != nil {
			continue
		}
		if keeper != nil {
			if schema := keeper(node.Table); schema != nil {
				node.Keepers = []jobs.Owned{schema}
				continue
			}
		}
		for _, other := range slices.Concat(node.Up, node.Down) {
			if other.Job != nil {
				node.Keepers = append(node.Keepers, other.Job)
			}
		}
		if node.Keepers == nil {
			node.Keepers = []jobs.Owned{unclaimed}
		}
	}
}
