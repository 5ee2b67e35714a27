package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// handlers says what to do about each kind of event. A handler gets the incident of the event's
// subject, which may be empty. It must call batch.edit before it changes an incident.
var handlers = map[jobs.EventKind]func(*batch, jobs.Event, *Incident){
	jobs.EventFinished:       onFinished,
	jobs.EventApproved:       onDecision,
	jobs.EventRejected:       onDecision,
	jobs.EventRerun:          onRerun,
	jobs.EventApprovalNeeded: onApprovalNeeded,
	jobs.EventLate:           onLate,
	jobs.EventStuck:          onLate,
	jobs.EventHeld:           onLate,
	jobs.EventMissed:         onMissed,
	jobs.EventBackfill:       onBackfill,
	jobs.EventDetails:        onFileRequest,
	jobs.EventChart:          onFileRequest,
	jobs.EventNotice:         onNotice,
	jobs.EventAlert:          onExternalAlert,
	jobs.EventTable:          onTable,
	jobs.EventSchema:         onSchema,
	jobs.EventAck:            onAck,
	jobs.EventMute:           onMute,
	jobs.EventUnmute:         onUnmute,
	jobs.EventResend:         onResend,
}

// state is the stored incidents, and what can be worked out again after a restart.
type state struct {
	incidents map[string]*Incident
	nextDue   time.Time // no incident is due before it
	causes    causeIndex
	backfills map[jobs.BackfillID]*backfill
	// outages holds, for each source that is down, the addresses that were notified of it.
	outages map[string][]outbox.Address
}

func newState(stored []Incident) *state {
	s := &state{
		incidents: map[string]*Incident{}, causes: causeIndex{},
		backfills: map[jobs.BackfillID]*backfill{}, outages: map[string][]outbox.Address{},
	}
	for _, incident := range stored {
		s.incidents[incident.Key] = &incident
		s.causes.add(&incident)
		if incident.isBackfill() {
			s.backfills[jobs.PayloadOf[jobs.BackfillID](incident.About())] = &backfill{incident: &incident, changed: true}
		}
	}
	return s
}

// incident returns the incident with a key. If there is none, it returns an empty one.
func (s *state) incident(key string, e jobs.Event) *Incident {
	if incident := s.incidents[key]; incident != nil {
		return incident
	}
	return newIncident(key, e)
}

// batch is the work of one transaction. After an error from the store it goes on with zero
// values, and is not committed.
type batch struct {
	*state
	*Config
	*Service
	box   *outbox.Outbox
	reads *flow.View
	now   time.Time

	changed    map[string]*Incident
	deliveries []outbox.Delivery
	queued     map[onceKey]bool
	notResent  map[uint64]outbox.Delivery // what is left of each dead letter that was resent
	err        error
}

func (s *Service) newBatch(state *state, box *outbox.Outbox) *batch {
	config := s.config()
	return &batch{
		state: state, Config: config, Service: s, box: box, reads: flow.NewView(config.Graph, s.store), now: s.clock.Now(),
		changed: map[string]*Incident{}, queued: map[onceKey]bool{}, notResent: map[uint64]outbox.Delivery{},
	}
}

func (b *batch) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *batch) handle(events []jobs.Event) {
	eachBackfill(b, "the start", loadBackfill)
	for _, e := range events {
		b.guard(fmt.Sprintf("event %d (%s %s)", e.Seq, e.Kind, e.Job()), nil, func() {
			if handler := handlers[e.Kind]; handler != nil {
				handler(b, e, b.incident(e.Subject.IncidentKey(), e))
			}
		})
	}
	eachBackfill(b, "the progress", reportBackfill)
	// Timers wait until all events are read, because one of those may be an ack that stops an escalation.
	if len(events) < batchSize {
		for _, incident := range b.takeDue(b.now) {
			b.guard(fmt.Sprintf("the timer of %s at %s", incident.Key, incident.due()), incident, func() { onTimer(b, incident) })
		}
	}
}

// edit marks an incident as changed, so that it is saved with the batch.
func (b *batch) edit(incident *Incident) *Incident {
	incident.Updated = b.now
	b.incidents[incident.Key] = incident
	b.changed[incident.Key] = incident
	return incident
}

func (b *batch) commit(events []jobs.Event) error {
	if len(events)+len(b.changed)+len(b.deliveries) == 0 {
		return nil
	}
	var change Change
	if len(events) > 0 {
		change.Consumed = events[len(events)-1].Seq
	}
	for key, incident := range b.changed {
		if incident.isEmpty() {
			delete(b.incidents, key)
			change.Closed = append(change.Closed, key)
		} else {
			b.expect(incident.due())
			change.Incidents = append(change.Incidents, *incident)
		}
	}
	stillDead := without(slices.Collect(maps.Values(b.notResent)), func(d outbox.Delivery) bool { return len(d.Items) == 0 })
	return b.box.Enqueue(b.deliveries, func(queued outbox.Change) error {
		change.Outbox = queued
		change.Outbox.Put = slices.Concat(queued.Put, stillDead)
		return b.store.CommitAlerts(change)
	})
}

// without returns a copy of a slice, less the elements that drop picks.
func without[T any](all []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), drop)
}
