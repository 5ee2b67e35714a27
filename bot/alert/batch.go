package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// memory is the stored incidents, and what can be worked out again after a restart.
type memory struct {
	incidents map[string]*Incident
	next      time.Time                               // no incident is due before it
	caused    map[jobs.RootCause]map[*Incident]bool   // the tables' incidents
	outages   map[string]uint64                       // by source: the event that began it
	backfills map[jobs.BackfillID]map[jobs.RunID]bool // the runs that have yet to end; nil until the first batch
}

func recall(store Store) (*memory, error) {
	stored, err := store.Incidents("")
	if err != nil {
		return nil, fmt.Errorf("read incidents: %w", err)
	}
	m := &memory{incidents: map[string]*Incident{}, caused: map[jobs.RootCause]map[*Incident]bool{}, outages: map[string]uint64{}}
	for _, incident := range stored {
		m.incidents[incident.Key] = &incident
		m.expect(incident.due())
		m.index(&incident)
	}
	return m, nil
}

func (m *memory) expect(at time.Time) {
	if m.next.IsZero() || at.Before(m.next) {
		m.next = at
	}
}

// batch is the work of one transaction. After the first error from the store it
// goes on with zero values, and commits nothing.
type batch struct {
	*memory
	*Config
	store Store
	box   *outbox.Outbox
	now   time.Time

	consumed   uint64
	changed    map[string]bool
	deliveries []outbox.Delivery
	once       map[owed]bool
	moved      map[jobs.BackfillID]bool // the backfills that had events; true if one is worth a message
	revived    map[uint64]bool
	stillDead  map[uint64]outbox.Delivery // what is left of the merged letters that were resent in part
	err        error
}

// owed identifies a message that says how things stand, of which one at a time is enough.
type owed struct {
	to    outbox.Address
	topic string
	kind  jobs.EventKind
}

func newBatch(m *memory, store Store, box *outbox.Outbox, config *Config, now time.Time) *batch {
	return &batch{
		memory: m, Config: config, store: store, box: box, now: now,
		changed: map[string]bool{}, once: map[owed]bool{}, moved: map[jobs.BackfillID]bool{}, revived: map[uint64]bool{},
		stillDead: map[uint64]outbox.Delivery{},
	}
}

// handlers holds what is done about each kind of event.
var handlers = map[jobs.EventKind]func(*batch, jobs.Event){
	jobs.EventFinished:       (*batch).finished,
	jobs.EventApproved:       (*batch).decided,
	jobs.EventRejected:       (*batch).decided,
	jobs.EventRerun:          (*batch).refresh,
	jobs.EventApprovalNeeded: (*batch).approvalNeeded,
	jobs.EventLate:           (*batch).late,
	jobs.EventStuck:          (*batch).late,
	jobs.EventHeld:           (*batch).late,
	jobs.EventMissed:         (*batch).missed,
	jobs.EventBackfill:       (*batch).backfill,
	jobs.EventDetails:        (*batch).answer,
	jobs.EventChart:          (*batch).answer,
	jobs.EventNotice:         (*batch).notice,
	jobs.EventAlert:          (*batch).outside,
	jobs.EventTable:          (*batch).table,
	jobs.EventSchema:         (*batch).schema,
	jobs.EventAck:            (*batch).ack,
	jobs.EventMute:           (*batch).mute,
	jobs.EventUnmute:         (*batch).unmute,
	jobs.EventResend:         (*batch).resend,
}

func (b *batch) handle(e jobs.Event) {
	if handler := handlers[e.Kind]; handler != nil {
		handler(b, e)
	}
	b.advanceBackfills(e)
}

func (b *batch) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *batch) attempt(ref jobs.Ref) (jobs.Run, bool) {
	run, found, err := b.store.Attempt(ref)
	b.fail(err)
	return run, found
}

// edit returns the incident with this key, which is made if need be, and will be saved.
func (b *batch) edit(key string) *Incident {
	incident := b.incidents[key]
	if incident == nil {
		incident = &Incident{Key: key}
		b.incidents[key] = incident
	}
	incident.Updated, b.changed[key] = b.now, true
	return incident
}

