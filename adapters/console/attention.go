package console

import (
	"errors"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

// itemsShown is how many items of each kind the overview lists.
const itemsShown = 5

// attention is the list of what needs attention, at the top of the overview.
type attention struct {
	Items    []attentionItem
	Total    int
	More     []link
	RerunAll string // the command that reruns all unresolved runs, if there are several
}

type attentionItem struct {
	Style, Name, Address string
	Status, When         string
	Critical             bool
	Lines                []string
	Buttons              []chat.Button
	Acked                *jobs.Decision // so that others can see who is handling it
	Mute                 *alert.Mute
}

type link struct{ Label, Address string }

func (list *attention) fill(v *visit, project string, keep func(*jobs.Job) bool) error {
	err := errors.Join(list.addRuns(v, project, keep), list.addTables(v, project))
	if v.query("q") != "" { // a search is only for jobs and tables
		return err
	}
	return errors.Join(err, list.addAlerts(v, project), list.addDeadLetters(v))
}

func (list *attention) addRuns(v *visit, project string, keep func(*jobs.Job) bool) error {
	runs, err := v.Summary.Attention(keep)
	if err != nil {
		return err
	}
	list.Total = len(runs.Unresolved) + len(runs.Approvals) + len(runs.Late)
	shown := itemsShown
	if v.query("all") != "" {
		shown *= 10
	}
	for _, run := range slices.Concat(v.Runs.Read(firstOf(runs.Unresolved, shown)), firstOf(runs.Approvals, shown)) {
		item := runItem(v, run)
		if run.Unresolved() {
			if item.Acked, item.Mute, err = v.Alerts.AckAndMute(run.Job); err != nil {
				return err
			}
		}
		list.Items = append(list.Items, item)
	}
	for _, run := range firstOf(runs.Late, shown) {
		late := runItem(v, run)
		late.Style = "warn"
		late.Status = v.say("console:late")
		late.Buttons = nil
		list.Items = append(list.Items, late)
	}
	if left := list.Total - len(list.Items); left > 0 && shown == itemsShown {
		list.More = []link{{v.say("console:more_runs", "count", left), v.withQuery("all", "1")}}
	} else if left > 0 {
		list.More = []link{{Label: v.say("console:more_runs_filter", "count", left)}}
	}
	if len(runs.Unresolved) > 1 && v.query("q") == "" {
		list.RerunAll = "rerun --failed"
		if project != "" {
			list.RerunAll += " --project " + project
		}
	}
	return nil
}

func runItem(v *visit, run jobs.Run) attentionItem {
	const lines = 3
	job := v.Flow.Subject(run).Job
	item := attentionItem{
		Style: runStyle(run), Name: run.Job, Address: here.Run(run.ID), Status: render.RunStatus(run, v.language), When: render.When(run.Slot, v.language),
		Critical: job.Severity == jobs.Critical, Buttons: render.Buttons(job, run),
	}
	broken := render.Broken(run.Rules)
	for _, rule := range firstOf(broken, lines) {
		item.Lines = append(item.Lines, brokenRule(rule, v.language))
	}
	if len(broken) > lines {
		item.Lines = append(item.Lines, v.say("console:more_rules", "count", len(broken)-lines))
	}
	if reason := render.Lines(run.Reason.In(v.language)); len(broken) == 0 && len(reason) > 0 {
		item.Lines = []string{render.Capital(chat.Clip(reason[0], 200))}
	}
	return item
}

func (list *attention) addTables(v *visit, project string) error {
	var tables []*watch.Table
	for _, s := range v.Tables.Schemas() {
		if project != "" && s.Project != project {
			continue
		}
		if !s.Problem.IsZero() && contains(s.Name, v.query("q")) {
			list.Total++
			list.Items = append(list.Items, attentionItem{
				Style: "broken", Name: s.Name, Address: here.At("health", "schema", s.Name),
				Status: v.say("console:unreadable"), Lines: []string{chat.Clip(s.Problem.In(v.language), 200)},
			})
		}
		for i := range s.Tables {
			if t := &s.Tables[i]; t.State == watch.Unhealthy && contains(t.Name, v.query("q")) {
				tables = append(tables, t)
			}
		}
	}
	list.Total += len(tables)
	if left := len(tables) - itemsShown; left > 0 {
		list.More = append(list.More, link{v.say("console:more_tables", "count", left), here.At("health", "state", string(watch.Unhealthy))})
	}
	for _, t := range firstOf(tables, itemsShown) {
		health, err := v.Tables.Describe(t)
		if err != nil {
			return err
		}
		table := attentionItem{
			Style: "bad", Name: t.Name, Address: here.Table(t.Name), Status: render.TableStatus(t, v.language),
			Buttons: anomalyButtons(health), Acked: health.Acked, Mute: health.Mute,
		}
		for _, a := range t.Anomalies {
			table.Lines = append(table.Lines, render.Capital(a.Text.In(v.language)))
		}
		list.Items = append(list.Items, table)
	}
	return nil
}

func (list *attention) addAlerts(v *visit, project string) error {
	open, err := v.Alerts.External()
	open = slices.DeleteFunc(open, func(e jobs.Event) bool { return project != "" && e.Subject.(jobs.Alert).Project != project })
	list.Total += len(open)
	if left := len(open) - itemsShown; left > 0 {
		list.More = append(list.More, link{Label: v.say("console:more_alerts", "count", left)})
	}
	for _, e := range firstOf(open, itemsShown) {
		outside := e.Subject.(jobs.Alert)
		list.Items = append(list.Items, attentionItem{
			Style: "warn", Name: chat.Clip(outside.Label(), 200), Status: v.say("console:outside_alert"), When: render.Moment(e.At.Truncate(time.Minute)),
			Critical: outside.Severity == jobs.Critical, Lines: firstOf(render.Lines(outside.Text), 1),
			Buttons: []chat.Button{chat.NewButton(chat.Ack, chat.OnAlert.Named(outside.Name()))},
		})
	}
	return err
}

func (list *attention) addDeadLetters(v *visit) error {
	dead, err := v.Alerts.Undelivered()
	list.Total += len(dead)
	for _, u := range firstOf(dead, itemsShown) {
		list.Items = append(list.Items, attentionItem{
			Style: "broken", Name: u.To, Address: here.At("audit"), Status: v.say("console:dead_letters", "count", u.Count),
			Lines: []string{chat.Clip(u.Error, 200)}, Buttons: []chat.Button{chat.NewButton(chat.Resend, chat.OnChannel.Named(u.To))},
		})
	}
	return err
}
