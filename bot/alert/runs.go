package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	"github.com/sluicebot/sluice/jobs/locale"
)

func onFinished(b *batch, e jobs.Event, incident *Incident) {
	run, found := b.reads.Attempt(e.Run())
	if !found {
		return
	}
	b.editMessages(e)
	advanceBackfills(b, e, run)
	job, profile := b.Graph.Job(e.Job()), b.Profile(e)
	profile.Project = run.Project
	routed := b.Routes.Now(profile, route.Event(run.State))
	switch {
	case run.Backfill != 0: // the backfill's own message covers it, in the channels that get that
		resolveRun(b, e, incident)
		if run.Unresolved() && run.Stopped == nil {
			b.notify(outsideBackfill(b, run.Backfill, routed), nil, e, asAlert)
		}
	case run.Stopped != nil:
		channels := slices.Concat(resolveRun(b, e, incident), b.Routes.Now(profile, route.Interrupted))
		b.notify(channels, run.Asked, e, asAnswer(run.Stopped, asUpdate))
	case job == nil: // it left the config while it ran, so nothing can be done about it
		notified := resolveRun(b, e, incident)
		if run.State.Bad() {
			b.notify(slices.Concat(notified, routed), nil, e, asAlert)
		}
	case run.State.Bad():
		raiseRun(b, incident, Problem{route.Event(run.State), e, run.Down}, run, true)
	default:
		onPassed(b, e, incident, run)
	}
}

// raiseRun raises the problem of a finished run. Two kinds are never only counted: a daily job's run,
// which has its own data and downstream runs, and a rerun, which has made the old buttons stale.
func raiseRun(b *batch, incident *Incident, p Problem, run jobs.Run, countable bool) {
	adoptFormat1Streak(b.reads, incident, run)
	countable = countable && !b.Graph.Job(run.Job).Daily() && run.Attempt <= run.Retry+1
	b.raise(incident, alarm{p, fingerprintOf(run), countable, run.Asked})
}

func onPassed(b *batch, e jobs.Event, incident *Incident, run jobs.Run) {
	job := b.Graph.Job(e.Job())
	delete(b.outages, job.Kind.Traits().Pool)
	weak := len(render.Broken(run.Rules)) > 0
	channels, policy, notes := resolveByPass(b, e, incident, weak)
	if weak {
		raiseRun(b, incident, Problem{Kind: route.Weak, Event: e}, run, len(notes) == 0)
		// Channels that were notified of the failure, but take no warnings, still need the recovery.
		warned := append(b.Routed(e, route.Weak), b.askedIn(run.Asked, job).Channel)
		if run.Asked != nil || !incident.muted(e.At) {
			b.notify(without(channels, func(name string) bool { return slices.Contains(warned, name) }), nil, e, policy, notes...)
		}
		return
	}
	var routed []string
	if _, isDigest := job.Kind.(*digest.Kind); isDigest || run.Post != nil {
		routed = b.Routed(e, route.Post)
		policy.RateLimit = asPost.RateLimit
	} else if run.Asked != nil {
		routed = b.Routed(e, route.Asked)
	}
	channels = slices.Concat(channels, routed, b.Routed(e, route.Passed))
	if run.Asked != nil || len(channels) > 0 && !b.suppress(incident, e) {
		b.notify(channels, run.Asked, e, asAnswer(run.Asked, policy), notes...)
	}
}

// resolveByPass resolves the problems that a pass fixes. It returns the channels that were notified
// of them, and how to announce the recovery. A pass with a warning does not fix a warning.
func resolveByPass(b *batch, e jobs.Event, incident *Incident, weak bool) (notified []string, policy outbox.Policy, notes []locale.Text) {
	policy = asUpdate
	streak, own := incident.Streak, ofRun(e)
	earlier := func(p Problem) bool { return p.Event.Kind == jobs.EventFinished && p.Event.Slot().Before(e.Slot()) }
	fixed := without(incident.Problems, func(p Problem) bool {
		// Earlier slots recover as a streak, so their recovery is announced only once.
		return weak && p.Kind == route.Weak || !own(p) && (!earlier(p) || streak.Count == 0)
	})
	if len(fixed) == 0 {
		return nil, policy, nil
	}
	if source := fixed[len(fixed)-1].Down; source != "" {
		policy.Group = "recovered:" + source
		delete(b.outages, source)
	}
	// An earlier slot stays open, and still escalates, only if other jobs may be waiting for it.
	waitedFor := len(b.Graph.Downstream(e.Job())) > 0
	notified = b.edit(incident).resolve(func(p Problem) bool { return own(p) || earlier(p) && (!waitedFor || p.Kind == route.Weak) })
	note := render.Recovered(streak.Count, streak.Since)
	if slices.ContainsFunc(fixed, own) {
		note = render.Fixed(waitedFor)
	}
	return notified, policy, append([]locale.Text{note}, stillOpen(incident)...)
}

// stillOpen says that a job has more failed runs, which may only have been counted.
func stillOpen(incident *Incident) []locale.Text {
	count := len(without(incident.Problems, func(p Problem) bool { return p.Event.Kind != jobs.EventFinished || p.Kind == route.Weak }))
	if count == 0 {
		return nil
	}
	return []locale.Text{render.StillOpen(incident.Subject.Name(), count, count >= maxProblems-1)}
}

// resolveRun resolves the problem of an event's run, and returns the channels that were notified of it.
func resolveRun(b *batch, e jobs.Event, incident *Incident) []string {
	if !incident.Has(e) {
		return nil
	}
	return b.edit(incident).resolve(ofRun(e))
}

func onDecision(b *batch, e jobs.Event, incident *Incident) {
	run, found := b.reads.Attempt(e.Run())
	advanceBackfills(b, e, run)
	if !found || e.By == nil {
		return
	}
	b.editMessages(e)
	channels := resolveRun(b, e, incident)
	if len(channels) == 0 {
		channels = b.Routed(e, route.Approval)
	}
	b.notify(channels, run.Asked, e, asAnswer(e.By, asUpdate), stillOpen(incident)...)
}

func onRerun(b *batch, e jobs.Event, _ *Incident) { b.editMessages(e) }

func onApprovalNeeded(b *batch, e jobs.Event, incident *Incident) {
	if run, found := b.reads.Attempt(e.Run()); found {
		b.raise(incident, alarm{Problem: Problem{Kind: route.Approval, Event: e}, fingerprint: hash(run.ID.String()), asker: run.Asked})
	}
}

func onLate(b *batch, e jobs.Event, incident *Incident) {
	job, late := b.Graph.Job(e.Job()), Problem{Kind: route.Late, Event: e}
	if job == nil {
		return
	}
	if !slices.ContainsFunc(incident.Problems, func(p Problem) bool { return p.SameAs(late) && p.Kind != route.Late }) {
		b.raise(incident, alarm{Problem: late, fingerprint: hash(string(e.Kind), e.Blocker().Job), countable: !job.Daily()})
		return
	}
	// The run's own failure or request stays its problem. If that was only counted, this is not announced either.
	announced := job.Daily() || incident.Streak.Suppressed == 0 || incident.Streak.NotifiedRun == e.Run().ID
	if !b.suppress(incident, e) && announced {
		channels := b.Routed(e, route.Late)
		b.noteNotified(incident, channels...)
		b.notify(channels, nil, e, late.policy())
	}
}

func onMissed(b *batch, e jobs.Event, _ *Incident) {
	b.notify(b.Routed(e, route.Missed), nil, e, outbox.Policy{Group: MissedGroup})
}
