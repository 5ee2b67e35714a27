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

// written is the config as its files have it. It is dropped once it has been recorded,
// since a large one takes more memory than all else that the service keeps.
type written struct {
	root configs.Node
	jobs map[string]configs.Node
}

func (s *Service) recorder(c *Config) revision.Recorder {
	return revision.Recorder{Store: s.store, Redact: s.env.Secrets.Redact, Now: s.env.Clock.Now().In(c.Zone.Location)}
}

// record audits what the config changed, and notifies the channels of checks that became weaker.
func (s *Service) record(trigger revision.Trigger, c *Config) error {
	defer func() { c.written = written{} }()
	if err := s.recorder(c).Record(trigger, c.subjects()); err != nil {
		return fmt.Errorf("record the config in the audit log: %w", err)
	}
	return nil
}

func (c *Config) subjects() iter.Seq[revision.Subject] {
	return func(yield func(revision.Subject) bool) {
		for _, job := range c.Graph.Jobs() {
			node := c.written.jobs[job.Name]
			delete(c.written.jobs, job.Name)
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
	subject := route.Of(job)
	return c.Routes.Distinct(append(c.Routes.Now(subject, route.NotPassed), c.Routes.Now(subject, route.Notice)...))
}

// grantDefinitions lists each person's commands, by project. Groups are expanded, so a
// new member shows as the grants that they got. The empty project stands for all.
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
	// What these sections change shows in the jobs and the grants.
	rest := c.written.root.Without("jobs", "vars", "defaults", "grants")
	return revision.Definition{Key: revision.Key{Part: revision.Service}, Opaque: rest.Settings()}
}

// warnOfKeptRuns names the jobs whose runs outlast `retention.runs`, because their rules compare with them.
func (c *Config) warnOfKeptRuns(retention configs.Node) {
	var longest *jobs.Job
	count, days := 0, int(c.Retention.Runs/configs.Day)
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
