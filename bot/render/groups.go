package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// JobRun is one of the runs that a message lists. Job is nil once it has left the config.
type JobRun struct {
	Job *jobs.Job
	Run jobs.Run
}

func (c JobRun) line(l locale.Language) string {
	return criticalMark(c.severity(), l) + RunName(c.Job, c.Run.Job, c.Run.Slot) + Colon(l) + RunStatus(c.Run, l)
}

func (c JobRun) severity() jobs.Severity {
	if c.Job == nil {
		return ""
	}
	return c.Job.Severity
}

func criticalMark(s jobs.Severity, l locale.Language) string {
	if s != jobs.Critical {
		return ""
	}
	return l.Sprintf("[%s] ", "【%s】", severityWords[s])
}

// maxListed is as much of a list as anyone reads on a phone.
const maxListed = 30

// urgency orders a list, highest first. What is over goes last, so that one that is cut
// shows what is left to do.
func urgency(s jobs.Severity, over bool) int {
	if over {
		return -2
	}
	return slices.Index([]jobs.Severity{jobs.Info, jobs.Warning, jobs.Critical}, s)
}

func allReleased(cases []JobRun) bool {
	return !slices.ContainsFunc(cases, func(c JobRun) bool { return !c.Run.Released() })
}

// list sets a message's items to the runs, critical first.
func list(m *chat.Message, cases []JobRun) {
	cases = slices.Clone(cases)
	slices.SortStableFunc(cases, func(a, b JobRun) int {
		return cmp.Compare(urgency(b.severity(), b.Run.Released()), urgency(a.severity(), a.Run.Released()))
	})
	for _, c := range cases[:min(len(cases), maxListed)] {
		m.Items = append(m.Items, c.line(m.Language))
	}
	m.Omitted = len(cases) - len(m.Items)
}

// Outage tells of the runs that failed because a source could not be reached, as they stand now.
func Outage(source string, cause locale.Text, cases []JobRun, l locale.Language) chat.Message {
	m := chat.Message{
		Language: l, Tone: chat.Broken,
		Title: l.Sprintf("Cannot reach %s: %s failed", "无法连接 %s：%s执行失败", source, Plural(len(cases), "run", "%d 个运行")),
	}
	if first, _ := splitReason(cause.In(l)); first != "" {
		m.Lead = []string{Capital(first)}
	}
	if slices.ContainsFunc(cases, func(c JobRun) bool { return !c.Run.Unresolved() }) {
		m.Lead = slices.Insert(m.Lead, 0, l.Sprintf("Now: %s", "当前：%s", tally(cases, func(c JobRun) string { return CountLabel(c.Run, l) }, l)))
	}
	if allReleased(cases) {
		m.Tone = chat.Good
	}
	list(&m, cases)
	if slices.ContainsFunc(cases, func(c JobRun) bool { return c.Run.Unresolved() }) {
		m.Foot = []string{l.Sprintf("Once it is back, one tap reruns them all, with any that fail of it meanwhile.", "恢复后一键即可全部重跑，包括此后因此失败的运行。")}
		m.Buttons = []chat.Button{OutageButton(source)}
	}
	return m
}

// Root is the blocker of late runs, as far as a channel may know.
type Root struct {
	jobs.Blocker
	Job *jobs.Job // nil if the channel may not look at it
	Run *jobs.Run // nil if its slot has no run
}

// Late tells of runs that one blocker holds past their `due`, for a day, or after an edit of the config. e is the first one's event.
func Late(e jobs.Event, cases []JobRun, root Root, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Warn, Buttons: BlockerButtons(root.Job, root.Slot, root.Run)}
	if first := cases[0]; len(cases) > 1 {
		m.Title = l.Sprintf("%d runs are late", "%d 个运行已延迟", len(cases))
		if e.Kind == jobs.EventHeld {
			m.Title = l.Sprintf("%d runs are held", "%d 个运行仍被阻塞", len(cases))
			m.Lead = []string{lateness(e, first.Job, l)}
		}
		list(&m, cases)
	} else {
		m.Title, m.Lead = Title(e.Job(), e.Slot(), l), []string{lateness(e, first.Job, l)}
		if first.Run.Released() {
			m.Lead = append(m.Lead, l.Sprintf("Since then: %s", "此后：%s", RunStatus(first.Run, l)))
		}
	}
	if allReleased(cases) {
		m.Tone, m.Buttons = chat.Good, nil
		return m
	}
	if e.Kind == jobs.EventHeld && root.Run != nil && root.Run.Released() {
		m.Lead = append(m.Lead, l.Sprintf("%s has been released since. `why %s` shows what it still waits for.",
			"%s 此后已放行。输入 why %s 查看它还在等待什么。", Title(root.Job.Name, root.Slot, l), e.Job()))
		return m
	}
	m.Lead = append(m.Lead, blocking(root, len(cases) == 1 && root.Blocker.Run.ID == e.Run().ID, l))
	if root.Job != nil && root.Job.Removed {
		m.Lead = append(m.Lead, RemovedBlocker(root.Job.Name).In(l))
	}
	return m
}

// RemovedBlocker says what to do about a run that holds others although its job has left the config.
func RemovedBlocker(job string) locale.Text {
	return locale.Textf("%s is no longer in the config and cannot be rerun. Check the data, then approve it to let the downstream runs start.",
		"%s 已不在配置中，无法重跑。请核实数据后放行，下游即可开始运行。", job)
}

