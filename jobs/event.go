package jobs

import (
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Event is something that people may need to be notified of. It is stored in the same
// transaction as the change that caused it.
type Event struct {
	Seq     uint64 // set by the store
	Kind    EventKind
	At      time.Time
	Subject Subject   // never nil
	By      *Decision // the person who caused the event, if any
	Payload Payload   // its type depends on Kind; it may be nil
}

// EventKind says what happened. The values are stored.
type EventKind string

// Events about a run. Their payload is the run's BackfillID, if it is part of a backfill.
const (
	// EventFinished says that an attempt ended, in any state. There is no event for an attempt
	// that will be retried, or that a rerun replaced while it was running.
	EventFinished EventKind = "finished"
	EventApproved EventKind = "approved"
	EventRejected EventKind = "rejected"
	// EventRerun says that the run got a new attempt, so its earlier buttons are stale.
	EventRerun EventKind = "rerun"
	// EventApprovalNeeded says that an `approval` job is ready and waits for a person.
	EventApprovalNeeded EventKind = "approval_needed"
)

// Events about a run that is delayed. Their payload is the Blocker, if there is one.
const (
	// EventLate says that the run had not passed by its `due` time.
	EventLate EventKind = "late"
	// EventStuck says that the run is still waiting a day after its slot.
	EventStuck EventKind = "stuck"
	// EventHeld says that the run waits for an upstream job that the config no longer lists
	// for it, and that the Blocker needs a person.
	EventHeld EventKind = "held"
)

// The other events, each with the type of its payload.
const (
	EventMissed   EventKind = "missed"   // Missed
	EventBackfill EventKind = "backfill" // BackfillID: the backfill started or was cancelled
	EventDetails  EventKind = "details"  // none: a person asked for an attempt's files
	EventChart    EventKind = "chart"    // Trend: a person asked for a digest, and gets its chart
	EventNotice   EventKind = "notice"   // Notice, about a job or the service
	EventSchema   EventKind = "schema"   // Notice, about a watched schema
	EventTable    EventKind = "table"    // TableHealth; By is set if a person marked the anomaly as expected
	EventAlert    EventKind = "alert"    // none: another system raised or resolved the subject
	EventAck      EventKind = "ack"      // none
	EventMute     EventKind = "mute"     // Muted
	EventUnmute   EventKind = "unmute"   // Unmuted, which the alert service adds
	EventResend   EventKind = "resend"   // Resend
)

// Events that only the alert service creates, for the outbox.
const (
	EventEditSummary EventKind = "refresh" // none: the run's messages must show its current state
	EventEditBundle  EventKind = "revise"  // BundleID: that message must show the current state of its items
	EventUndelivered EventKind = "dead"    // Undelivered
)

// Job returns the name of the job that the event is about, or "" for any other subject.
func (e Event) Job() string { return e.jobSubject().Job }

// Slot returns the slot that the event is about, or the zero time.
func (e Event) Slot() time.Time { return e.jobSubject().Slot }

// Run returns the attempt that the event is about, or the zero Ref.
func (e Event) Run() Ref { return e.jobSubject().Run }

func (e Event) jobSubject() JobSubject {
	subject, _ := e.Subject.(JobSubject)
	return subject
}

// IncidentSubject returns the subject of the event's incident. All the runs of a job share one.
func (e Event) IncidentSubject() Subject {
	if job := e.Job(); job != "" {
		return JobSubject{Job: job}
	}
	return e.Subject
}

// Blocker returns the run at the root of a late run's wait, which may be that run itself.
func (e Event) Blocker() Blocker {
	if blocker, ok := e.Payload.(Blocker); ok {
		return blocker
	}
	return Blocker(e.jobSubject())
}

// Health returns the payload of an EventTable, or the zero TableHealth for any other event.
func (e Event) Health() TableHealth { return PayloadOf[TableHealth](e) }

// IsRootCause reports whether the event is about a table that is its own root cause.
func (e Event) IsRootCause() bool { return e.Health().Cause == RootCause{Name: e.Subject.Name()} }

// Payload holds the facts that belong to one kind of event.
type Payload interface{ isPayload() }

// PayloadOf returns an event's payload, or the zero T if the event has no payload of that type.
func PayloadOf[T Payload](e Event) T {
	payload, _ := e.Payload.(T)
	return payload
}

// Blocker is the run at the root of a chain of waiting runs. It is the one that a person must look at.
type Blocker struct {
	Job  string
	Slot time.Time
	Run  Ref // zero when that slot has no run
}

// Missed says that some slots of a job did not run. The first one is the subject's slot.
type Missed struct {
	Count int
	Last  time.Time
	Cause locale.Text // empty if the cause was that Sluice was down
}

// Notice is a message for the people who operate a job, a schema or the service.
type Notice struct {
	Text    locale.Text
	Channel string // if set, only this channel gets the notice
}

// TableHealth is the state of a watched table after a change.
type TableHealth struct {
	Incident int           // increases with each new anomaly, which makes earlier buttons stale
	Findings []locale.Text // what was expected and what was seen; empty once the table is healthy
	Cause    RootCause
	// Recovery says how an anomaly ended. If there are still Findings, the others continue.
	Recovery locale.Text
	// Quiet is set if the event raises no alert and only updates the incident, for example when the
	// table is no longer watched. A partial recovery is quiet too, but its Recovery is still sent.
	Quiet bool
	// Adopted is set if the anomaly ended because it became the table's new baseline.
	Adopted bool
}

// Muted says when a mute ends.
type Muted struct{ Until time.Time }

// Unmuted says how many messages a mute suppressed.
type Unmuted struct{ Suppressed int }

// Resend asks for dead letters to be sent again.
type Resend struct {
	Channel string   // empty for all channels
	Scope   []string // the jobs, schemas and projects whose messages to send; empty for all
}

// Undelivered says that a message to another channel became a dead letter. Its fields are
// empty if the readers may not know about that channel.
type Undelivered struct {
	Channel string
	Error   string
}

// BundleID identifies a message that lists several runs or alerts.
type BundleID uint64

// Trend is the data of a digest's chart, oldest period first.
type Trend []Point

// Point counts the results of the runs in one period.
type Point struct {
	From     time.Time
	Ended    int // the runs that have a result
	Passed   int // at the first attempt
	Fixed    int // by a later attempt
	Approved int
	Rejected int
}

// StillOpen counts the runs that ended badly, and were not fixed, approved or rejected.
func (p Point) StillOpen() int { return p.Ended - p.Passed - p.Fixed - p.Approved - p.Rejected }

func (BackfillID) isPayload()  {}
func (Blocker) isPayload()     {}
func (Missed) isPayload()      {}
func (Notice) isPayload()      {}
func (TableHealth) isPayload() {}
func (Muted) isPayload()       {}
func (Unmuted) isPayload()     {}
func (Resend) isPayload()      {}
func (Undelivered) isPayload() {}
func (BundleID) isPayload()    {}
func (Trend) isPayload()       {}
