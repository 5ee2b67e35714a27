package watch

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// stuckAfter is how long after its slot a run that has not ended can be the cause of a late table.
const stuckAfter = 30 * time.Minute

// StuckStates are the states in which a run may delay the tables downstream of it.
var StuckStates = []jobs.State{jobs.Waiting, jobs.Running, jobs.NotPassed, jobs.Failed, jobs.Interrupted}

// stuckReason says why a job is stuck. Its zero value means that the job is not.
type stuckReason int

const (
	slowRun   stuckReason = iota + 1 // a run is still open long after its slot
	failedRun                        // its last result is bad, and nobody has decided about it
)

func stuckJobs(store Store, now time.Time) (map[string]stuckReason, error) {
	stuck := map[string]stuckReason{}
	lastFailure := map[string]time.Time{}
	err := store.Scan(jobs.Query{From: now.Add(-forgetAfter), Undecided: true, States: StuckStates}, func(b jobs.RunSummary) bool {
		if b.State.Bad() && b.Slot.After(lastFailure[b.Job]) {
			lastFailure[b.Job] = b.Slot
		} else if !b.State.Done() && now.Sub(b.Slot) >= stuckAfter {
			stuck[b.Job] = slowRun
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	for job, slot := range lastFailure {
		passedSince := false
		err := store.Scan(jobs.Query{Job: job, From: slot, States: []jobs.State{jobs.Passed}}, func(jobs.RunSummary) bool {
			passedSince = true
			return false
		})
		if err != nil {
			return nil, err
		}
		if !passedSince {
			stuck[job] = failedRun
		}
	}
	return stuck, nil
}

// causeFinder finds the root causes of the unhealthy tables on one board.
type causeFinder struct {
	board          *Board
	stuck          map[string]stuckReason
	ofLate, ofSize func(*lineage.Node) *lineage.Node
}

func newCauseFinder(board *Board, stuck map[string]stuckReason) *causeFinder {
	f := &causeFinder{board: board, stuck: stuck}
	f.ofLate = board.Lineage().Causes(func(n *lineage.Node) bool { return f.isFailing(causeOf(n)) })
	// A slow run explains a load that has not come, but not a load of the wrong size.
	f.ofSize = board.Lineage().Causes(func(n *lineage.Node) bool {
		return f.isFailing(causeOf(n)) && (n.Job == nil || stuck[n.Name] == failedRun)
	})
	return f
}

func causeOf(n *lineage.Node) jobs.RootCause { return jobs.RootCause{Name: n.Name, Job: n.Job != nil} }

func (f *causeFinder) isFailing(c jobs.RootCause) bool {
	if c.Job {
		return f.stuck[c.Name] != 0
	}
	t := f.board.Table(c.Name)
	return t != nil && len(t.Anomalies) > 0
}

func (f *causeFinder) rootCause(t Table) jobs.RootCause {
	rootOf := f.ofSize
	if t.Anomalies[0].Kind == anomaly.Freshness {
		rootOf = f.ofLate
	}
	if node := f.board.Lineage().Table(t.ID); node != nil && rootOf(node) != nil {
		return causeOf(rootOf(node))
	}
	return jobs.RootCause{Name: t.Name} // its schema is being turned off
}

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
