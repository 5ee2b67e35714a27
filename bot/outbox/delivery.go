// Package outbox gets messages to their channels: at least once, in order with the
// others on their topic, and merged when there are too many. It stores what there is
// to say rather than the words, and has them composed for each try.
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

// Item is one piece of news.
type Item struct {
	Topic    string // items of one topic reach an address in order; empty for none
	Severity jobs.Severity
	Event    jobs.Event
	Notes    []locale.Text // what to say beside the event
	Vital    bool          // nobody else is told, so to reach nobody here is a failure
	Queued   time.Time
}

// Pace says how a delivery shares its channel with others. The zero value goes at
// once, and alone.
type Pace struct {
	// Flow names the deliveries that count together: past a few in a minute, they merge.
	Flow string
	// Awaited marks a Flow of answers to what a person just did. More of them go alone,
	// and one that comes after a flood is not held for the next merged message.
	Awaited bool
	// Group names deliveries of one cause, which wait a moment for each other and go as one.
	Group string
	// Spell, if not zero, tells one stretch of a Group's cause from the next. Once a
	// message has told of the stretch, its stragglers wait for a later one.
	Spell uint64
	// Optional deliveries only repeat what others say, and leave no dead letter.
	Optional bool
	// Edit marks one that only brings a message up to date. It waits for those before it
	// on its topic, but neither it nor a rate limit that it meets holds any news back.
	Edit bool
}

// Delivery is one message that an address is owed.
type Delivery struct {
	ID    uint64 // rises in the order of arrival
	Key   string // random; a merged delivery gets a new one
	To    Address
	Items []Item
	Pace

	// Crowded is set once it has waited in a flood, where each send counts. It is not stored.
	Crowded bool
	// Terse is set if it is in a flood, or follows another of its Flow within a minute. It is not stored.
	Terse bool
	// InDoubt is set once a try may have arrived untold. It is not stored, since all
	// that comes from the store is in doubt.
	InDoubt bool
	// Pinned keeps it from merging while its first tries may have arrived: a platform
	// can tell a second copy only by its Key.
	Pinned bool

	Sent []string // the parts that have arrived
	Ref  string   // what the platform calls the message

	Died  time.Time // not zero for a dead letter
	Error string    // why it died, free of secrets
}

func (d Delivery) critical() bool {
	return slices.ContainsFunc(d.Items, func(item Item) bool { return item.Severity == jobs.Critical })
}

// Posted is a message that can still be edited or answered.
type Posted struct {
	ID    uint64 // set by the store; saving one that has it replaces it
	Topic string
	To    Address
	At    time.Time
	Run   jobs.Ref    // the attempt it tells of, if any
	Place jobs.Origin // its chat, with its reference as the Thread
}

// Change is what one step of the outbox did. It is stored whole or not at all.
type Change struct {
	Delete []uint64   // waiting or dead; applied first
	Put    []Delivery // with Died set, it moves to the dead letters
	Posted []Posted
}

// Store is all that the outbox needs from storage.
type Store interface {
	// Deliveries returns those that wait, oldest first, and the highest ID ever stored.
	Deliveries() (waiting []Delivery, lastID uint64, err error)
	SaveDeliveries(Change) error
	// Posted returns the messages on a topic, oldest first.
	Posted(topic string) ([]Posted, error)
}

// Composer puts deliveries into words.
type Composer interface {
	// Compose words a delivery as things stand. Its errors are treated as a chat.Part's.
	Compose(Delivery) (Draft, error)
	// Mourn returns what to tell other channels about a dead letter.
	Mourn(Delivery) []Delivery
	// Redact removes secrets from an error's text.
	Redact(string) string
}

// Draft is a delivery in words. With no letters there is nothing left to say.
type Draft struct {
	Channel chat.Channel
	Letters []Letter
	Scratch string // a folder of files made for this try, removed after it
}

// Letter is one post of a Draft.
type Letter struct {
	chat.Post
	Keep *Posted // saved with the message's reference, if the platform gives one
}
