package view

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Access decides what a viewer may see, and which grants they have.
type Access struct {
	*Setup
	Viewer
	Now time.Time
	// Flow is not filtered. Check what it returns with Sees and Runs.Filtered.
	Flow *flow.View

	store Store
	seen  map[jobs.Owned]bool // cached results of Sees, for the subjects that no grant covers
	board *watch.Board
}

// Sees reports whether the viewer may view a job, a schema or an alert. If a whole group reads the
// answer, the viewer's own rights do not count, and only what reports to that group is visible.
func (v *Access) Sees(subject jobs.Owned) bool {
	if v.Admin {
		return true
	}
	if sees, known := v.seen[subject]; known {
		return sees
	}
	if v.seesProject(subject.Profile().Project) {
		return true // caching each job of the project would cost more than this check
	}
	v.seen[subject] = !v.Public && v.Owns(subject) || v.Routes.ReportsTo(v.Origin, subject)
	return v.seen[subject]
}

// SeesJob is Sees in the form that a filter of jobs takes.
func (v *Access) SeesJob(job *jobs.Job) bool { return v.Sees(job) }

// SeesIn reports whether the viewer may view a subject, and it is in a project. The empty name means any project.
func (v *Access) SeesIn(project string, subject jobs.Owned) bool {
	return (project == "" || subject.Profile().Project == project) && v.Sees(subject)
}

// seesProject reports whether a grant lets the viewer see a whole project here. The empty name means every project.
func (v *Access) seesProject(project string) bool {
	return v.Admin || !v.Public && v.Grants.In(v.Person, project)
}

// Owns reports whether the viewer is one of the owners of a job or schema.
func (v *Access) Owns(subject jobs.Owned) bool {
	return slices.Contains(subject.Profile().Owners, v.Person)
}

// Granted reports whether the viewer has a grant for a command in a project.
func (v *Access) Granted(command, project string) bool {
	return v.Admin || v.Grants.Allows(v.Person, command, project)
}

// SeesRun reports whether the viewer may view a run. The run of a removed job belongs to the project that the job had.
func (v *Access) SeesRun(run jobs.Run) bool { return v.Sees(v.Flow.Subject(run).Job) }

// SeesName reports whether the viewer may view the job with this name, which may have been removed from the config.
func (v *Access) SeesName(name string) bool {
	if job := v.Graph.Job(name); job != nil {
		return v.Sees(job)
	}
	if name == "" {
		return false
	}
	run, found := v.LastRun(name)
	return found && v.SeesRun(run)
}

// LastRun returns a job's latest run. It is not filtered.
func (v *Access) LastRun(job string) (jobs.Run, bool) {
	return v.Flow.Last(job, time.Time{}, time.Time{})
}

// Downstream returns what names, for this viewer, the jobs that wait for a run.
func (v *Access) Downstream() render.Downstream {
	return render.Downstream{Flow: v.Flow, Now: v.Now, Sees: v.SeesJob}
}

// Jobs returns the jobs that the viewer may view, in the config's order. The caller must not change the slice.
func (v *Access) Jobs() []*jobs.Job {
	if v.Admin {
		return v.Graph.Jobs()
	}
	return slices.DeleteFunc(slices.Clone(v.Graph.Jobs()), func(job *jobs.Job) bool { return !v.Sees(job) })
}

// Project returns the project with this name in any letter case, if the viewer may view one of its jobs. Otherwise it returns "".
func (v *Access) Project(name string) (project string) {
	for _, job := range v.Graph.Jobs() {
		if strings.EqualFold(job.Project, name) && v.Sees(job) {
			project = job.Project
			if project == name {
				break
			}
		}
	}
	return project
}

// Owner returns what decides the rights to an event's subject. A removed job has the project of its last run.
// The service's own notices, and anything else that is gone, have no project. They need a grant in every project.
func (v *Access) Owner(subject jobs.Subject) jobs.Owned {
	if owner := alert.Resolve(subject, v.Graph, v.Board); owner != nil {
		return owner
	}
	job, _ := subject.(jobs.JobSubject)
	if job.Job == "" {
		return jobs.ServiceSubject{}
	}
	last, _ := v.LastRun(job.Job)
	return jobs.RemovedJob(job.Job, last.Project)
}

// Board returns everything that is watched. It is not filtered, so check what it holds with Sees.
// The result stays the same for the life of the view.
func (v *Access) Board() *watch.Board {
	if v.board == nil && v.Watched != nil {
		v.board = v.Watched()
	} else if v.board == nil {
		v.board = watch.Unwatched(&watch.Config{Graph: v.Graph})
	}
	return v.board
}

// jobOrSchema returns the job or the watched schema with this name, or nil.
func (v *Access) jobOrSchema(name string) jobs.Owned {
	if job := v.Graph.Job(name); job != nil {
		return job
	}
	if schema := v.Board().Schema(name); schema != nil {
		return schema
	}
	return nil
}

// hidesName reports whether a name is that of a job or schema that the viewer may not view.
func (v *Access) hidesName(name string) bool {
	if subject := v.jobOrSchema(name); subject != nil {
		return !v.Sees(subject)
	}
	return !v.Admin && !v.SeesName(name)
}

// anyReportsTo reports whether a job or schema that the viewer sees, or one that they do not see, reports to a channel.
func (v *Access) anyReportsTo(channel *route.Channel, visible bool) bool {
	matches := func(subject jobs.Owned) bool { return v.Sees(subject) == visible && v.Routes.Shows(channel, subject) }
	return slices.ContainsFunc(v.Graph.Jobs(), func(job *jobs.Job) bool { return matches(job) }) ||
		slices.ContainsFunc(v.Board().Schemas, func(s *watch.Schema) bool { return matches(s) })
}
