package alert

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// Bundle is the list of items in a merged, outage or late message. It is stored so that the
// message's buttons act on exactly those items, and so that the message can be edited as they recover.
type Bundle struct {
	ID     uint64 // the same as its delivery's
	To     outbox.Address
	At     time.Time
	Group  string
	Items  []outbox.Item
	Topics []string // an event on one of these topics causes an edit
}

// TopicsOf returns the topics whose events can change a message about the items.
func TopicsOf(items []outbox.Item) (topics []string) {
	for _, item := range items {
		topics = append(topics, item.Topic)
		if id := item.Event.Blocker().Run.ID; id != 0 {
			topics = append(topics, runTopic(id))
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Topic is the one under which the bundle's message is stored as posted.
func (b Bundle) Topic() string { return fmt.Sprint("bundle:", b.ID) }

// Name is what commands call the bundle.
func (b Bundle) Name() string { return fmt.Sprint("M", b.ID) }

// BundleID parses a bundle's Name.
func BundleID(name string) (uint64, bool) {
	id, err := strconv.ParseUint(strings.TrimPrefix(strings.ToUpper(name), "M"), 10, 64)
	return id, err == nil
}

// Attempts returns the finished attempts that the bundle lists.
func (b Bundle) Attempts() map[jobs.Ref]bool {
	finished := map[jobs.Ref]bool{}
	for _, item := range b.Items {
		if item.Event.Kind == jobs.EventFinished {
			finished[item.Event.Run()] = true
		}
	}
	return finished
}

// Lists returns a test of whether the bundle is the latest message about an incident. An ack covers
// a whole job, so the button of an old message must not silence a problem that was announced since.
func (b Bundle) Lists() func(Incident) bool {
	announced := map[string]time.Time{}
	for _, item := range b.Items {
		announced[item.Topic] = item.Event.At
	}
	return func(i Incident) bool {
		return slices.ContainsFunc(i.Problems, func(p Problem) bool {
			at, listed := announced[topicOf(p.Event)]
			if run := p.Event.Run().ID; run != 0 {
				return listed && (run == i.Streak.NotifiedRun || p.SameAs(i.newest()))
			}
			return listed && !i.Streak.Since.After(at)
		})
	}
}
