// Package render words what the bot says about runs, in English and Chinese.
package render

import (
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// When shows a slot with its business date, since people think in either.
func When(slot time.Time, l locale.Language) string {
	return l.Sprintf("%s (bizdate %s)", "%s（业务日期 %s）", Moment(slot), jobs.BizDate(slot).Format(time.DateOnly))
}

// Moment shows a time to the minute, or to the second if it has any.
func Moment(t time.Time) string { return strings.TrimSuffix(t.Format(time.DateTime), ":00") }

// Title names a run.
func Title(job string, slot time.Time, l locale.Language) string { return job + " · " + When(slot, l) }

var stateWords = map[jobs.State]locale.Text{
	jobs.Waiting:     locale.Pair("waiting", "等待中"),
	jobs.Running:     locale.Pair("running", "运行中"),
	jobs.Passed:      locale.Pair("passed", "通过"),
	jobs.NotPassed:   locale.Pair("not passed", "不通过"),
	jobs.Failed:      locale.Pair("failed", "执行失败"),
	jobs.Interrupted: locale.Pair("interrupted", "已中断"),
}

// StateName names a state.
func StateName(s jobs.State, l locale.Language) string { return stateWords[s].In(l) }

// RunStatus is a run's state with any decision about it: "not passed, approved by lin".
func RunStatus(run jobs.Run, l locale.Language) string {
	state := StateName(run.State, l)
	if run.Stale != nil {
		state = l.Sprintf("%s, stale", "%s，已过时", state)
	}
	switch {
	case run.Approved != nil:
		return l.Sprintf("%s, approved by %s", "%s，已由 %s 放行", state, run.Approved.By)
	case run.Rejected != nil:
		return l.Sprintf("%s, rejected by %s", "%s，已由 %s 驳回", state, run.Rejected.By)
	default:
		return state
	}
}

// CountLabel is what a run is counted as in a message about many.
func CountLabel(run jobs.Run, l locale.Language) string {
	switch {
	case run.Approved != nil:
		return l.Sprintf("approved", "已放行")
	case run.Rejected != nil:
		return l.Sprintf("rejected", "已驳回")
	default:
		return StateName(run.State, l)
	}
}

// ToneOf is how a message about the run should look.
func ToneOf(run jobs.Run) chat.Tone {
	switch {
	case run.Approved != nil || run.Stale != nil:
		return chat.Warn
	case run.State == jobs.NotPassed:
		return chat.Bad
	case run.State.Bad():
		return chat.Broken
	case run.State != jobs.Passed:
		return chat.Neutral
	}
	for _, rule := range run.Rules {
		if rule.State != jobs.RulePass {
			return chat.Warn
		}
	}
	return chat.Good
}
