// Package sql is the `sql` job kind: statements that may write.
package sql

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// defaultTimeout is long, because a person has to check a script that was cut short.
const defaultTimeout = 6 * time.Hour

// Spec is the value of a job's `sql` key.
type Spec struct {
	Source configs.Node      `yaml:"source,required"`
	Script schedule.Template `yaml:"script,required"`
}

type kind struct {
	source  warehouse.Source
	script  schedule.Template
	secrets *configs.Secrets
	lingers bool // a statement may commit after its connection is gone
}

// New reads a job's `sql` key.
func New(n configs.Node, env jobs.Env) jobs.Kind {
	var spec Spec
	decoded := n.Decode(&spec)
	source, found := jobs.SourceAs[warehouse.Source](env, spec.Source, "a database")
	if !decoded || !found {
		return nil
	}
	k := &kind{source: source, script: spec.Script, secrets: env.Secrets}
	statements, err := k.statements(time.Time{})
	if err != nil {
		n.Key("script").Errorf("script: %v", err)
	} else if len(statements) == 0 {
		n.Key("script").Errorf("script has no statement; add one")
	}
	c, knows := source.(committer)
	k.lingers = !knows || c.MayCommitAlone(statements)
	return k
}

// committer is a source that knows whether a script can still commit after its connection is lost.
type committer interface {
	MayCommitAlone(statements []string) bool
}

func (k *kind) statements(slot time.Time) ([]string, error) {
	return k.source.Dialect().Syntax().Split(k.script.Render(slot))
}

func (k *kind) Traits() jobs.Traits {
	return jobs.Traits{Pool: k.source.Name(), Limit: k.source.MaxQueries(), Effects: true, Lingers: k.lingers, StepTimeout: defaultTimeout}
}

func (k *kind) Plan(a jobs.Attempt) (jobs.Plan, error) {
	statements, err := k.statements(a.Slot)
	plan := make(jobs.Plan, len(statements))
	for i, statement := range statements {
		plan[i] = jobs.PlanItem{Label: locale.New("plan:statement", "position", strconv.Itoa(i+1), "source", k.source.Name()), Text: statement}
	}
	return plan, err
}

func (k *kind) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	changed, err := k.source.Script(ctx, k.script.Render(a.Slot))
	if k.lingers && errors.Is(err, jobs.ErrUnknownOutcome) && ctx.Err() == nil {
		err = fmt.Errorf("%w; the statement may still be running on the server, and may still commit", err)
	}
	if err != nil {
		return jobs.Outcome{Log: logOf(changed)}, err
	}
	return jobs.Outcome{State: jobs.Passed, Log: logOf(changed)}, nil
}

// logOf returns a line for each statement that took effect, or for the last ones of a long script.
func logOf(changed []int64) []locale.Text {
	const maxLines = 50
	var lines []locale.Text
	for i := max(len(changed)-maxLines, 0); i < len(changed); i++ {
		lines = append(lines, locale.New("action:statement_done", "position", i+1, "rows", changed[i]))
	}
	return lines
}

// Requirements implements doctor.Requirer. A script cannot be tried without running it.
func (k *kind) Requirements(jobs.Attempt) []doctor.Requirement {
	return []doctor.Requirement{{Source: k.source.Name(), Writes: true}}
}
