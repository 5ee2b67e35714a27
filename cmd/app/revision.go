package app

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
)

// rawConfig is the config as it is written in its files. It is dropped once it has been recorded,
// because a large one uses more memory than the rest of the service.
type rawConfig struct {
	root configs.Node
	jobs map[string]configs.Node
}

func (s *Service) recorder(c *Config) revision.Recorder {
	return revision.Recorder{Store: s.store, Redact: s.env.Secrets.Redact, Now: s.env.Clock.Now().In(c.Zone.Location)}
}

// record audits what the config changed, and notifies the channels of checks that became weaker.
func (s *Service) record(trigger revision.Trigger, c *Config) error {
	defer func() { c.raw = rawConfig{} }()
	if err := s.recorder(c).Record(trigger, c.subjects()); err != nil {
		return fmt.Errorf("record the config in the audit log: %w", err)
	}
	return nil
}

func (c *Config) subjects() iter.Seq[revision.Subject] {
	return func(yield func(revision.Subject) bool) {
		for _, job := range c.Graph.Jobs() {
			node := c.raw.jobs[job.Name]
			delete(c.raw.jobs, job.Name)
			if !yield(revision.OfJob(job, node, c.channelsOf(job))) {
				return
			}
		}
		for _, d := range append(c.grantDefinitions(), c.serviceDefinition()) {
			if !yield(revision.Subject{Definition: d}) {
				return
			}
		}
	}
}

// channelsOf returns the channels that rely on a job's checks.
func (c *Config) channelsOf(job *jobs.Job) []string {
	subject := job.Profile()
	return c.Routes.Distinct(append(c.Routes.Now(subject, route.NotPassed), c.Routes.Now(subject, route.Notice)...))
}

// grantDefinitions lists the commands that each person may use, by project. Groups are expanded, so
// a new member appears as a set of new grants. An empty project means all projects.
func (c *Config) grantDefinitions() []revision.Definition {
	byProject := map[string][]configs.Setting{}
	for _, person := range slices.Sorted(maps.Keys(c.Grants)) {
		for _, grant := range c.Grants[person] {
			projects := grant.Projects
			if projects == nil {
				projects = []string{""}
			}
			for _, project := range projects {
				byProject[project] = append(byProject[project], configs.Setting{Key: person, Values: grant.Can})
			}
		}
	}
	var all []revision.Definition
	for _, project := range slices.Sorted(maps.Keys(byProject)) {
		all = append(all, revision.Definition{Key: revision.Key{Part: revision.Grants, Name: project}, Project: project, Settings: byProject[project]})
	}
	return all
}

func (c *Config) serviceDefinition() revision.Definition {
	// Changes to these sections are already recorded with the jobs and the grants.
	rest := c.raw.root.Without("jobs", "vars", "defaults", "grants")
	return revision.Definition{Key: revision.Key{Part: revision.Service}, Opaque: rest.Settings()}
}

// warnOfKeptRuns warns about jobs whose runs are kept longer than `retention.runs`, because their
// rules need them as a baseline.
func (c *Config) warnOfKeptRuns(retention configs.Node) {
	var longest *jobs.Job
	count := 0
	days := int(c.Retention.Runs / configs.Day)
	most := days
	for _, job := range c.Graph.Jobs() {
		needed := job.Kind.Traits().BaselineDays
		if needed > days {
			count++
		}
		if needed > most {
			longest, most = job, needed
		}
	}
	if longest != nil {
		retention.Warnf("retention.runs is shorter than the period of a `change` rule in %d of the jobs, so their runs are kept longer; those of %q are kept for %d days",
			count, longest.Name, most)
	}
}
