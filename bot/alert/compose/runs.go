package compose

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

// hasOwnPost reports whether an attempt's message is a monitor's post or a digest, and not a summary.
func hasOwnPost(w *writer, run jobs.Run) bool {
	return run.State == jobs.Passed && (run.Post != nil || digestOf(w.Graph.Job(run.Job)) != nil)
}

func result(w *writer, e jobs.Event) *message {
	run, found := w.reads.Attempt(e.Run())
	job := w.Graph.Job(e.Job())
	var m *message
	switch {
	case !found:
		return nil
	case !hasOwnPost(w, run):
		latest, _ := w.reads.Run(run.ID)
		m = summary(w, run, latest)
	case run.Post == nil:
		return digestPost(w, job, run)
	default:
		m = labelled(render.JobPost(run, w.l), "alert:label_posts")
		if job != nil {
			// Only the job's template applies. A channel's is written for verdicts, and would lose the rows.
			m.Message = w.applyTemplate(m.Message, render.Template(job.Template), render.RunFields(job, run, m.Message))
		}
		m.Mentions = w.owners(e)
		m.long = true
		m.run = run.Ref()
	}
	m.files = func() []chat.File { return runFiles(w, m, run) }
	return m
}

// summary describes an attempt. latest is the newest attempt of the same run.
func summary(w *writer, run, latest jobs.Run) *message {
	job, about := w.Graph.Job(run.Job), jobs.Event{Subject: jobs.RunSubject(run)}
	current := latest.Attempt <= run.Attempt
	// A run that asked for approval may be waiting for an upstream job again by now.
	run.Reason = jobs.HideUpstreams(run.Reason, func(name string) bool { return !w.sees(w.reads.JobOrRemoved(name), run.Asked) })
	if w.channel.Details != route.Attach {
		run.Rules = render.WithoutBadValues(run.Rules)
	}
	m := render.Summary(job, run, w.l)
	if current && !w.merging {
		addDownstream(w, &m, run)
	}
	if job != nil {
		template := cmp.Or(render.Template(job.Template), w.template(job.Severity))
		m = w.applyTemplate(m, template, render.RunFields(job, run, m))
		if len(m.Foot) == 0 && w.Class == outbox.Edit {
			m.Foot = render.Decisions(run, w.l) // a template drops them, but they are the reason for the edit
		}
	}
	if !current {
		m = render.Superseded(m, latest)
	}
	if needsOwner(run) && (current || latest.Unresolved()) {
		m.Mentions = w.owners(about)
	}
	if needsOwner(run) && current && job != nil {
		w.offerAck(&m, about, render.AttemptTarget(job, run))
	}
	return &message{run: run.Ref(), Entry: render.Entry{
		Message: m, Label: render.CountLabel(latest, w.l),
		Decided: latest.Approved != nil || latest.Rejected != nil, Interrupted: current && run.State == jobs.Interrupted,
	}}
}

// addDownstream says which jobs a run holds, and what Approve would release.
func addDownstream(w *writer, m *chat.Message, run jobs.Run) {
	sees := func(job *jobs.Job) bool { return w.sees(job, run.Asked) }
	render.Downstream{Flow: w.reads, Now: w.clock.Now(), Sees: sees}.AddTo(m, run)
}

func needsOwner(run jobs.Run) bool {
	warns := run.State == jobs.Passed && len(render.Broken(run.Rules)) > 0
	return run.Unresolved() && run.Stopped == nil || warns || run.State == jobs.Waiting && run.Wait == jobs.ForApproval
}

func decision(w *writer, e jobs.Event) *message {
	run, found := w.reads.Attempt(e.Run())
	if !found {
		return nil
	}
	m := render.Decision(e, run, w.l)
	if e.Kind == jobs.EventApproved {
		return labelled(m, "state:approved")
	}
	if latest, _ := w.reads.Run(run.ID); latest.Attempt == run.Attempt {
		m.Buttons = render.Buttons(w.Graph.Job(e.Job()), run)
	}
	return labelled(m, "state:rejected")
}

// details answers a request for an attempt's files.
func details(w *writer, e jobs.Event) *message {
	run, found := w.reads.Attempt(e.Run())
	if !found {
		return nil
	}
	m := labelled(chat.Message{Language: w.l, Title: render.RunTitle(e.Job(), e.Slot()).In(w.l)}, "alert:label_files")
	m.files = func() []chat.File {
		files := runFiles(w, m, run)
		m.Lead = []string{w.l.Say("alert:files_of_attempt", "attempt", run.Attempt, "who", e.By.By)}
		if len(files) == 0 && w.channel.Details != route.Link && len(m.Foot) == 0 {
			m.Lead = []string{w.l.Say("alert:no_files_here")}
		}
		return files
	}
	return m
}

func backfill(w *writer, e jobs.Event) *message {
	stored, found := w.reads.Backfill(jobs.PayloadOf[jobs.BackfillID](e))
	if !found {
		return nil
	}
	m, hasFailures := render.Backfill(stored, w.reads.Run, func(name string) (*jobs.Job, bool) {
		job := w.Graph.Job(name)
		return job, w.sees(job, e.By)
	}, w.l)
	if hasFailures {
		m.Mentions = w.People.Persons([]string{stored.Asked.By})
	}
	return labelled(m, "alert:label_backfills")
}
