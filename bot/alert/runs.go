package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func (b *batch) finished(e jobs.Event) {
	run, found := b.attempt(e.Run())
	if !found {
		return
	}
	b.refresh(e)
	job := b.Graph.Job(e.Job())
	subject := b.profile(e)
	subject.Project = run.Project
	switch {
	case run.Backfill != 0: // its backfill speaks for it, where that is heard
		b.close(e)
		if run.Unresolved() && run.Stopped == nil {
			b.tell(b.outsiders(run.Backfill, b.Routes.Now(subject, route.Event(run.State))), news{event: e, pace: outbox.Pace{Flow: flowAlerts}})
		}
	case run.Stopped != nil:
		told := b.close(e)
		b.tellAsker(slices.Concat(told, b.Routes.Now(subject, route.Interrupted)), run.Asked, news{event: e, pace: answering(run.Stopped, "")})
	case job == nil: // it left the config while it ran, so nothing can be done about it
		if told := b.close(e); run.State.Bad() {
			b.tell(slices.Concat(told, b.Routes.Now(subject, route.Event(run.State))), news{event: e, pace: outbox.Pace{Flow: flowAlerts}})
		}
	case run.State.Bad():
		b.raise(alarm{Problem{route.Event(run.State), e, run.Down}, signOf(run), recurs(job, run), run.Asked})
	default:
		b.passed(e, job, run)
	}
}

// recurs reports whether a run's trouble may be counted with that of the one before.
// Each day's run of a daily job has its own data and downstream runs, and a rerun
// has made the old buttons stale, so those are always told.
func recurs(job *jobs.Job, run jobs.Run) bool { return !job.Daily() && run.Attempt <= run.Retry+1 }

func (b *batch) passed(e jobs.Event, job *jobs.Job, run jobs.Run) {
	delete(b.outages, job.Kind.Traits().Pool)
	weak := len(render.Broken(run.Rules)) > 0
	told, n := b.mend(e, job, weak)
	subject := job.Profile()
	incident := b.incidents[e.Subject.IncidentKey()]
	muted := incident != nil && incident.muted(e.At) && run.Asked == nil
	var to []string
	switch {
	case weak:
		b.raise(alarm{Problem{Kind: route.Weak, Event: e}, signOf(run), recurs(job, run) && len(n.notes) == 0, run.Asked})
		// Those who heard of worse, and take no warnings, are still owed the mend.
		warned := b.Routes.Now(subject, route.Weak)
		if to, ok := b.askedIn(run.Asked, job.Name); ok {
			warned = append(warned, to.Channel)
		}
		if !muted {
			b.tell(slices.DeleteFunc(told, func(name string) bool { return slices.Contains(warned, name) }), n)
		}
		return
	case run.Post != nil || digestOf(job) != nil:
		to, n.pace.Flow = b.Routes.Now(subject, route.Post), flowPosts
	case run.Asked != nil:
		to = b.Routes.Now(subject, route.Asked)
	}
	if run.Asked != nil {
		n.pace = answering(run.Asked, n.pace.Group)
	}
	to = slices.Concat(told, to, b.Routes.Now(subject, route.Passed))
	if !muted {
		b.tellAsker(to, run.Asked, n)
	} else if len(to) > 0 {
		b.edit(incident.Key).Mute.Suppressed++
	}
}

// mend ends the trouble that a pass puts right, and returns the channels that had
// heard of it, with what to say. A pass with a warning puts no warning right.
func (b *batch) mend(e jobs.Event, job *jobs.Job, weak bool) ([]string, news) {
	n := news{event: e, pace: outbox.Pace{Flow: flowNews}}
	incident := b.incidents[e.Subject.IncidentKey()]
	if incident == nil {
		return nil, n
	}
	own := func(t Problem) bool { return t.Event.Run().ID == e.Run().ID }
	earlier := func(t Problem) bool { return t.Event.Kind == jobs.EventFinished && t.Event.Slot().Before(e.Slot()) }
	mended := slices.DeleteFunc(slices.Clone(incident.Open), func(t Problem) bool {
		// Earlier slots are mended only as a streak, and so only once.
		return weak && t.Kind == route.Weak || !own(t) && (!earlier(t) || incident.Streak.Count == 0)
	})
	if len(mended) == 0 {
		return nil, n
	}
	told, streak := slices.Clone(incident.Notified), incident.Streak
	if source := mended[len(mended)-1].Down; source != "" {
		n.pace.Group = "mended:" + source
		delete(b.outages, source)
	}
	// Where nothing waits for an earlier slot, the job's present health is all that
	// matters. Otherwise that slot stays open, and still escalates.
	waitedFor := len(b.Graph.Below(job.Name)) > 0
	b.edit(incident.Key).settle(func(t Problem) bool { return own(t) || earlier(t) && (!waitedFor || t.Kind == route.Weak) })
	if slices.ContainsFunc(mended, own) {
		n.notes = append(n.notes, render.Fixed(waitedFor))
	} else {
		n.notes = append(n.notes, render.Recovered(streak.Count, streak.Since))
	}
	n.notes = append(n.notes, stillOpen(incident)...)
	return told, n
}

