package alert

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

func (w *writer) shows(subject jobs.Owned) bool { return w.Routes.Shows(w.channel, subject) }

func (w *writer) schema(e jobs.Event) (piece, bool) {
	m := chat.Message{Language: w.l, Title: e.Subject.Label(), Lead: render.Lines(jobs.PayloadOf[jobs.Notice](e).Text.In(w.l))}
	return w.piece(m, "notices", "通知"), true
}

func (w *writer) table(e jobs.Event) (piece, bool) {
	board, news := w.Watched(), tableOf(e)
	others := w.sameCause(board, news)
	if len(news.Findings) == 0 {
		return w.tableMended(board, e, others), true
	} else if !tableOf(e).Recovery.IsZero() {
		return w.tablePartlyMended(e), true
	}
	others = slices.DeleteFunc(others, func(name string) bool { return news.Cause == jobs.RootCause{Name: name} })
	m := chat.Message{Language: w.l, Tone: chat.Bad, Title: news.Name, Mentions: w.owners(e)}
	for _, finding := range news.Findings {
		m.Lead = append(m.Lead, render.Capital(finding.In(w.l)))
	}
	cause, from := news.Cause, board.Node(news.Cause)
	if !isRoot(news) && (from == nil || !from.VisibleTo(w.shows)) {
		cause, from = jobs.RootCause{}, board.Node(jobs.RootCause{Name: news.Name})
	}
	m.Lead = append(m.Lead, render.RootCause(news.Name, cause, board.CauseUnknown(news.Name, cause), w.l))
	if cause.Job {
		w.showStuckRun(&m, from.Job)
	}
	impact := board.Impact(from, w.shows)
	impact.Tables = slices.DeleteFunc(impact.Tables, func(name string) bool { return name == news.Name })
	m.Lead = append(m.Lead, render.Impact(impact, w.l))
	if len(others) > 0 {
		m.Lead = append(m.Lead, w.l.Sprintf("Unhealthy of the same cause: %s (%s)", "同一原因导致异常：%s（%s）", render.Plural(len(others), "more table", "另有 %d 张表"), render.ShortList(others, w.l)))
	}
	table := board.Table(news.Name)
	if table != nil && table.Incident == news.Incident && len(table.Anomalies) > 0 {
		m.Buttons = append(m.Buttons, render.ExpectedButton(news.Name, news.Incident, len(others) > 0))
		w.offerAck(&m, e, 0, chat.OnTable.Named(news.Name))
	}
	p := w.piece(m, "unhealthy tables", "表异常")
	p.files = func(*chat.Message) []chat.File { return w.loadsChart(board, table) }
	return p, true
}

// sameCause returns the other tables that are unhealthy for a table's cause, of those that may be named here.
func (w *writer) sameCause(board *watch.Board, news *tableState) (names []string) {
	for _, other := range board.Caused(news.Cause) {
		if other.Name != news.Name && w.shows(board.Schema(other.Schema)) {
			names = append(names, other.Name)
		}
	}
	return names
}

// showStuckRun adds the run that a person must mend, with its buttons.
func (w *writer) showStuckRun(m *chat.Message, job *jobs.Job) {
	var stuck jobs.Brief
	w.fail(w.store.Scan(jobs.Query{Job: job.Name, States: watch.StuckStates, Undecided: true}, func(b jobs.Brief) bool {
		stuck = b
		return !b.State.Bad() // the newest that went wrong, or else the oldest that is open
	}))
	if run, ok := w.latest(stuck.Ref.ID); ok {
		m.Lead[len(m.Lead)-1] += " · " + render.When(run.Slot, w.l) + render.Colon(w.l) + render.RunStatus(run, w.l)
		m.Buttons = slices.DeleteFunc(render.Buttons(job, run), func(b chat.Button) bool { return b.Danger })
	}
}

func (w *writer) tableMended(board *watch.Board, e jobs.Event, others []string) piece {
	m := chat.Message{Language: w.l, Tone: chat.Good, Title: tableOf(e).Name, Lead: []string{tableOf(e).Recovery.In(w.l)}}
	if len(others) > 0 {
		m.Lead = append(m.Lead, w.l.Sprintf("Yet to catch up: %s (%s)", "尚未恢复：%s（%s）", render.Plural(len(others), "table", "%d 张表"), render.ShortList(others, w.l)))
	} else if len(board.Caused(tableOf(e).Cause)) == 0 && !isRoot(tableOf(e)) {
		m.Lead = append(m.Lead, w.l.Sprintf("No table is left unhealthy of the same cause.", "同一原因导致的异常已全部恢复。"))
	}
	if tableOf(e).Adopted {
		m.Tone = chat.Warn
		return w.piece(m, "new baselines", "新基线")
	}
	return w.piece(m, "recovered", "已恢复")
}

func (w *writer) tablePartlyMended(e jobs.Event) piece {
	m := chat.Message{Language: w.l, Tone: chat.Warn, Title: tableOf(e).Name, Lead: []string{tableOf(e).Recovery.In(w.l)}}
	for _, finding := range tableOf(e).Findings {
		m.Lead = append(m.Lead, w.l.Sprintf("Still open: %s", "仍有异常：%s", finding))
	}
	return w.piece(m, "partly recovered", "部分恢复")
}

// loadsChart draws a table's last loads, where the channel shows pictures. The alert
// goes without one that cannot be drawn.
func (w *writer) loadsChart(board *watch.Board, table *watch.Table) []chat.File {
	const shown = 28
	if table == nil || !w.channel.Abilities().Images {
		return nil
	}
	var overdue time.Time
	if table.Freshness == anomaly.Unhealthy {
		overdue = table.Rhythm.Next
	}
	var picture []byte
	model, err := board.Model(table)
	if err == nil {
		picture, err = chart.Loads(model.Recent(shown), overdue)
	}
	if err != nil {
		w.log.Error("cannot draw a table's chart", "table", table.Name, "error", err)
		return nil
	}
	return w.scratchFile("loads.png", w.l.Sprintf("%s: rows per load in green, the expected band in grey, anomalies in red",
		"%s：绿色为每次更新的行数，灰色为预期范围，红色为异常", table.Name), picture)
}

// concerned returns the job of an event or, for a table's alert, those that stand for
// its schema and the schemas below its cause: that one alert is all that their owners get.
func (w *writer) concerned(e jobs.Event) (all []jobs.Owned) {
	if job := w.owned(e); job != nil {
		all = append(all, job)
	}
	if len(jobs.PayloadOf[jobs.TableHealth](e).Findings) == 0 {
		return all
	}
	board := w.Watched()
	if cause := board.Node(tableOf(e).Cause); cause != nil {
		below, _ := lineage.Walk(cause, lineage.Downstream, watch.MaxImpact, watch.MaxImpact)
		for _, node := range below {
			if keeper := node.Scopes[0]; node.Job == nil && !slices.Contains(all, keeper) && board.Table(node.Name) != nil && w.shows(keeper) {
				all = append(all, keeper)
			}
		}
	}
	return all
}
