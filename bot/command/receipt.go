package command

import (
	"encoding/json"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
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
	answer, _ := json.Marshal(receipt{c.reply.Result, m.Title, m.Lines(), m.ShownButtons(), c.reply.Runs, m.Link})
	return engine.Result{Answer: answer, Audit: c.auditEntries()}
}

// receipt is the stored form of a reply.
type receipt struct {
	Result  chat.Result        `json:"result"`
	Title   string             `json:"title,omitempty"`
	Lines   []string           `json:"lines,omitempty"`
	Buttons []chat.ShownButton `json:"buttons,omitempty"`
	Runs    []jobs.Ref         `json:"runs,omitempty"`
	Link    string             `json:"link,omitempty"`
}

func (r receipt) reply() chat.Reply {
	m := chat.Message{Title: r.Title, Items: r.Lines, Link: r.Link}
	for _, shown := range r.Buttons {
		m.Buttons = append(m.Buttons, shown.Button())
	}
	return chat.Reply{Message: m, Result: r.Result, Runs: r.Runs, Repeat: true}
}
