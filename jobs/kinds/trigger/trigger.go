// Package trigger is the `trigger` job kind. It starts or follows a workflow on another scheduler,
// and reports that workflow's result.
package trigger

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/kinds/internal/payload"
	"github.com/sluicebot/sluice/jobs/locale"
)

const maxCalls = 8

// Spec is the value of a job's `trigger` key.
type Spec struct {
	Source   configs.Node            `yaml:"source,required"`
	Project  string                  `yaml:"project"`
	Workflow string                  `yaml:"workflow,required"`
	Params   map[string]payload.JSON `yaml:"params"`
	Follow   bool                    `yaml:"follow"`
}

type kind struct {
	source, project, workflow string
	params                    map[string]payload.JSON
	follow                    bool
	daily                     bool // a slot stands for its whole day
	scheduler                 Scheduler
	secrets                   *configs.Secrets
}

// New reads a job's `trigger` key.
func New(n configs.Node, env jobs.Env) jobs.Kind {
	var spec Spec
	decoded := n.Decode(&spec)
	scheduler, found := jobs.SourceAs[Scheduler](env, spec.Source, "a DolphinScheduler or Airflow server")
	if !decoded || !found {
		return nil
	}
	switch product := scheduler.Product(); {
	case product.HasProjects && spec.Project == "":
		n.Errorf("%s keeps workflows in projects; add `project`", product.Name)
	case !product.HasProjects && spec.Project != "":
		n.Key("project").Warnf("%s has no projects, so `project` does nothing here; the job's own goes beside `trigger`", product.Name)
		spec.Project = ""
	}
	if spec.Follow && len(spec.Params) > 0 {
		n.Key("params").Errorf("with `follow` the other scheduler starts the run, so `params` would go nowhere; remove one of the two")
	}
	return &kind{
		source: spec.Source.Text(), project: spec.Project, workflow: spec.Workflow, params: spec.Params, follow: spec.Follow,
		daily: env.Schedule == nil || env.Schedule.Daily(), scheduler: scheduler, secrets: env.Secrets,
	}
}

func (k *kind) Traits() jobs.Traits {
	return jobs.Traits{Pool: k.source, Limit: maxCalls, Effects: true, Resumable: true}
}

func (k *kind) name() string { return path.Join(k.project, k.workflow) }

func (k *kind) Plan(a jobs.Attempt) (jobs.Plan, error) {
	if k.follow {
		from, to := k.span(a)
		text := fmt.Sprintf("%s, its run scheduled from %s to %s", k.name(), from.Format(time.DateTime), to.Format(time.DateTime))
		return jobs.Plan{{Label: locale.New("plan:follow", "source", k.source), Text: text}}, nil
	}
	plan := jobs.Plan{{Label: locale.New("plan:start", "source", k.source), Text: k.name() + " for " + a.Slot.Format(time.RFC3339)}}
	if len(k.params) == 0 {
		return plan, nil
	}
	shown := make(map[string]json.RawMessage, len(k.params))
	for name, value := range k.params {
		shown[name] = value.Shown(a.Slot, k.secrets)
	}
	params, err := json.Marshal(shown)
	return append(plan, jobs.PlanItem{Label: locale.New("plan:params"), Text: string(params)}), err
}

func (k *kind) order(a jobs.Attempt) Order {
	o := Order{Job: a.Job, Slot: a.Slot, Params: make(map[string]json.RawMessage, len(k.params))}
	for name, value := range k.params {
		o.Params[name] = value.Render(a.Slot)
	}
	return o
}

// span returns the period in which the run to follow must have been scheduled.
func (k *kind) span(a jobs.Attempt) (from, to time.Time) {
	if k.daily || a.NextSlot.IsZero() {
		return jobs.DayStart(a.Slot, 0), jobs.DayStart(a.Slot, 1)
	}
	return a.Slot, a.NextSlot
}

// phase is how far an attempt has got. Each request that changes something has its own phase, which
// is stored before the request is sent.
type phase string

