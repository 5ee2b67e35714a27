package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var whoamiCommand = &spec{
	name: "whoami", aliases: []string{"我是谁"}, who: viewers,
	help: locale.Pair("show your id, this chat's id and your rights", "查看你的 ID、本会话的 ID 和你的权限"),
	run:  whoami,
}

func whoami(c *call) error {
	m, origin := &c.reply.Message, c.req.Origin
	switch {
	case c.Admin:
		m.Lead = []string{c.say("You are %s: the service's own token, with every right.", "你是 %s：服务自带的令牌，拥有全部权限。", c.who())}
	case c.Person == "":
		m.Lead = []string{c.say("You are not in `people` yet. Have this added there: NAME: {%s: %s}", "你还不在 people 中，请添加：名字: {%s: %s}", origin.Platform, c.req.User)}
	case c.req.SignedIn():
		m.Lead = []string{c.say("You are %s.", "你是 %s。", c.Person)}
	default:
		m.Lead = []string{c.say("You are %s (%s: %s).", "你是 %s（%s: %s）。", c.Person, origin.Platform, c.req.User)}
	}
	if channel := c.Routes.At(origin); channel != nil {
		m.Lead = append(m.Lead, c.say("This chat is the channel %s; its id is %s", "本会话是频道 %s，ID 为 %s", channel.Name, origin.Chat))
	} else if origin.Chat != "" && !origin.Direct {
		m.Lead = append(m.Lead, c.say("This chat is not in `channels`; its id is %s", "本会话不在 channels 中，ID 为 %s", origin.Chat))
	}
	if owned := slices.DeleteFunc(slices.Clone(c.Graph.Jobs()), func(job *jobs.Job) bool { return !c.Owns(job) || !c.Sees(job) }); len(owned) > 0 {
		m.Items = append(m.Items, c.say("Owner of %d: %s", "负责 %d 个任务：%s", len(owned), chat.Clip(strings.Join(names(owned), ", "), 300)))
	}
	for _, grant := range c.Grants[c.Person] {
		projects := cmp.Or(strings.Join(c.projectsToShow(grant.Projects), ", "), c.say("every project", "所有项目"))
		m.Items = append(m.Items, c.say("Granted %s in %s", "已授权 %s，范围：%s", strings.Join(grant.Can, ", "), projects))
	}
	return nil
}

// projectsToShow leaves out of a grant's projects those that the readers of a group may not know of.
func (c *call) projectsToShow(projects []string) []string {
	if !c.Public {
		return projects
	}
	shown := slices.DeleteFunc(slices.Clone(projects), func(project string) bool {
		_, visible := c.findProject(project)
		return !visible
	})
	if len(shown) < len(projects) {
		shown = append(shown, c.say("projects that do not report to this chat", "不发往本群的项目"))
	}
	return shown
}
