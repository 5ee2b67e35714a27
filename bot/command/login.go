package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/session"
)

// loginCommand must never act or add an event. Its answer would then be stored as a receipt, with the link in it.
var loginCommand = &spec{
	Command: syntax.New("login", 0, "登录"),
	help:    "cmd_help:login",
	who:     viewers,
	read:    login,
}

// SignIn is what `login` needs.
type SignIn struct {
	Sessions *session.Manager
	Local    render.Pages // the console's address on this machine, for a config without public_url
}

func login(q *query) error {
	v := q.view
	user := v.Person
	switch {
	case v.Public && v.Origin.Platform == chat.Slack:
		return conflict("cmd_help:login_in_slack_channel")
	case v.Public:
		return conflict("cmd_help:login_in_group")
	case v.Admin:
		user = AdminUser
	case user == "":
		return forbidden("cmd_help:login_unknown_sender")
	}
	q.reply.addLead("cmd_help:login_link", "who", q.sender, "minutes", int(session.CodeLife.Minutes()))
	if v.Pages == "" && v.Origin.Platform != chat.API {
		q.reply.addFoot("cmd_help:login_link_is_local")
	}
	q.reply.Link = cmp.Or(v.Pages, q.signIn.Local).At("login", "code", q.signIn.Sessions.Invite(user))
	return nil
}
