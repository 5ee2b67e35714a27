package command

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// addLink links an answer to the console's page about the same thing, unless it has a link already.
func (q *query) addLink() {
	pages := q.view.Pages
	switch r := q.reply; {
	case r.Link != "" || pages == "" || q.req.Origin.Platform == chat.Console:
	case len(r.Runs) == 1:
		r.Link = pages.Run(r.Runs[0].ID)
	case q.find.shown.ID != 0:
		r.Link = pages.Attempt(q.find.shown)
	case q.rights.spec.link != nil:
		r.Link = q.rights.spec.link(q)
	case q.line.MaxArgs != 0:
		r.Link = cmp.Or(jobLink(q), tableLink(q), dayLink(q))
	}
}

func jobLink(q *query) string {
	if !q.view.SeesName(q.line.Arg(0)) {
		return ""
	}
	return q.view.Pages.Job(q.line.Arg(0))
}

func tableLink(q *query) string {
	if q.line.Arg(0) == "" {
		return ""
	}
	if tables := q.view.Tables.Named(q.line.Target()); len(tables) == 1 {
		return q.view.Pages.Table(tables[0].Name)
	}
	return ""
}

func dayLink(q *query) string {
	project, _ := q.view.Project(q.line.Arg(0))
	var day string
	if d, _ := q.find.date(); d != nil {
		day = d.Time.Format(time.DateOnly)
	}
	return q.view.Pages.At("", "project", project, "date", day)
}

func auditLink(q *query) string { return q.view.Pages.At("audit") }
