package render

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// RunName names a run in a list. The job is nil once it has left the config.
func RunName(job *jobs.Job, name string, slot time.Time) string {
	return name + " " + schedule.FormatSlot(slot, job != nil && job.Daily())
}

// Duration writes a length of time as the config would.
func Duration(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func minute(t time.Time) string { return Moment(t.Truncate(time.Minute)) }

// Streak says how often trouble has come again.
func Streak(count int, since time.Time) locale.Text {
	return locale.Textf("This has happened %d times since %s.", "自 %[2]s 起已发生 %[1]d 次。", count, minute(since))
}

// MixedStreak says how often trouble has come, when it was not always the same.
func MixedStreak(count int, since time.Time) locale.Text {
	return locale.Textf("It has gone wrong %d times since %s, in more than one way.", "自 %[2]s 起共出现 %[1]d 次异常，原因不止一种。", count, minute(since))
}

// Fixed says that a run that alerted has passed.
func Fixed(waitedFor bool) locale.Text {
	if waitedFor {
		return locale.Pair("Mended: the jobs that wait for it can start.", "已恢复，下游任务可以继续。")
	}
	return locale.Pair("Mended.", "已恢复。")
}

// Recovered says that a later slot of a job that alerted has passed.
func Recovered(count int, since time.Time) locale.Text {
	return locale.Textf("It passes again, after %s since %s.", "已恢复正常，自 %[2]s 起共%[1]s。", Plural(count, "alert", "告警 %d 次"), minute(since))
}

// StillOpen says how many of a job's runs nobody has dealt with.
func StillOpen(job string, count int, orMore bool) locale.Text {
	runs := Plural(count, "run", "%d 个运行")
	if orMore {
		runs = locale.Textf("at least %s", "至少 %s", runs)
	}
	return locale.Textf("Still open in this job: %s. To rerun: rerun %s --failed", "该任务仍有 %s待处理，重跑请输入：rerun %s --failed", runs, job)
}

// Escalated says why a channel hears of trouble only now.
func Escalated(after time.Duration) locale.Text {
	return locale.Textf("Escalated: still open after %s, and nobody has acknowledged it.", "告警升级：%s 后仍未解决，且无人确认。", Duration(after))
}

// Superseded turns an attempt's message into history: it says how the run's latest
// attempt stands, and has nothing left to tap.
func Superseded(m chat.Message, latest jobs.Run) chat.Message {
	l := m.Language
	now := l.Sprintf("Now, attempt %d: %s", "当前（第 %d 次尝试）：%s", latest.Attempt, RunStatus(latest, l))
	if latest.Asked != nil {
		now = l.Sprintf("Rerun by %s. %s", "已由 %s 重跑。%s", latest.Asked.By, now)
	}
	if len(m.Lead) > 0 {
		m.Lead = slices.Clone(m.Lead)
		m.Lead[0] = l.Sprintf("Before: %s", "此前：%s", m.Lead[0])
	}
	m.Tone, m.Lead, m.Buttons = ToneOf(latest), slices.Concat([]string{chat.OneLine(now)}, m.Lead), nil
	return m
}

// Decision tells of an approval or a rejection, with who and why.
func Decision(e jobs.Event, run jobs.Run, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Good, Title: Title(e.Job(), e.Slot(), l)}
	var what, effect string
	switch {
	case e.Kind == jobs.EventRejected:
		m.Tone, what = chat.Bad, l.Sprintf("Rejected by %s", "已由 %s 驳回", e.By.By)
		effect = l.Sprintf("Nothing is released.", "下游任务不会放行。")
	case run.Approved == nil || !run.Approved.At.Equal(e.By.At):
		what = l.Sprintf("Approved to start by %s", "已由 %s 批准执行", e.By.By)
	case run.State == jobs.Passed:
		what = l.Sprintf("Approved by %s", "已由 %s 放行", e.By.By)
		effect = l.Sprintf("The wait is over, and the jobs below can start.", "等待结束，下游任务可以继续。")
	default:
		m.Tone, what = chat.Warn, l.Sprintf("Approved by %s", "已由 %s 放行", e.By.By)
		effect = l.Sprintf("The verdict stays (%s), and the jobs below can start.", "结论不变（%s），下游任务可以继续。", StateName(run.State, l))
	}
	m.Lead = Lines(decided(what, e.By, l) + "\n" + effect)
	return m
}

