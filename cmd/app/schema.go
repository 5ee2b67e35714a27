package app

import (
	"log/slog"

	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Schema returns the JSON Schema of a config, and of the files that it includes.
func Schema() *configs.Schema {
	schema := configs.Describe(describe)
	schema.Dialect = "http://json-schema.org/draft-07/schema#"
	schema.Title = "Sluice config"
	schema.PatternProperties = map[string]*configs.Schema{"^x-": {}}
	return schema
}

// describe runs every reader of the config, and every entry of the tables, on a placeholder node
// that records the keys they read.
func describe(file configs.Node) {
	env := Env{Clock: jobs.SystemClock{}, Secrets: &configs.Secrets{}, Log: slog.New(slog.DiscardHandler)}
	var r root
	file.Decode(&r)
	r.Include.Decode(new([]string))
	r.Templates.Decode(new(render.Templates))
	schedule.LoadCalendars(r.Calendars)
	directory := people.Load(r.People, r.Groups, accounts()...)
	people.LoadGrants(r.Grants, directory, command.Rights(), nil)

	zone := defaultSettings().Zone.Location
	for _, kind := range sources {
		for _, scheme := range kind.schemes {
			source := r.Sources.Pairs()[0].Value.When("url", `^\s*(jdbc:)?`+configs.AnyCase([]string{scheme})+":")
			kind.open(source, jobs.SourceEnv{Scheme: scheme, Zone: zone, Clock: env.Clock})
		}
	}

	names := func(list configs.Node) (all []string) {
		list.Decode(&all)
		return nil
	}
	o := graph.Options{
		Kinds: kinds, Env: jobs.Env{Zone: zone, Clock: env.Clock, Secrets: env.Secrets},
		Owners: names, Notify: names, Template: configs.Node.Text,
	}
	graph.Describe(r.File, o)
	watch.Load(r.Watch, r.DBT, watch.Env{Env: o.Env, Owners: names, Notify: names})

	channel := r.Channels.Pairs()[0].Value
	route.DescribeChannel(channel)
	for _, p := range platforms {
		var section configs.Node
		if p.section != "" {
			section = file.Declare(p.section)
		}
		p.build(section, env).Channel(channel, directory)
	}
	route.Load(configs.Node{}, r.Routes, route.Env{People: directory})
}
