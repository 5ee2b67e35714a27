package outbox

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

const (
	// retryFor is how long a delivery is tried. It gets minTries even if the service was
	// down for longer, because the network may be the last thing to come back.
	retryFor   = 24 * time.Hour
	minTries   = 5
	maxBackoff = time.Minute
	// deadNoticeEvery spaces the notices about one address's dead letters.
	deadNoticeEvery = 24 * time.Hour
)

// failed decides what follows a failed try: a pause of the channel, a retry or a dead letter.
func (o *Outbox) failed(q *queue, e *entry, err error) {
	cause := o.composer.Redact(err.Error())
	permanent := errors.Is(err, chat.ErrPermanent)
	wait, limited := chat.RateLimitWait(err)
	e.failures++
	e.inDoubt = e.inDoubt || !limited

	mayHaveArrived := len(e.Sent) > 0 || e.Pinned && e.inDoubt && e.failures < pinnedTries && !permanent
	if !mayHaveArrived {
		// It no longer counts against its rate limit, and it may merge again.
		q.recent = filter(q.recent, func(u usage) bool { return u.entry != e })
		if e.Pinned {
			e.Pinned = false
			q.change.put(e.Delivery)
		}
	}

	resume := q.now.Add(max(wait, time.Second))
	switch {
	case permanent:
		o.giveUp(q, e, e.Items, nil, cause)
		return
	case limited && e.Class == Edit:
		q.editsPausedUntil = resume
	case limited:
		q.pausedUntil = resume
	default:
		q.failing = true
		e.stalls++
		e.retryAt = q.now.Add(min(time.Second<<min(e.failures-1, 10), maxBackoff))
		if e.failures&(e.failures-1) == 0 { // only at each power of two
			o.log.Warn("cannot send a message yet", "to", e.To.String(), "tries", e.failures, "error", cause)
		}
	}
	cutoff := o.clock.Now().Add(-retryFor)
	young := filter(e.Items, func(item Item) bool { return item.Queued.After(cutoff) })
	switch {
	case e.failures < minTries || len(young) == len(e.Items):
	case len(e.Sent) > 0:
		o.giveUp(q, e, e.Items, nil, cause)
	default:
		o.giveUp(q, e, filter(e.Items, func(item Item) bool { return !item.Queued.After(cutoff) }), young, cause)
	}
}

// giveUp makes a dead letter of an entry's old items. Young items that were merged
// with them keep the rest of their day.
func (o *Outbox) giveUp(q *queue, e *entry, old, young []Item, cause string) {
	dead := e.Delivery
	dead.Items = old
	dead.Died = o.clock.Now()
	dead.Error = cause
	if len(young) == 0 {
		q.remove(e)
	} else {
		o.lastID++
		dead.ID = o.lastID
		e.Key = rand.Text()
		e.Items = young
		q.change.put(e.Delivery)
	}
	o.log.Error("gave up on a message", "to", dead.To.String(), "error", cause)
	if dead.optional() {
		return
	}
	q.change.put(dead)
	if !q.within(q.lastDeadNotice, deadNoticeEvery) {
		q.lastDeadNotice = q.now
		notices := o.number(o.composer.DeadLetterNotices(dead)).Put
		q.change.put(notices...)
		o.admit(notices...)
	}
}
