package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// cases returns the events' runs as they stand now, each once.
func (w *writer) cases(events []jobs.Event) (cases []render.JobRun) {
	seen := map[jobs.RunID]bool{}
	for _, e := range events {
		if run, ok := w.latest(e.Run().ID); ok && !seen[run.ID] {
			seen[run.ID], cases = true, append(cases, render.JobRun{Job: w.Graph.Job(run.Job), Run: run})
		}
	}
	return cases
}

func (w *writer) outage(source string, items []outbox.Item) (piece, bool) {
	events := eventsOf(items)
	first, _ := w.attempt(events[0].Run())
	cases := w.cases(events)
	p := w.piece(render.Outage(source, first.Reason, cases, w.l), "failed", "执行失败")
	p.Mentions, p.Lead = w.owners(events...), append(p.Lead, w.notes(items[0])...)
	if w.escalates(events) {
		p.Buttons = append(p.Buttons, chat.NewButton(chat.Ack, chat.OnSource.Named(source)))
	}
	return p, len(cases) > 0
}

func (w *writer) escalates(events []jobs.Event) bool {
	return slices.ContainsFunc(events, func(e jobs.Event) bool { return len(w.incident(e).Escalations) > 0 })
}

func (w *writer) lateRun(e jobs.Event) (piece, bool) { return w.late(e) }

func (w *writer) late(events ...jobs.Event) (piece, bool) {
	cases := w.cases(events)
	if len(cases) == 0 {
		return piece{}, false
	}
	root, concerned := render.Root{Blocker: blockerOf(events[0])}, events
	reads := flow.NewView(w.Graph, w.store)
	job := reads.JobOrRemoved(root.Blocker.Job)
	w.fail(reads.Err())
	if w.sees(job, nil) {
		root.Job, concerned = job, append(slices.Clip(events), jobs.Event{Subject: jobs.JobSubject{Job: job.Name}})
		if run, ok := w.latest(root.Blocker.Run.ID); ok {
			root.Run = &run
		}
	}
	p := w.piece(render.Late(events[0], cases, root, w.l), "late", "延迟")
	p.Mentions = w.owners(concerned...)
	if only := cases[0]; len(cases) == 1 && only.Job != nil {
		w.offerAck(&p.Message, events[0], only.Run.ID, render.AttemptTarget(only.Job, only.Run))
	} else if w.name != "" && w.escalates(events) {
		p.Buttons = append(p.Buttons, chat.NewButton(chat.Ack, chat.OnMessage.Named(w.name)))
	}
	return p, true
}

func (w *writer) missed(e jobs.Event) (piece, bool) { return w.missedAll(e) }

func (w *writer) missedAll(events ...jobs.Event) (piece, bool) {
	p := w.piece(render.Missed(events, w.l), "missed", "错过")
	p.Mentions = w.owners(events...)
	return p, true
}

func (w *writer) backfill(e jobs.Event) (piece, bool) {
	backfill, ok := found(w, func() (jobs.Backfill, bool, error) { return w.store.Backfill(jobs.PayloadOf[jobs.BackfillID](e)) })
	m, troubled := render.Backfill(backfill, w.latest, func(name string) (*jobs.Job, bool) {
		job := w.Graph.Job(name)
		return job, w.sees(job, e.By)
	}, w.l)
	p := w.piece(m, "backfills", "补数")
	if troubled {
		p.Mentions = w.People.Persons([]string{backfill.Asked.By})
	}
	return p, ok
}

// merged sums up items that have no one cause. When its lines cannot say it all, a
// file holds each message in full.
func (w *writer) merged(items []outbox.Item) (piece, bool) {
	const fitsEverywhere = 12 // lines of a merged message, on the platform with the least room
	var pieces []render.Entry
	var mentions []chat.Person
	attach, mentioned := false, map[string]bool{}
	for _, item := range items {
		p, ok := w.word(item)
		if !ok {
			continue
		}
		pieces, attach = append(pieces, p.Entry), attach || p.attach
		for _, person := range p.Mentions {
			if !mentioned[person.Name] {
				mentioned[person.Name], mentions = true, append(mentions, person)
			}
		}
	}
	if len(pieces) == 0 {
		return piece{}, false
	}
	m, full := render.Merged(pieces, w.name, w.l)
	m.Mentions = mentions
	p := piece{Entry: render.Entry{Message: m}}
	if len(m.Buttons) > 0 {
		p.Foot = []string{w.l.Sprintf("For one job's summary and buttons: status JOB. For its files: details JOB", "查看单个任务的结果和按钮：status 任务名；明细文件：details 任务名")}
	}
	// A long list of passes or acks is not worth a message more.
	attach = attach || len(pieces) > fitsEverywhere && m.Tone != chat.Good && m.Tone != chat.Neutral
	if attach && w.channel.Details == route.Attach {
		p.files = func(m *chat.Message) []chat.File {
			return w.scratchFile(w.l.Sprintf("all-%d-messages.txt", "全部%d条消息.txt", len(pieces)), m.Title, []byte(full))
		}
	}
	return p, true
}
