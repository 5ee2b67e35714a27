package outbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

const (
	// partTimeout is only a fallback. The adapters have their own, shorter deadlines.
	partTimeout = 5 * time.Minute
	// shutdownGrace lets a call finish at shutdown, so that it is not repeated after the restart.
	shutdownGrace = 3 * time.Second
)

// partlySent is listed in Delivery.Sent when a part has reached only some of its recipients. It is stored.
const partlySent = "in part"

// try sends what is left of an entry. d is the sender's own copy of the entry's delivery.
func (o *Outbox) try(ctx context.Context, e *entry, d Delivery) {
	var progress Change
	err := o.send(ctx, e, &d, &progress)

	o.mu.Lock()
	defer o.mu.Unlock()
	o.tick()
	o.change = progress
	q := o.queues[d.To]
	q.sending = filter(q.sending, func(other *entry) bool { return other != e })
	e.Delivery = d
	e.started = time.Time{}
	if err == nil {
		q.delivered(e)
	} else if ctx.Err() == nil {
		o.failed(q, e, err)
	}
	o.save(&o.change)
}

// send sends the parts that have not arrived yet. The last part's progress is left in unsaved,
// so that it is stored in one transaction with the end of the try.
func (o *Outbox) send(ctx context.Context, e *entry, d *Delivery, unsaved *Change) (err error) {
	defer func() {
		// The message becomes a dead letter. Otherwise it would panic again after each restart.
		if cause := recover(); cause != nil {
			o.log.Error("a message panicked", "to", d.To.String(), "panic", cause, "stack", string(debug.Stack()))
			err = chat.Permanent("internal error: %v", cause)
		}
	}()
	draft, err := o.composer.Compose(*d)
	if draft.Scratch != "" {
		defer os.RemoveAll(draft.Scratch)
	}
	if err != nil {
		return err
	}
	var refused, postponed error
	for _, letter := range draft.Letters {
		letter.Key = d.Key + letter.Edit
		letter.InDoubt = d.inDoubt
		letter.Terse = d.Load != Idle
		for _, part := range draft.Channel.Parts(letter.Post) {
			if slices.Contains(d.Sent, letter.Edit+part.Name) {
				continue
			}
			o.save(unsaved)
			// A failure of one file or recipient must not stop the others.
			switch ref, err := call(ctx, part, d.Ref); {
			case err == nil:
				*unsaved = o.partArrived(e, d, letter, part.Name, ref)
			case errors.Is(err, chat.ErrPermanent):
				refused = cmp.Or(refused, err)
			case errors.Is(err, chat.ErrRecipient):
				postponed = cmp.Or(postponed, err)
				if len(d.Sent) == 0 {
					*unsaved = o.partArrived(e, d, letter, partlySent, "")
				}
			default:
				return err
			}
		}
	}
	return cmp.Or(postponed, refused)
}

func call(ctx context.Context, part chat.Part, ref string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	callCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })()
	return part.Send(callCtx, ref)
}

// partArrived notes that a part has arrived, and returns what must be saved.
func (o *Outbox) partArrived(e *entry, d *Delivery, letter Letter, part, ref string) (change Change) {
	// An edit returns a new reference if the old message was gone and it had to post a new one.
	if letter.Keep != nil && ref != "" && d.Ref == "" && ref != letter.Edit {
		kept := *letter.Keep
		kept.To = d.To
		kept.At = o.clock.Now()
		kept.Place.Thread = ref
		change.Posted = []Posted{kept}
	}
	if letter.Edit == "" {
		d.Ref = cmp.Or(d.Ref, ref)
	}
	d.Sent = append(slices.Clip(d.Sent), letter.Edit+part)
	change.put(*d)

	o.mu.Lock()
	defer o.mu.Unlock()
	e.lastPart = o.tick()
	e.stalls = 0
	o.wake.Send()
	return change
}

func (q *queue) delivered(e *entry) {
	q.remove(e)
	q.startInterval(e)
	if q.failing && len(e.Sent) > 0 {
		// The channel works again, so the others need not finish their backoff.
		q.failing = false
		for _, other := range q.entries {
			other.retryAt = time.Time{}
		}
	}
}
