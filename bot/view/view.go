// Package view holds every read that a person can make, filtered by what they may view.
// Commands, the console and the API all read through it.
package view

import (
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
	Scan(jobs.Query, func(jobs.RunSummary) bool) error
	Audit(keep func(job, project string) bool, visit func(jobs.AuditEntry) bool) error
	Incidents(prefix string) ([]alert.Incident, error)
	DeadLetters() ([]outbox.Delivery, error)
	Lines(room string, before uint64, visit func(chat.Line) bool) error
	Incident(key string) (alert.Incident, bool, error)
}

// Setup is the part of a loaded config that rights and reads need.
type Setup struct {
	Graph  *graph.Graph
	People *people.Directory
	Grants people.Grants
	Routes *route.Table
	Pages  render.Pages // empty without a public_url
	// Watched returns the watched schemas in their current state. It is nil when no service is running.
	Watched func() *watch.Board
}

// Viewer is who is asking, and from which chat.
type Viewer struct {
	Person string // empty for someone who is not in `people`
	Admin  bool
	Origin jobs.Origin
	Public bool // everyone in the chat will see the answer
}

// View is everything that one viewer may see at one moment. It is not safe for concurrent use.
type View struct {
	*Access
	Runs    *Runs
	Summary Summary
	Tables  Tables
	Lineage Lineage
	Alerts  Alerts
	Rooms   Rooms
}

// New returns a viewer's view of the store.
func New(store Store, setup *Setup, who Viewer, now time.Time) *View {
	access := &Access{
		Setup: setup, Viewer: who, Now: now.In(setup.Graph.Zone), Flow: flow.NewView(setup.Graph, store),
		store: store, seen: map[jobs.Owned]bool{},
	}
	runs := &Runs{Access: access}
	return &View{
		Access: access, Runs: runs, Summary: Summary{access, runs}, Tables: Tables{access},
		Lineage: Lineage{access}, Alerts: Alerts{access}, Rooms: Rooms{access},
	}
}
