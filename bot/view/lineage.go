package view

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// Lineage reads the graph of tables and jobs.
type Lineage struct{ *Access }

// Named returns the job and the tables that a text means, of those that the viewer may view.
func (v Lineage) Named(text string) []*lineage.Node {
	g := v.Board().Lineage()
	found := slices.Clone(g.Tables(chat.UnescapeName(text)))
	if job := g.Job(text); job != nil {
		found = slices.Insert(found, 0, job)
	}
	return slices.DeleteFunc(found, func(n *lineage.Node) bool { return !n.VisibleTo(v.Sees) })
}

// Side is the nodes upstream or downstream of a node, nearest first.
type Side struct {
	Steps  []lineage.Step
	Hidden int  // how many more the viewer may not view
	More   bool // the depth or the limit cut it short
}

// Jobs returns the jobs among the steps.
func (s Side) Jobs() (found []*jobs.Job) {
	for _, step := range s.Steps {
		if step.Job != nil {
			found = append(found, step.Job)
		}
	}
	return found
}

// Neighbourhood is the nodes around a node that the viewer may view. A Node's
// own Up and Down are not filtered, so draw a graph from Edges.
type Neighbourhood struct {
	Nodes    []*lineage.Node // the node itself, then those of Up and Down, each once
	Up, Down Side
	Edges    [][2]*lineage.Node // from upstream to downstream, among these nodes
}

// Neighbourhood returns up to limit nodes within depth edges on each side of a node
// that Named returned. It continues past hidden nodes to the visible ones behind them.
func (v Lineage) Neighbourhood(node *lineage.Node, depth, limit int) Neighbourhood {
	shown := map[*lineage.Node]bool{node: true}
	nodes := []*lineage.Node{node}
	side := func(next lineage.Direction) (s Side) {
		s.Steps, s.More = lineage.Walk(node, next, depth, limit)
		found := len(s.Steps)
		s.Steps = slices.DeleteFunc(s.Steps, func(step lineage.Step) bool { return !step.VisibleTo(v.Sees) })
		for _, step := range s.Steps {
			if !shown[step.Node] {
				shown[step.Node] = true
				nodes = append(nodes, step.Node)
			}
		}
		s.Hidden = found - len(s.Steps)
		return s
	}
	n := Neighbourhood{Up: side(lineage.Upstream), Down: side(lineage.Downstream)}
	n.Nodes = nodes
	for _, from := range nodes {
		for _, to := range from.Downstream {
			if shown[to] {
				n.Edges = append(n.Edges, [2]*lineage.Node{from, to})
			}
		}
	}
	return n
}

// TableAt returns the watched table that a node stands for, or nil.
func (v Lineage) TableAt(node *lineage.Node) *watch.Table {
	if node.Job != nil || !node.VisibleTo(v.Sees) {
		return nil
	}
	return v.Board().Table(node.Name)
}

// Search returns up to limit of the nodes that the viewer may view: those that a
// text names, or else those whose names contain it, in any letter case.
func (v Lineage) Search(text string, limit int) (found []*lineage.Node) {
	if named := v.Named(text); text != "" && len(named) > 0 {
		return named[:min(len(named), limit)]
	}
	text = strings.ToLower(text)
	for _, node := range v.Board().Lineage().Nodes() {
		if len(found) < limit && strings.Contains(strings.ToLower(node.Name), text) && node.VisibleTo(v.Sees) {
			found = append(found, node)
		}
	}
	return found
}
