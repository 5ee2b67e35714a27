package alert

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// Bundle is what a merged, outage or late message told of, kept so that its buttons
// can act on just that, and it can be worded again as that is mended.
type Bundle struct {
	ID     uint64 // its delivery's
	To     outbox.Address
	At     time.Time
	Group  string
	Items  []outbox.Item
	Topics []string // news on these changes it
}

// Name is what commands call the bundle.
func (b Bundle) Name() string { return fmt.Sprint("M", b.ID) }

// BundleID reads a bundle's Name.
func BundleID(name string) (uint64, bool) {
	id, err := strconv.ParseUint(strings.TrimPrefix(strings.ToUpper(name), "M"), 10, 64)
	return id, err == nil
}

// Attempts returns those whose end the bundle told of.
func (b Bundle) Attempts() map[jobs.Ref]bool {
	ended := map[jobs.Ref]bool{}
	for _, item := range b.Items {
		if item.Event.Kind == jobs.EventFinished {
			ended[item.Event.Run()] = true
		}
	}
	return ended
}

// Lists returns a test of whether the bundle is the last word on an incident. An ack is for
// a whole job, so an old message's must not silence trouble that was told since.
func (b Bundle) Lists() func(Incident) bool {
	told := map[string]time.Time{}
	for _, item := range b.Items {
		told[item.Topic] = item.Event.At
	}
	return func(i Incident) bool {
		return slices.ContainsFunc(i.Open, func(t Problem) bool {
			at, listed := told[topicOf(t.Event)]
			if run := t.Event.Run().ID; run != 0 {
				return listed && (run == i.Streak.NotifiedRun || run == i.newest().Event.Run().ID)
			}
			return listed && !i.Streak.Since.After(at)
		})
	}
}

func bundleTopic(id uint64) string { return fmt.Sprint("bundle:", id) }

// lists reports whether a message asks for action on runs that it is not the summary of.
func lists(p piece, d outbox.Delivery) bool {
	kind := d.Items[0].Event.Kind
	return len(d.Items) > 1 && len(p.Buttons) > 0 && d.Group != groupMissed || (kind == jobs.EventLate || kind == jobs.EventStuck) && p.Tone != chat.Good
}

// bundle stores a delivery's items, and returns how to remember its message if that can be
// edited. With a full disk the message still goes, with buttons that need no bundle.
func (w *writer) bundle(d outbox.Delivery) *outbox.Posted {
	can, bundle := w.channel.Abilities(), Bundle{ID: d.ID, To: d.To, At: w.now, Group: d.Group, Items: d.Items}
	if can.Edits {
		bundle.Topics = topicsOf(d.Items)
	}
	if err := w.store.SaveBundle(bundle); err != nil {
		w.log.Error("cannot store what a message lists", "error", err)
		return nil
	}
	if w.name = bundle.Name(); !can.Edits {
		return nil
	}
	return &outbox.Posted{Topic: bundleTopic(d.ID), Place: jobs.Origin{Platform: can.Platform, Chat: can.Chat}}
}

func topicsOf(items []outbox.Item) []string {
	topics := map[string]bool{}
	for _, item := range items {
		topics[item.Topic] = true
		if blocker := blockerOf(item.Event); blocker.Run.ID != 0 {
			topics[runTopic(blocker.Run.ID)] = true
		}
	}
	return slices.Sorted(maps.Keys(topics))
}

// reviseBundles has the messages that list a topic edited. Each edit takes that topic, to
// wait for its message, and a group, so that a thousand mends make one.
func (b *batch) reviseBundles(topic string) {
	bundles, err := b.store.BundlesOn(topic)
	b.fail(err)
	for id, to := range bundles {
		if key := (owed{to, bundleTopic(id), jobs.EventEditBundle}); !b.once[key] && b.canEdit(to) {
			b.once[key] = true
			b.queue(to, topic, news{event: jobs.Event{Kind: jobs.EventEditBundle, Subject: jobs.ServiceSubject{}, Payload: jobs.BundleID(id)}, pace: outbox.Pace{Group: key.topic, Optional: true, Edit: true}})
		}
	}
}

func (w *writer) revision(item outbox.Item) []outbox.Letter {
	bundle, ok := found(w, func() (Bundle, bool, error) { return w.store.Bundle(uint64(jobs.PayloadOf[jobs.BundleID](item.Event))) })
	posted := w.posted(bundleTopic(bundle.ID))
	if !ok || len(posted) == 0 {
		return nil
	}
	w.name = bundle.Name()
	p, ok := w.together(bundle.Group, bundle.Items)
	if !ok {
		return nil
	}
	p.files = nil
	letter := w.envelope(p, bundle.Items)
	letter.Edit, letter.Keep = posted[0].Place.Thread, &posted[0]
	return []outbox.Letter{letter}
}
