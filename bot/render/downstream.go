package render

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// Downstream finds the jobs that wait for a run, and names those that a message's readers may view.
type Downstream struct {
	Flow *flow.View
	Now  time.Time
	Sees func(*jobs.Job) bool
}

// AddTo adds what the person on call needs to a message about a run that is not released: which
// jobs it holds, what Approve releases, and the job's description, which is often its runbook.
func (d Downstream) AddTo(m *chat.Message, run jobs.Run) {
	t := d.Flow.TargetOf(run)
	if t.Job == nil || run.Released() {
		return
	}
	if names, count := d.JobsOf(d.Flow.HeldBy(t, d.Now)); count > 0 {
		at := len(m.Lead)
		if len(run.Rules) > 0 {
			at = 1 // before the totals, which introduce the list of broken rules
		}
		m.Lead = slices.Insert(m.Lead, at, m.Language.Say("msg_run:holding", "count", count, "jobs", names))
	}
	if text := squeezed(t.Job.Description); text != "" {
		m.Foot = slices.Insert(m.Foot, 0, m.Language.Say("msg_run:about", "text", chat.Clip(text, maxLine)))
	}
	for i, b := range m.Buttons {
		if b.Verb != chat.Approve || b.Has(chat.ToStart) || b.Target != AttemptTarget(t.Job, run) {
			continue
		}
		m.Buttons[i].Effect = locale.New("button:does_and_release_none", "effect", b.Effect)
		if names, count := d.JobsOf(d.Flow.ReleasedBy(t, d.Now)); count > 0 {
			m.Buttons[i].Effect = locale.New("button:does_and_release", "effect", b.Effect, "jobs", names)
		}
	}
}

// JobsOf lists the jobs of some slots, each once. Those that the readers may not view are only counted.
func (d Downstream) JobsOf(slots []flow.Target) (list locale.Text, count int) {
	var names []string
	seen := map[string]bool{}
	for _, slot := range slots {
		if !seen[slot.Job.Name] && d.Sees(slot.Job) {
			names = append(names, slot.Job.Name)
		}
		seen[slot.Job.Name] = true
	}
	list = FirstNames(names)
	if hidden := len(seen) - len(names); hidden > 0 {
		list = locale.Join(locale.Comma, list, locale.New("msg_run:hidden_jobs", "count", hidden))
	}
	return list, len(seen)
}
