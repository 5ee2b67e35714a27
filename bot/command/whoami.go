package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var whoamiCommand = &spec{
	Command: syntax.Command{Name: "whoami", Aliases: []string{"我是谁"}},
	help:    "cmd_help:whoami",
	who:     viewers,
	read:    whoami,
}

func whoami(q *query) error {
	r := q.reply
	v := q.view
	switch {
	case v.Admin:
		r.AddLead("cmd_help:you_are_admin", "who", q.sender())
	case v.Person == "":
		r.AddLead("cmd_help:you_are_unknown", "entry", "NAME: {"+v.Origin.Platform+": "+q.req.User+"}")
	case q.req.SignedIn():
		r.AddLead("cmd_help:you_are", "who", v.Person)
	default:
		r.AddLead("cmd_help:you_are_with_id", "who", v.Person, "platform", v.Origin.Platform, "user", q.req.User)
	}
	if channel := v.Routes.At(v.Origin); channel != nil {
		r.AddLead("cmd_help:chat_is_channel", "channel", channel.Name, "chat", v.Origin.Chat)
	} else if v.Origin.Chat != "" && !v.Origin.Direct {
		r.AddLead("cmd_help:chat_is_unknown", "chat", v.Origin.Chat)
	}
	if owned := slices.DeleteFunc(slices.Clone(v.Jobs()), func(job *jobs.Job) bool { return !v.Owns(job) }); len(owned) > 0 {
		r.AddItem(locale.New("cmd_help:owned_jobs", "count", len(owned), "jobs", someNames(jobNames(owned))))
	}
	for _, grant := range v.Grants[v.Person] {
		r.AddItem(locale.New("cmd_help:grant", "commands", locale.Names(grant.Can...), "projects", grantedProjects(v, grant.Projects)))
	}
	return nil
}

// grantedProjects lists a grant's projects. In a group it does not name those that the group may not know about.
func grantedProjects(v *view.View, projects []string) locale.Text {
	if projects == nil {
		return locale.New("cmd_help:every_project")
	}
	shown := slices.DeleteFunc(slices.Clone(projects), func(project string) bool {
		_, visible := v.Project(project)
		return v.Public && !visible
	})
	if len(shown) < len(projects) {
		return locale.Join(locale.Comma, locale.Names(shown...), locale.New("cmd_help:other_projects"))
	}
	return locale.Names(shown...)
}
