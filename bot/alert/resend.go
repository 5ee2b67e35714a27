package alert

import (
	"crypto/rand"

	"github.com/sluicebot/sluice/bot/outbox"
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

// onResend queues dead letters again. If a merged letter is partly outside the request's
// scope, that part stays dead.
func onResend(b *batch, e jobs.Event, _ *Incident) {
	stored, err := b.store.DeadLetters()
	b.fail(err)
	request := jobs.PayloadOf[jobs.Resend](e)
	scope := map[string]bool{}
	for _, entry := range request.Scope {
		scope[entry] = true
	}
	inScope := func(item outbox.Item) bool { return len(scope) == 0 || scope[ScopeOf(item.Event)] }
	for _, letter := range stored {
		if rest, resent := b.notResent[letter.ID]; resent {
			letter = rest
		}
		inside := without(letter.Items, func(item outbox.Item) bool { return !inScope(item) })
		if len(inside) == 0 || request.Channel != "" && request.Channel != letter.To.String() {
			continue
		}
		// Each half of a split letter is a new message, so neither keeps the key or the progress of the whole.
		b.notResent[letter.ID] = outbox.Delivery{
			ID: letter.ID, Key: rand.Text(), To: letter.To, Items: without(letter.Items, inScope),
			Policy: letter.Policy, Died: letter.Died, Error: letter.Error,
		}
		if len(inside) < len(letter.Items) {
			letter = outbox.Delivery{To: letter.To, Items: inside, Policy: letter.Policy}
		}
		b.deliveries = append(b.deliveries, letter)
	}
}
