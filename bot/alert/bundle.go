package alert

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// Bundle is what a merged, outage or late message told of, kept so that it can be worded
// again as that is mended.
type Bundle struct {
	ID     uint64 // its delivery's
	To     outbox.Address
	At     time.Time
	Group  string
	Items  []outbox.Item
	Topics []string // news on these changes it
}

// eventRevise edits the message of the bundle whose ID is the event's Count.
const eventRevise jobs.EventKind = "revise"

func bundleTopic(id uint64) string { return fmt.Sprint("bundle:", id) }

// lists reports whether a message asks for action on runs that it is not the summary of.
func lists(p piece, d outbox.Delivery) bool {
	kind := d.Items[0].Event.Kind
	return len(p.Buttons) > 0 && d.Group != groupMissed && (len(d.Items) > 1 || kind == jobs.EventLate || kind == jobs.EventStuck)
}

// bundle stores a delivery's items, and returns how to remember its message. With a full
// disk the message still goes, and is never edited.
func (w *writer) bundle(d outbox.Delivery) *outbox.Posted {
	can := w.channel.Abilities()
	if !can.Edits {
		return nil
	}
	topics := map[string]bool{}
	for _, item := range d.Items {
		topics[item.Topic] = true
		if blocker := blockerOf(item.Event); blocker.Run.ID != 0 {
			topics[runTopic(blocker.Run.ID)] = true
		}
	}
	if err := w.store.SaveBundle(Bundle{d.ID, d.To, w.now, d.Group, d.Items, slices.Sorted(maps.Keys(topics))}); err != nil {
		w.log.Error("cannot store what a message lists", "error", err)
		return nil
	}
	return &outbox.Posted{Topic: bundleTopic(d.ID), Place: jobs.Origin{Platform: can.Platform, Chat: can.Chat}}
}

// reviseBundles has the messages that list a topic edited. Each edit takes that topic, to
// wait for its message, and a group, so that a thousand mends make one.
func (b *batch) reviseBundles(topic string) {
	bundles, err := b.store.BundlesOn(topic)
	b.fail(err)
	for id, to := range bundles {
		if key := (owed{to, bundleTopic(id), eventRevise}); !b.once[key] && b.canEdit(to) {
			b.once[key] = true
			b.queue(to, topic, news{event: jobs.Event{Kind: eventRevise, Count: int(id)}, pace: outbox.Pace{Group: key.topic, Optional: true, Edit: true}})
		}
	}
}

func (w *writer) revision(item outbox.Item) []outbox.Letter {
	bundle, ok := found(w, func() (Bundle, bool, error) { return w.store.Bundle(uint64(item.Event.Count)) })
	posted := w.posted(bundleTopic(bundle.ID))
	if !ok || len(posted) == 0 {
		return nil
	}
	p, ok := w.together(bundle.Group, bundle.Items)
	if !ok {
		return nil
	}
	p.files = nil
	letter := w.envelope(p, bundle.Items)
	letter.Edit, letter.Keep = posted[0].Place.Thread, &posted[0]
	return []outbox.Letter{letter}
}
