package view

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// NodesLike returns up to limit of the nodes that the viewer may look at: those that a
// text names, or else those whose names contain it, in any letter case.
func (v *View) NodesLike(text string, limit int) (found []*lineage.Node) {
	if text != "" {
		if found = v.NodesNamed(text); len(found) > 0 {
			return found[:min(len(found), limit)]
		}
	}
	text = strings.ToLower(text)
	for _, node := range v.Board().Lineage().Nodes() {
		if len(found) < limit && strings.Contains(strings.ToLower(node.Name), text) && node.SeenBy(v.Sees) {
			found = append(found, node)
		}
	}
	return found
}
