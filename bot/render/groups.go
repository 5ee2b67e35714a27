package render

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Outage lists the runs that failed because a source could not be reached, in their current states.
func Outage(source string, cause locale.Text, runs []JobRun, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Broken, Title: l.Say("msg_group:outage", "source", source, "count", len(runs))}
	if slices.ContainsFunc(runs, func(r JobRun) bool { return !r.Run.Unresolved() }) {
		m.Lead = []string{l.Say("msg_group:outage_now", "counts", tally(runs, func(r JobRun) string { return CountLabel(r.Run, l) }, l))}
	}
	if first, _ := splitReason(cause.In(l)); first != "" {
		m.Lead = append(m.Lead, Capital(first))
	}
	if allReleased(runs) {
		m.Tone = chat.Good
	}
	listRuns(&m, runs)
	if slices.ContainsFunc(runs, func(r JobRun) bool { return r.Run.Unresolved() }) {
		m.Foot = []string{l.Say("msg_group:outage_advice")}
		m.Buttons = []chat.Button{OutageButton(source)}
	}
	return m
}

// Root is what late runs are waiting for, as far as a channel may know.
type Root struct {
	jobs.Blocker
	Job *jobs.Job // nil if the channel may not view it
	Run *jobs.Run // nil if its slot has no run
}

// Late reports runs that one blocker has held past their `due`, for a whole day, or after an edit
// of the config. e is the event of the first run.
func Late(e jobs.Event, runs []JobRun, root Root, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Warn}
	switch first := runs[0]; {
	case len(runs) == 1:
		m.Title = Title(e.Job(), e.Slot(), l)
		m.Lead = []string{lateness(e, first.Job, l)}
		if first.Run.Released() {
			m.Lead = append(m.Lead, l.Say("msg_group:since_then", "status", Status(first.Run)))
		}
	case e.Kind == jobs.EventHeld:
		m.Title = l.Say("msg_group:many_held", "runs", len(runs))
		m.Lead = []string{l.Say("msg_group:held")}
		listRuns(&m, runs)
	default:
		m.Title = l.Say("msg_group:many_late", "runs", len(runs))
		listRuns(&m, runs)
	}
	if allReleased(runs) {
		m.Tone = chat.Good
		return m
	}
	isOwnBlocker := len(runs) == 1 && root.Blocker.Run.ID == e.Run().ID
	m.Buttons = BlockerButtons(root.Job, root.Slot, root.Run)
	if !isOwnBlocker {
		m.Buttons = Previewed(m.Buttons)
	}
	if e.Kind == jobs.EventHeld && root.Run != nil && root.Run.Released() {
		m.Lead = append(m.Lead, l.Say("msg_group:blocker_released", "run", RunTitle(root.Job.Name, root.Slot), "job", e.Job()))
		return m
	}
	switch {
	case root.Job == nil:
		m.Lead = append(m.Lead, l.Say("msg_group:blocked_by_hidden"))
	case isOwnBlocker:
		m.Lead = append(m.Lead, Capital(root.status(l)))
	default:
		m.Lead = append(m.Lead, l.Say("msg_group:blocked_by", "run", RunTitle(root.Job.Name, root.Slot), "status", root.status(l)))
	}
	if root.Job != nil && root.Job.Removed {
		m.Lead = append(m.Lead, RemovedBlocker(root.Job.Name).In(l))
	}
	return m
}

func (root Root) status(l locale.Language) string {
	switch {
	case root.Run == nil:
		return l.Say("msg_group:blocker_has_no_run")
	case root.Run.Wait == jobs.ForUpstream: // its reason could name a job that the channel may not view
		return RunStatus(*root.Run, l)
	default:
		cause, _ := splitReason(root.Run.Reason.In(l))
		return joined(" · ", RunStatus(*root.Run, l), cause)
	}
}

// RemovedBlocker says what to do about a run that holds others although its job has been removed from the config.
func RemovedBlocker(job string) locale.Text {
	return locale.New("msg_group:blocker_removed", "job", job)
}

