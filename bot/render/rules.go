package render

import (
	"cmp"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func ruleLine(r jobs.RuleResult, reason string, l locale.Language) string {
	const maxTarget = 80 // a target may be a whole query
	name, target := r.Name, chat.Clip(squeezed(r.Target), maxTarget)
	if r.Target == r.Name {
		target = ""
	}
	if r.Weak || r.State == jobs.RuleWeakNotPass {
		name += l.Sprintf(" (weak)", "（弱规则）")
	}
	var finished string
	if !r.Finished.IsZero() {
		finished = r.Finished.Format(time.TimeOnly)
	}
	return chat.OneLine(joined(" · ", r.Table, target, name+Colon(l)+finding(r, reason, l), finished))
}

// Finding says what a rule that did not pass found.
func Finding(r jobs.RuleResult, l locale.Language) string { return finding(r, "", l) }

// finding says what a broken rule found. An error that the run's reason gives is not repeated.
func finding(r jobs.RuleResult, reason string, l locale.Language) string {
	problem := chat.Clip(squeezed(jobs.WithCause(r.Note, r.Error).In(l)), maxLine)
	if strings.Contains(reason, r.Error) {
		problem = ""
	}
	switch r.State {
	case jobs.RuleFailed:
		return joined(Colon(l), l.Sprintf("could not be checked", "未能检测"), problem)
	case jobs.RuleInterrupt:
		return joined(Colon(l), StateName(jobs.Interrupted, l), problem)
	}
	var counts, value, cut string
	switch {
	case r.Bad > 0 && r.Checked >= r.Bad && (r.Value == "" || r.Checked > 1):
		counts = l.Sprintf("%d of %d bad", "异常 %d / 共 %d", r.Bad, r.Checked)
	case r.Bad > 0 && r.Value == "":
		counts = l.Sprintf("%d bad", "异常 %d", r.Bad)
	}
	if r.Value != "" && !strings.Contains(r.Note.In(l), r.Value) {
		value = l.Sprintf("value %s", "值为 %s", chat.Clip(r.Value, maxLine))
	}
	if r.File != "" && 0 < r.FileRows && r.FileRows < r.Bad {
		cut = l.Sprintf("the file holds the first %d", "文件仅含前 %d 行", r.FileRows)
	}
	return cmp.Or(joined(l.Sprintf("; ", "；"), counts, value, r.Note.In(l), r.Cluster.In(l), cut, problem), StateName(jobs.NotPassed, l))
}
