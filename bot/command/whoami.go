package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var whoamiCommand = &spec{
	Command: syntax.New("whoami", 0, "我是谁"),
	help:    "cmd_help:whoami",
	who:     viewers,
	read:    whoami,
}

func whoami(q *query) error {
	r := q.reply
	v := q.view
	switch {
	case v.Admin:
		r.addLead("cmd_help:you_are_admin", "who", q.sender)
	case v.Person == "":
		r.addLead("cmd_help:you_are_unknown", "platform", v.Origin.Platform, "user", q.req.User)
	case q.req.SignedIn():
		r.addLead("cmd_help:you_are", "who", v.Person)
	default:
		r.addLead("cmd_help:you_are_with_id", "who", v.Person, "platform", v.Origin.Platform, "user", q.req.User)
	}
	if channel := v.Routes.At(v.Origin); channel != nil {
		r.addLead("cmd_help:chat_is_channel", "channel", channel.Name, "chat", v.Origin.Chat)
	} else if v.Origin.Chat != "" && !v.Origin.Direct {
		r.addLead("cmd_help:chat_is_unknown", "chat", v.Origin.Chat)
	}
	if owned := slices.DeleteFunc(slices.Clone(v.Jobs()), func(job *jobs.Job) bool { return !v.Owns(job) }); len(owned) > 0 {
		r.addItem(locale.New("cmd_help:owned_jobs", "count", len(owned), "jobs", render.FirstNames(jobNames(owned))))
	}
	for _, grant := range v.Grants[v.Person] {
		// In a group, the answer does not name the projects that the group may not know about.
		shown := slices.DeleteFunc(slices.Clone(grant.Projects), func(project string) bool { return v.Public && v.Project(project) == "" })
		projects := locale.Join(locale.Comma, locale.Names(shown...),
			onlyIf(len(shown) < len(grant.Projects), "cmd_help:other_projects"),
			onlyIf(grant.Projects == nil, "cmd_help:every_project"),
		)
		r.addItem(locale.New("cmd_help:grant", "commands", locale.Names(grant.Can...), "projects", projects))
	}
	return nil
}
