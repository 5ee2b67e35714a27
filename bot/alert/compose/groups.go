package compose

import (
	"slices"
	"strconv"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

// latestRuns returns the current state of the events' runs, each once.
func latestRuns(w *writer, events []jobs.Event) (runs []render.JobRun) {
	for _, e := range events {
		if run, found := w.reads.Run(e.Run().ID); found {
			runs = append(runs, render.JobRun{Job: w.Graph.Job(run.Job), Run: run})
		}
	}
	return distinct(runs, func(r render.JobRun) jobs.RunID { return r.Run.ID })
}

// offerAckAll adds a button that stops the escalations of all the events, if they have any.
func offerAckAll(w *writer, m *chat.Message, events []jobs.Event, target chat.Target) {
	if slices.ContainsFunc(events, func(e jobs.Event) bool { return len(w.incident(e).Escalations) > 0 }) {
		m.Buttons = append(m.Buttons, chat.NewButton(chat.Ack, target))
	}
}

func outage(w *writer, source string, events []jobs.Event) *message {
	runs := latestRuns(w, events)
	if len(runs) == 0 {
		return nil
	}
	first, _ := w.reads.Attempt(events[0].Run())
	m := render.Outage(source, first.Reason, runs, w.l)
	m.Mentions = w.owners(events...)
	offerAckAll(w, &m, events, chat.OnSource.Named(source))
	return labelled(m, "state:failed")
}

func lateRun(w *writer, e jobs.Event) *message { return late(w, e) }

// late describes late runs that have the same blocker.
func late(w *writer, events ...jobs.Event) *message {
	runs := latestRuns(w, events)
	if len(runs) == 0 {
		return nil
	}
	root, concerned := render.Root{Blocker: events[0].Blocker()}, events
	if job := w.reads.JobOrRemoved(root.Blocker.Job); w.shows(job) {
		root.Job = job
		concerned = append(slices.Clip(events), jobs.Event{Subject: jobs.JobSubject{Job: job.Name}})
		if run, found := w.reads.Run(root.Blocker.Run.ID); found {
			root.Run = &run
		}
	}
	m := render.Late(events[0], runs, root, w.l)
	m.Mentions = w.owners(concerned...)
	if only := runs[0]; len(runs) == 1 && only.Job != nil {
		if !w.merging {
			addDownstream(w, &m, only.Run)
		}
		w.offerAck(&m, events[0], render.AttemptTarget(only.Job, only.Run))
	} else if w.bundleName != "" {
		offerAckAll(w, &m, events, chat.OnMessage.Named(w.bundleName))
	}
	return labelled(m, "alert:label_late")
}

func missedJob(w *writer, e jobs.Event) *message { return missed(w, e) }

func missed(w *writer, events ...jobs.Event) *message {
	m := labelled(render.Missed(events, w.l), "alert:label_missed")
	m.Mentions = w.owners(events...)
	return m
}

// merged sums up items that have no common cause. If its lines cannot say everything, a file
// holds each message in full.
func merged(w *writer, items []outbox.Item) *message {
	const linesThatFit = 12 // on the platform with the least room
	var entries []render.Entry
	var mentions []chat.Person
	var needsFile bool
	w.merging = true
	for i := range items {
		if one := w.write("", items[i:i+1]); one != nil {
			entries = append(entries, one.Entry)
			mentions = append(mentions, one.Mentions...)
			needsFile = needsFile || one.long
		}
	}
	if len(entries) == 0 {
		return nil
	}
	m := &message{}
	var full string
	m.Message, full = render.Merged(entries, w.bundleName, w.l)
	m.Mentions = distinct(mentions, func(p chat.Person) string { return p.Name })
	if len(m.Buttons) > 0 {
		m.Foot = []string{w.l.Say("alert:merged_hint")}
	}
	// A long list of passes or acks is not worth the extra send.
	needsFile = needsFile || len(entries) > linesThatFit && m.Tone != chat.Good && m.Tone != chat.Neutral
	if needsFile && w.channel.Details == route.Attach {
		name := w.l.Say("alert:merged_file", "number", strconv.Itoa(len(entries)))
		m.files = func() []chat.File { return scratchFile(w, name, m.Title, []byte(full)) }
	}
	return m
}
