package command

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

var healthCommand = &spec{
	name: "health", aliases: []string{"健康", "健康度"}, usage: "[SCHEMA|TABLE]", args: 1, who: viewers,
	flags: []*flag{pageFlag},
	help:  locale.Pair("show how the watched tables stand, or one in detail", "查看受监控表的健康状况，或某张表的详情"),
	run:   health,
	link:  func(c *call) string { return cmp.Or(c.tableLink(), c.Pages.At("health")) },
}

func health(c *call) error {
	if c.arg(0) == "" {
		return c.schemasHealth(c.Schemas())
	}
	if schemas := c.SchemasNamed(chat.UnescapeName(c.bareName())); len(schemas) > 0 {
		return c.schemasHealth(schemas)
	}
	table, err := c.namedTable()
	if table == nil {
		return cmp.Or(err, c.noSuchTable())
	}
	return c.tableHealth(table)
}

func (c *call) schemasHealth(schemas []*watch.Schema) error {
	m, h := &c.reply.Message, c.Health(schemas)
	if len(schemas) == 0 {
		m.Lead = []string{c.say("No schema that you may look at here is watched. `watch on SOURCE.SCHEMA` starts one.", "没有你可在此查看的受监控 schema；可用 watch on 数据源.schema 开启。")}
		return nil
	}
	m.Title = c.say("Tables: none has finished learning", "表健康度：尚无学习完毕的表")
	if share, judged := h.Share(); judged {
		// Rounded down, so that 100% means all.
		m.Tone, m.Title = chat.Good, c.say("Tables: %g%% healthy", "表健康度：%g%%", math.Floor(share*1000)/10)
	}
	var counts []string
	for _, state := range slices.Backward(watch.States) {
		if h.Counts[state] > 0 {
			counts = slices.Insert(counts, 0, c.say("%[1]d %[2]s", "%[2]s %[1]d", h.Counts[state], render.TableStateName(state, c.language)))
			m.Tone = cmp.Or(map[watch.State]chat.Tone{watch.Unhealthy: chat.Bad, watch.Unknown: chat.Broken}[state], m.Tone)
		}
	}
	if counts != nil {
		m.Lead = []string{strings.Join(counts, " | ")}
	}
	for _, s := range schemas {
		if note := c.schemaNote(s); note != "" {
			m.Lead = append(m.Lead, s.Name+render.Colon(c.language)+note)
		}
	}
	var failure error
	err := c.listPage(len(h.Tables), func(i int) string {
		t, err := c.Describe(h.Tables[i])
		failure = cmp.Or(failure, err)
		return c.tableLine(t)
	})
	return cmp.Or(failure, err)
}

func (c *call) schemaNote(s *watch.Schema) string {
	switch {
	case !s.On:
		return c.say("switched off by %s at %s", "已由 %s 于 %s 关闭", s.Switched.By.By, minuteOf(s.Switched.By.At))
	case !s.Problem.IsZero():
		return s.Problem.In(c.language)
	case s.Checked.IsZero():
		return c.say("not read yet", "尚未读取")
	default:
		return ""
	}
}

func minuteOf(t time.Time) string { return render.Moment(t.Truncate(time.Minute)) }

func (c *call) tableLine(t view.TableHealth) string {
	parts := []string{t.Name + render.Colon(c.language) + render.TableStatus(&t.Table, c.language)}
	if t.State == watch.Learning {
		parts[0] += fmt.Sprintf(" %d/%d", t.Updates, anomaly.CompletenessUpdates)
	}
	if t.Mute != nil {
		parts = append(parts, c.say("muted", "已静音"))
	}
	if t.State == watch.Unhealthy && t.Cause != (jobs.Cause{Name: t.Name}) {
		parts = append(parts, render.RootCause(t.Name, t.Cause, t.CauseUnknown, c.language))
	} else if t.State == watch.Unhealthy && t.CauseUnknown {
		parts[0] += c.say(" (root cause unknown)", "（根因未知）")
	} else if t.State == watch.Unhealthy {
		parts[0] += c.say(" (root cause)", "（根因）")
	}
	if len(t.Impact.Tables)+len(t.Impact.Jobs) > 0 {
		parts = append(parts, c.say("Impact: %s, %s", "影响：%s、%s", render.Plural(len(t.Impact.Tables), "table", "%d 张表"), render.Plural(len(t.Impact.Jobs), "job", "%d 个任务")))
	}
	if t.Rhythm.Every > 0 {
		parts = append(parts, render.Frequency(t.Rhythm.Every, c.language))
	}
	if !t.Checked.IsZero() {
		parts = append(parts, c.say("checked %s", "检查于 %s", t.Checked.Format("01-02 15:04")))
	}
	return strings.Join(parts, " · ")
}

