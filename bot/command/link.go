package command

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// addLink points an answer to the console's page on the same thing, unless it has a link of its own.
func (c *call) addLink() {
	m := &c.reply.Message
	switch {
	case m.Link != "" || c.Pages == "" || c.reply.Result.Refused() || c.req.Origin.Platform == chat.Console:
	case len(c.reply.Runs) == 1:
		m.Link = c.Pages.Run(c.reply.Runs[0].ID)
	case c.shown.ID != 0:
		m.Link = c.Pages.Attempt(c.shown)
	case c.spec.link != nil:
		m.Link = c.spec.link(c)
	case c.spec.args != 0:
		m.Link = cmp.Or(c.jobLink(), c.tableLink(), c.dayLink())
	}
}

func (c *call) jobLink() string {
	if !c.SeesName(c.arg(0)) {
		return ""
	}
	return c.Pages.Job(c.arg(0))
}

func (c *call) tableLink() string {
	if c.arg(0) == "" {
		return ""
	}
	if tables := c.TablesNamed(c.bareName()); len(tables) == 1 {
		return c.Pages.Table(tables[0].Name)
	}
	return ""
}

func (c *call) dayLink() string {
	project, _ := c.findProject(c.arg(0))
	var day string
	if d, _ := c.date(); d != nil {
		day = d.Time.Format(time.DateOnly)
	}
	return c.Pages.At("", "project", project, "date", day)
}

func auditLink(c *call) string { return c.Pages.At("audit") }
