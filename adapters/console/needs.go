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

// needsShown is how many of each sort of trouble the overview spells out.
const needsShown = 5

// needs is what waits for a person.
type needs struct {
	Items    []need
	Total    int
	More     []link
	RerunAll string // the command for all the runs that ended badly, if there are several
}

type need struct {
	Look, Name, Address string
	Standing, When      string
	Critical            bool
	Lines               []string
	Buttons             []chat.Button
	Acked               *jobs.Decision // so that a second person sees who is on it
	Mute                *alert.Mute
}

type link struct{ Label, Address string }

func (v *visit) needs(project string, keep func(*jobs.Job) bool) (n needs, err error) {
	runs, err := v.Summary.Attention(keep)
	if err != nil {
		return n, err
	}
	n.Total = len(runs.Unresolved) + len(runs.Approvals) + len(runs.Late)
	shown := needsShown
	if v.param("all") != "" {
		shown *= 10
	}
	for _, run := range slices.Concat(v.Runs.Read(firstOf(runs.Unresolved, shown)), firstOf(runs.Approvals, shown)) {
		item := v.runNeed(run)
		if run.Unresolved() {
			if item.Acked, item.Mute, err = v.Alerts.AckAndMute(run.Job); err != nil {
				return n, err
			}
		}
		n.Items = append(n.Items, item)
	}
	for _, run := range firstOf(runs.Late, shown) {
		late := v.runNeed(run)
		late.Look, late.Standing, late.Buttons = "warn", v.say("late", "已超时"), nil
		n.Items = append(n.Items, late)
	}
	if left := n.Total - len(n.Items); left > 0 && shown == needsShown {
		n.More = []link{{v.say("%d more runs", "另有 %d 个运行", left), v.with("all", "1")}}
	} else if left > 0 {
		n.More = []link{{Label: v.say("%d more runs; pick a project or search for a job", "另有 %d 个运行，请按项目或任务筛选", left)}}
	}
	if len(runs.Unresolved) > 1 && v.param("q") == "" {
		if n.RerunAll = "rerun --failed"; project != "" {
			n.RerunAll += " --project " + project
		}
	}
	err = v.addTableNeeds(&n, project)
	if v.param("q") == "" { // a search is for jobs and tables
		err = errors.Join(err, v.addAlertNeeds(&n, project), v.addLetterNeeds(&n))
	}
	return n, err
}

func (v *visit) runNeed(run jobs.Run) need {
	const lines = 3
	job := v.Flow.Subject(run).Job
	n := need{
		Look: lookOf(run), Name: run.Job, Address: here.Run(run.ID), Standing: render.RunStatus(run, v.language), When: render.When(run.Slot, v.language),
		Critical: job.Severity == jobs.Critical, Buttons: render.Buttons(job, run),
	}
	broken := render.Broken(run.Rules)
	for _, rule := range firstOf(broken, lines) {
		n.Lines = append(n.Lines, v.brokenRule(rule))
	}
	if len(broken) > lines {
		n.Lines = append(n.Lines, v.say("and %d more rules", "另有 %d 条规则", len(broken)-lines))
	}
	if reason := render.Lines(run.Reason.In(v.language)); len(broken) == 0 && len(reason) > 0 {
		n.Lines = []string{render.Capital(chat.Clip(reason[0], 200))}
	}
	return n
}

func (v *visit) addTableNeeds(n *needs, project string) error {
	var tables []*watch.Table
	for _, s := range v.Tables.Schemas() {
		if project != "" && s.Project != project {
			continue
		}
		if !s.Problem.IsZero() && contains(s.Name, v.param("q")) {
			n.Total++
			n.Items = append(n.Items, need{
				Look: "broken", Name: s.Name, Address: here.At("health", "schema", s.Name),
				Standing: v.say("cannot be read", "无法读取"), Lines: []string{chat.Clip(s.Problem.In(v.language), 200)},
			})
		}
		for i := range s.Tables {
			if t := &s.Tables[i]; t.State == watch.Unhealthy && contains(t.Name, v.param("q")) {
				tables = append(tables, t)
			}
		}
	}
	n.Total += len(tables)
	if left := len(tables) - needsShown; left > 0 {
		n.More = append(n.More, link{v.say("%d more unhealthy tables", "另有 %d 张异常表", left), here.At("health", "state", string(watch.Unhealthy))})
	}
	for _, t := range firstOf(tables, needsShown) {
		health, err := v.Tables.Describe(t)
		if err != nil {
			return err
		}
		table := need{
			Look: "bad", Name: t.Name, Address: here.Table(t.Name), Standing: render.TableStatus(t, v.language),
			Buttons: v.anomalyButtons(health), Acked: health.Acked, Mute: health.Mute,
		}
		for _, a := range t.Anomalies {
			table.Lines = append(table.Lines, render.Capital(a.Text.In(v.language)))
		}
		n.Items = append(n.Items, table)
	}
	return nil
}

func (v *visit) addAlertNeeds(n *needs, project string) error {
	open, err := v.Alerts.External()
	open = slices.DeleteFunc(open, func(e jobs.Event) bool { return project != "" && e.Subject.(jobs.Alert).Project != project })
	n.Total += len(open)
	if left := len(open) - needsShown; left > 0 {
		n.More = append(n.More, link{Label: v.say("%d more alerts from other systems", "另有 %d 条外部告警", left)})
	}
	for _, e := range firstOf(open, needsShown) {
		n.Items = append(n.Items, need{
			Look: "warn", Name: chat.Clip(e.Subject.Label(), 200), Standing: v.say("alert", "外部告警"), When: render.Moment(e.At.Truncate(time.Minute)),
			Critical: e.Subject.(jobs.Alert).Severity == jobs.Critical, Lines: firstOf(render.Lines(e.Subject.(jobs.Alert).Text), 1),
			Buttons: []chat.Button{chat.NewButton(chat.Ack, chat.OnAlert.Named(e.Subject.Name()))},
		})
	}
	return err
}

func (v *visit) addLetterNeeds(n *needs) error {
	dead, err := v.Alerts.Undelivered()
	n.Total += len(dead)
	for _, u := range firstOf(dead, needsShown) {
		n.Items = append(n.Items, need{
			Look: "broken", Name: u.To, Address: here.At("audit"), Standing: render.Plural(u.Count, "dead letter", "%d 条死信").In(v.language),
			Lines: []string{chat.Clip(u.Error, 200)}, Buttons: []chat.Button{chat.NewButton(chat.Resend, chat.OnChannel.Named(u.To))},
		})
	}
	return err
}
