// Package graphtest loads graphs of jobs that do nothing, for tests.
package graphtest

import (
	"context"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Limit is how many steps of the kind run at a time.
const Limit = 3

// toy is the kinds `read`, `write` and `post`. Each step passes.
type toy struct{ effects, newestOnly bool }

func (toy) Plan(jobs.Attempt) (jobs.Plan, error) { return nil, nil }

func (k toy) Traits() jobs.Traits {
	return jobs.Traits{Pool: "toy", Limit: Limit, Effects: k.effects, NewestOnly: k.newestOnly}
}

func (toy) Step(context.Context, jobs.Attempt) (jobs.Outcome, error) {
	return jobs.Outcome{State: jobs.Passed}, nil
}

// Load reads a file with `jobs`, whose kinds are `read: {}`, `write: {}` and `post: {}`.
func Load(text string, zone *time.Location) (*graph.Graph, error) {
	l := configs.NewLoader(&configs.Secrets{})
	root := l.Parse("a.yaml", []byte(text))
	var file graph.File
	root.Decode(&file)
	list := func(n configs.Node) (names []string) {
		n.Decode(&names)
		return names
	}
	g := graph.Load([]graph.File{file}, graph.Options{
		Kinds: map[string]func(configs.Node, jobs.Env) jobs.Kind{
			"read":  func(configs.Node, jobs.Env) jobs.Kind { return toy{} },
			"write": func(configs.Node, jobs.Env) jobs.Kind { return toy{effects: true} },
			"post":  func(configs.Node, jobs.Env) jobs.Kind { return toy{newestOnly: true} },
		},
		Env: jobs.Env{Zone: zone}, Calendars: schedule.LoadCalendars(root.Key("calendars")),
		Owners: list, Notify: list, Template: configs.Node.Text,
	})
	return g, l.Err()
}
