package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs/locale"
)

var auditCommand = &spec{
	Command: syntax.Command{Name: "audit", Aliases: []string{"审计"}, Usage: "[JOB]", MaxArgs: 1, Flags: flags{pageFlag}},
	help:    "cmd_help:audit",
	read:    audit,
	link:    auditLink,
}

func audit(q *query) (err error) {
	if err := q.rights.requireAnywhere(); err != nil {
		return err
	}
	var name string
	if q.line.Arg(0) != "" {
		if name, err = q.find.jobName(true); err != nil {
			return err
		}
	}
	if job := q.view.Graph.Job(name); job != nil {
		if err := q.rights.require(job); err != nil {
			return err
		}
	}
	r := q.reply
	skipped, err := r.Skipped()
	if err != nil {
		return err
	}
	entries, err := q.view.Audit(name, skipped, reply.PageSize+1)
	r.Title = r.Say("cmd_status:audit_title")
	if len(entries) == 0 {
		r.AddLead("cmd_status:audit_empty")
	}
	for _, e := range entries[:min(len(entries), reply.PageSize)] {
		verdict := locale.New("cmd_status:audit_done")
		if e.Refused {
			verdict = locale.New("cmd_status:audit_refused")
		}
		r.AddItem(locale.New("cmd_status:audit_line", "time", render.Moment(e.At.Truncate(time.Second)), "who", e.Who, "platform", e.Platform,
			"command", e.Command, "verdict", verdict, "result", e.Outcome(r.Language)))
	}
	if len(entries) > reply.PageSize {
		r.OfferNextPage(skipped)
	}
	return err
}
