// Package outbox gets messages to their channels: at least once, in order within a topic, and
// merged when there are too many. It stores facts instead of words, and has each message
// composed again for every try.
//
// Flood control uses Alertmanager's terms. Deliveries with one cause form a group, which goes as
// one message after the group wait, and is followed up once per group interval (group.go).
// Deliveries beyond a rate limit are merged (ratelimit.go).
package outbox

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Address is where a delivery goes: a channel of the config, or else the chat that a
// command came from.
type Address struct {
	Channel string
	Chat    jobs.Origin // without a Thread
}

// String names the address for people, who may type it after `resend`.
func (a Address) String() string {
	if a.Channel != "" {
		return a.Channel
	}
	return a.Chat.Platform + ":" + a.Chat.Chat
}

// Item is one notification. A merged delivery has several.
type Item struct {
	Topic    string // items of one topic reach an address in order; empty for none
	Severity jobs.Severity
	Event    jobs.Event
	Notes    []locale.Text // extra lines to show with the event
	Required bool          // no other channel gets it, so it is a failure if it has no recipient here
	Queued   time.Time
}

// Policy says how a delivery shares its channel with others. With the zero Policy, it is
// sent at once and by itself.
type Policy struct {
	// RateLimit names the deliveries that are counted together. After a few in a minute, the rest merge.
	RateLimit string
	// Group names the deliveries that have one cause. They wait briefly for each other, and go as one.
	Group string
	Class Class
}

// Class marks a delivery that needs special treatment. The values are stored.
type Class string

// The classes of delivery.
const (
	Ordinary Class = ""
	// Answer follows from a person's command. Answers have a higher rate limit, and an
	// earlier flood does not delay them.
	Answer Class = "answer"
	// FollowUp adds a case to a Group that may have been announced. It waits for the group interval.
	FollowUp Class = "follow_up"
	// Optional only repeats what can be found elsewhere, so it leaves no dead letter.
	Optional Class = "optional"
	// Edit updates an earlier message. It is optional too. It waits for the deliveries before
	// it on its topic, but never delays a new message.
	Edit Class = "edit"
)

func (p Policy) optional() bool { return p.Class == Optional || p.Class == Edit }

// Load says how busy a channel is. A busy channel should get a message in fewer sends.
type Load int

// The levels of load.
const (
	Idle  Load = iota
	Busy       // the delivery follows another under its rate limit within a minute
	Flood      // the delivery has waited in a flood
)

// Delivery is one message that has yet to reach an address.
type Delivery struct {
	ID    uint64 // increases in the order of arrival
	Key   string // random; a merged delivery gets a new one
	To    Address
	Items []Item
	Policy
	Load Load // set by the outbox, and not stored

	// Pinned keeps it from merging while its first tries may have arrived, because a
	// platform can only recognise a second copy by its Key.
	Pinned bool
	// inDoubt is set if an earlier try may have arrived. After a restart, that is true of every delivery.
	inDoubt bool

	Sent []string // the parts that have arrived
	Ref  string   // the platform's reference for the message

	Died  time.Time // not zero for a dead letter
	Error string    // why it became a dead letter, without secrets
}

func (d *Delivery) critical() bool {
	return slices.ContainsFunc(d.Items, func(item Item) bool { return item.Severity == jobs.Critical })
}

// Posted is a message that can still be edited or replied to.
type Posted struct {
	ID    uint64 // set by the store; saving a Posted that has an ID replaces it
	Topic string
	To    Address
	At    time.Time
	Run   jobs.Ref    // the attempt that it is about, if any
	Place jobs.Origin // its chat, with its reference as the Thread
}

// Change is what one step of the outbox did. It is stored whole or not at all.
type Change struct {
	Delete []uint64   // waiting or dead; applied first
	Put    []Delivery // one with Died set moves to the dead letters
	Posted []Posted
}

func (c Change) isZero() bool { return len(c.Put)+len(c.Delete)+len(c.Posted) == 0 }

// then returns one change that has the effect of this one followed by the next.
func (c Change) then(next Change) Change {
	current := func(d Delivery) bool {
		return !slices.Contains(next.Delete, d.ID) && !slices.ContainsFunc(next.Put, func(later Delivery) bool { return later.ID == d.ID })
	}
	return Change{
		Put:    append(filter(c.Put, current), next.Put...),
		Delete: slices.Concat(c.Delete, next.Delete),
		Posted: slices.Concat(c.Posted, next.Posted),
	}
}

func (c *Change) put(deliveries ...Delivery) { *c = c.then(Change{Put: deliveries}) }

// Store is all that the outbox needs from storage.
type Store interface {
	// Deliveries returns those that wait, oldest first, and the highest ID ever stored.
	Deliveries() (waiting []Delivery, lastID uint64, err error)
	SaveDeliveries(Change) error
	// Posted returns the messages on a topic, oldest first.
	Posted(topic string) ([]Posted, error)
}

// Composer turns deliveries into messages.
type Composer interface {
	// Compose writes a delivery's message from the current state. Its errors are treated like a chat.Part's.
	Compose(Delivery) (Draft, error)
	// DeadLetterNotices returns the deliveries that tell other channels about a dead letter.
	DeadLetterNotices(Delivery) []Delivery
	// Redact removes secrets from an error's text.
	Redact(string) string
}

// Draft is a composed delivery. It has no letters if there is nothing left to say.
type Draft struct {
	Channel chat.Channel
	Letters []Letter
	Scratch string // a folder of files made for this try, which is removed after it
}

// Letter is one post of a Draft.
type Letter struct {
	chat.Post
	Keep *Posted // saved with the message's reference, if the platform gives one
}
