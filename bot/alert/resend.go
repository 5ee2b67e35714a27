package alert

import (
	"crypto/rand"
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

// ScopeOf returns the entry of a resend's Scope that covers an event. Events with the same
// entry need the same rights.
func ScopeOf(e jobs.Event) string {
	switch s := e.Subject.(type) {
	case jobs.Alert:
		return jobs.AlertKeyPrefix + s.Project
	case jobs.TableSubject:
		return jobs.TableKeyPrefix + s.Schema
	default:
		return s.IncidentKey()
	}
}

// resend queues dead letters again. Of a merged letter that is partly outside the event's
// scope, that part stays dead.
func (b *batch) resend(e jobs.Event) {
	stored, err := b.store.DeadLetters()
	b.fail(err)
	request := jobs.PayloadOf[jobs.Resend](e)
	scope := make(map[string]bool, len(request.Scope))
	for _, entry := range request.Scope {
		scope[entry] = true
	}
	for _, letter := range stored {
		if b.revived[letter.ID] || request.Channel != "" && request.Channel != letter.To.String() {
			continue
		}
		if rest, split := b.stillDead[letter.ID]; split {
			letter = rest
		}
		var inside, outside []outbox.Item
		for _, item := range letter.Items {
			if len(scope) == 0 || scope[ScopeOf(item.Event)] {
				inside = append(inside, item)
			} else {
				outside = append(outside, item)
			}
		}
		switch {
		case len(inside) == 0:
		case len(outside) == 0:
			b.revived[letter.ID] = true
			delete(b.stillDead, letter.ID)
			b.deliveries = append(b.deliveries, letter)
		default:
			// Each half is another message, so neither keeps the key or the progress of the whole.
			b.deliveries = append(b.deliveries, outbox.Delivery{To: letter.To, Items: inside, Pace: letter.Pace})
			b.stillDead[letter.ID] = outbox.Delivery{
				ID: letter.ID, Key: rand.Text(), To: letter.To, Items: outside, Pace: letter.Pace, Died: letter.Died, Error: letter.Error,
			}
		}
	}
}

// mayKnowOf reports whether a channel may be told where a dead letter was going, and why it
// failed. That is so if a route gives it the service's notices, or it hears of what the letter is about.
func (c *Config) mayKnowOf(name string, dead outbox.Delivery) bool {
	if slices.Contains(c.Routes.NoticeChannels(), name) {
		return true
	}
	return slices.ContainsFunc(dead.Items, func(item outbox.Item) bool {
		if _, ok := item.Event.Subject.(jobs.Alert); ok {
			return slices.Contains(c.Routes.Now(c.profile(item.Event), route.Alert), name)
		}
		return c.Routes.Shows(c.Routes.Channel(name), c.owned(item.Event))
	})
}
