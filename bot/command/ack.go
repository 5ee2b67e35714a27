package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var ackCommand = &spec{
	Command: syntax.Command{
		Name: "ack", Aliases: []string{"认领", "确认告警", "全部认领"}, Usage: "JOB|TABLE|ALERT [NOTE]", MaxArgs: syntax.NameAndText,
		Phrases: map[string]string{"ack all": ""},
		Flags:   flags{dateFlag, bizDateFlag, attemptFlag, sourceFlag, messageFlag},
	},
	help: "cmd_help:ack",
	who:  owners,
	act:  ack,
}

func ack(a *action) error {
	switch {
	case a.line.Has(sourceFlag):
		return ackOutage(a)
	case a.line.Has(messageFlag):
		return ackMessage(a)
	}
	found, err := a.find.incidentToActOn()
	if err != nil {
		return err
	}
	name := found.subject.Name()
	job := a.view.Graph.Job(jobs.Event{Subject: found.subject}.Job())
	open := len(found.Open) > 0
	if job != nil {
		if open, err = jobHasOpenAlert(a.query, job, found); err != nil {
			return err
		}
	}
	switch {
	case !open:
		return reply.Conflict("cmd_action:nothing_to_ack", "target", name)
	case found.Acked != nil:
		return reply.Conflict("cmd_action:already_acked", "who", found.Acked.By)
	}
	emitAck(a, found.subject)
	a.done("cmd_action:ack_done", "who", a.sender(), "target", name)

	// A platform may close a card that was tapped, so the answer repeats the card's other buttons.
	if _, isTable := found.subject.(jobs.TableSubject); isTable {
		a.reply.Offer(render.ExpectedButton(name, jobs.PayloadOf[jobs.TableHealth](found.Open[0].Event).Incident, false))
	} else if job != nil && a.line.Has(attemptFlag) {
		if run, exists, _ := a.find.latestRun(name); exists {
			a.reply.Offer(render.Buttons(job, run)...)
		}
	}
	return nil
}

func emitAck(a *action, subject jobs.Subject) {
	a.state.Emit(jobs.Event{Kind: jobs.EventAck, Subject: subject, By: new(a.decision())})
}

// jobHasOpenAlert reports whether a job, or its run on the command's date, has something to acknowledge. It refuses a stale button.
func jobHasOpenAlert(q *query, job *jobs.Job, found incident) (bool, error) {
	from, to, err := q.find.span(job)
	if err != nil {
		return false, err
	}
	if from.IsZero() {
		unresolved, err := q.view.Runs.Briefs(jobs.Query{Job: job.Name, States: view.BadStates, Undecided: true}, 1, q.view.SeesJob)
		return len(found.Open)+len(unresolved) > 0, err
	}
	run, exists := q.view.Flow.Last(job.Name, from, to)
	if !exists {
		return false, q.find.noRun(job.Name)
	}
	alerted := slices.ContainsFunc(found.Open, func(open alert.Problem) bool { return open.Event.Run().ID == run.ID })
	return alerted || run.Unresolved(), q.find.requireCurrentAttempt(q.view.Flow.TargetOf(run))
}

// ackOutage acknowledges every run that failed because one source could not be reached.
func ackOutage(a *action) error {
	s, err := selectAllowedRuns(a.query)
	if err != nil {
		return err
	}
	for _, t := range s.allowed {
		emitAck(a, jobs.JobSubject{Job: t.Job.Name})
	}
	a.done("cmd_action:ack_many_done", "who", a.sender(), "targets", runCount(len(s.allowed)))
	a.reply.Offer(render.OutageButton(s.allowed[0].Run.Down))
	countRuns(a.audit, s.allowed)
	a.audit.bulkResult("cmd_action:audit_ack_runs", "who", a.sender())
	return nil
}

// ackMessage acknowledges the alerts that a merged message lists and that are still open.
func ackMessage(a *action) error {
	message, err := mergedMessage(a.query)
	if err != nil {
		return err
	}
	open, err := a.find.incidents("")
	if err != nil {
		return err
	}
	listed := message.Lists()
	open = slices.DeleteFunc(open, func(i incident) bool { return i.Acked != nil || !listed(i.Incident) })
	if len(open) == 0 {
		return reply.Conflict("cmd_action:message_already_acked")
	}
	acked := 0
	for _, i := range open {
		if owner := a.view.Owner(i.subject); a.rights.may(owner) {
			emitAck(a, i.subject)
			a.audit.count(owner, 1)
			acked++
		}
	}
	if acked == 0 {
		return a.rights.refuse(a.view.Owner(open[0].subject))
	}
	noteSkipped(a.reply, len(open)-acked)
	a.done("cmd_action:ack_many_done", "who", a.sender(), "targets", locale.New("cmd_action:alerts", "count", acked))
	a.audit.bulkResult("cmd_action:audit_ack_alerts", "who", a.sender())
	// A platform may close a card that was tapped, and its runs still need to be fixed.
	if len(message.Attempts()) > 0 {
		a.reply.Offer(render.RerunListedButton(message.Name(), true))
	}
	return nil
}
