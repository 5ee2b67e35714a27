package render

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Attachment returns the subject and the text for a file of these rules' rows, for a platform that
// sends it as a message of its own. A monitor's file has one rule, which has no name.
func Attachment(run jobs.Run, rules []jobs.RuleResult, l locale.Language) (subject string, about []string) {
	about = []string{l.Say("msg_run:file_job", "run", RunTitle(run.Job, run.Slot))}
	switch {
	case rules[0].Name.IsZero():
		return l.Say("msg_run:file_of_monitor", "job", run.Job), about
	case len(rules) == 1:
		subject = l.Say("msg_run:file_of_rule", "rule", rules[0].Name.In(l))
	default:
		subject = l.Say("msg_run:file_of_rules", "rules", len(rules), "job", run.Job)
	}
	for _, rule := range rules {
		if rule.Table != "" {
			about = append(about, l.Say("msg_run:file_table", "table", rule.Table))
		}
		about = append(about, l.Say("msg_run:file_rule", "rule", rule.Name), l.Say("msg_run:file_result", "finding", Finding(rule, l)))
	}
	return chat.OneLine(subject), chat.Message{Lead: about}.Cleaned().Lead
}
