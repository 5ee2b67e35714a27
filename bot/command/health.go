package command

import (
	"cmp"
	"math"
	"slices"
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
	Command: syntax.New("health [SCHEMA|TABLE]", 1, "健康 健康度 健康状况", pageFlag),
	help:    "cmd_help:health",
	who:     viewers,
	read:    health,
}

var tableTones = map[watch.State]chat.Tone{watch.Unhealthy: chat.Bad, watch.Unknown: chat.Broken, watch.Healthy: chat.Good}

func health(q *query) error {
	q.page = q.view.Pages.At("health")
	if q.line.Arg(0) == "" {
		return schemaHealth(q, q.view.Tables.Schemas())
	}
	if schemas := q.view.Tables.SchemasNamed(chat.UnescapeName(q.line.Target())); len(schemas) > 0 {
		return schemaHealth(q, schemas)
	}
	return tableHealth(q)
}

func schemaHealth(q *query, schemas []*watch.Schema) error {
	r := q.reply
	if len(schemas) == 0 {
		r.addLead("cmd_health:nothing_watched")
		return nil
	}
	h := q.view.Tables.Health(schemas)
	r.setTitle("cmd_health:all_learning")
	if share, judged := h.Share(); judged {
		// It is rounded down, so that 100% means every table.
		r.setTitle("cmd_health:share_healthy", "percent", math.Floor(share*1000)/10)
	}
	var counts []locale.Text
	for _, state := range watch.States { // the worst comes first
		if h.Counts[state] > 0 {
			counts = append(counts, countOfState(h.Counts[state], render.TableStateName(state, r.Language)))
			r.Tone = cmp.Or(r.Tone, tableTones[state])
		}
	}
	r.addSentence(locale.Join(bar, counts...))
	for _, s := range schemas {
		switch {
		case !s.On:
			r.addLead("cmd_health:switched_off", "schema", s.Name, "who", s.Override.By.By, "time", minute(s.Override.By.At))
		case !s.Problem.IsZero():
			r.addLeadText(labelled(s.Name, s.Problem))
		case s.Checked.IsZero():
			r.addLead("cmd_health:not_read", "schema", s.Name)
		}
	}
	var failure error
	err := r.listPage(len(h.Tables), func(i int) locale.Text {
		t, err := q.view.Tables.Describe(h.Tables[i])
		failure = cmp.Or(failure, err)
		return tableLine(t, r.Language)
	})
	return cmp.Or(failure, err)
}

func tableLine(t view.TableHealth, l locale.Language) locale.Text {
	line := labelled(t.Name, render.TableStatus(&t.Table, l))
	var cause locale.Text
	switch {
	case t.State == watch.Learning:
		line = locale.New("cmd_health:progress", "state", line, "updates", t.Updates, "needed", anomaly.CompletenessUpdates)
	case t.State != watch.Unhealthy:
	case t.Cause != jobs.RootCause{Name: t.Name}:
		cause = locale.Verbatim(render.RootCause(t.Name, t.Cause, t.CauseUnknown, l))
	case t.CauseUnknown:
		line = locale.New("cmd_health:cause_unknown", "state", line)
	default:
		line = locale.New("cmd_health:is_root_cause", "state", line)
	}
	tables, downstream := len(t.Impact.Tables), len(t.Impact.Jobs)
	return locale.Join(locale.Dot, line, onlyIf(t.Mute != nil, "cmd_health:muted"), cause,
		onlyIf(tables+downstream > 0, "cmd_health:impact", "tables", tableCount(tables), "jobs", jobCount(downstream)),
		onlyIf(t.Rhythm.Every > 0, "cmd_health:frequency", "frequency", render.Frequency(t.Rhythm.Every, l)),
		onlyIf(!t.Checked.IsZero(), "cmd_health:checked_at", "time", t.Checked.Format("01-02 15:04")),
	)
}

func tableHealth(q *query) error {
	const loadsShown = 7
	table, err := q.requireTable()
	if err != nil {
		return err
	}
	t, err := q.view.Tables.Describe(table)
	loads, loadsErr := q.view.Tables.Loads(table, loadsShown)
	r := q.reply
	l := r.Language
	r.Title = labelled(t.Name, render.TableStatus(table, l)).In(l)
	describeAnomalies(r, table)
	if len(t.Anomalies) > 0 {
		r.Lead = append(r.Lead, render.RootCause(t.Name, t.Cause, t.CauseUnknown, l), render.Impact(t.Impact, l))
		r.addButtons(render.ExpectedButton(t.Name, t.Incident, false))
	}
	detectorState := func(state anomaly.State, needed int) any {
		if state == anomaly.Learning {
			return locale.New("cmd_health:learning", "updates", t.Updates, "needed", needed)
		}
		return render.TableStateName(watch.State(state), l)
	}
	r.addLead("cmd_health:freshness", "state", detectorState(t.Freshness, anomaly.FreshnessUpdates), "times",
		onlyIf(t.Rhythm.Every > 0 && !t.Rhythm.Next.IsZero(), "cmd_health:load_times",
			"frequency", render.Frequency(t.Rhythm.Every, l), "due", t.Rhythm.Due(time.DateOnly), "deadline", minute(t.Rhythm.Deadline)))
	r.addLead("cmd_health:completeness", "state", detectorState(t.Completeness, anomaly.CompletenessUpdates), "rows",
		onlyIf(t.Rows != anomaly.UnknownRows, "cmd_health:rows", "rows", t.Rows))
	for _, load := range slices.Backward(loads.Recent) {
		r.addItem(loadLine(load))
	}
	if !t.Checked.IsZero() {
		r.addFoot("cmd_health:check_times", "time", minute(t.Checked), "frequency", render.Frequency(t.PollEvery, l))
	}
	noteAckAndMute(r, t.Acked, t.Mute)
	r.offer(chat.Lineage, chat.OnTable.Named(t.Name))
	return cmp.Or(err, loadsErr)
}

// describeAnomalies says what is wrong with a table, if anything is.
func describeAnomalies(r *answer, table *watch.Table) {
	r.Tone = tableTones[table.State]
	r.addSentence(table.Problem)
	for _, a := range table.Anomalies {
		r.addSentence(a.Text)
	}
}

func loadLine(p anomaly.Point) locale.Text {
	load := locale.New("cmd_health:rows_added", "rows", p.Rows)
	switch {
	case p.Total:
		load = locale.New("cmd_health:reloaded", "rows", p.Rows)
	case p.Rows == anomaly.UnknownRows:
		load = locale.New("cmd_health:updated")
	case p.Rows < 0:
		load = locale.New("cmd_health:rows", "rows", p.Rows)
	}
	if p.Judged {
		load = locale.New("cmd_health:expected_range", "load", load, "low", p.Low, "high", p.High)
	}
	if p.Anomalous || p.Late {
		load = locale.New("cmd_health:unusual_load", "load", load)
	}
	return labelled(p.When(time.DateOnly), load)
}
