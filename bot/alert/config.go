package alert

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Config is the part of the current config that alerts need.
type Config struct {
	Graph     *graph.Graph
	Routes    *route.Table
	People    *people.Directory
	Grants    people.Grants
	Templates render.Templates // the top-level `templates`
	PublicURL string
	DataDir   string
	Secrets   *configs.Secrets
	Listeners []chat.Listener
	Watched   func() *watch.Board // may be nil if no table is watched
}

// Resolve returns what routes and rights apply to for a subject: its job, its schema, or the
// subject itself if the config does not define such things. It returns nil for a job or schema
// that has left the config. board may be nil if no table is watched.
func Resolve(subject jobs.Subject, g *graph.Graph, board func() *watch.Board) jobs.Owned {
	switch s := subject.(type) {
	case jobs.Owned:
		return s
	case jobs.JobSubject:
		if job := g.Job(s.Job); job != nil {
			return job
		}
	case jobs.TableSubject:
		return Resolve(jobs.SchemaSubject{Schema: s.Schema}, g, board)
	case jobs.SchemaSubject:
		if board == nil {
			return nil
		}
		if schema := board().Schema(s.Schema); schema != nil {
			return schema
		}
	}
	return nil
}

// Owned resolves an event's subject.
func (c *Config) Owned(e jobs.Event) jobs.Owned { return Resolve(e.Subject, c.Graph, c.Watched) }

// Profile returns what routes match an event on.
func (c *Config) Profile(e jobs.Event) jobs.Profile {
	if owned := c.Owned(e); owned != nil {
		return owned.Profile()
	}
	return jobs.Profile{Type: jobs.JobProfile, Name: e.Job(), Severity: jobs.Warning}
}

// Routed returns the channels that get an event at once, if it counts as the given kind.
func (c *Config) Routed(e jobs.Event, kind route.Event) []string {
	return c.Routes.Now(c.Profile(e), kind)
}

// Channel returns the channel at an address, or nil if it has left the config. A direct chat
// gets the default settings.
func (c *Config) Channel(to outbox.Address) *route.Channel {
	if to.Channel != "" {
		return c.Routes.Channel(to.Channel)
	}
	for _, listener := range c.Listeners {
		if direct, ok := listener.Chat(to.Chat); ok {
			return &route.Channel{Channel: direct, Language: c.Routes.Language(to.Chat), Details: route.Attach}
		}
	}
	return nil
}
