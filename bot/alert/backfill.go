package alert

import (
	"maps"
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

func backfillKey(id jobs.BackfillID) string { return backfillPrefix + id.String() }

// backfill notes a backfill's start or cancellation. Its incident holds its first
// event, and counts its bad runs.
func (b *batch) backfill(e jobs.Event) {
	if incident := b.edit(backfillKey(jobs.PayloadOf[jobs.BackfillID](e))); len(incident.Open) == 0 {
		incident.Open = []Problem{{Kind: route.Backfill, Event: e}}
		b.left(jobs.PayloadOf[jobs.BackfillID](e))
	} else {
		b.backfills[jobs.PayloadOf[jobs.BackfillID](e)] = map[jobs.RunID]bool{}
	}
	b.moved[jobs.PayloadOf[jobs.BackfillID](e)] = true
}

// left returns the runs of an open backfill that have yet to end.
func (b *batch) left(id jobs.BackfillID) map[jobs.RunID]bool {
	if left, known := b.backfills[id]; known {
		return left
	}
	left := map[jobs.RunID]bool{}
	backfill, _, err := b.store.Backfill(id)
	b.fail(err)
	for _, id := range backfill.Runs {
		run, found, err := b.store.Run(id)
		if b.fail(err); found && !run.State.Done() {
			left[id] = true
		}
	}
	b.backfills[id] = left
	return left
}

// advanceBackfills notes a run's end in the backfills that hold it. Its event may
// name none of them, since a person may have rerun it by itself.
func (b *batch) advanceBackfills(e jobs.Event) {
	if e.Kind != jobs.EventFinished && e.Kind != jobs.EventApproved && e.Kind != jobs.EventRejected {
		return
	}
	for id, left := range b.backfills {
		if !left[e.Run().ID] && id != jobs.PayloadOf[jobs.BackfillID](e) {
			continue
		}
		run, _ := b.attempt(e.Run())
		if !run.State.Done() {
			continue // only its start was approved
		}
		delete(left, run.ID)
		b.moved[id] = b.moved[id] || b.firstTrouble(id, run)
	}
}

func (b *batch) firstTrouble(id jobs.BackfillID, run jobs.Run) bool {
	if !run.Unresolved() || run.Backfill != id || b.incidents[backfillKey(id)].Streak.Count > 0 {
		return false
	}
	b.edit(backfillKey(id)).Streak.Count++
	return true
}

// resumeBackfills finds what is left of each backfill that was open before a restart.
func (b *batch) resumeBackfills() {
	if b.backfills != nil {
		return
	}
	b.backfills = map[jobs.BackfillID]map[jobs.RunID]bool{}
	for _, incident := range b.incidents {
		if len(incident.Open) > 0 && incident.newest().Kind == route.Backfill {
			id := jobs.PayloadOf[jobs.BackfillID](incident.About())
			b.left(id)
			b.moved[id] = false
		}
	}
}

// followBackfills brings the message of each backfill that moved up to date. A
// channel that cannot edit hears only of the start, the first trouble and the end.
func (b *batch) followBackfills() {
	for _, id := range slices.Sorted(maps.Keys(b.moved)) {
		key, notable := backfillKey(id), b.moved[id]
		start := b.incidents[key].About()
		if len(b.left(id)) == 0 {
			b.edit(key).Open, notable = nil, true
			delete(b.backfills, id)
		}
		for _, to := range b.followers(start) {
			if notable {
				// A flow, for its pause: a short backfill would be over by the time its start is worded, and be told twice.
				b.queueOnce(to, key, news{event: start, pace: outbox.Pace{Flow: flowNews}})
			} else if b.canEdit(to) {
				b.queueOnce(to, key, news{event: start, pace: outbox.Pace{Group: key, Edit: true}}) // a group, for its pause
			}
		}
	}
}

func (b *batch) followers(start jobs.Event) []outbox.Address {
	return b.addresses(b.Routes.Now(b.profile(start), route.Backfill), start.By, start.Job())
}

// outsiders returns those of the channels that may not hear of a backfill, since the job
// that it began at does not report to them.
func (b *batch) outsiders(id jobs.BackfillID, channels []string) []string {
	// Its incident may be closed already, since the runs can end before their events are read.
	backfill, _, err := b.store.Backfill(id)
	b.fail(err)
	first := b.Graph.Job(backfill.Job)
	return slices.DeleteFunc(channels, func(name string) bool { return b.Routes.Shows(b.Routes.Channel(name), first) })
}
