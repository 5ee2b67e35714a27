package view

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// NodesNamed returns the job and the tables that a text means, of those that the viewer may look at.
func (v *View) NodesNamed(text string) []*lineage.Node {
	g := v.Board().Lineage()
	found := slices.Clone(g.Tables(chat.UnescapeName(text)))
	if job := g.Job(text); job != nil {
		found = slices.Insert(found, 0, job)
	}
	return slices.DeleteFunc(found, func(n *lineage.Node) bool { return !n.SeenBy(v.Sees) })
}

// Side is what lies above or below a node, nearest first.
type Side struct {
	Steps  []lineage.Step
	Hidden int  // how many more the viewer may not look at
	More   bool // the depth or the limit cut it short
}

// Neighbourhood is a node's surroundings, as far as the viewer may look at them. A
// Node's own Up and Down are unfiltered: draw from Edges.
type Neighbourhood struct {
	Node     *lineage.Node
	Up, Down Side
	Edges    [][2]*lineage.Node // from upstream to downstream, among the nodes above
}

// Neighbourhood returns up to limit nodes within depth edges on each side of a node
// that NodesNamed gave. It looks through hidden nodes to those behind them.
func (v *View) Neighbourhood(node *lineage.Node, depth, limit int) Neighbourhood {
	shown, nodes := map[*lineage.Node]bool{node: true}, []*lineage.Node{node}
	side := func(next lineage.Direction) (s Side) {
		s.Steps, s.More = lineage.Walk(node, next, depth, limit)
		found := len(s.Steps)
		s.Steps = slices.DeleteFunc(s.Steps, func(step lineage.Step) bool { return !step.SeenBy(v.Sees) })
		for _, step := range s.Steps {
			if !shown[step.Node] {
				shown[step.Node], nodes = true, append(nodes, step.Node)
			}
		}
		s.Hidden = found - len(s.Steps)
		return s
	}
	n := Neighbourhood{Node: node, Up: side(lineage.Upstream), Down: side(lineage.Downstream)}
	for _, from := range nodes {
		for _, to := range from.Down {
			if shown[to] {
				n.Edges = append(n.Edges, [2]*lineage.Node{from, to})
			}
		}
	}
	return n
}

// TableAt returns the watched table that a node stands for, or nil.
func (v *View) TableAt(node *lineage.Node) *watch.Table {
	if node.Job != nil || !node.SeenBy(v.Sees) {
		return nil
	}
	return v.Board().Table(node.Name)
}
