// Package digest sums up a period of runs, for the `digest` job kind and command.
package digest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Period is the length of time that a digest covers.
type Period time.Duration

// The default period, and the bounds of any other.
const (
	Daily     = Period(configs.Day)
	minPeriod = Period(time.Hour)
	maxPeriod = 92 * Daily
)

var periodWords = map[string]Period{
	"day": Daily, "daily": Daily, "日": Daily, "week": 7 * Daily, "weekly": 7 * Daily, "周": 7 * Daily,
	"month": 30 * Daily, "monthly": 30 * Daily, "月": 30 * Daily,
}

// UnmarshalText reads 12h, 7d or a word such as week.
func (p *Period) UnmarshalText(text []byte) error {
	period, known := periodWords[strings.ToLower(strings.TrimSpace(string(text)))]
	if !known {
		d, err := configs.ParseDuration(string(text))
		period = Period(d)
		if err != nil || period < minPeriod || period > maxPeriod {
			return fmt.Errorf("%q is not a period from 1h to 92d; write it as 1d or 7d", text)
		}
	}
	*p = period
	return nil
}

// Before returns the time that is the given number of periods before t. Whole days keep the time of
// day across a daylight saving change, so that every slot is counted exactly once.
func (p Period) Before(t time.Time, periods int) time.Time {
	if p%Daily == 0 {
		return t.AddDate(0, 0, -periods*int(p/Daily))
	}
	return t.Add(-time.Duration(periods) * time.Duration(p))
}

// Kind is a `digest` job. Its run only marks the time. Each channel may be allowed to see different
// jobs, so the digest is gathered for each channel when it is sent.
type Kind struct {
	Projects []string `yaml:"projects"`
	Period   Period   `yaml:"period"`

	named configs.Node // the position of Projects, for CheckProjects
}

// New reads a job's `digest`.
func New(n configs.Node, _ jobs.Env) jobs.Kind {
	k := &Kind{Period: Daily, named: n.Key("projects")}
	n.Decode(k)
	return k
}

// CheckProjects reports each project that a digest lists but that has no jobs. Such a digest would
// always say that everything is fine.
func CheckProjects(all []*jobs.Job, projects []string) {
	for _, job := range all {
		if k, ok := job.Kind.(*Kind); ok {
			for _, item := range k.named.Items() {
				if !slices.Contains(projects, item.Text()) {
					item.Unknown("project", item.Text(), projects)
				}
			}
		}
	}
}

// Covers reports whether the digest is about a job.
func (k *Kind) Covers(job jobs.Owned) bool {
	return len(k.Projects) == 0 || slices.Contains(k.Projects, job.Profile().Project)
}

// Meant reports whether the digest may name a job to a channel that only subscribes to the
// digest. The job must be in a project that the digest lists or, if it lists none, in the digest's
// own project.
func (k *Kind) Meant(own *jobs.Job, job jobs.Owned) bool {
	if len(k.Projects) > 0 {
		return k.Covers(job)
	}
	return job.Profile().Project == own.Project
}

// Plan implements jobs.Kind.
func (k *Kind) Plan(a jobs.Attempt) (jobs.Plan, error) {
	plan := jobs.Plan{{Label: locale.New("plan:period"), Text: k.Period.Before(a.Slot, 1).Format(time.DateTime) + " to " + a.Slot.Format(time.DateTime)}}
	if len(k.Projects) > 0 {
		plan = append(plan, jobs.PlanItem{Label: locale.New("plan:projects"), Text: strings.Join(k.Projects, ", ")})
	}
	return plan, nil
}

// Step implements jobs.Kind.
func (k *Kind) Step(_ context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	if a.History == nil {
		return jobs.Outcome{}, errors.New("a digest needs the service's history, which `sluice run` does not have; use `sluice do digest`")
	}
	return jobs.Outcome{State: jobs.Passed}, nil
}

// Traits implements jobs.Kind.
func (k *Kind) Traits() jobs.Traits {
	return jobs.Traits{Pool: " digest", Limit: 4, NewestOnly: true, StepTimeout: time.Minute}
}
