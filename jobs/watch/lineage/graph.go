// Package lineage joins tables and jobs into one graph, and answers what lies above
// and below a node and which trouble is the furthest upstream.
package lineage

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
)

// Node is a table or a job.
type Node struct {
	Name  string    // a job and a table may share one
	Job   *jobs.Job // nil for a table
	Table Name      // zero for a job
	// Keepers decide who may look at the node: whoever may look at one of them. A job
	// keeps itself. A table is kept by its watched schema, or else by the jobs that name it.
	Keepers []jobs.Owned
	// Up is what the node is made from or waits for, and Down the reverse.
	Up, Down []*Node

	index int
}

// SeenBy reports whether someone who may look at the jobs that sees picks may look at the node.
func (n *Node) SeenBy(sees func(jobs.Owned) bool) bool { return slices.ContainsFunc(n.Keepers, sees) }

// Graph is the lineage at one moment. It never changes once built. It may have
// cycles, as when a job reads the table that it writes.
type Graph struct {
	nodes   []*Node
	jobs    map[string]*Node
	tables  tables
	sources []string
	groups  [][]*Node // the nodes that reach each other, upstream groups first
}

// Nodes returns every node. The caller must not change the slice.
func (g *Graph) Nodes() []*Node { return g.nodes }

// Job returns the node of the job with this name, or nil.
func (g *Graph) Job(name string) *Node { return g.jobs[name] }

// Table returns the node with exactly this name, or nil.
func (g *Graph) Table(name Name) *Node { return g.tables.exact[name] }

// Tables returns the tables that a typed name, whole or just its end, may mean.
func (g *Graph) Tables(text string) []*Node {
	for _, name := range readings(text, g.sources) {
		if found := g.tables.matching(name); len(found) > 0 {
			return found
		}
	}
	return nil
}

// Direction is a way to walk.
type Direction func(*Node) []*Node

// Upstream leads to what a node is made from.
func Upstream(n *Node) []*Node { return n.Up }

// Downstream leads to what is made from a node.
func Downstream(n *Node) []*Node { return n.Down }

// Step is a node that a walk reached, and by how many edges at the least.
type Step struct {
	*Node
	Distance int
}

// Walk returns up to limit nodes within depth edges of a node, nearest first, and
// whether there are more. It costs what it returns, whatever the graph's size.
func Walk(from *Node, next Direction, depth, limit int) (steps []Step, more bool) {
	var seen nodeSet
	seen.add(from)
	steps = []Step{{from, 0}}
	for i := 0; i < len(steps); i++ {
		for _, node := range next(steps[i].Node) {
			if !seen.add(node) {
				continue
			}
			if steps[i].Distance >= depth || len(steps) > limit {
				return steps[1:], true
			}
			steps = append(steps, Step{node, steps[i].Distance + 1})
		}
	}
	return steps[1:], false
}

// nodeSet has a bit for each node of a graph. A map would take most of a walk's time.
type nodeSet []uint64

// add reports whether the node is new to the set.
func (s *nodeSet) add(n *Node) bool {
	word, bit := n.index/64, uint64(1)<<(n.index%64)
	*s = append(*s, make([]uint64, max(word+1-len(*s), 0))...)
	isNew := (*s)[word]&bit == 0
	(*s)[word] |= bit
	return isNew
}

// Causes gives each node the troubled node that lies furthest above it, which may be
// itself, or nil. It takes one pass over the graph, however many are troubled.
func (g *Graph) Causes(troubled func(*Node) bool) func(*Node) *Node {
	causes := make([]Step, len(g.nodes))
	for _, group := range g.groups {
		var furthest Step
		for _, node := range group {
			for _, up := range node.Up {
				if above := causes[up.index]; above.Node != nil && above.Distance >= furthest.Distance {
					furthest = Step{above.Node, above.Distance + 1}
				}
			}
		}
		if furthest.Node == nil {
			furthest.Node = firstTroubled(group, troubled)
		}
		for _, node := range group {
			causes[node.index] = furthest
		}
	}
	return func(n *Node) *Node { return causes[n.index].Node }
}

// firstTroubled prefers a job: in a cycle, it is the job that makes the tables.
func firstTroubled(group []*Node, troubled func(*Node) bool) (first *Node) {
	for _, node := range group {
		if troubled(node) && (first == nil || first.Job == nil && node.Job != nil) {
			first = node
		}
	}
	return first
}

// group finds the strongly connected components in topological order, as Kosaraju does.
func (g *Graph) group() {
	var visit func(*Node, Direction, []bool, *[]*Node)
	visit = func(node *Node, next Direction, seen []bool, finished *[]*Node) {
		if seen[node.index] {
			return
		}
		seen[node.index] = true
		for _, other := range next(node) {
			visit(other, next, seen, finished)
		}
		*finished = append(*finished, node)
	}
	var order []*Node
	seen := make([]bool, len(g.nodes))
	for _, node := range g.nodes {
		visit(node, Downstream, seen, &order)
	}
	clear(seen)
	for _, node := range slices.Backward(order) {
		var group []*Node
		if visit(node, Upstream, seen, &group); group != nil {
			g.groups = append(g.groups, group)
		}
	}
}
