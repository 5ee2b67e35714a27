// Package compose writes the message for each delivery of the outbox. It reads the current state
// of what the delivery is about, decides what the channel may see, and leaves most of the
// wording to package render.
//
// To show a new kind of event, write a function for it and add that to the table in message.go.
package compose

import (
	"cmp"
	"log/slog"
	"os"
	"slices"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// Store is all that a Composer needs from storage.
type Store interface {
	flow.History
	Scan(jobs.Query, func(jobs.RunSummary) bool) error
	Incident(key string) (alert.Incident, bool, error)
	Posted(topic string) ([]outbox.Posted, error)
	SaveBundle(alert.Bundle) error
	Bundle(id uint64) (alert.Bundle, bool, error)
}

// Composer implements outbox.Composer.
type Composer struct {
	store  Store
	clock  jobs.Clock
	log    *slog.Logger
	config func() *alert.Config
}

// New returns a Composer. config returns the current config, and is called from several goroutines.
func New(store Store, clock jobs.Clock, log *slog.Logger, config func() *alert.Config) *Composer {
	_ = os.RemoveAll(scratchDir(config().DataDir)) // files left by a crash, which do no harm if they stay
	return &Composer{store, clock, log, config}
}

// Redact implements outbox.Composer.
func (c *Composer) Redact(text string) string { return c.config().Secrets.Redact(text) }

// DeadLetterNotices implements outbox.Composer.
func (c *Composer) DeadLetterNotices(dead outbox.Delivery) (notices []outbox.Delivery) {
	if dead.To.Channel == "" {
		return nil // a direct chat does not concern the channels
	}
	config := c.config()
	for _, name := range config.Routes.Operators(dead.To.Channel) {
		e := jobs.Event{Kind: jobs.EventUndelivered, At: dead.Died, Subject: jobs.ServiceSubject{}}
		if mayKnowOf(config, name, dead) {
			e.Payload = jobs.Undelivered{Channel: dead.To.Channel, Error: dead.Error}
		}
		notices = append(notices, outbox.Delivery{
			To: outbox.Address{Channel: name}, Items: []outbox.Item{{Severity: jobs.Warning, Event: e}}, Policy: alert.AsDeadLetterNotice,
		})
	}
	return notices
}

// mayKnowOf reports whether a channel may see where a dead letter was going, and why it failed.
// It may if a route gives it the service's notices, or if it gets messages about the letter's subject.
func mayKnowOf(c *alert.Config, channel string, dead outbox.Delivery) bool {
	return slices.Contains(c.Routes.NoticeChannels(), channel) || slices.ContainsFunc(dead.Items, func(item outbox.Item) bool {
		if _, external := item.Event.Subject.(jobs.Alert); external {
			return slices.Contains(c.Routed(item.Event, route.Alert), channel)
		}
		return c.Routes.Shows(c.Routes.Channel(channel), c.Owned(item.Event))
	})
}

// Compose implements outbox.Composer.
func (c *Composer) Compose(d outbox.Delivery) (outbox.Draft, error) {
	config := c.config()
	channel := config.Channel(d.To)
	if channel == nil {
		return outbox.Draft{}, chat.Permanent("%s is no longer in the config", d.To)
	}
	w := &writer{
		Composer: c, Config: config, Delivery: d, channel: channel, can: channel.Abilities(), l: channel.Language,
		reads: flow.NewView(config.Graph, c.store),
	}
	letters := w.letters()
	required := slices.ContainsFunc(d.Items, func(item outbox.Item) bool { return item.Required })
	for i := range letters {
		letters[i].Message = letters[i].Message.Cleaned()
		if required && len(channel.Parts(letters[i].Post)) == 0 {
			w.fail(chat.Permanent("the channel only sends to `owners`, and this alert has none; add a person to its list, or give the job owners"))
		}
	}
	return outbox.Draft{Channel: channel, Letters: letters, Scratch: w.scratch}, cmp.Or(w.reads.Err(), w.err)
}

// writer holds what is needed to compose one delivery. After an error from the store it goes on
// with zero values, and nothing is sent.
type writer struct {
	*Composer
	*alert.Config
	outbox.Delivery
	channel *route.Channel
	can     chat.Abilities
	l       locale.Language
	reads   *flow.View

	bundleName string // empty until the delivery's bundle is stored
	merging    bool   // each item becomes one line, so costly details are left out
	scratch    string
	err        error
}

func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *writer) incident(e jobs.Event) *alert.Incident {
	incident, _, err := w.store.Incident(e.Subject.IncidentKey())
	w.fail(err)
	return &incident
}

// shows reports whether the channel may see a job or schema.
func (w *writer) shows(subject jobs.Owned) bool { return w.Routes.Shows(w.channel, subject) }

// sees is like shows, except that a direct chat sees what the person who asked may see.
func (w *writer) sees(subject jobs.Owned, asker *jobs.Decision) bool {
	if w.To.Channel != "" || asker == nil {
		return w.shows(subject)
	}
	profile := subject.Profile()
	return profile.ReportsToChannels() && (slices.Contains(profile.Owners, asker.By) || w.Grants.In(asker.By, profile.Project))
}

// owners returns each owner of the events' subjects once.
func (w *writer) owners(events ...jobs.Event) []chat.Person {
	var names []string
	for _, e := range events {
		names = append(names, w.Profile(e).Owners...)
		names = append(names, downstreamOwners(w, e)...)
	}
	return w.People.Persons(distinct(names, func(name string) string { return name }))
}

// distinct keeps the first of the elements that have the same key.
func distinct[T any, K comparable](all []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(all, func(one T) bool {
		repeated := seen[key(one)]
		seen[key(one)] = true
		return repeated
	})
}
