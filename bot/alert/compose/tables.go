package compose

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/render/chart"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// maySeeSchema reports whether the channel may get an event about a watched schema or its table.
// While watching is off, the only message is that a person turned it off.
func maySeeSchema(w *writer, e jobs.Event) bool {
	schema, found := w.Owned(e).(*watch.Schema)
	return found && (schema.On || e.Kind == jobs.EventSchema && e.By != nil) && w.shows(schema)
}

func schemaNotice(w *writer, e jobs.Event) *message {
	if !maySeeSchema(w, e) {
		return nil
	}
	text := jobs.PayloadOf[jobs.Notice](e).Text.In(w.l)
	return labelled(chat.Message{Language: w.l, Title: e.Subject.Label(), Lead: render.Lines(text)}, "alert:label_notices")
}

func table(w *writer, e jobs.Event) *message {
	if !maySeeSchema(w, e) {
		return nil
	}
	board, health := w.Watched(), e.Health()
	var others []string // the visible tables with the same cause
	for _, other := range board.Caused(health.Cause) {
		if other.Name != e.Subject.Name() && w.shows(board.Schema(other.Schema)) {
			others = append(others, other.Name)
		}
	}
	if len(health.Findings) > 0 && health.Recovery.IsZero() {
		return unhealthyTable(w, board, e, others)
	}

	m := chat.Message{Language: w.l, Tone: chat.Warn, Title: e.Subject.Name(), Lead: []string{health.Recovery.In(w.l)}}
	switch {
	case len(health.Findings) > 0:
		for _, finding := range health.Findings {
			m.Lead = append(m.Lead, w.l.Say("alert:table_still_wrong", "finding", finding))
		}
		return labelled(m, "alert:label_partly_recovered")
	case len(others) > 0:
		m.Lead = append(m.Lead, w.l.Say("alert:tables_not_recovered", "count", len(others), "tables", render.FirstNames(others)))
	case len(board.Caused(health.Cause)) == 0 && !e.IsRootCause():
		m.Lead = append(m.Lead, w.l.Say("alert:tables_all_recovered"))
	}
	if health.Adopted {
		return labelled(m, "alert:label_new_baselines")
	}
	m.Tone = chat.Good
	return labelled(m, "alert:label_recovered")
}

// unhealthyTable says what is wrong and why, then what it affects. Its buttons say what to do.
func unhealthyTable(w *writer, board *watch.Board, e jobs.Event, others []string) *message {
	name, health := e.Subject.Name(), e.Health()
	m := labelled(chat.Message{Language: w.l, Tone: chat.Bad, Title: name, Mentions: w.owners(e)}, "alert:label_unhealthy")
	for _, finding := range health.Findings {
		m.Lead = append(m.Lead, render.Capital(finding.In(w.l)))
	}

	cause, root := health.Cause, board.Node(health.Cause)
	if !e.IsRootCause() && (root == nil || !root.VisibleTo(w.shows)) {
		cause, root = jobs.RootCause{}, board.Node(jobs.RootCause{Name: name})
	}
	causeLine := render.RootCause(name, cause, board.CauseUnknown(name, cause), w.l)
	if cause.Job {
		if run, found := stuckRun(w, root.Job); found {
			causeLine = w.l.Say("alert:cause_with_run", "cause", causeLine, "slot", render.Slot(run.Slot), "status", render.Status(run))
			m.Buttons = render.Previewed(slices.DeleteFunc(render.Buttons(root.Job, run), func(b chat.Button) bool { return b.Danger }))
		}
	}
	impact := board.Impact(root, w.shows)
	impact.Tables = slices.DeleteFunc(impact.Tables, func(other string) bool { return other == name })
	m.Lead = append(m.Lead, causeLine, render.Impact(impact, w.l))

	others = slices.DeleteFunc(others, func(other string) bool { return health.Cause == jobs.RootCause{Name: other} })
	if len(others) > 0 {
		m.Lead = append(m.Lead, w.l.Say("alert:tables_same_cause", "count", len(others), "tables", render.FirstNames(others)))
	}
	if t := board.Table(name); t != nil {
		if t.Incident == health.Incident && len(t.Anomalies) > 0 {
			m.Buttons = append(m.Buttons, render.ExpectedButton(name, health.Incident, len(others) > 0))
			w.offerAck(&m.Message, e, chat.OnTable.Named(name))
		}
		m.files = func() []chat.File {
			return picture(w, "loads.png", w.l.Say("alert:loads_chart", "table", name), func() ([]byte, error) { return drawLoads(board, t) })
		}
	}
	return m
}

// stuckRun returns the run of a job that needs a person: the newest that failed, or else the oldest that is open.
func stuckRun(w *writer, job *jobs.Job) (jobs.Run, bool) {
	var stuck jobs.RunID
	w.fail(w.store.Scan(jobs.Query{Job: job.Name, States: watch.StuckStates, Undecided: true}, func(b jobs.RunSummary) bool {
		stuck = b.Ref.ID
		return !b.State.Bad()
	}))
	return w.reads.Run(stuck)
}

func drawLoads(board *watch.Board, t *watch.Table) ([]byte, error) {
	const loadsShown = 28
	model, err := board.Model(t)
	if err != nil {
		return nil, err
	}
	var overdue time.Time
	if t.Freshness == anomaly.Unhealthy {
		overdue = t.Rhythm.Next
	}
	return chart.Loads(model.Recent(loadsShown), overdue)
}

// downstreamOwners returns the owners of the visible schemas downstream of an unhealthy table's
// root cause. The table's alert is the only one that they get.
func downstreamOwners(w *writer, e jobs.Event) (owners []string) {
	if len(e.Health().Findings) == 0 {
		return nil
	}
	board := w.Watched()
	root := board.Node(e.Health().Cause)
	if root == nil {
		return nil
	}
	downstream, _ := lineage.Walk(root, lineage.Downstream, watch.MaxImpact, watch.MaxImpact)
	seen := map[jobs.Owned]bool{}
	for _, node := range downstream {
		if schema := node.Scopes[0]; node.Job == nil && !seen[schema] && board.Table(node.Name) != nil && w.shows(schema) {
			seen[schema] = true
			owners = append(owners, schema.Profile().Owners...)
		}
	}
	return owners
}
