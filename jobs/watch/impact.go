package watch

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// MaxImpact is the most nodes that an Impact covers.
const MaxImpact = 2000

// Impact is what a reader may know about the nodes downstream of a node, nearest first.
type Impact struct {
	Tables, Jobs, Owners []string
	Hidden               int  // how many more there are that the reader may not view
	Cut                  bool // there are more than MaxImpact
}

// Impact returns what is downstream of a node, which may be nil. sees says what the reader may view.
func (b *Board) Impact(from *lineage.Node, sees func(jobs.Owned) bool) Impact {
	if from == nil {
		return Impact{}
	}
	downstream, cut := lineage.Walk(from, lineage.Downstream, MaxImpact, MaxImpact)
	impact := Impact{Cut: cut}
	for _, node := range downstream {
		switch {
		case !node.VisibleTo(sees):
			impact.Hidden++
			continue
		case node.Job != nil:
			impact.Jobs = append(impact.Jobs, node.Name)
		default:
			impact.Tables = append(impact.Tables, node.Name)
		}
		// The owners of a schema own its tables, but the owners of a job do not own the tables that it names.
		if profile := node.Scopes[0].Profile(); node.Job != nil || profile.Type == jobs.SchemaProfile {
			impact.Owners = append(impact.Owners, profile.Owners...)
		}
	}
	slices.Sort(impact.Owners)
	impact.Owners = slices.Compact(impact.Owners)
	return impact
}
