package render

import (
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

var tableStateWords = map[watch.State]locale.Text{
	watch.Unhealthy: locale.Pair("unhealthy", "异常"), watch.Unknown: locale.Pair("unknown", "未知"),
	watch.Healthy: locale.Pair("healthy", "健康"), watch.Learning: locale.Pair("learning", "学习中"),
}

// TableStateName names a table's state.
func TableStateName(s watch.State, l locale.Language) string { return tableStateWords[s].In(l) }

var causeWords = map[anomaly.Cause]locale.Text{
	anomaly.Late: locale.Pair("late", "更新延迟"), anomaly.Thin: locale.Pair("too few rows", "数据量偏少"),
	anomaly.Surplus: locale.Pair("too many rows", "数据量偏多"), anomaly.Shrunk: locale.Pair("rows vanished", "数据减少"),
	anomaly.Empty: locale.Pair("empty", "表为空"), watch.Gone: locale.Pair("gone", "表已不存在"),
}

// TableStatus is a table's anomalies in a few words, or else its state.
func TableStatus(t *watch.Table, l locale.Language) string {
	if t.State != watch.Unhealthy {
		return TableStateName(t.State, l)
	}
	var words []string
	for _, a := range t.Anomalies {
		words = append(words, causeWords[a.Cause].In(l))
	}
	return strings.Join(words, comma(l))
}

func comma(l locale.Language) string { return l.Sprintf(", ", "、") }

// Frequency words how often a table is loaded or looked at.
func Frequency(every time.Duration, l locale.Language) string {
	switch {
	case every <= 0:
		return l.Sprintf("rhythm not known yet", "节奏未知")
	case every >= 22*time.Hour:
		return l.Sprintf("every %dd", "每 %d 天", every.Round(configs.Day)/configs.Day)
	case every >= 55*time.Minute:
		every = every.Round(30 * time.Minute)
	}
	return l.Sprintf("every %s", "每 %s", Duration(max(every.Round(time.Minute), time.Minute)))
}

// RootCause says what a table's trouble comes from. A zero cause is one that may not be shown.
func RootCause(table string, cause jobs.RootCause, unknown bool, l locale.Language) string {
	switch {
	case unknown:
		return l.Sprintf("Root cause: unknown; no job or table is known to fill this table", "根因：未知，血缘中没有该表的上游任务或上游表")
	case cause.Name == "":
		return l.Sprintf("Root cause: something upstream that may not be shown here", "根因：某个无法在此显示的上游")
	case cause.Job:
		return l.Sprintf("Root cause: the job %s", "根因：任务 %s", cause.Name)
	case cause.Name == table:
		return l.Sprintf("Root cause: this table; nothing known upstream of it is in trouble", "根因：本表，已知上游均无异常")
	default:
		return l.Sprintf("Root cause: the table %s", "根因：表 %s", cause.Name)
	}
}

// ShortList lists the first few names, and counts the rest.
func ShortList(names []string, l locale.Language) string {
	const shown = 5
	text := strings.Join(names[:min(len(names), shown)], comma(l))
	if len(names) > shown {
		text += l.Sprintf(" and %d more", " 等另外 %d 个", len(names)-shown)
	}
	return text
}

// Impact says what lies downstream.
func Impact(impact watch.Impact, l locale.Language) string {
	var parts []string
	if n := len(impact.Tables); n > 0 {
		parts = append(parts, l.Sprintf("%s (%s)", "%s（%s）", Plural(n, "table", "%d 张表"), ShortList(impact.Tables, l)))
	}
	if n := len(impact.Jobs); n > 0 {
		parts = append(parts, l.Sprintf("%s (%s)", "%s（%s）", Plural(n, "job", "%d 个任务"), ShortList(impact.Jobs, l)))
	}
	if impact.Hidden > 0 {
		parts = append(parts, l.Sprintf("%d not shown here", "另有 %d 项无法在此显示", impact.Hidden))
	}
	if impact.Cut {
		parts = append(parts, l.Sprintf("more further down", "更下游还有更多"))
	}
	if len(impact.Owners) > 0 {
		parts = append(parts, l.Sprintf("their owners: %s", "其负责人：%s", ShortList(impact.Owners, l)))
	}
	if len(parts) == 0 {
		return l.Sprintf("Impact: nothing known lies downstream", "影响：无已知下游")
	}
	return l.Sprintf("Impact: ", "影响：") + strings.Join(parts, l.Sprintf("; ", "；"))
}

// MuteForever is the length of a table's mute that has no end.
const MuteForever = 100 * 365 * configs.Day

// MuteEnd words when a mute ends.
func MuteEnd(e jobs.Event) locale.Text {
	until := jobs.PayloadOf[jobs.Muted](e).Until
	if until.Sub(e.At) > MuteForever/2 {
		return locale.Pair("someone unmutes it", "手动取消")
	}
	return locale.Verbatim(Moment(until.Truncate(time.Second)))
}