func lateness(e jobs.Event, job *jobs.Job, l locale.Language) string {
	if e.Kind == jobs.EventHeld {
		return l.Sprintf("Held: the config has changed, but an upstream run from before is not released", "仍被阻塞：配置已更改，但更改前的上游运行尚未放行")
	}
	if e.Kind == jobs.EventStuck {
		return l.Sprintf("Stuck: still waiting a day after its slot", "已卡住：调度时间过去一天仍在等待")
	}
	due := e.At
	if job != nil && job.Due != nil {
		due = job.Due.For(e.Slot())
	}
	return l.Sprintf("Late: it was due by %s", "已延迟：应于 %s 前通过", Moment(due))
}

func blocking(root Root, itself bool, l locale.Language) string {
	if root.Job == nil {
		return l.Sprintf("Blocked by an upstream job that does not report here", "被一个不发往本会话的上游任务阻塞")
	}
	standing := l.Sprintf("it has no run", "尚无运行")
	if root.Run != nil {
		standing = RunStatus(*root.Run, l)
		// A reason for waiting upstream could name a job that the channel may not look at.
		if cause, _ := splitReason(root.Run.Reason.In(l)); root.Run.Wait != jobs.ForUpstream {
			standing = joined(" · ", standing, cause)
		}
	}
	if itself {
		return Capital(standing)
	}
	return l.Sprintf("Blocked by %s: %s", "阻塞于 %s：%s", Title(root.Job.Name, root.Slot, l), standing)
}

// Missed tells of the slots that fell in a downtime or while their job was not in the config, from one event for each job.
func Missed(events []jobs.Event, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Broken}
	total := 0
	for _, e := range events {
		missed := jobs.PayloadOf[jobs.Missed](e)
		total += missed.Count
		line := e.Job() + Colon(l) + Moment(e.Slot())
		if missed.Count > 1 {
			line = l.Sprintf("%s: %d slots, %s to %s", "%s：%d 次，%s 至 %s", e.Job(), missed.Count, Moment(e.Slot()), Moment(missed.Last))
		}
		if !missed.Cause.IsZero() {
			line += l.Sprintf(" (%s)", "（%s）", missed.Cause)
		}
		m.Items = append(m.Items, line)
	}
	slots := Plural(total, "slot", "%d 次调度")
	m.Title = l.Sprintf("%s missed while Sluice was down", "Sluice 停机期间错过 %s", slots)
	if slices.ContainsFunc(events, func(e jobs.Event) bool { return !jobs.PayloadOf[jobs.Missed](e).Cause.IsZero() }) {
		m.Title = l.Sprintf("%s missed", "错过 %s", slots)
	}
	m.Lead = []string{l.Sprintf("These slots have no result, so their downstream runs are waiting.", "这些调度没有运行结果，其下游仍在等待。")}
	var which chat.Target
	if slices.ContainsFunc(events, func(e jobs.Event) bool { return e.Job() != events[0].Job() }) {
		m.Foot = []string{l.Sprintf("For one job: rerun JOB --missed, or approve JOB --missed", "只处理一个任务：rerun 任务名 --missed 或 approve 任务名 --missed")}
	} else {
		which = chat.OnJob.Named(events[0].Job())
	}
	m.Buttons = []chat.Button{chat.NewButton(chat.Rerun, which, chat.AllMissed), chat.NewButton(chat.Approve, which, chat.AllMissed)}
	return m
}

// Backfill says how far a backfill has come.
// It lists the runs in trouble of the jobs that are shown, and reports whether there are any.
func Backfill(b jobs.Backfill, latest func(jobs.RunID) (jobs.Run, bool), shown func(name string) (*jobs.Job, bool), l locale.Language) (chat.Message, bool) {
	counts := map[jobs.State]int{}
	var trouble []JobRun
	for _, id := range b.Runs {
		if run, ok := latest(id); ok {
			counts[run.State]++
			if job, ok := shown(run.Job); ok && run.Unresolved() {
				trouble = append(trouble, JobRun{Job: job, Run: run})
			}
		}
	}
	m := chat.Message{Language: l, Title: l.Sprintf("Backfill %s · %s · %s to %s", "补数 %s · %s · %s 至 %s", b.ID, b.Job, Moment(b.From), Moment(b.To))}
	open, bad := counts[jobs.Waiting]+counts[jobs.Running], counts[jobs.NotPassed]+counts[jobs.Failed]+counts[jobs.Interrupted]
	var progress string
	switch ended := counts[jobs.Passed] + bad; {
	case b.Cancelled != nil:
		m.Tone, progress = chat.Warn, l.Sprintf("Cancelled by %s", "已由 %s 取消", b.Cancelled.By)
	case open > 0:
		progress = l.Sprintf("Under way: %d of %d done", "进行中：已完成 %d / %d", ended, ended+open)
		m.Buttons = []chat.Button{chat.NewButton(chat.Cancel, chat.OnBackfill.Named(b.ID.String()))}
	default:
		m.Tone, progress = chat.Good, l.Sprintf("Finished: %d of %d done", "已结束：已完成 %d / %d", ended, ended)
	}
	if bad > 0 && b.Cancelled == nil {
		m.Tone = chat.Bad
	}
	var parts []string
	for _, state := range []jobs.State{jobs.Passed, jobs.NotPassed, jobs.Failed, jobs.Interrupted, jobs.Running, jobs.Waiting} {
		if counts[state] > 0 {
			parts = append(parts, counted(counts[state], StateName(state, l), l))
		}
	}
	m.Lead, m.Foot = Lines(progress+"\n"+strings.Join(parts, " | ")), []string{l.Sprintf("Asked for by %s", "由 %s 发起", b.Asked.By)}
	list(&m, trouble)
	return m, len(trouble) > 0
}
