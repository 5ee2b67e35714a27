package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/jobs/locale"
)

// loginCommand must never be `stored`, nor leave an outcome: its answer would be kept as a receipt.
var loginCommand = &spec{
	name: "login", aliases: []string{"登录"}, who: viewers,
	help: locale.Pair("get a one-time link that signs you in to the console", "获取登录控制台的一次性链接"),
	run:  login,
}

// SignIn is what `login` needs.
type SignIn struct {
	Sessions *session.Keeper
	Local    render.Pages // the console's address on this machine, for a config without public_url
}

func login(c *call) error {
	user := c.Person
	switch {
	case c.Public && c.req.Origin.Platform == chat.Slack:
		return conflict("Anyone here could use the link. Type `/sluice login`, whose answer only you see, or write to me one to one.",
			"链接会被这里所有人看到。请输入 /sluice login（回复仅你可见），或私聊我。")
	case c.Public:
		return conflict("Anyone here could use the link. Write `login` to me one to one.", "链接会被这里所有人看到，请私聊我发送 登录。")
	case c.Admin:
		user = AdminUser
	case user == "":
		return &refusal{chat.Forbidden, locale.Textf("Only those in `people` can sign in, and you are not yet; `whoami` shows your id.",
			"只有 people 中的人可以登录，你还不在其中；输入 whoami 查看你的 ID。")}
	}
	m := &c.reply.Message
	m.Lead = []string{c.say("This link signs %s in to the console. It works once, within %d minutes; do not pass it on.",
		"此链接用于 %s 登录控制台，%d 分钟内有效且只能使用一次，请勿转发。", c.who(), int(session.CodeLife.Minutes()))}
	if c.Pages == "" && c.req.Origin.Platform != chat.API {
		m.Foot = []string{c.say("It opens only on the service's own machine, until `public_url` is set.", "未设置 public_url，链接只能在服务所在的机器上打开。")}
	}
	m.Link = cmp.Or(c.Pages, c.signIn.Local).At("login", "code", c.signIn.Sessions.Invite(user))
	return nil
}
