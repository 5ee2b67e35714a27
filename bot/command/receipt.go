package command

import (
	"encoding/json"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/engine"
)

func receiptID(req chat.Request) string {
	if req.ID == "" {
		return ""
	}
	return req.Origin.Platform + " " + req.User + " " + req.ID
}

func (c *call) result() engine.Result {
	m := c.reply.Message
	// Marshal cannot fail on strings and numbers.
	answer, _ := json.Marshal(receipt{c.reply.Result, m.Title, m.Lines(), m.Buttons, c.reply.Runs, m.Link})
	if c.outcome.IsZero() {
		return engine.Result{Answer: answer} // a preview
	}
	entry := jobs.AuditEntry{
		At: c.Now, Who: c.who(), Platform: c.req.Origin.Platform, Command: chat.Clip(chat.OneLine(c.redact(c.typed())), 2*maxReason),
		Refused: c.reply.Result.Refused(), Result: c.outcome,
	}
	if len(c.subjects) == 0 {
		return engine.Result{Answer: answer, Audit: []jobs.AuditEntry{entry}}
	}
	result := engine.Result{Answer: answer}
	for i, job := range c.subjects {
		if i == 1 && len(c.args) > 0 {
			// Those who audit a project further down may not know of the job it began at.
			entry.Command = strings.Replace(entry.Command, " "+c.subjects[0].Name, " …", 1)
			entry.Result = jobs.Textf("reached from another project", "由其他项目波及")
		}
		entry.Job, entry.Project = job.Name, job.Project
		result.Audit = append(result.Audit, entry)
	}
	return result
}

// receipt is the stored form of a reply.
type receipt struct {
	Result  chat.Result   `json:"result"`
	Title   string        `json:"title,omitempty"`
	Lines   []string      `json:"lines,omitempty"`
	Buttons []chat.Button `json:"buttons,omitempty"`
	Runs    []jobs.Ref    `json:"runs,omitempty"`
	Link    string        `json:"link,omitempty"`
}

func (r receipt) reply() chat.Reply {
	return chat.Reply{Message: chat.Message{Title: r.Title, Items: r.Lines, Buttons: r.Buttons, Link: r.Link}, Result: r.Result, Runs: r.Runs, Repeat: true}
}