// AckOrMute tells of an ack, a mute or a mute's end. The target is the job, table or alert.
func AckOrMute(e jobs.Event, target chat.Target, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Title: chat.OneLine(e.Subject.Label())}
	if !e.Slot().IsZero() {
		m.Title = Title(e.Job(), e.Slot(), l)
	}
	var text string
	switch {
	case e.Kind == jobs.EventAck:
		text = Acked(e.By, l)
	case e.Kind == jobs.EventMute:
		text = l.Sprintf("Muted by %s until %s", "已由 %s 静音至 %s", e.By.By, MuteEnd(e))
		m.Buttons = []chat.Button{chat.NewButton(chat.Unmute, target)}
	case e.By != nil:
		text = l.Sprintf("Unmuted by %s", "已由 %s 取消静音", e.By.By)
	default:
		text = l.Sprintf("The mute has ended", "静音已结束")
	}
	if e.Kind == jobs.EventUnmute {
		text += l.Sprintf("; it held back %s.", "，期间共拦下 %s。", Plural(jobs.PayloadOf[jobs.Unmuted](e).Suppressed, "message", "%d 条消息"))
	}
	m.Lead = Lines(text)
	return m
}

// Acked says who is looking into it.
func Acked(by *jobs.Decision, l locale.Language) string {
	return decided(l.Sprintf("Acknowledged by %s", "已由 %s 确认", by.By), by, l)
}

// Notice is what the service has to tell its operators.
func Notice(text locale.Text, l locale.Language) chat.Message {
	return chat.Message{Language: l, Tone: chat.Warn, Title: l.Sprintf("Notice from Sluice", "Sluice 通知"), Items: Lines(text.In(l))}
}

// Undelivered tells other channels of a dead letter. They may not look at its job, so
// it names none. The channel is empty for readers who may not know of that either.
func Undelivered(channel, cause string, l locale.Language) chat.Message {
	if channel == "" {
		return chat.Message{
			Language: l, Tone: chat.Broken, Title: l.Sprintf("A message to another channel could not be delivered", "发往其他频道的消息未能送达"),
			Lead: []string{l.Sprintf("It is not about this chat's jobs. Please tell whoever runs Sluice; `sluice do status` shows them the channel and the cause.",
				"该消息与本群的任务无关。请转告 Sluice 管理员，运行 sluice do status 可查看具体频道和原因。")},
		}
	}
	return chat.Message{
		Language: l, Tone: chat.Broken, Title: l.Sprintf("A message to %s could not be delivered", "发往 %s 的消息未能送达", channel),
		Lead:    Lines(cause),
		Foot:    []string{l.Sprintf("It is kept as a dead letter, as any more will be; `status` counts them.", "该消息及之后未送达的消息均保留为死信，输入 status 查看数量。")},
		Buttons: []chat.Button{chat.NewButton(chat.Resend, chat.OnChannel.Named(channel))},
	}
}

// ExternalAlert words another system's alert.
func ExternalAlert(a *jobs.Alert, l locale.Language) chat.Message {
	m := chat.Message{
		Language: l, Title: chat.OneLine(a.Title), Items: Lines(a.Text),
		Tone: map[jobs.Severity]chat.Tone{jobs.Warning: chat.Warn, jobs.Critical: chat.Bad}[a.Severity],
		Foot: []string{chat.OneLine(l.Sprintf("Alert %s · %s · project %s", "告警 %s · %s · 项目 %s", a.Name(), severityWords[a.Severity], a.Project))},
	}
	if a.Resolved {
		m.Tone, m.Lead, m.Items = chat.Good, []string{l.Sprintf("Resolved", "已恢复")}, nil
	}
	return m
}

var severityWords = map[jobs.Severity]locale.Text{
	jobs.Info: locale.Pair("info", "提示"), jobs.Warning: locale.Pair("warning", "警告"), jobs.Critical: locale.Pair("critical", "严重"),
}