func lateness(e jobs.Event, job *jobs.Job, l locale.Language) string {
	switch {
	case e.Kind == jobs.EventHeld:
		return l.Say("msg_group:held")
	case e.Kind == jobs.EventStuck:
		return l.Say("msg_group:stuck")
	case job == nil || job.Due == nil:
		return l.Say("msg_group:late", "due", Moment(e.At))
	}
	// The title has the slot's date, so a due time on that day does not repeat it.
	due := strings.TrimPrefix(Moment(job.Due.For(e.Slot())), e.Slot().Format(time.DateOnly+" "))
	return l.Say("msg_group:late", "due", due)
}

// Missed lists the slots that came while Sluice was down or their job was not in the config. There
// is one event for each job.
func Missed(events []jobs.Event, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Broken, Lead: []string{l.Say("msg_group:missed_effect")}}
	total, onlyDowntime := 0, true
	target := chat.OnJob.Named(events[0].Job())
	for _, e := range events {
		missed := jobs.PayloadOf[jobs.Missed](e)
		total += missed.Count
		slots := Moment(e.Slot())
		if missed.Count > 1 {
			slots = l.Say("msg_group:missed_range", "slots", missed.Count, "from", slots, "to", Moment(missed.Last))
		}
		if !missed.Cause.IsZero() {
			slots = l.Say("msg_group:missed_because", "slots", slots, "cause", missed.Cause)
			onlyDowntime = false
		}
		m.Items = append(m.Items, withColon(l, e.Job(), slots))
		if e.Job() != events[0].Job() {
			target = chat.Target{}
			m.Foot = []string{l.Say("msg_group:missed_one_job")}
		}
	}
	m.Title = l.Say("msg_group:missed", "count", total)
	if onlyDowntime {
		m.Title = l.Say("msg_group:missed_while_down", "count", total)
	}
	m.Buttons = []chat.Button{
		chat.NewButton(chat.Rerun, target, chat.AllMissed).Described(locale.New("button:does_rerun_missed")),
		chat.NewButton(chat.Approve, target, chat.AllMissed).Described(locale.New("button:does_approve_missed")),
	}
	return m
}

// Backfill reports a backfill's progress. It lists the unresolved runs of the jobs that are shown,
// and reports whether there are any.
func Backfill(b jobs.Backfill, latest func(jobs.RunID) (jobs.Run, bool), shown func(name string) (*jobs.Job, bool), l locale.Language) (chat.Message, bool) {
	counts := map[jobs.State]int{}
	var unresolved []JobRun
	for _, id := range b.Runs {
		if run, ok := latest(id); ok {
			counts[run.State]++
			if job, ok := shown(run.Job); ok && run.Unresolved() {
				unresolved = append(unresolved, JobRun{Job: job, Run: run})
			}
		}
	}
	m := chat.Message{
		Language: l, Title: l.Say("msg_group:backfill", "id", b.ID, "job", b.Job, "from", Moment(b.From), "to", Moment(b.To)),
		Foot: []string{l.Say("msg_group:backfill_asked", "who", b.Asked.By)},
	}
	open := counts[jobs.Waiting] + counts[jobs.Running]
	bad := counts[jobs.NotPassed] + counts[jobs.Failed] + counts[jobs.Interrupted]
	var progress string
	switch done := counts[jobs.Passed] + bad; {
	case b.Cancelled != nil:
		m.Tone = chat.Warn
		progress = l.Say("msg_group:backfill_cancelled", "who", b.Cancelled.By)
	case open > 0:
		progress = l.Say("msg_group:backfill_running", "done", done, "total", done+open)
		m.Buttons = []chat.Button{chat.NewButton(chat.Cancel, chat.OnBackfill.Named(b.ID.String()))}
	default:
		m.Tone = chat.Good
		progress = l.Say("msg_group:backfill_finished", "done", done)
	}
	if bad > 0 && b.Cancelled == nil {
		m.Tone = chat.Bad
	}
	order := []jobs.State{jobs.Passed, jobs.NotPassed, jobs.Failed, jobs.Interrupted, jobs.Running, jobs.Waiting}
	m.Lead = Lines(progress + "\n" + countsIn(order, counts, StateName, l))
	listRuns(&m, unresolved)
	return m, len(unresolved) > 0
}
