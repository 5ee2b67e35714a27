package alert

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
)

// page returns the address of the console's page about a post, if there is a public_url.
func (w *writer) page(post chat.Post, p piece, items []outbox.Item) string {
	pages, first, alone := render.Pages(w.PublicURL), items[0].Event, len(items) == 1
	switch {
	case p.run.ID != 0:
		return pages.Attempt(p.run)
	case isWatched(first) && alone:
		return pages.Table(first.Subject.Name())
	case isWatched(first):
		return pages.At("health")
	case first.Kind == jobs.EventUndelivered:
		return pages.At("audit")
	case first.Run().ID != 0 && alone && digestOf(w.Graph.Job(first.Job())) == nil:
		return pages.Attempt(first.Run())
	case w.Graph.Job(post.Job) != nil && digestOf(w.Graph.Job(post.Job)) == nil:
		return pages.Job(post.Job)
	default:
		return pages.At("")
	}
}
