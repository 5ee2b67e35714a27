package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
)

var ackCommand = &spec{
	Command: syntax.New("ack JOB|TABLE|ALERT [NOTE]", syntax.NameAndText, "认领 确认告警 全部认领", dateFlag, bizDateFlag, attemptFlag, sourceFlag, messageFlag),
	help:    "cmd_help:ack",
	who:     owners,
	act:     ack,
}

func ack(a *action) error {
	switch {
	case a.line.Has(sourceFlag):
		return ackOutage(a)
	case a.line.Has(messageFlag):
		return ackMessage(a)
	}
	found, err := a.incidentToActOn()
	if err != nil {
		return err
	}
	name := found.Name()
	_, isJob := found.Subject.(jobs.JobSubject)
	open := found.IsOpen()
	if isJob {
		open, err = jobHasOpenAlert(a, found)
	}
	switch {
	case err != nil:
		return err
	case !open:
		return conflict("cmd_action:nothing_to_ack", "target", name)
	case found.Acked != nil:
		return conflict("cmd_action:already_acked", "who", found.Acked.By)
	}
	a.emit(jobs.EventAck, found.Subject, nil)
	a.done("cmd_action:ack_done", "who", a.sender, "target", name)

	// A platform may close a card that was tapped, so the answer repeats the card's other buttons.
	if found.target().Kind == chat.OnTable {
		a.reply.addButtons(render.ExpectedButton(name, found.About().Health().Incident, false))
	} else if run, exists := a.latestRun(name); exists && isJob && a.line.Has(attemptFlag) {
		a.reply.addButtons(render.Buttons(a.view.Graph.Job(name), run)...)
	}
	return nil
}

// jobHasOpenAlert reports whether a job, or its run on the command's date, has something to acknowledge. It refuses a stale button.
func jobHasOpenAlert(a *action, found incident) (bool, error) {
	job := found.Name()
	if a.date == nil {
		unresolved, err := a.view.Runs.Summaries(jobs.Query{Job: job, States: view.BadStates, Undecided: true}, 1, a.view.SeesJob)
		return found.IsOpen() || len(unresolved) > 0, err
	}
	run, exists := a.latestRun(job)
	if !exists {
		return false, a.noRun(job)
	}
	alerted := found.Has(jobs.Event{Subject: jobs.RunSubject(run)})
	return alerted || run.Unresolved(), a.requireCurrentAttempt(a.view.Flow.TargetOf(run))
}

// ackOutage acknowledges every run that failed because one source could not be reached.
func ackOutage(a *action) error {
	s, err := selectAllowedRuns(a)
	if err != nil {
		return err
	}
	for _, t := range s.allowed {
		a.emit(jobs.EventAck, jobs.JobSubject{Job: t.Job.Name}, nil)
	}
	a.done("cmd_action:ack_runs_done", "who", a.sender, "count", len(s.allowed))
	a.reply.addButtons(render.OutageButton(s.allowed[0].Run.Down))
	a.audit.countRuns(s.allowed)
	return nil
}

// ackMessage acknowledges the alerts that a merged message lists and that are still open.
func ackMessage(a *action) error {
	message, err := mergedMessage(a)
	if err != nil {
		return err
	}
	listed := message.Lists()
	open, err := a.incidents("", func(i incident) bool { return i.Acked == nil && listed(i.Incident) })
	if len(open) == 0 || err != nil {
		return cmp.Or(err, conflict("cmd_action:message_already_acked"))
	}
	for _, i := range open {
		if owner := a.view.Owner(i.Subject); a.rights.may(owner) {
			a.emit(jobs.EventAck, i.Subject, nil)
			a.audit.count(owner, 1)
		}
	}
	acked := len(a.events)
	if acked == 0 {
		return a.rights.refuse(a.view.Owner(open[0].Subject))
	}
	noteSkipped(a.reply, len(open)-acked)
	a.done("cmd_action:ack_alerts_done", "who", a.sender, "count", acked)
	// A platform may close a card that was tapped, and its runs still need to be fixed.
	if len(message.Attempts()) > 0 {
		a.reply.addButtons(render.RerunListedButton(message.Name(), true))
	}
	return nil
}
