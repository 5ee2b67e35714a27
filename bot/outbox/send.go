package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

const (
	// tryFor is how long a delivery is tried. It gets minTries however long the
	// service was down, since the network may be the last thing to come back.
	tryFor     = 24 * time.Hour
	minTries   = 5
	maxBackoff = time.Minute
	// mournEvery spaces the notices about one address's dead letters.
	mournEvery = 24 * time.Hour

	// partTimeout only backs up the adapters' own, shorter deadlines.
	partTimeout = 5 * time.Minute
	// grace lets a call under way at shutdown end, so that it is not made again at the start.
	grace = 3 * time.Second
)

// partly stands among the parts that have arrived for one that only some of its recipients have.
const partly = "in part"

// try sends what is left of a delivery, which is the sender's own copy of the entry's.
func (o *Outbox) try(ctx context.Context, e *entry, d Delivery) {
	var progress Change
	err := o.send(ctx, &d, &progress, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		e.moved, e.stalls = time.Now(), 0
		o.nudge()
	})
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.nudge()
	l := o.lanes[d.To]
	l.sending = slices.DeleteFunc(l.sending, func(other *entry) bool { return other == e })
	e.Delivery, e.started = d, time.Time{}
	switch {
	case err == nil:
		o.arrived(l, e, &progress)
	case ctx.Err() == nil:
		o.failed(l, e, err, &progress)
	}
	o.save(progress)
}

// send leaves in unsaved what it has not yet stored of its progress, and calls moved
// after each part that arrives.
func (o *Outbox) send(ctx context.Context, d *Delivery, unsaved *Change, moved func()) (err error) {
	defer func() {
		// It would be the first thing to happen again after a restart.
		if cause := recover(); cause != nil {
			o.log.Error("a message panicked", "to", d.To.String(), "panic", cause, "stack", string(debug.Stack()))
			err = chat.Permanent("a fault in Sluice: %v", cause)
		}
	}()
	draft, err := o.composer.Compose(*d)
	if draft.Scratch != "" {
		defer os.RemoveAll(draft.Scratch)
	}
	if err != nil {
		return err
	}
	var refused, putOff error
	for _, letter := range draft.Letters {
		letter.Key, letter.InDoubt, letter.Terse = d.Key+letter.Edit, d.InDoubt, d.Terse
		for _, part := range draft.Channel.Parts(letter.Post) {
			if slices.Contains(d.Sent, letter.Edit+part.Name) {
				continue
			}
			o.save(*unsaved)
			*unsaved = Change{}
			// One file or recipient must not cost the others.
			switch ref, err := call(ctx, part, d.Ref); {
			case err == nil:
				*unsaved = o.progress(d, letter, part.Name, ref)
				moved()
			case errors.Is(err, chat.ErrPermanent):
				refused = cmp.Or(refused, err)
			case errors.Is(err, chat.ErrRecipient):
				if putOff = cmp.Or(putOff, err); len(d.Sent) == 0 {
					*unsaved = o.progress(d, letter, partly, "")
					moved()
				}
			default:
				return err
			}
		}
	}
	return cmp.Or(putOff, refused)
}

func call(ctx context.Context, part chat.Part, ref string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	callCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	return part.Send(callCtx, ref)
}

// progress notes that a part has arrived.
func (o *Outbox) progress(d *Delivery, letter Letter, part, ref string) (change Change) {
	// An edit returns another reference when the message was gone and it posted anew.
	if letter.Keep != nil && ref != "" && d.Ref == "" && ref != letter.Edit {
		kept := *letter.Keep
		kept.To, kept.At, kept.Place.Thread = d.To, o.clock.Now(), ref
		change.Posted = []Posted{kept}
	}
	if letter.Edit == "" {
		d.Ref = cmp.Or(d.Ref, ref)
	}
	d.Sent = append(slices.Clip(d.Sent), letter.Edit+part)
	change.Put = []Delivery{*d}
	return change
}

func (o *Outbox) arrived(l *lane, e *entry, change *Change) {
	l.remove(map[*entry]bool{e: true}, change)
	if e.Spell != 0 && e.Group != "" && len(e.Items) > 1 {
		told := l.spells[e.Group]
		l.spells[e.Group] = spell{e.Spell, o.clock.Now(), e.critical() || told.id == e.Spell && told.critical}
	}
	if l.failing && len(e.Sent) > 0 {
		// The channel is back, so the others need not sit out their backoff.
		l.failing = false
		for _, other := range l.queue {
			other.backoff = hold{}
		}
	}
}

func (o *Outbox) failed(l *lane, e *entry, err error, change *Change) {
	now, cause := o.clock.Now(), o.composer.Redact(err.Error())
	wait, limited := chat.RateLimitWait(err)
	e.failures++
	e.InDoubt = e.InDoubt || !limited
	l.release(e, errors.Is(err, chat.ErrPermanent), change)
	switch {
	case errors.Is(err, chat.ErrPermanent):
		o.bury(l, e, e.Items, nil, cause, change)
		return
	case limited && e.Edit:
		l.editsPaused = hold{now, max(wait, time.Second)}
	case limited:
		l.paused = hold{now, max(wait, time.Second)}
	default:
		e.stalls++
		l.failing, e.backoff = true, hold{now, min(time.Second<<min(e.failures-1, 10), maxBackoff)}
		if e.failures&(e.failures-1) == 0 { // ever more rarely
			o.log.Warn("cannot send a message yet", "to", e.To.String(), "tries", e.failures, "error", cause)
		}
	}
	expired := func(item Item) bool { return now.Sub(item.Queued) >= tryFor }
	switch old := filter(e.Items, expired); {
	case len(old) == 0 || e.failures < minTries:
	case len(e.Sent) > 0:
		o.bury(l, e, e.Items, nil, cause, change)
	default:
		o.bury(l, e, old, slices.DeleteFunc(slices.Clone(e.Items), expired), cause, change)
	}
}

// release lets an entry that failed merge again, and gives its flow the turn back, unless
// people may have seen it.
func (l *lane) release(e *entry, refused bool, change *Change) {
	if len(e.Sent) > 0 || e.Pinned && e.InDoubt && e.failures < pinnedTries && !refused {
		return
	}
	l.turns = slices.DeleteFunc(l.turns, func(u turn) bool { return u.key == e.Key })
	if e.Pinned {
		e.Pinned = false
		change.put(e.Delivery)
	}
}

// bury makes a dead letter of an entry's old items. Young ones that were merged with
// them keep the rest of their day.
func (o *Outbox) bury(l *lane, e *entry, old, young []Item, cause string, change *Change) {
	dead := e.Delivery
	dead.Items, dead.Died, dead.Error = old, o.clock.Now(), cause
	if len(young) == 0 {
		l.remove(map[*entry]bool{e: true}, change)
	} else {
		o.lastID++
		dead.ID, e.Key, e.Items = o.lastID, rand.Text(), young
		change.put(e.Delivery)
	}
	o.log.Error("gave up on a message", "to", dead.To.String(), "error", cause)
	if dead.Optional {
		return
	}
	change.Put = append(change.Put, dead)
	if dead.Died.Sub(l.mourned) >= mournEvery {
		l.mourned = dead.Died
		notices := o.stamp(o.composer.Mourn(dead)).Put
		change.Put = append(change.Put, notices...)
		o.admit(notices)
	}
}
