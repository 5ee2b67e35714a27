// Package lineage joins tables and jobs into one graph. It finds what is upstream and downstream
// of a node, and which failing node is the furthest upstream.
package lineage

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
)

// Node is a table or a job.
type Node struct {
	Name  string    // a job and a table may have the same name
	Job   *jobs.Job // nil for a table
	Table Name      // zero for a job
	// Scopes decide who may view the node: anyone who may view one of them. For a job, this is the
	// job itself. For a table, it is its watched schema, or else the jobs that name it.
	Scopes []jobs.Owned
	// Upstream is what the node is made from or waits for, and Downstream is the reverse.
	Upstream, Downstream []*Node

	index int
}

// VisibleTo reports whether a reader may view the node. sees says which jobs and schemas the reader may view.
func (n *Node) VisibleTo(sees func(jobs.Owned) bool) bool { return slices.ContainsFunc(n.Scopes, sees) }

// Graph is the lineage at one moment. It never changes once built. It may have
// cycles, as when a job reads the table that it writes.
type Graph struct {
	nodes   []*Node
	jobs    map[string]*Node
	tables  tables
	sources []string
	groups  [][]*Node // each holds the nodes of one cycle, or a single node; upstream groups come first
}

// Nodes returns every node. The caller must not change the slice.
func (g *Graph) Nodes() []*Node { return g.nodes }

// Job returns the node of the job with this name, or nil.
func (g *Graph) Job(name string) *Node { return g.jobs[name] }

// Table returns the node with exactly this name, or nil.
func (g *Graph) Table(name Name) *Node { return g.tables.exact[name] }

// Tables returns the tables that a name may mean. The name may leave out its first parts.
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
func Upstream(n *Node) []*Node { return n.Upstream }

// Downstream leads to what is made from a node.
func Downstream(n *Node) []*Node { return n.Downstream }

// Step is a node that a walk reached, with the length of the shortest path to it.
type Step struct {
	*Node
	Distance int
}

// Walk returns up to limit nodes within depth edges of a node, nearest first, and
// whether there are more. Its cost depends on the result, and not on the size of the graph.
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

// Causes returns a function that gives the furthest failing node upstream of a node. That may be
// the node itself, or nil. It takes one pass over the graph, however many nodes are failing.
func (g *Graph) Causes(failing func(*Node) bool) func(*Node) *Node {
	causes := make([]Step, len(g.nodes))
	for _, group := range g.groups {
		var furthest Step
		for _, node := range group {
			for _, up := range node.Upstream {
				if cause := causes[up.index]; cause.Node != nil && cause.Distance >= furthest.Distance {
					furthest = Step{cause.Node, cause.Distance + 1}
				}
			}
		}
		if furthest.Node == nil {
			furthest.Node = firstFailing(group, failing)
		}
		for _, node := range group {
			causes[node.index] = furthest
		}
	}
	return func(n *Node) *Node { return causes[n.index].Node }
}

// firstFailing prefers a job, because in a cycle it is the job that makes the tables.
func firstFailing(group []*Node, failing func(*Node) bool) (first *Node) {
	for _, node := range group {
		if failing(node) && (first == nil || first.Job == nil && node.Job != nil) {
			first = node
		}
	}
	return first
}

// group finds the strongly connected components in topological order, with Kosaraju's algorithm.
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
		visit(node, Upstream, seen, &group)
		if group != nil {
			g.groups = append(g.groups, group)
		}
	}
}
