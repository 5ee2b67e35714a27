// Package view is every read that a person can make, filtered by what they may
// look at. Chat and the API both go through it.
package view

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Store is what the views read.
type Store interface {
	flow.History
	Scan(jobs.Query, func(jobs.Brief) bool) error
	Audit(keep func(job, project string) bool, visit func(jobs.AuditEntry) bool) error
	Incidents(prefix string) ([]alert.Incident, error)
	DeadLetters() ([]outbox.Delivery, error)
	Lines(room string, before uint64, visit func(chat.Line) bool) error
	Incident(key string) (alert.Incident, bool, error)
}

// Setup is one loaded config, as far as rights and reads need it.
type Setup struct {
	Graph  *graph.Graph
	People *people.Directory
	Grants people.Grants
	Routes *route.Table
	Pages  render.Pages // empty without a public_url
	// Watched returns the watched schemas as they stand. It is nil where no service runs.
	Watched func() *watch.Board
}

// Viewer is who is looking, and from where.
type Viewer struct {
	Person string // empty for someone who is not in `people`
	Admin  bool
	Origin jobs.Origin
	Public bool // everyone in the chat will see the answer
}

// View is what one viewer may see at one moment. It belongs to one goroutine.
type View struct {
	*Setup
	Viewer
	Now time.Time
	// Flow is unfiltered: what comes from it goes through Sees and Filtered.
	Flow *flow.View

	store    Store
	seen     map[jobs.Owned]bool // of the jobs that no grant shows
	projects map[string]bool     // whether a grant shows each here
	board    *watch.Board
	stale    *flow.StaleFinder
}

// New returns a viewer's view of the store.
func New(store Store, setup *Setup, who Viewer, now time.Time) *View {
	return &View{
		Setup: setup, Viewer: who, Now: now.In(setup.Graph.Zone), Flow: flow.NewView(setup.Graph, store),
		store: store, projects: map[string]bool{}, seen: map[jobs.Owned]bool{},
	}
}

// Sees reports whether the viewer may look at a job. Where a whole group reads the
// answer, only what the group may look at counts.
func (v *View) Sees(subject jobs.Owned) bool {
	if v.Admin {
		return true
	}
	if sees, known := v.seen[subject]; known {
		return sees
	}
	project := subject.Profile().Project
	granted, known := v.projects[project]
	if !known {
		granted = !v.Public && v.Grants.In(v.Person, project)
		v.projects[project] = granted
	}
	if granted {
		return true // remembering each job of a project would cost more than this
	}
	v.seen[subject] = !v.Public && v.Owns(subject) || v.Routes.ReportsTo(v.Origin, subject)
	return v.seen[subject]
}

// Owns reports whether the viewer is among a job's owners.
func (v *View) Owns(subject jobs.Owned) bool {
	return slices.Contains(subject.Profile().Owners, v.Person)
}

// Granted reports whether the viewer has a grant for a command in a project.
func (v *View) Granted(command, project string) bool {
	return v.Admin || v.Grants.Allows(v.Person, command, project)
}

// SeesRun reports whether the viewer may look at a run. A job that left the config
// is judged by the project it had.
func (v *View) SeesRun(run jobs.Run) bool {
	return v.Sees(v.Flow.Subject(run).Job)
}

// SeesName reports whether a job of this name is, or was, one that the viewer may look at.
func (v *View) SeesName(name string) bool {
	if job := v.Graph.Job(name); job != nil {
		return v.Sees(job)
	}
	if name == "" {
		return false
	}
	run, found := v.Flow.Last(name, time.Time{}, time.Time{})
	return found && v.SeesRun(run)
}

// Jobs returns the jobs that the viewer may look at, in config order.
func (v *View) Jobs() []*jobs.Job {
	if v.Admin {
		return v.Graph.Jobs()
	}
	return slices.DeleteFunc(slices.Clone(v.Graph.Jobs()), func(job *jobs.Job) bool { return !v.Sees(job) })
}

// Run returns one attempt of a run, or with attempt 0 its latest.
func (v *View) Run(ref jobs.Ref) (jobs.Run, bool) {
	run, found := v.Flow.Run(ref.ID)
	if found && ref.Attempt != 0 && ref.Attempt != run.Attempt {
		run, found = v.Flow.Attempt(ref)
	}
	if !found || !v.SeesRun(run) {
		return jobs.Run{}, false
	}
	if cause := v.StaleCause(run); cause != nil {
		run.Stale = &jobs.Staleness{}
		if v.Sees(cause.Job) {
			run.Stale = &jobs.Staleness{Job: cause.Job.Name, Slot: cause.Time}
		}
	}
	return v.Filtered(run), true
}
