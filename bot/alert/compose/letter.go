package compose

import (
	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

// letters returns what to post or edit for the delivery.
func (w *writer) letters() []outbox.Letter {
	first := w.Items[0]
	switch first.Event.Kind {
	case jobs.EventEditSummary:
		return editSummaries(w, first)
	case jobs.EventEditBundle:
		return editBundle(w, first.Event)
	case jobs.EventBackfill:
		if w.Class == outbox.Edit {
			w.Items = w.Items[:1] // they would all show the same progress
		}
	}
	m := w.write(w.Group, w.Items)
	var keep *outbox.Posted
	if m != nil && needsBundle(m, w.Delivery) {
		// The message is written again after the bundle is stored, so that no change is missed in between.
		keep = saveBundle(w)
		m = w.write(w.Group, w.Items)
	}
	if m == nil {
		return nil
	}
	letter := w.letter(m, w.Items)
	letter.Keep = keep
	if m.files != nil {
		letter.Files = m.files()
		letter.Message.Lead, letter.Message.Foot = m.Lead, m.Foot
	}
	if len(w.Items) == 1 {
		placeInThread(w, &letter, m, first)
	}
	return []outbox.Letter{letter}
}

// letter adds what a platform may need to know about a message's items: their owners, their
// highest severity, and their job and project if they all have the same.
func (w *writer) letter(m *message, items []outbox.Item) outbox.Letter {
	post := chat.Post{Message: m.Message, Owners: w.owners(eventsOf(items)...), Severity: jobs.Info}
	first := w.Profile(items[0].Event)
	post.Project = first.Project
	if first.ReportsToChannels() {
		post.Job = first.Name
	}
	if table, ok := items[0].Event.Subject.(jobs.TableSubject); ok && len(items) == 1 {
		post.Table = table.Table
	}
	for _, item := range items {
		if item.Severity == jobs.Critical || post.Severity == jobs.Info {
			post.Severity = item.Severity
		}
		profile := w.Profile(item.Event)
		if profile.Name != post.Job {
			post.Job = ""
		}
		if profile.Project != post.Project {
			post.Project = ""
		}
	}
	post.Message.Link = link(w, m, items, w.Graph.Job(post.Job))
	return outbox.Letter{Post: post}
}

// link returns the address of a message's page in the console, if there is a public_url.
// job is the one that all the items are about, or nil.
func link(w *writer, m *message, items []outbox.Item, job *jobs.Job) string {
	pages := render.Pages(w.PublicURL)
	first, alone := items[0].Event, len(items) == 1
	_, watched := w.Owned(first).(*watch.Schema)
	switch {
	case m.run.ID != 0:
		return pages.Attempt(m.run)
	case watched && alone:
		return pages.Table(first.Subject.Name())
	case watched:
		return pages.At("health")
	case first.Kind == jobs.EventUndelivered:
		return pages.At("audit")
	case digestOf(job) != nil:
		return pages.At("")
	case first.Run().ID != 0 && alone:
		return pages.Attempt(first.Run())
	case job != nil:
		return pages.Job(job.Name)
	default:
		return pages.At("")
	}
}

// needsBundle reports whether a message asks for action on runs that it is not the summary of.
func needsBundle(m *message, d outbox.Delivery) bool {
	kind := d.Items[0].Event.Kind
	isLate := kind == jobs.EventLate || kind == jobs.EventStuck
	return len(d.Items) > 1 && len(m.Buttons) > 0 && d.Group != alert.MissedGroup || isLate && m.Tone != chat.Good
}

// saveBundle stores the delivery's items. It returns how to remember the message, if that can be
// edited. When the disk is full the message is still sent, with buttons that need no bundle.
func saveBundle(w *writer) (keep *outbox.Posted) {
	bundle := alert.Bundle{ID: w.ID, To: w.To, At: w.clock.Now(), Group: w.Group, Items: w.Items}
	if w.can.Edits {
		bundle.Topics = alert.TopicsOf(w.Items)
		keep = w.toKeep(bundle.Topic(), jobs.Ref{})
	}
	if err := w.store.SaveBundle(bundle); err != nil {
		w.log.Error("cannot store what a message lists", "error", err)
		return nil
	}
	w.bundleName = bundle.Name()
	return keep
}