// stillOpen says that a job has more bad runs, which may only have been counted.
func stillOpen(incident *Incident) []locale.Text {
	var count int
	for _, t := range incident.Open {
		if t.Event.Kind == jobs.EventFinished && t.Kind != route.Weak {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return []locale.Text{render.StillOpen(incident.About().Job(), count, count >= maxOpen-1)}
}

// close ends the trouble of an event's run, and returns the channels that had heard of it.
func (b *batch) close(e jobs.Event) (told []string) {
	incident := b.incidents[e.Subject.IncidentKey()]
	if incident == nil || incident.find(e.Run().ID) < 0 {
		return nil
	}
	told = slices.Clone(incident.Notified)
	b.edit(incident.Key).settle(func(t Problem) bool { return t.Event.Run().ID == e.Run().ID })
	return told
}

func (b *batch) decided(e jobs.Event) {
	run, found := b.attempt(e.Run())
	if !found || e.By == nil {
		return
	}
	b.refresh(e)
	to := b.close(e)
	if len(to) == 0 {
		to = b.Routes.Now(b.profile(e), route.Approval)
	}
	n := news{event: e, pace: answering(e.By, "")}
	if incident := b.incidents[e.Subject.IncidentKey()]; incident != nil {
		n.notes = stillOpen(incident)
	}
	b.tellAsker(to, run.Asked, n)
}

// refresh has all that tells of an event's run edited, where that can be.
func (b *batch) refresh(e jobs.Event) {
	b.refreshSummaries(e)
	b.reviseBundles(topicOf(e))
}

func (b *batch) refreshSummaries(e jobs.Event) {
	topic := topicOf(e)
	concerned, err := b.box.Concerned(topic)
	b.fail(err)
	for _, to := range concerned {
		if b.canEdit(to) {
			b.queueOnce(to, topic, news{event: jobs.Event{Kind: jobs.EventEditSummary, Subject: e.Subject}, pace: outbox.Pace{Optional: true, Edit: true}})
		}
	}
}

func (c *Config) canEdit(to outbox.Address) bool {
	channel, err := c.channel(to)
	return err == nil && channel.Abilities().Edits
}

func (b *batch) approvalNeeded(e jobs.Event) {
	if run, found := b.attempt(e.Run()); found {
		b.raise(alarm{Problem: Problem{Kind: route.Approval, Event: e}, sign: sign(e.Run().ID.String()), asked: run.Asked})
	}
}

func (b *batch) late(e jobs.Event) {
	job := b.Graph.Job(e.Job())
	if job == nil {
		return
	}
	t := Problem{Kind: route.Late, Event: e}
	incident := b.incidents[e.Subject.IncidentKey()]
	if incident == nil || incident.find(e.Run().ID) < 0 || incident.Open[incident.find(e.Run().ID)].Kind == route.Late {
		b.raise(alarm{Problem: t, sign: sign(string(e.Kind), blockerOf(e).Job), repeats: !job.Daily()})
		return
	}
	// The run's own failure or request stays its trouble. If that was only counted, so is this.
	switch b.edit(incident.Key); {
	case incident.muted(e.At):
		incident.Mute.Suppressed++
	case job.Daily() || incident.Streak.Suppressed == 0 || incident.Streak.NotifiedRun == e.Run().ID:
		to := b.Routes.Now(job.Profile(), route.Late)
		incident.Notified = b.Routes.Distinct(slices.Concat(incident.Notified, to))
		b.tell(to, news{event: e, pace: paceOf(t)})
	}
}

func (b *batch) missed(e jobs.Event) {
	b.tell(b.Routes.Now(b.profile(e), route.Missed), news{event: e, pace: outbox.Pace{Group: groupMissed}})
}

// answer sends files to the chat that asked for them. It has no topic, so that it
// waits behind nothing.
func (b *batch) answer(e jobs.Event) {
	if e.By == nil {
		return
	}
	to, _ := b.askedIn(e.By, e.Job())
	if c := b.Routes.At(e.By.Origin); c != nil && to.Channel == "" {
		to = outbox.Address{Channel: c.Name}
	}
	if to != (outbox.Address{}) && e.By.Origin.Platform != "" {
		b.queue(to, "", news{event: e, pace: outbox.Pace{Optional: e.Kind == jobs.EventChart}})
	}
}

func (b *batch) notice(e jobs.Event) {
	to := b.Routes.Operators("")
	if e.Job() != "" {
		to = b.Routes.Now(b.profile(e), route.Notice)
	}
	if channel := jobs.PayloadOf[jobs.Notice](e).Channel; channel != "" { // it names only the jobs that report there
		to = []string{channel}
	}
	b.tell(to, news{event: e, pace: outbox.Pace{Flow: flowAlerts}})
}
