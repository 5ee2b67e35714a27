package jobs

import (
	"context"
	"errors"
)

// RemovedJob returns a placeholder for a job that was removed from the config. Its runs can be
// shown, approved and rejected, but it cannot run.
func RemovedJob(name, project string) *Job {
	return &Job{Name: name, Project: project, Severity: Warning, Rerun: RerunNever, Kind: removedKind{}, Removed: true}
}

type removedKind struct{}

var errRemoved = errors.New("the job is no longer in the config")

func (removedKind) Plan(Attempt) (Plan, error)                     { return nil, errRemoved }
func (removedKind) Step(context.Context, Attempt) (Outcome, error) { return Outcome{}, errRemoved }
func (removedKind) Traits() Traits                                 { return Traits{} }
