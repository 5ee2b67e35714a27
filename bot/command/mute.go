package command

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var muteCommand = &spec{
	name: "mute", aliases: []string{"静音", "屏蔽"}, usage: "JOB|TABLE|ALERT DURATION", args: anyText, who: owners, stored: true,
	help: locale.Pair("hold its alerts back for a while, such as 2h; its runs go on. A table needs no duration, and then stays muted", "暂停其告警一段时间（如 2h、2小时），任务照常运行；表可不写时长，则一直静音"),
	run:  mute,
}

// maxMute keeps a slip of the thumb from silencing a job for years.
const maxMute = 90 * configs.Day

func mute(c *call) error {
	t, err := c.troubleToActOn()
	if err != nil {
		return err
	}
	var words []string
	for i := 1; i < len(c.args); i++ {
		words = append(words, c.arg(i))
	}
	if t.table != nil && len(words) == 0 {
		c.emitAbout(t, jobs.EventMute, jobs.Decision{By: c.who(), At: c.Now}, c.Now.Add(render.MuteForever))
		c.changed("%s muted %s until someone unmutes it.", "%s 已将 %s 静音，直至手动取消。", c.who(), t.table.Table)
		c.offer(chat.NewButton(chat.Unmute, t.buttonTarget()))
		return nil
	}
	length, err := configs.ParseDuration(spokenDuration(strings.Join(words, " ")))
	if err != nil || length < time.Second || length > maxMute {
		return c.misuse("For how long? Write 30m, 2h or 1d, up to 90d.", "静音多久？请写 30m、2h、1d 或 30分钟，最长 90 天。")
	}
	by, until := jobs.Decision{By: c.who(), At: c.Now}, c.Now.Add(length)
	c.emitAbout(t, jobs.EventMute, by, until)
	c.changed("%s muted %s until %s. The mute ends by itself, and says what it held back.", "%s 已将 %s 静音至 %s，到期自动结束并汇报期间的告警。",
		c.who(), t.name, render.Moment(until.In(c.Graph.Zone).Truncate(time.Second)))
	c.offer(chat.NewButton(chat.Unmute, t.buttonTarget()))
	return nil
}

var unmuteCommand = &spec{
	name: "unmute", aliases: []string{"取消静音", "取消屏蔽"}, usage: "[JOB|TABLE|ALERT]", args: 1, who: owners, stored: true,
	help: locale.Pair("end a mute now", "立即结束静音"),
	run:  unmute,
}

func unmute(c *call) error {
	if err := c.fromThread(); err != nil {
		return err
	}
	find := c.troubleToActOn
	if c.arg(0) == "" {
		find = c.onlyMuted
	}
	t, err := find()
	if err != nil {
		return err
	} else if t.Mute == nil {
		return conflict("%s is not muted.", "%s 没有被静音。", t.name)
	}
	c.emitAbout(t, jobs.EventUnmute, c.decision(), time.Time{})
	c.changed("%s unmuted %s.", "%s 已取消 %s 的静音。", c.who(), t.name)
	return nil
}

// onlyMuted returns the one thing that is muted, and asks when there are several.
func (c *call) onlyMuted() (trouble, error) {
	const offered = 5
	muted, err := c.troubles("")
	muted = slices.DeleteFunc(muted, func(t trouble) bool { return t.Mute == nil })
	switch {
	case err != nil:
		return trouble{}, err
	case len(muted) == 0:
		return trouble{}, conflict("Nothing is muted.", "当前没有静音项。")
	case len(muted) == 1:
		return muted[0], c.requireOn(muted[0])
	}
	m := &c.reply.Message
	for i, t := range muted {
		m.Items = append(m.Items, t.name+render.Colon(c.language)+c.muteLine(t.Mute))
		if i < offered {
			m.Buttons = append(m.Buttons, chat.NewButton(chat.Unmute, t.buttonTarget()).Labelled(locale.Verbatim(t.name)))
		}
	}
	return trouble{}, conflict("%d are muted. Which one?", "有 %d 项被静音，请指明。", len(muted))
}

func (c *call) muteLine(m *alert.Mute) string {
	return c.say("muted by %s until %s", "已由 %s 静音至 %s", m.Event.By.By, render.MuteEnd(m.Event))
}
