package alert

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

const backfillPrefix = "backfill:"

// backfill follows the progress of a running backfill.
type backfill struct {
	// incident has the event of the start as its problem. Its streak is 1 once a run has failed.
	incident   *Incident
	unfinished map[jobs.RunID]bool // nil until it is loaded
	changed    bool                // its message is out of date
	notable    bool                // the change is worth a new message where there are no edits
}

// onBackfill notes that a backfill has started, or was cancelled.
func onBackfill(b *batch, e jobs.Event, _ *Incident) {
	id := jobs.PayloadOf[jobs.BackfillID](e)
	progress := &backfill{incident: b.incident(backfillPrefix+id.String(), e), changed: true, notable: true}
	b.backfills[id] = progress
	if progress.incident.IsOpen() {
		progress.unfinished = map[jobs.RunID]bool{}
	} else {
		b.edit(progress.incident).add(Problem{Kind: route.Backfill, Event: e})
		loadBackfill(b, id, progress)
	}
}

// eachBackfill does a step for each backfill that has changed.
func eachBackfill(b *batch, name string, step func(*batch, jobs.BackfillID, *backfill)) {
	for _, id := range slices.Sorted(maps.Keys(b.backfills)) {
		progress := b.backfills[id]
		if progress.changed {
			b.guard(fmt.Sprint(name, " of backfill ", id), progress.incident, func() { step(b, id, progress) })
		}
		if !progress.incident.IsOpen() {
			delete(b.backfills, id)
		}
	}
}

func loadBackfill(b *batch, id jobs.BackfillID, progress *backfill) {
	progress.unfinished = map[jobs.RunID]bool{}
	stored, _ := b.reads.Backfill(id)
	for _, runID := range stored.Runs {
		if run, found := b.reads.Run(runID); found && !run.State.Done() {
			progress.unfinished[runID] = true
		}
	}
}

// advanceBackfills notes a run's end in the backfills that contain it. The event may name
// none of them, since a person may have rerun the run by itself.
func advanceBackfills(b *batch, e jobs.Event, run jobs.Run) {
	if !run.State.Done() {
		return // only its start was approved
	}
	for id, progress := range b.backfills {
		if !progress.unfinished[run.ID] && id != jobs.PayloadOf[jobs.BackfillID](e) {
			continue
		}
		delete(progress.unfinished, run.ID)
		progress.changed = true
		if run.Unresolved() && run.Backfill == id && progress.incident.Streak.Count == 0 {
			b.edit(progress.incident).Streak.Count++
			progress.notable = true
		}
	}
}

// reportBackfill brings a backfill's message up to date. A channel that cannot edit messages
// gets only the start, the first failure and the end.
func reportBackfill(b *batch, _ jobs.BackfillID, progress *backfill) {
	key, start := progress.incident.Key, progress.incident.About()
	if len(progress.unfinished) == 0 {
		b.edit(progress.incident).drop()
		progress.notable = true
	}
	// The rate limit and the group are here for their short waits. Without them, a quick backfill
	// would be over by the time its start is composed, and its end would be announced twice.
	// Both are the backfill's own, because a merged message would leave its first message out of date.
	for _, to := range b.addresses(b.Routed(start, route.Backfill), start.By, start) {
		if progress.notable {
			b.queueOnce(to, key, start, outbox.Policy{RateLimit: key})
		} else if b.canEdit(to) {
			b.queueOnce(to, key, start, outbox.Policy{Group: key, Class: outbox.Edit})
		}
	}
	progress.changed = false
	progress.notable = false
}

// outsideBackfill returns those of the channels that get no message about a backfill, because
// its first job does not report to them.
func outsideBackfill(b *batch, id jobs.BackfillID, channels []string) []string {
	// This reads the store, because the backfill may have ended before its runs' events are handled.
	stored, _ := b.reads.Backfill(id)
	return without(channels, func(name string) bool { return b.Routes.Shows(b.Routes.Channel(name), b.Graph.Job(stored.Job)) })
}