func (b *batch) commit() error {
	change := Change{Consumed: b.consumed}
	for key := range b.changed {
		if incident := b.incidents[key]; len(incident.Open) == 0 && incident.Mute == nil {
			delete(b.incidents, key)
			change.Closed = append(change.Closed, key)
		} else {
			b.expect(incident.due())
			change.Incidents = append(change.Incidents, *incident)
		}
	}
	if b.err != nil || b.consumed == 0 && len(b.changed)+len(b.deliveries) == 0 {
		return b.err
	}
	return b.box.Enqueue(b.deliveries, func(queued outbox.Change) error {
		change.Outbox = queued
		change.Outbox.Put = slices.AppendSeq(slices.Clip(queued.Put), maps.Values(b.stillDead))
		return b.store.CommitAlerts(change)
	})
}

// topicOf keeps the messages about one run, or one outside alert, in order.
func topicOf(e jobs.Event) string {
	if e.Run().ID != 0 {
		return runTopic(e.Run().ID)
	}
	return e.Subject.IncidentKey()
}

func runTopic(id jobs.RunID) string { return "run:" + id.String() }

// news is a message for several channels.
type news struct {
	event jobs.Event
	notes []locale.Text
	pace  outbox.Pace
	vital bool // as in outbox.Item
}

// The flows that unasked messages count against, so that good news cannot use up
// the room of bad.
const (
	flowAlerts = "alerts"
	flowNews   = "news"
	flowPosts  = "posts"
)

// answering paces what follows from a person's commands apart from all else: their
// one answer is never held back by a flood, and their thousand merge.
func answering(by *jobs.Decision, group string) outbox.Pace {
	return outbox.Pace{Flow: "answers to " + by.By, Awaited: true, Group: group}
}

func (b *batch) tell(channels []string, n news) { b.tellAsker(channels, nil, n) }

// tellAsker queues news for the channels, and for the chat of the person who asked.
func (b *batch) tellAsker(channels []string, by *jobs.Decision, n news) {
	for _, to := range b.addresses(channels, by, n.event.Job()) {
		b.queue(to, topicOf(n.event), n)
	}
}

// addresses returns the asker's chat, and those of the channels that may still be shown the job.
func (b *batch) addresses(channels []string, by *jobs.Decision, name string) (all []outbox.Address) {
	job := b.Graph.Job(name)
	switch to, ok := b.askedIn(by, name); {
	case ok && to.Channel != "":
		channels = append(slices.Clip(channels), to.Channel)
	case ok && !b.reached(to.Chat, channels, job):
		all = append(all, to)
	}
	for _, channel := range b.Routes.Distinct(channels) {
		if job == nil || b.Routes.Shows(b.Routes.Channel(channel), job) {
			all = append(all, outbox.Address{Channel: channel})
		}
	}
	return all
}

// reached reports whether a direct chat gets a job's message through one of the channels anyway.
func (b *batch) reached(direct jobs.Origin, channels []string, job *jobs.Job) bool {
	return job != nil && slices.ContainsFunc(b.Routes.Distinct(channels), func(name string) bool {
		list, ok := b.Routes.Channel(name).Channel.(chat.Distributor)
		return ok && list.Reaches(direct, b.People.Persons(job.Owners))
	})
}

func (b *batch) queue(to outbox.Address, topic string, n news) {
	item := outbox.Item{Topic: topic, Severity: b.profile(n.event).Severity, Event: n.event, Notes: n.notes, Vital: n.vital}
	b.deliveries = append(b.deliveries, outbox.Delivery{To: to, Items: []outbox.Item{item}, Pace: n.pace})
}

// queueOnce skips a message if one like it is yet to be composed.
func (b *batch) queueOnce(to outbox.Address, topic string, n news) {
	key := owed{to, topic, n.event.Kind}
	if !b.once[key] && !b.box.Waiting(to, topic, n.event.Kind) {
		b.queue(to, topic, n)
	}
	b.once[key] = true
}

// askedIn returns where a person gets the answer to their own command: the channel
// they typed in if the job reports to it, or their direct chat.
func (b *batch) askedIn(by *jobs.Decision, job string) (outbox.Address, bool) {
	if by == nil {
		return outbox.Address{}, false
	}
	if c := b.Routes.ReportingChannel(by.Origin, b.Graph.Job(job)); c != nil {
		return outbox.Address{Channel: c.Name}, true
	}
	return chatOf(by.Origin), by.Origin.Direct
}

func chatOf(origin jobs.Origin) outbox.Address {
	origin.Thread = ""
	return outbox.Address{Chat: origin}
}
