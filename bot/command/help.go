package command

import (
	"strings"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs/locale"
)

var helpCommand = &spec{
	Command: syntax.New("help [COMMAND]", 1, "帮助 ?"),
	help:    "cmd_help:help",
	who:     viewers,
}

// help reads the list of commands, which includes helpCommand. Go would reject this as an initialization cycle in the literal above.
func init() { helpCommand.read = help }

var audiences = map[audience]locale.Code{
	viewers:   "cmd_help:for_viewers",
	owners:    "cmd_help:for_owners",
	grantOnly: "cmd_help:for_grants",
}

func help(q *query) error {
	r := q.reply
	if q.line.Arg(0) == "" {
		r.setTitle("cmd_help:title")
		for _, s := range commands {
			r.addItem(s.helpLine())
		}
		r.addFoot("cmd_help:footer")
		return nil
	}
	command, err := grammar.Find(q.line.Arg(0))
	if err != nil {
		return err
	}
	s := specOf(command)
	r.addLeadText(s.helpLine())
	r.addLead("cmd_help:who_may", "audience", locale.New(audiences[s.who]))
	if len(s.Flags) > 0 {
		r.addLead("cmd_help:options", "options", s.options())
	}
	return nil
}

func (s *spec) helpLine() locale.Text {
	return locale.New("cmd_help:line", "usage", s.Usage, "alias", s.Aliases[0], "help", locale.New(s.help))
}

func (s *spec) options() string {
	var options []string
	for _, f := range s.Flags {
		options = append(options, f.With(f.Value))
	}
	return strings.Join(options, " ")
}
