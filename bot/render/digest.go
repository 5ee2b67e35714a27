package render

import (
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
	return locale.New("msg_digest:covers", "covered", d.Covered, "count", d.Jobs)
}

// CoverageOfVisible is CoverageOfAll for a digest of only the jobs that its reader may view.
func CoverageOfVisible(d digest.Digest) locale.Text {
	return locale.New("msg_digest:covers_visible", "covered", d.Covered, "count", d.Jobs)
}

// Digest is the message for a digest. All the digest's jobs must be in the graph.
func Digest(d digest.Digest, g *graph.Graph, coverage locale.Text, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Good, Title: l.Say("msg_digest:title", "from", minute(d.From), "to", minute(d.To))}
	open := len(d.Open) + d.UnnamedOpen
	late := len(d.Late) + d.UnnamedLate
	m.Lead = append(passRates(d, l), coverage.In(l), l.Say("msg_digest:open_and_late", "open", open, "late", late, "passed_late", d.WereLate))
	listSummaries := func(label locale.Code, summaries []jobs.RunSummary) {
		for _, b := range firstRows(&m, summaries) {
			job := g.Job(b.Job)
			m.Items = append(m.Items, digestRow(l, label, RunName(job, b.Job, b.Slot), StateName(b.State, l), job.Owners))
		}
	}
	listSummaries("msg_digest:open", d.Open)
	listSummaries("msg_digest:late", d.Late)
	if counts := countsIn(watch.States, d.Watched, TableStateName, l); counts != "" {
		m.Lead = append(m.Lead, l.Say("msg_digest:watched", "counts", counts))
	}
	for _, t := range firstRows(&m, d.Unhealthy) {
		m.Items = append(m.Items, digestRow(l, "msg_digest:unhealthy", t.Name, TableStatus(t.Table, l), t.Owners))
	}
	for _, t := range d.Tables[:min(len(d.Tables), digestRows)] {
		rules := locale.New("msg_digest:broken_rules", "count", t.Broken)
		rows := locale.New("msg_digest:bad_rows", "count", t.BadRows)
		m.Items = append(m.Items, chat.OneLine(l.Say("msg_digest:worst_table", "table", t.Name, "rules", rules, "before", t.Before, "rows", rows)))
	}
	period := d.Trend[len(d.Trend)-1]
	if open+late > 0 {
		m.Buttons = append(m.Buttons, statusButton)
	}
	if d.Watched[watch.Unhealthy]+d.Watched[watch.Unknown] > 0 {
		m.Buttons = append(m.Buttons, chat.NewButton(chat.Health, chat.Target{}))
	}
	switch {
	case len(m.Buttons) > 0, period.Passed+period.Fixed < period.Ended: // something needs attention, or never passed
		m.Tone = chat.Warn
	case period.Ended == 0 || period.Fixed+d.Unfinished > 0:
		m.Tone = chat.Neutral
	}
	return m
}

// firstRows returns the rows that a digest has room for, and counts the others as omitted.
func firstRows[T any](m *chat.Message, rows []T) []T {
	shown := min(len(rows), digestRows)
	m.Omitted += len(rows) - shown
	return rows[:shown]
}

func digestRow(l locale.Language, label locale.Code, name, status string, owners []string) string {
	ownedBy := l.Say("msg_digest:no_owner")
	if len(owners) > 0 {
		ownedBy = l.Say("msg_digest:owners", "names", locale.Names(owners...))
	}
	return chat.OneLine(withColon(l, l.Say(label), joined(" · ", name, status, ownedBy)))
}

func passRates(d digest.Digest, l locale.Language) []string {
	now, before := d.Trend[len(d.Trend)-1], d.Trend[len(d.Trend)-2]
	rates := locale.New("msg_digest:no_runs")
	if now.Ended > 0 {
		rates = locale.New("msg_digest:pass_rate", "rate", passRate(now))
	}
	if before.Ended > 0 {
		rates = locale.Join(locale.Semicolon, rates, locale.New("msg_digest:pass_rate_before", "rate", passRate(before)))
	}
	if now.Ended+d.Unfinished == 0 {
		return []string{rates.In(l)}
	}
	outcomes := l.Say("msg_digest:outcomes", "passed", now.Passed, "fixed", now.Fixed, "approved", now.Approved, "rejected", now.Rejected, "open", now.StillOpen())
	if d.Stale > 0 {
		outcomes = l.Say("msg_digest:with_stale", "outcomes", outcomes, "stale", d.Stale)
	}
	if d.Unfinished > 0 {
		outcomes = l.Say("msg_digest:with_unfinished", "outcomes", outcomes, "unfinished", d.Unfinished)
	}
	return []string{rates.In(l), outcomes}
}

// passRate rounds down to a tenth of a percent, so that 100% means every run.
func passRate(p jobs.Point) locale.Text {
	tenths := p.Passed * 1000 / p.Ended
	return locale.New("msg_digest:rate", "percent", float64(tenths)/10, "passed", p.Passed, "ended", p.Ended)
}
