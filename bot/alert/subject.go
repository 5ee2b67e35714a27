package alert

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Resolve returns what routes and rights apply to for a subject: its job, its schema, or the
// subject itself if the config does not define such things. It returns nil for a job or schema
// that has left the config. board may be nil where no table is watched.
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

func (c *Config) owned(e jobs.Event) jobs.Owned { return Resolve(e.Subject, c.Graph, c.Watched) }

// profile returns what routes match an event on.
func (c *Config) profile(e jobs.Event) jobs.Profile {
	if owned := c.owned(e); owned != nil {
		return owned.Profile()
	}
	return jobs.Profile{Type: jobs.JobProfile, Name: e.Job(), Severity: jobs.Warning}
}

// routedName returns the name of a job or schema, and "" for any other profile.
func routedName(p jobs.Profile) string {
	if p.ReportsToChannels() {
		return p.Name
	}
	return ""
}

// isWatched reports whether an event is about a watched table or schema.
func isWatched(e jobs.Event) bool {
	switch e.Subject.(type) {
	case jobs.TableSubject, jobs.SchemaSubject:
		return true
	default:
		return false
	}
}
