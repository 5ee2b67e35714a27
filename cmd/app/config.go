// Package app assembles Sluice. It reads the top level of the config, holds the tables of job
// kinds, sources and platforms, and runs and reloads the service.
package app

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Env holds what stays the same across reloads of the config.
type Env struct {
	Path    string // the config file
	Clock   jobs.Clock
	Secrets *configs.Secrets
	Log     *slog.Logger
	// ShowRoom receives what is posted to a `room` channel. It may be nil.
	ShowRoom func(room string, post chat.Post)
}

// Part says how much of the config a command needs. The rest is not loaded, because it may refer to
// secrets that are not available, for example in CI.
type Part int

// The parts, each of which includes the one before.
const (
	SettingsOnly Part = iota
	WithSources
	WithJobs
	Whole
)

// Config is a valid config.
type Config struct {
	Settings
	view.Setup
	Watch    *watch.Config
	Warnings configs.Problems

	raw       rawConfig
	templates render.Templates
	sources   map[string]built[jobs.Source]
	platforms map[string]built[chat.Platform]
}

// root has the top-level keys of the config, except for the platforms' sections.
type root struct {
	Settings   `yaml:",inline"`
	graph.File `yaml:",inline"`
	Include    configs.Node `yaml:"include"`
	Sources    configs.Node `yaml:"sources"`
	Calendars  configs.Node `yaml:"calendars"`
	People     configs.Node `yaml:"people"`
	Groups     configs.Node `yaml:"groups"`
	Grants     configs.Node `yaml:"grants"`
	Channels   configs.Node `yaml:"channels"`
	Routes     configs.Node `yaml:"routes"`
	Templates  configs.Node `yaml:"templates"`
	Watch      configs.Node `yaml:"watch"`
	DBT        configs.Node `yaml:"dbt"`
}

// Load reads the config and returns every error in it at once. It connects to nothing.
func Load(env Env, part Part) (*Config, error) { return load(env, part, &Config{}) }

// load reuses the old config's sources and platforms if their settings have not changed.
func load(env Env, part Part, old *Config) (*Config, error) {
	l := configs.NewLoader(env.Secrets)
	file := l.File(env.Path)
	if err := l.Err(); err != nil && !file.Exists() {
		return nil, err
	}
	if part != Whole {
		file = file.Without("heartbeat") // a secret that only the service needs
	}
	r := root{Settings: defaultSettings()}
	known := onlyKnownKeys(file, slices.Concat(configs.Keys[root](), sectionKeys()))
	known.Without(sectionKeys()...).Decode(&r)
	c := &Config{Settings: r.check(file)}
	switch part {
	case WithSources:
		c.loadSources(env, r.Sources, old)
	case WithJobs:
		c.loadJobs(env, part, r, old)
	case Whole:
		c.raw = rawConfig{root: known, jobs: map[string]configs.Node{}}
		c.loadJobs(env, part, r, old)
		c.loadChat(env, file, r, old)
	}
	if err := l.Err(); err != nil {
		c.closeSources(old)
		return nil, err
	}
	if part == Whole {
		c.warnOfKeptRuns(file.Key("retention"))
	}
	c.Warnings = l.Warnings()
	return c, nil
}

// onlyKnownKeys reports and drops a file's unknown keys. Keys that start with x- are allowed, as a
// place for the user's YAML anchors.
func onlyKnownKeys(file configs.Node, known []string) configs.Node {
	for _, pair := range file.Pairs() {
		if !slices.Contains(known, pair.Name) && !strings.HasPrefix(pair.Name, "x-") {
			pair.Key.Unknown("key", pair.Name, known)
		}
	}
	return file.Only(known...)
}

func (c *Config) loadJobs(env Env, part Part, r root, old *Config) {
	files := []graph.File{r.File}
	for _, included := range r.Include.Include() {
		var f graph.File
		onlyKnownKeys(included, configs.Keys[graph.File]()).Decode(&f)
		files = append(files, f)
	}
	none := func(configs.Node) []string { return nil }
	o := graph.Options{
		Kinds:     kinds,
		Nodes:     c.raw.jobs,
		Calendars: schedule.LoadCalendars(r.Calendars),
		Env:       jobs.Env{Zone: c.Zone.Location, Language: c.Language, Clock: env.Clock, Secrets: env.Secrets, Sources: c.loadSources(env, r.Sources, old)},
		Owners:    none,
		Notify:    none,
		Template: func(n configs.Node) string {
			render.CheckTemplate(n)
			return n.Text()
		},
	}
	if part == Whole {
		c.People = people.Load(r.People, r.Groups, accounts()...)
		o.Owners = c.owners
		o.Notify = channelNames(r.Channels)
	}
	c.Graph = graph.Load(files, o)
	if part == Whole {
		c.Watch = watch.Load(r.Watch, r.DBT, watch.Env{Env: o.Env, Graph: c.Graph, Owners: o.Owners, Notify: o.Notify})
	}
	for _, gap := range c.Graph.CalendarWarnings(env.Clock.Now()) {
		r.Calendars.Warnf("%s", gap)
	}
}

func (c *Config) owners(list configs.Node) (names []string) {
	for _, person := range c.People.Resolve(list) {
		names = append(names, person.Name)
	}
	return names
}

// channelNames returns a function that reads and checks a list of channel names.
func channelNames(channels configs.Node) func(configs.Node) []string {
	known := keysOf(channels)
	return func(list configs.Node) (names []string) {
		for _, item := range list.Items() {
			if !slices.Contains(known, item.Text()) {
				item.Unknown("channel", item.Text(), known)
			}
			names = append(names, item.Text())
		}
		return names
	}
}

func keysOf(mapping configs.Node) (keys []string) {
	for _, pair := range mapping.Pairs() {
		keys = append(keys, pair.Name)
	}
	return keys
}

func (c *Config) loadChat(env Env, file configs.Node, r root, old *Config) {
	var projects []string
	routed := slices.Concat(jobs.Profiles(c.Graph.Jobs()), jobs.Profiles(c.Watch.Specs))
	for _, job := range routed {
		projects = append(projects, job.Project)
	}
	slices.Sort(projects)
	projects = slices.Compact(projects)
	c.Pages = render.Pages(c.PublicURL)
	c.Grants = people.LoadGrants(r.Grants, c.People, command.Rights(), projects)
	digest.CheckProjects(c.Graph.Jobs(), projects)
	r.Templates.Decode(&c.templates)
	c.Routes = route.Load(r.Channels, r.Routes, route.Env{
		Platforms: c.loadPlatforms(env, file, old), People: c.People, Language: c.Language, PublicURL: c.PublicURL, Subjects: routed,
	})
	for _, job := range c.Graph.Jobs() {
		job.RoutedTo = c.Routes.ByName(job)
	}
}

// Outline lists the names in a config.
type Outline struct{ Jobs, Sources []string }

// ReadOutline returns as many names as it can and ignores errors, because shell completion may run
// without the config's secrets.
func ReadOutline(env Env) Outline {
	r := root{Settings: defaultSettings()}
	configs.NewLoader(env.Secrets).File(env.Path).Decode(&r)
	c := &Config{Settings: r.Settings}
	c.loadJobs(env, WithJobs, r, &Config{})
	return Outline{Jobs: c.Graph.Names(), Sources: keysOf(r.Sources)}
}
