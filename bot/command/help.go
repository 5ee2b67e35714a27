package command

import (
	"strings"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs/locale"
)

var helpCommand = &spec{
	Command: syntax.Command{Name: "help", Aliases: []string{"帮助", "?"}, Usage: "[COMMAND]", MaxArgs: 1},
	help:    "cmd_help:help",
	who:     viewers,
	read:    help,
	link:    func(*query) string { return "" },
}

var audiences = map[audience]locale.Code{
	viewers:   "cmd_help:for_viewers",
	owners:    "cmd_help:for_owners",
	grantOnly: "cmd_help:for_grants",
}

func help(q *query) error {
	r := q.reply
	if q.line.Arg(0) == "" {
		r.Title = r.Say("cmd_help:title")
		for _, s := range q.commands {
			r.AddItem(s.helpLine())
		}
		r.AddFoot("cmd_help:footer")
		return nil
	}
	command, err := q.commands.grammar().Find(q.line.Arg(0))
	if err != nil {
		return err
	}
	s := q.commands.specOf(command)
	r.Lead = []string{s.helpLine().In(r.Language)}
	r.AddLead("cmd_help:who_may", "audience", locale.New(audiences[s.who]))
	if len(s.Flags) > 0 {
		r.AddLead("cmd_help:options", "options", s.options())
	}
	return nil
}

func (s *spec) helpLine() locale.Text {
	return locale.New("cmd_help:line", "usage", s.Synopsis(), "alias", s.Aliases[0], "help", locale.New(s.help))
}

func (s *spec) options() string {
	var options []string
	for _, f := range s.Flags {
		options = append(options, f.Usage())
	}
	return strings.Join(options, " ")
}
