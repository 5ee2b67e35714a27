package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch"
)

// digestRows is how many lines each part of a digest lists.
const digestRows = 5

// CoverageOfAll says how many of the service's jobs a digest is about.
func CoverageOfAll(d digest.Digest) locale.Text {
	return locale.Textf("Covers %[1]d of %[2]s", "统计范围：全部 %[2]s中的 %[1]d 个", d.Covered, Plural(d.Jobs, "job", "%d 个任务"))
}

// CoverageOfVisible is CoverageOfAll for a digest that knows only the jobs that its reader may see.
func CoverageOfVisible(d digest.Digest) locale.Text {
	return locale.Textf("Covers %[1]d of %[2]s that you may look at", "统计范围：你可查看的 %[2]s中的 %[1]d 个", d.Covered, Plural(d.Jobs, "job", "%d 个任务"))
}

// Digest words a digest, whose jobs are all in the graph.
func Digest(d digest.Digest, g *graph.Graph, coverage locale.Text, l locale.Language) chat.Message {
	m := chat.Message{
		Language: l, Tone: chat.Good, Lead: rates(d, l),
		Title: l.Sprintf("Digest · %s to %s", "汇总 · %s 至 %s", Moment(d.From.Truncate(time.Minute)), Moment(d.To.Truncate(time.Minute))),
	}
	open := len(d.Open) + d.UnnamedOpen
	late := len(d.Late) + d.UnnamedLate
	m.Lead = append(m.Lead, coverage.In(l), l.Sprintf("Open: %d | Late: %d | Passed late: %d", "待处理 %d | 已延迟 %d | 延迟后通过 %d", open, late, d.WereLate))
	list := func(label string, briefs []jobs.Brief) {
		for _, b := range briefs[:min(len(briefs), digestRows)] {
			job := g.Job(b.Job)
			m.Items = append(m.Items, label+joined(" · ", RunName(job, b.Job, b.Slot), StateName(b.State, l), ownedBy(job.Owners, l)))
		}
		m.Omitted += max(len(briefs)-digestRows, 0)
	}
	list(l.Sprintf("Open: ", "待处理："), d.Open)
	list(l.Sprintf("Late: ", "延迟："), d.Late)
	listWatched(&m, d)
	for _, t := range d.Tables[:min(len(d.Tables), digestRows)] {
		m.Items = append(m.Items, chat.OneLine(l.Sprintf("Worst table: %s · %s (%d before) · %s", "问题表：%s · %s（上期 %d）· %s",
			t.Name, Plural(t.Broken, "broken rule", "%d 条规则不通过"), t.Before, Plural(int(t.BadRows), "bad row", "异常 %d 行"))))
	}
	period := d.Trend[len(d.Trend)-1]
	switch {
	case open+late > 0:
		m.Tone, m.Buttons = chat.Warn, []chat.Button{statusButton}
	case period.Passed+period.Fixed < period.Ended: // some data never passed
		m.Tone = chat.Warn
	case period.Ended == 0 || period.Fixed+d.Unfinished > 0:
		m.Tone = chat.Neutral
	}
	if d.Watched[watch.Unhealthy]+d.Watched[watch.Unknown] > 0 {
		m.Tone, m.Buttons = chat.Warn, append(m.Buttons, chat.NewButton(chat.Health, chat.Target{}))
	}
	return m
}

func ownedBy(owners []string, l locale.Language) string {
	if len(owners) == 0 {
		return l.Sprintf("no owner", "无负责人")
	}
	return l.Sprintf("with %s", "负责人 %s", strings.Join(owners, ", "))
}

func listWatched(m *chat.Message, d digest.Digest) {
	l := m.Language
	var counts []string
	for _, state := range watch.States {
		if n := d.Watched[state]; n > 0 {
			counts = append(counts, counted(n, TableStateName(state, l), l))
		}
	}
	if len(counts) > 0 {
		m.Lead = append(m.Lead, l.Sprintf("Watched tables: ", "监控的表：")+strings.Join(counts, " | "))
	}
	for _, t := range d.Unhealthy[:min(len(d.Unhealthy), digestRows)] {
		m.Items = append(m.Items, chat.OneLine(l.Sprintf("Unhealthy: ", "异常表：")+joined(" · ", t.Name, TableStatus(t.Table, l), ownedBy(t.Owners, l))))
	}
	m.Omitted += max(len(d.Unhealthy)-digestRows, 0)
}

func rates(d digest.Digest, l locale.Language) []string {
	now, before := d.Trend[len(d.Trend)-1], d.Trend[len(d.Trend)-2]
	line := l.Sprintf("No run ended in this period", "本期没有已结束的运行")
	if now.Ended > 0 {
		line = l.Sprintf("Pass rate %s (%d of %d) at the first attempt", "首次通过率 %s（%d / %d）", percent(now), now.Passed, now.Ended)
	}
	if before.Ended > 0 {
		line += l.Sprintf("; the period before, %s (%d of %d)", "；上期 %s（%d / %d）", percent(before), before.Passed, before.Ended)
	}
	if now.Ended+d.Unfinished == 0 {
		return []string{line}
	}
	counts := l.Sprintf("%d passed first time | %d fixed by a rerun | %d approved | %d rejected | %d still open",
		"首次通过 %d | 重跑后通过 %d | 人工放行 %d | 已驳回 %d | 未解决 %d", now.Passed, now.Fixed, now.Approved, now.Rejected, now.StillOpen())
	if d.Stale > 0 {
		counts += l.Sprintf(" (%d of them stale)", "（其中 %d 个已过时）", d.Stale)
	}
	if d.Unfinished > 0 {
		counts += l.Sprintf(" | %d not finished", " | 未结束 %d", d.Unfinished)
	}
	return []string{line, counts}
}

// percent rounds down, so that 100% means all.
func percent(p jobs.Point) string {
	tenths := p.Passed * 1000 / p.Ended
	return strings.TrimSuffix(fmt.Sprintf("%d.%d", tenths/10, tenths%10), ".0") + "%"
}
