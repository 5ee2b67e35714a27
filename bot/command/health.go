package command

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

var healthCommand = &spec{
	Command: syntax.Command{Name: "health", Aliases: []string{"健康", "健康度", "健康状况"}, Usage: "[SCHEMA|TABLE]", MaxArgs: 1, Flags: flags{pageFlag}},
	help:    "cmd_help:health",
	who:     viewers,
	read:    health,
	link:    func(q *query) string { return cmp.Or(tableLink(q), q.view.Pages.At("health")) },
}

var tableTones = map[watch.State]chat.Tone{watch.Unhealthy: chat.Bad, watch.Unknown: chat.Broken, watch.Healthy: chat.Good}

func health(q *query) error {
	if q.line.Arg(0) == "" {
		return schemaHealth(q, q.view.Tables.Schemas())
	}
	if schemas := q.view.Tables.SchemasNamed(chat.UnescapeName(q.line.Target())); len(schemas) > 0 {
		return schemaHealth(q, schemas)
	}
	table, err := q.find.requireTable()
	if err != nil {
		return err
	}
	return tableHealth(q, table)
}

func schemaHealth(q *query, schemas []*watch.Schema) error {
	r := q.reply
	if len(schemas) == 0 {
		r.AddLead("cmd_health:nothing_watched")
		return nil
	}
	h := q.view.Tables.Health(schemas)
	r.Title = r.Say("cmd_health:all_learning")
	if share, judged := h.Share(); judged {
		// It is rounded down, so that 100% means every table.
		r.Title = r.Say("cmd_health:share_healthy", "percent", math.Floor(share*1000)/10)
	}
	var counts []string
	for _, state := range watch.States { // the worst comes first
		if h.Counts[state] > 0 {
			counts = append(counts, r.Say("cmd_status:count_of_state", "count", h.Counts[state], "state", render.TableStateName(state, r.Language)))
			r.Tone = cmp.Or(r.Tone, tableTones[state])
		}
	}
	if counts != nil {
		r.Lead = []string{strings.Join(counts, " | ")}
	}
	for _, s := range schemas {
		if problem := schemaProblem(s); !problem.IsZero() {
			r.Lead = append(r.Lead, locale.Join(locale.Colon, locale.Verbatim(s.Name), problem).In(r.Language))
		}
	}
	var failure error
	err := r.ListPage(len(h.Tables), func(i int) locale.Text {
		t, err := q.view.Tables.Describe(h.Tables[i])
		failure = cmp.Or(failure, err)
		return tableLine(t, r.Language)
	})
	return cmp.Or(failure, err)
}

// schemaProblem says why a schema's tables are not up to date, if they are not.
func schemaProblem(s *watch.Schema) locale.Text {
	switch {
	case !s.On:
		return locale.New("cmd_health:switched_off", "who", s.Override.By.By, "time", minute(s.Override.By.At))
	case s.Problem.IsZero() && s.Checked.IsZero():
		return locale.New("cmd_health:not_read")
	default:
		return s.Problem
	}
}

func tableLine(t view.TableHealth, l locale.Language) locale.Text {
	state := render.TableStatus(&t.Table, l)
	var cause string
	switch {
	case t.State == watch.Learning:
		state += fmt.Sprintf(" %d/%d", t.Updates, anomaly.CompletenessUpdates)
	case t.State != watch.Unhealthy:
	case t.Cause != (jobs.RootCause{Name: t.Name}):
		cause = render.RootCause(t.Name, t.Cause, t.CauseUnknown, l)
	case t.CauseUnknown:
		state = l.Say("cmd_health:cause_unknown", "state", state)
	default:
		state = l.Say("cmd_health:is_root_cause", "state", state)
	}
	parts := []locale.Text{locale.Join(locale.Colon, locale.Verbatim(t.Name), locale.Verbatim(state))}
	if t.Mute != nil {
		parts = append(parts, locale.New("cmd_health:muted"))
	}
	parts = append(parts, locale.Verbatim(cause))
	if len(t.Impact.Tables)+len(t.Impact.Jobs) > 0 {
		parts = append(parts, locale.New("cmd_health:impact", "tables", tableCount(len(t.Impact.Tables)), "jobs", jobCount(len(t.Impact.Jobs))))
	}
	if t.Rhythm.Every > 0 {
		parts = append(parts, locale.Verbatim(render.Frequency(t.Rhythm.Every, l)))
	}
	if !t.Checked.IsZero() {
		parts = append(parts, locale.New("cmd_health:checked_at", "time", t.Checked.Format("01-02 15:04")))
	}
	return locale.Join(locale.Dot, parts...)
}

