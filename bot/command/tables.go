package command

import (
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
)

// namedTable returns the watched table in the first argument, or nil. It asks when several fit.
func (c *call) namedTable() (*watch.Table, error) {
	found := c.TablesNamed(c.bareName())
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	var names []string
	for _, t := range found {
		names = append(names, t.Name)
	}
	return nil, c.whichOf(names)
}

func (c *call) whichOf(names []string) error {
	const offered = 5
	for _, name := range names[:min(len(names), offered)] {
		command := strings.Replace(c.typed(), " "+c.arg(0), " "+chat.EscapeName(name), 1)
		c.reply.Message.Buttons = append(c.reply.Message.Buttons, chat.Button{Typed: command, Caption: locale.Verbatim(name)})
	}
	return invalid("%q fits %d tables: %s. Which one?", "%q 匹配到 %d 张表：%s，请指明。", chat.Clip(c.arg(0), 140), len(names), render.ShortList(names, c.language))
}

// noSuchTable reads the same whether the table is hidden or does not exist.
func (c *call) noSuchTable() error {
	typed := chat.Clip(c.bareName(), 140)
	var known []string
	for _, t := range c.Health(c.Schemas()).Tables {
		parts := strings.Split(t.Name, ".")
		known = append(known, strings.Join(parts[max(len(parts)-1-strings.Count(typed, "."), 0):], "."))
	}
	if near, ok := configs.Nearest(typed, known); ok {
		return notFound("No watched table is called %q; did you mean %s?", "没有名为 %q 的受监控表，是不是 %s？", typed, near)
	}
	return notFound("There is no watched table or schema %q that you may look at here.", "没有你可在此查看的受监控表或 schema %q。", typed)
}
