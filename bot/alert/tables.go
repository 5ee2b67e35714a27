package alert

import (
	"fmt"
	"iter"
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
)

// schemaOf returns the schema that an event is about or that holds its table. It returns nil
// for other subjects, and for a schema that has left the config.
func (c *Config) schemaOf(e jobs.Event) *watch.Schema {
	schema, _ := c.owned(e).(*watch.Schema)
	return schema
}

// mayTell reports whether a channel may hear of an event's table. While its schema is
// off, only the switch itself is told.
func (c *Config) mayTell(channel *route.Channel, e jobs.Event) bool {
	schema := c.schemaOf(e)
	return schema != nil && (schema.On || e.Kind == jobs.EventSchema && e.By != nil) && c.Routes.Shows(channel, schema)
}

// tableState is a table's name with its health.
type tableState struct {
	Name string
	jobs.TableHealth
}

// tableOf returns the table of an EventTable. It panics if the event has another subject.
func tableOf(e jobs.Event) *tableState {
	return &tableState{e.Subject.(jobs.TableSubject).Table, jobs.PayloadOf[jobs.TableHealth](e)}
}

// tableNews returns the state of an incident's table, or nil if no table is unhealthy in it.
func (i *Incident) tableNews() *tableState {
	if len(i.Open) == 0 || i.About().Kind != jobs.EventTable {
		return nil
	}
	return tableOf(i.About())
}

// index files a table's incident under its cause. Entries that no longer hold are
// dropped as they are met.
func (m *memory) index(incident *Incident) {
	if news := incident.tableNews(); news != nil {
		if m.caused[news.Cause] == nil {
			m.caused[news.Cause] = map[*Incident]bool{}
		}
		m.caused[news.Cause][incident] = true
	}
}

// fellows yields the other open incidents of a cause.
func (m *memory) fellows(of *Incident, cause jobs.RootCause) iter.Seq[*Incident] {
	return func(yield func(*Incident) bool) {
		for other := range m.caused[cause] {
			if news := other.tableNews(); news == nil || news.Cause != cause {
				delete(m.caused[cause], other)
			} else if other != of && !yield(other) {
				return
			}
		}
		if len(m.caused[cause]) == 0 {
			delete(m.caused, cause)
		}
	}
}

// heard returns an incident of the same cause that a channel has been told of, or nil.
// Word that is a day old does not count, or one table that is always late would hide
// all that happens below it.
func (b *batch) heard(incident *Incident, cause jobs.RootCause, channel string) *Incident {
	for other := range b.fellows(incident, cause) {
		if slices.Contains(other.Notified, channel) && b.now.Before(other.Streak.NotifiedAt.Add(remindEvery)) {
			return other
		}
	}
	return nil
}

// unheard leaves out the channels that know of a table's root cause through another
// table. It leaves any other incident's as they are, and a root's own too.
func (b *batch) unheard(incident *Incident, channels []string) []string {
	news := incident.tableNews()
	if news == nil || isRoot(news) {
		return channels
	}
	return slices.DeleteFunc(slices.Clone(channels), func(channel string) bool {
		other := b.heard(incident, news.Cause, channel)
		if other != nil {
			incident.Streak.NotifiedAt = other.Streak.NotifiedAt
		}
		return other != nil
	})
}

// covered reports whether a table's escalation would only repeat that of its cause,
// or go past someone of its project who is already on it.
func (b *batch) covered(incident *Incident, channel string) bool {
	news := incident.tableNews()
	if news == nil {
		return false
	}
	project := b.profile(incident.About()).Project
	for other := range b.fellows(incident, news.Cause) {
		// An ack that is a day old does not count: lost rows stay a cause for days.
		if other.Acked != nil && b.now.Before(other.Acked.At.Add(remindEvery)) && b.profile(other.About()).Project == project {
			return true
		}
	}
	return b.heard(incident, news.Cause, channel) != nil
}

func isRoot(news *tableState) bool { return news.Cause == jobs.RootCause{Name: news.Name} }

func (b *batch) table(e jobs.Event) {
	schema, incident := b.schemaOf(e), b.incidents[e.Subject.IncidentKey()]
	open := incident != nil && len(incident.Open) > 0
	switch trouble := (Problem{Kind: route.Unhealthy, Event: e}); {
	case len(tableOf(e).Findings) == 0 || schema == nil:
		if open {
			b.mendTable(b.edit(incident.Key), e)
		}
		return
	case !tableOf(e).Quiet:
		incident = b.edit(e.Subject.IncidentKey())
		incident.Acked, incident.Streak = nil, Streak{}
		b.raise(alarm{Problem: trouble, sign: fmt.Sprint(tableOf(e).Incident)})
	case open:
		health := tableOf(e).TableHealth
		health.Recovery = locale.Text{}
		trouble.Event.Payload = health // an escalation tells only of what goes on
		b.edit(incident.Key).add(trouble)
		if !tableOf(e).Recovery.IsZero() {
			b.tellOfMend(incident, incident.Notified, e)
		}
	default:
		return
	}
	b.index(incident)
}

// mendTable announces the recovery of a root, and of the last table that a cause held back.
func (b *batch) mendTable(incident *Incident, e jobs.Event) {
	told := incident.Notified
	incident.settle(func(Problem) bool { return true })
	if !tableOf(e).Quiet {
		b.tellOfMend(incident, told, e)
	}
}

func (b *batch) tellOfMend(incident *Incident, told []string, e jobs.Event) {
	if incident.muted(e.At) {
		incident.Mute.Suppressed++
		return
	}
	cause := tableOf(e).Cause
	told = slices.DeleteFunc(slices.Clone(told), func(channel string) bool {
		for other := range b.fellows(incident, cause) {
			// The root is not waited for: one that lost rows stays open for days.
			if !isRoot(tableOf(e)) && !isRoot(other.tableNews()) && slices.Contains(other.Notified, channel) {
				return true
			}
		}
		key := owed{outbox.Address{Channel: channel}, fmt.Sprint(cause), e.Kind}
		said := b.once[key]
		b.once[key] = true
		return said
	})
	n := news{event: e, pace: outbox.Pace{Flow: flowNews}}
	if e.By != nil {
		n.pace = answering(e.By, "")
	}
	b.tell(told, n)
}

func (b *batch) schema(e jobs.Event) {
	n := news{event: e, pace: outbox.Pace{Flow: flowAlerts}}
	if e.By != nil {
		n.pace = answering(e.By, "")
	}
	b.tell(b.Routes.Now(b.profile(e), route.Unhealthy), n)
}