var tableTones = map[watch.State]chat.Tone{watch.Unhealthy: chat.Bad, watch.Unknown: chat.Broken, watch.Healthy: chat.Good}

func (c *call) tableHealth(table *watch.Table) error {
	const loadsShown = 7
	t, err := c.Describe(table)
	loads, loadsErr := c.Loads(table, loadsShown)
	m, l := &c.reply.Message, c.language
	m.Tone, m.Title = tableTones[t.State], t.Name+render.Colon(l)+render.TableStatus(table, l)
	if !t.Problem.IsZero() {
		m.Lead = render.Lines(render.Capital(t.Problem.In(l)))
	}
	for _, a := range t.Anomalies {
		m.Lead = append(m.Lead, render.Capital(a.Text.In(l)))
	}
	if len(t.Anomalies) > 0 {
		m.Lead = append(m.Lead, render.RootCause(t.Name, t.Cause, t.CauseUnknown, l), render.Impact(t.Impact, l))
		m.Buttons = []chat.Button{render.ExpectedButton(t.Name, t.Incident, false)}
	}
	m.Lead = append(m.Lead,
		c.say("Freshness: %s", "及时性：%s", c.judgement(t.Freshness, t.Updates, anomaly.FreshnessUpdates))+c.rhythm(t.Rhythm),
		c.say("Completeness: %s", "完整性：%s", c.judgement(t.Completeness, t.Updates, anomaly.CompletenessUpdates)))
	if t.Rows != anomaly.UnknownRows {
		m.Lead[len(m.Lead)-1] += c.say(" · %d rows", " · 共 %d 行", t.Rows)
	}
	for _, p := range slices.Backward(loads.Recent) {
		m.Items = append(m.Items, c.loadLine(p))
	}
	if !t.Checked.IsZero() {
		m.Foot = []string{c.say("Checked %s, and %s.", "上次检查：%s，%s检查一次。", minuteOf(t.Checked), render.Frequency(t.PollEvery, l))}
	}
	if t.Acked != nil {
		m.Foot = append(m.Foot, render.Acked(t.Acked, l))
	}
	if t.Mute != nil {
		m.Foot = append(m.Foot, render.Capital(c.muteLine(t.Mute)))
	}
	c.offer(chat.NewButton(chat.Lineage, chat.OnTable.Named(t.Name)))
	return cmp.Or(err, loadsErr)
}

func (c *call) judgement(state anomaly.State, updates, needed int) string {
	if state == anomaly.Learning {
		return c.say("learning, with %d of %d updates", "学习中，已有 %d/%d 次更新", updates, needed)
	}
	return render.TableStateName(watch.State(state), c.language)
}

func (c *call) rhythm(r anomaly.Rhythm) string {
	if r.Every == 0 || r.Next.IsZero() {
		return ""
	}
	return c.say(" · loads %s · due about %s, late after %s", " · %s更新 · 预计 %s，晚于 %s 即为延迟", render.Frequency(r.Every, c.language), r.Due(time.DateOnly), minuteOf(r.Deadline))
}

func (c *call) loadLine(p anomaly.Point) string {
	line := p.When(time.DateOnly) + render.Colon(c.language)
	switch {
	case p.Total:
		line += c.say("reloaded with %d rows", "全量 %d 行", p.Rows)
	case p.Rows == anomaly.UnknownRows:
		line += c.say("updated", "已更新")
	default:
		line += c.say("%+d rows", "%+d 行", p.Rows)
	}
	if p.Judged {
		line += c.say(" (expected %d to %d)", "（预期 %d 至 %d）", p.Low, p.High)
	}
	if p.Anomalous || p.Late {
		line += " " + chat.Warn.Icon()
	}
	return line
}
