package command

import (
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs/locale"
)

var auditCommand = &spec{
	Command: syntax.New("audit [JOB]", 1, "审计", pageFlag),
	help:    "cmd_help:audit",
	read:    audit,
}

func audit(q *query) error {
	var name string
	err := q.rights.requireAnywhere()
	if err == nil && q.line.Arg(0) != "" {
		name, err = q.jobName(partOfName)
	}
	if job := q.view.Graph.Job(name); job != nil {
		err = q.rights.require(job)
	}
	if err != nil {
		return err
	}
	r := q.reply
	entries, err := q.view.Audit(name, r.skipped(), pageSize+1)
	q.page = q.view.Pages.At("audit")
	r.setTitle("cmd_status:audit_title")
	if len(entries) == 0 {
		r.addLead("cmd_status:audit_empty")
	}
	for _, e := range first(entries, pageSize) {
		verdict := locale.New("cmd_status:audit_done")
		if e.Refused {
			verdict = locale.New("cmd_status:audit_refused")
		}
		r.addItem(locale.New("cmd_status:audit_line", "time", render.Moment(e.At), "who", e.Who, "platform", e.Platform,
			"command", e.Command, "verdict", verdict, "result", e.Outcome(r.Language)))
	}
	if len(entries) > pageSize {
		r.offerNextPage()
	}
	return err
}
