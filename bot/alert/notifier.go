package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Messages that nobody asked for have three separate rate limits, so that recoveries and
// posts cannot use up the room for alerts. The names are stored.
var (
	asAlert  = outbox.Policy{RateLimit: "alerts"}
	asUpdate = outbox.Policy{RateLimit: "news"}
	asPost   = outbox.Policy{RateLimit: "posts"}

	// AsDeadLetterNotice is the policy of a notice about a dead letter. It must not leave another one.
	AsDeadLetterNotice = outbox.Policy{RateLimit: asUpdate.RateLimit, Class: outbox.Optional}
)

// asAnswer gives each person a rate limit of their own. A flood then never delays their one
// answer, and a thousand of their answers still merge. If no person asked, it returns the policy unchanged.
func asAnswer(by *jobs.Decision, policy outbox.Policy) outbox.Policy {
	if by != nil {
		policy.RateLimit = "answers to " + by.By
		policy.Class = outbox.Answer
	}
	return policy
}

// topicOf keeps the messages about one run, table or external alert in order.
func topicOf(e jobs.Event) string {
	if e.Run().ID != 0 {
		return runTopic(e.Run().ID)
	}
	return e.Subject.IncidentKey()
}

func runTopic(id jobs.RunID) string { return "run:" + id.String() }

// onceKey identifies a message that shows the latest state, so that one in a batch is enough.
type onceKey struct {
	to    outbox.Address
	topic string
	kind  jobs.EventKind
}

// notify queues an event for channels, and for the chat of the person who asked, if any.
func (b *batch) notify(channels []string, asker *jobs.Decision, e jobs.Event, policy outbox.Policy, notes ...locale.Text) {
	for _, to := range b.addresses(channels, asker, e) {
		b.queue(to, outbox.Item{Topic: topicOf(e), Event: e, Notes: notes}, policy)
	}
}

func (b *batch) queue(to outbox.Address, item outbox.Item, policy outbox.Policy) {
	item.Severity = b.Profile(item.Event).Severity
	b.deliveries = append(b.deliveries, outbox.Delivery{To: to, Items: []outbox.Item{item}, Policy: policy})
}

// isFirst reports whether this batch asks about the key for the first time.
func (b *batch) isFirst(key onceKey) bool {
	seen := b.queued[key]
	b.queued[key] = true
	return !seen
}

// queueOnce skips a message if one like it is still waiting to be composed.
func (b *batch) queueOnce(to outbox.Address, topic string, e jobs.Event, policy outbox.Policy) {
	if b.isFirst(onceKey{to, topic, e.Kind}) && !b.box.Waiting(to, topic, e.Kind, policy.Class) {
		b.queue(to, outbox.Item{Topic: topic, Event: e}, policy)
	}
}

// addresses returns the asker's chat, and those of the channels that may still see the event's job.
func (b *batch) addresses(channels []string, asker *jobs.Decision, e jobs.Event) (all []outbox.Address) {
	job := b.Graph.Job(e.Job())
	switch to := b.askedIn(asker, job); {
	case to.Channel != "":
		channels = append(slices.Clip(channels), to.Channel)
	case to.Chat.Direct && !b.reachesDirectly(channels, to.Chat, job):
		all = append(all, to)
	}
	for _, name := range b.Routes.Distinct(channels) {
		if job == nil || b.Routes.Shows(b.Routes.Channel(name), job) {
			all = append(all, outbox.Address{Channel: name})
		}
	}
	return all
}

// askedIn returns where a person gets the answer to their command: the channel they typed in if
// the job reports to it, or their direct chat. Otherwise it returns the zero Address.
func (b *batch) askedIn(by *jobs.Decision, job *jobs.Job) (to outbox.Address) {
	if by == nil {
		return to
	}
	if channel := b.Routes.ReportingChannel(by.Origin, job); channel != nil {
		to.Channel = channel.Name
	} else if by.Origin.Direct {
		to.Chat = by.Origin
		to.Chat.Thread = ""
	}
	return to
}

// reachesDirectly reports whether one of the channels sends a job's messages to a direct chat anyway.
func (b *batch) reachesDirectly(channels []string, direct jobs.Origin, job *jobs.Job) bool {
	return job != nil && slices.ContainsFunc(b.Routes.Distinct(channels), func(name string) bool {
		list, ok := b.Routes.Channel(name).Channel.(chat.Distributor)
		return ok && list.Reaches(direct, b.People.Persons(job.Owners))
	})
}

// reachesAnyone reports whether an event would have a recipient in one of the channels. A channel
// that lists only `owners` has none for a subject without owners.
func (b *batch) reachesAnyone(channels []string, e jobs.Event) bool {
	probe := chat.Post{Message: chat.Message{Title: e.Subject.IncidentKey()}, Owners: b.People.Persons(b.Profile(e).Owners)}
	return slices.ContainsFunc(channels, func(name string) bool { return len(b.Routes.Channel(name).Parts(probe)) > 0 })
}

func (b *batch) canEdit(to outbox.Address) bool {
	channel := b.Channel(to)
	return channel != nil && channel.Abilities().Edits
}

// editMessages updates every message that shows an event's subject, where the platform can do that.
func (b *batch) editMessages(e jobs.Event) {
	b.editSummaries(e)
	topic := topicOf(e)
	bundles, err := b.store.BundlesOn(topic)
	b.fail(err)
	for id, to := range bundles {
		// The edit has the subject's topic, so that it waits for the bundle's message. It is in a
		// group, so that a thousand recoveries make one edit.
		edit := jobs.Event{Kind: jobs.EventEditBundle, Subject: jobs.ServiceSubject{}, Payload: jobs.BundleID(id)}
		group := Bundle{ID: id}.Topic()
		if b.isFirst(onceKey{to, group, edit.Kind}) && b.canEdit(to) {
			b.queue(to, outbox.Item{Topic: topic, Event: edit}, outbox.Policy{Group: group, Class: outbox.Edit})
		}
	}
}

func (b *batch) editSummaries(e jobs.Event) {
	recipients, err := b.box.Recipients(topicOf(e))
	b.fail(err)
	for _, to := range recipients {
		if b.canEdit(to) {
			b.queueOnce(to, topicOf(e), jobs.Event{Kind: jobs.EventEditSummary, Subject: e.Subject}, outbox.Policy{Class: outbox.Edit})
		}
	}
}
