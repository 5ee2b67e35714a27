package render

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Attachment words a file of these rules' rows, for a platform that sends it as a
// message of its own. A monitor's file has one rule, with no name.
func Attachment(run jobs.Run, rules []jobs.RuleResult, l locale.Language) (subject string, about []string) {
	about = []string{l.Sprintf("Job: %s", "任务：%s", Title(run.Job, run.Slot, l))}
	switch {
	case rules[0].Name.IsZero():
		return l.Sprintf("[All rows] %s", "【完整结果附件】%s", run.Job), about
	case len(rules) == 1:
		subject = l.Sprintf("[Bad rows] %s did not pass", "【异常明细附件】%s检测不通过", rules[0].Name.In(l))
	default:
		subject = l.Sprintf("[Bad rows] %d rules of %s did not pass", "【异常明细附件】%[2]s的%[1]d条规则检测不通过", len(rules), run.Job)
	}
	for _, rule := range rules {
		if rule.Table != "" {
			about = append(about, chat.OneLine(l.Sprintf("Table: %s", "表：%s", rule.Table)))
		}
		about = append(about, chat.OneLine(l.Sprintf("Rule: %s", "规则：%s", rule.Name.In(l))), chat.OneLine(l.Sprintf("Result: %s", "结果：%s", Finding(rule, l))))
	}
	return chat.OneLine(subject), about
}