func tableHealth(q *query, table *watch.Table) error {
	const loadsShown = 7
	t, err := q.view.Tables.Describe(table)
	loads, loadsErr := q.view.Tables.Loads(table, loadsShown)
	r := q.reply
	l := r.Language
	r.Tone = tableTones[t.State]
	r.Title = locale.Join(locale.Colon, locale.Verbatim(t.Name), locale.Verbatim(render.TableStatus(table, l))).In(l)
	if !t.Problem.IsZero() {
		r.Lead = render.Lines(render.Capital(t.Problem.In(l)))
	}
	for _, a := range t.Anomalies {
		r.Lead = append(r.Lead, render.Capital(a.Text.In(l)))
	}
	if len(t.Anomalies) > 0 {
		r.Lead = append(r.Lead, render.RootCause(t.Name, t.Cause, t.CauseUnknown, l), render.Impact(t.Impact, l))
		r.Offer(render.ExpectedButton(t.Name, t.Incident, false))
	}
	r.AddLead("cmd_health:freshness", "state", freshness(t, l))
	r.AddLead("cmd_health:completeness", "state", completeness(t, l))
	for _, load := range slices.Backward(loads.Recent) {
		r.Items = append(r.Items, loadLine(load, l))
	}
	if !t.Checked.IsZero() {
		r.AddFoot("cmd_health:check_times", "time", minute(t.Checked), "frequency", render.Frequency(t.PollEvery, l))
	}
	noteAckAndMute(r, t.Acked, t.Mute)
	r.Offer(chat.NewButton(chat.Lineage, chat.OnTable.Named(t.Name)))
	return cmp.Or(err, loadsErr)
}

func freshness(t view.TableHealth, l locale.Language) locale.Text {
	state := detectorState(t.Freshness, t.Updates, anomaly.FreshnessUpdates, l)
	if t.Rhythm.Every == 0 || t.Rhythm.Next.IsZero() {
		return state
	}
	return locale.New("cmd_health:load_times", "state", state,
		"frequency", render.Frequency(t.Rhythm.Every, l), "due", t.Rhythm.Due(time.DateOnly), "deadline", minute(t.Rhythm.Deadline))
}

func completeness(t view.TableHealth, l locale.Language) locale.Text {
	state := detectorState(t.Completeness, t.Updates, anomaly.CompletenessUpdates, l)
	if t.Rows == anomaly.UnknownRows {
		return state
	}
	return locale.New("cmd_health:row_count", "state", state, "rows", t.Rows)
}

func detectorState(state anomaly.State, updates, needed int, l locale.Language) locale.Text {
	if state == anomaly.Learning {
		return locale.New("cmd_health:learning", "updates", updates, "needed", needed)
	}
	return locale.Verbatim(render.TableStateName(watch.State(state), l))
}

func loadLine(p anomaly.Point, l locale.Language) string {
	var load locale.Text
	switch {
	case p.Total:
		load = locale.New("cmd_health:reloaded", "rows", p.Rows)
	case p.Rows == anomaly.UnknownRows:
		load = locale.New("cmd_health:updated")
	case p.Rows < 0:
		load = locale.New("cmd_health:rows_removed", "rows", p.Rows)
	default:
		load = locale.New("cmd_health:rows_added", "rows", p.Rows)
	}
	if p.Judged {
		load = locale.New("cmd_health:expected_range", "load", load, "low", p.Low, "high", p.High)
	}
	line := locale.Join(locale.Colon, locale.Verbatim(p.When(time.DateOnly)), load).In(l)
	if p.Anomalous || p.Late {
		line += " " + chat.Warn.Icon()
	}
	return line
}
