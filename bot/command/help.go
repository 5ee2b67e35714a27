package command

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

func helpCommand() *spec {
	return &spec{
		name: "help", aliases: []string{"帮助", "?"}, usage: "[COMMAND]", args: 1, who: viewers,
		help: locale.Pair("list the commands, or explain one", "列出命令，或说明某个命令"),
		run:  help,
		link: func(*call) string { return "" },
	}
}

func help(c *call) error {
	m := &c.reply.Message
	line := func(s *spec) string {
		usage := strings.TrimSpace(s.name + " " + s.usage)
		return c.say("%[1]s: %[3]s", "%[2]s（%[1]s）：%[3]s", usage, s.aliases[0], s.help)
	}
	if c.arg(0) == "" {
		m.Title = c.say("Sluice commands", "Sluice 命令")
		for _, s := range table() {
			m.Items = append(m.Items, line(s))
		}
		m.Foot = []string{c.say("Add --date D or --bizdate D to mean another day. `help COMMAND` says more.", "加 --date 日期 或 --bizdate 业务日期 可指定某天。输入 帮助 命令 查看详情。")}
		return nil
	}
	s, _ := commandOf(c.args[0])
	if s == nil {
		return unknownCommand(c.arg(0))
	}
	m.Lead = []string{line(s), c.say("Who may: %s", "谁可使用：%s", s.audience())}
	if options := s.options(); options != "" {
		m.Lead = append(m.Lead, c.say("Options: %s", "选项：%s", options))
	}
	return nil
}

func (s *spec) audience() locale.Text {
	switch s.who {
	case viewers:
		return locale.Pair("anyone who may look", "有查看权限的人")
	case owners:
		return locale.Pair("owners, or with a grant", "任务负责人或被授权者")
	default:
		return locale.Pair("only with a grant", "仅被授权者")
	}
}

func (s *spec) options() string {
	var options []string
	for _, f := range s.flags {
		options = append(options, f.usage())
	}
	return strings.Join(options, " ")
}

func (f *flag) usage() string { return strings.TrimSpace("--" + f.name + " " + f.value) }
