package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	attemptsShown = 12
	blockersShown = 10
	logShown      = 100    // the last lines of the log
	planBytes     = 40_000 // the limit for paths and SQL
)

type runData struct {
	Run      jobs.Run
	Job      *jobs.Job // nil if the job was removed from the config
	Summary  chat.Message
	Output   []string  // the output of a job that has no rules
	Newer    *jobs.Run // the latest attempt, if this is not it
	Buttons  []chat.Button
	Note     bool // whether one of the buttons accepts a reason
	Acked    *jobs.Decision
	Mute     *alert.Mute
	Attempts []jobs.Run

	Blockers     []blocker
	MoreBlockers int

	Rules []ruleRow
	Pager pager
	Files []rows // the files that the job itself posted

	Plan    jobs.Plan
	PlanCut bool
	Log     []jobs.LogLine
	FullLog string // the address of the whole log
}

type blocker struct {
	view.Blocker
	Reason  string
	Buttons []chat.Button
}

// findAttempt returns the attempt that the path and ?attempt= name.
func findAttempt(v *visit) (jobs.Run, error) {
	id, _ := strconv.ParseUint(v.Param("id"), 10, 64) // no run has the id 0
	attempt, _ := strconv.ParseUint(v.query("attempt"), 10, 31)
	run, found := v.Runs.Get(jobs.Ref{ID: jobs.RunID(id), Attempt: int(attempt)})
	if !found {
		return run, cmp.Or(v.Flow.Err(), errNotFound)
	}
	return run, nil
}

func runPage(v *visit) error {
	run, err := findAttempt(v)
	if err != nil {
		return err
	}
	d := runData{Run: run, Job: v.Graph.Job(run.Job)}
	d.Summary = render.Summary(d.Job, run, v.language)
	if len(run.Rules) == 0 {
		d.Output = shortened(d.Summary).Items
	}
	latest, _ := v.Runs.Get(jobs.Ref{ID: run.ID})
	d.Attempts = lastAttempts(v, latest)
	if latest.Attempt == run.Attempt {
		if d.Acked, d.Mute, err = v.Alerts.AckAndMute(run.Job); err != nil {
			return err
		}
		d.Buttons = runButtons(d.Job, run, d.Acked != nil)
		d.Note = slices.ContainsFunc(d.Buttons, func(b chat.Button) bool { return takesNote(b.Verb) })
		v.back = here.Run(run.ID) // so that a rerun leads to the new attempt
		d.Blockers, d.MoreBlockers = blockersOf(v, run)
	} else {
		d.Newer = &latest
	}
	if d.Rules, d.Pager, err = ruleRows(v, run); err != nil {
		return err
	}
	if run.Post != nil {
		for _, name := range firstOf(run.Post.Files, previews) {
			d.Files = append(d.Files, previewRows(v, run, name, previewSize))
		}
	}
	d.Plan, d.PlanCut = planOf(v, run)
	d.Log = run.Log[max(len(run.Log)-logShown, 0):]
	d.FullLog = attemptAddress(run.Ref(), "log")
	return v.show("run", d)
}

// lastAttempts returns the last attempts of a run, newest first.
func lastAttempts(v *visit, latest jobs.Run) []jobs.Run {
	all := []jobs.Run{latest}
	for n := latest.Attempt - 1; n > 0 && len(all) < attemptsShown; n-- {
		if run, ok := v.Runs.Get(jobs.Ref{ID: latest.ID, Attempt: n}); ok {
			all = append(all, run)
		}
	}
	return all
}

// runButtons returns the buttons of a chat message, plus those that a message has no room for.
func runButtons(job *jobs.Job, run jobs.Run, acked bool) []chat.Button {
	buttons := render.Buttons(job, run)
	add := func(verb chat.Verb) {
		buttons = append(buttons, chat.NewButton(verb, render.AttemptTarget(job, run)))
	}
	switch {
	case job == nil:
	case run.Unresolved():
		if !acked {
			add(chat.Ack)
		}
		add(chat.Reject)
	case render.ToneOf(run) == chat.Good && job.Rerun.Allows(run):
		add(chat.Rerun)
	}
	return buttons
}

func blockersOf(v *visit, run jobs.Run) (shown []blocker, more int) {
	chain := v.Runs.Blockers(run)
	for _, b := range firstOf(chain, blockersShown) {
		shown = append(shown, blocker{Blocker: b})
	}
	if len(shown) > 0 && shown[0].Job != nil {
		root := &shown[0]
		if root.Run != nil {
			root.Reason = render.Summary(root.Job, *root.Run, v.language).Lead[0]
		}
		if root.Run != nil || root.Time.Before(jobs.DayStart(v.Now, 1)) {
			root.Buttons = render.BlockerButtons(root.Job, root.Time, root.Run)
		}
		if root.Run == nil || root.Run.ID != run.ID {
			root.Buttons = render.Previewed(root.Buttons) // they act on another run than the page's
		}
	}
	return shown, len(chain) - len(shown)
}

// planOf returns as much of an attempt's paths and SQL as a page has room for, without secrets.
func planOf(v *visit, run jobs.Run) (shown jobs.Plan, cut bool) {
	const perItem = 100 // bytes of markup
	plan, err := v.Runs.Plan(run)
	if err != nil {
		plan = jobs.Plan{{Label: locale.New("console:plan_failed"), Text: err.Error()}}
	}
	left := planBytes
	for _, item := range plan {
		if left <= 0 {
			return shown, true
		}
		label := item.Label.Map(func(name string) string { return chat.Clip(v.console.Redact(name), 200) })
		text := v.console.Redact(item.Text)
		shown = append(shown, jobs.PlanItem{Label: label, Text: chat.Clip(text, left)})
		left -= len(label.String()) + len(text) + perItem
	}
	return shown, left < -perItem
}

func runLog(v *visit) error {
	run, err := findAttempt(v)
	if err != nil {
		return err
	}
	v.Header("Content-Type", "text/plain; charset=utf-8")
	v.Status(http.StatusOK)
	for _, line := range run.Log {
		fmt.Fprintln(v.Writer, line.At.Format(time.DateTime), line.Text.In(v.language))
	}
	return nil
}

// brokenFirst puts the rules that did not pass before those that did.
func brokenFirst(rules []jobs.RuleResult) []jobs.RuleResult {
	return append(render.Broken(rules), slices.DeleteFunc(slices.Clone(rules), func(r jobs.RuleResult) bool { return r.State != jobs.RulePass })...)
}