const (
	preparing     phase = ""
	starting      phase = "starting"  // Start is the next call
	finding       phase = "finding"   // Start was sent, and the run that it created is not known yet
	rerunning     phase = "rerunning" // Rerun is the next call
	awaitingRerun phase = "reviving"  // Rerun was sent, and the run still shows its old result
	seeking       phase = "seeking"   // with follow: the other scheduler has not started it yet
	watching      phase = "watching"
	ended         phase = "ended"
	lost          phase = "lost" // the attempt ended without learning the remote result
)

// progress is the checkpoint.
type progress struct {
	Phase            phase       `json:"phase"`
	Since            time.Time   `json:"since"` // when the phase began
	Workflow         Workflow    `json:"workflow"`
	Mark             string      `json:"mark,omitzero"`
	RunID            string      `json:"run,omitzero"`
	Round            string      `json:"round,omitzero"` // the finished round that a rerun must replace
	Doubt            locale.Text `json:"doubt,omitzero"` // why the last request may not have arrived
	RerunPending     bool        `json:"owed,omitzero"`  // a rerun found the run still going, perhaps because it has not stopped yet
	UnreachableSince time.Time   `json:"blind,omitzero"` // since when the scheduler has been unreachable
}

func decode(checkpoint []byte) (p progress, err error) {
	if len(checkpoint) > 0 {
		if err := json.Unmarshal(checkpoint, &p); err != nil {
			return p, fmt.Errorf("read the checkpoint: %w", err)
		}
	}
	return p, nil
}

// step is one call of Step.
type step struct {
	*kind
	progress
	attempt jobs.Attempt
}

func (k *kind) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	p, err := decode(a.Checkpoint)
	if err != nil {
		return jobs.Outcome{}, err
	}
	s := &step{kind: k, progress: p, attempt: a}
	out, err := s.advance(ctx)
	// Until this attempt has a checkpoint, a rerun must still get the previous attempt's.
	if s.Phase != preparing || out.State == jobs.Waiting {
		out.Checkpoint, _ = json.Marshal(s.progress) // plain fields cannot fail
	}
	return out, err
}

var restarted = locale.New("trigger:restarted_during_request")

func (s *step) advance(ctx context.Context) (jobs.Outcome, error) {
	switch {
	case s.Phase == starting && s.attempt.Resumed && !s.scheduler.Product().Idempotent:
		s.enter(finding)
		s.Doubt = restarted
	case s.Phase == rerunning && s.attempt.Resumed:
		s.enter(awaitingRerun)
		s.Doubt = restarted
	}
	switch s.Phase {
	case preparing:
		return s.prepare(ctx)
	case starting:
		return s.start(ctx)
	case rerunning:
		return s.rerun(ctx)
	case finding:
		return s.find(ctx)
	case seeking:
		return s.seek(ctx)
	default:
		return s.watch(ctx)
	}
}

func (s *step) enter(p phase) {
	s.Phase = p
	s.Since = s.attempt.Now
	s.Doubt = locale.Text{}
}

// Cancel implements jobs.Canceller. A run that is only followed is left running.
func (k *kind) Cancel(ctx context.Context, a jobs.Attempt) error {
	p, err := decode(a.Checkpoint)
	if err != nil || k.follow {
		return err
	}
	// A run that was just requested takes some seconds to appear and to accept a stop.
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	s := &step{kind: k, progress: p, attempt: a}
	for err = s.stop(ctx); err != nil; err = s.stop(ctx) {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return err
		}
	}
	return nil
}

// Requirements implements doctor.Requirer.
func (k *kind) Requirements(jobs.Attempt) []doctor.Requirement {
	return []doctor.Requirement{{
		Source: k.source, What: "workflow " + k.name(), Remedy: "correct `project` and `workflow`, or give the account the right to see them",
		Try: func(ctx context.Context, b *doctor.Prober) error {
			return b.Once(k.name(), func() error {
				_, err := k.scheduler.Resolve(ctx, k.project, k.workflow)
				return err
			})
		},
	}}
}
