package chat

import (
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

const (
	// ShutdownGrace is how long a Listener that is told to stop goes on with the answers and
	// posts under way.
	ShutdownGrace = 3 * time.Second
	// MaxRefusals is how often running a platform may refuse a Listener's credentials
	// before it gives up, and the operators are told. Once may be the platform's own fault.
	MaxRefusals = 3

	handleTimeout = 30 * time.Second
	// An answer is not stored, since one that comes later than this would only confuse.
	answerPatience    = 5 * time.Minute
	answerRetries     = 4
	maxWaitingAnswers = 256
)

// notStored is in both languages, since the asker's is the handler's to know.
var notStored = Reply{Result: Conflict, Message: Message{
	Tone: Broken, Title: "Sluice could not confirm this · Sluice 未能确认此操作",
	Lead: []string{"It may not have taken effect. Check with status, then try again.", "操作可能未生效。请发送 状态 查看后重试。"},
}}

// Responder is what every Listener does with a command: run it, and answer it once.
type Responder struct {
	env      Env
	busy     InFlight
	answered *Recent[struct{}]
	waiting  chan struct{} // a token for each answer that waits for a rate limit or a retry
	warnings *Window
}

// NewResponder returns a Responder that has answered nothing yet.
func NewResponder(env Env) *Responder {
	return &Responder{
		env: env, answered: NewRecent[struct{}](), waiting: make(chan struct{}, maxWaitingAnswers),
		warnings: NewWindow(Limit{Count: 10, Per: time.Minute}),
	}
}

// Handle runs a command and always returns something to say. stored is false if the
// command may not have been stored. It takes no context: a platform that hangs up on a
// slow disk must not cost the command.
func (d *Responder) Handle(h Handler, r Request) (reply Reply, stored bool) {
	ctx, cancel := context.WithTimeout(context.Background(), handleTimeout)
	defer cancel()
	reply, err := h.Handle(ctx, r)
	if err != nil {
		d.env.Log.Error("a command could not be stored", "chat", r.Origin.Chat, "user", r.User, "error", err)
		return notStored, false
	}
	return reply, true
}

// Go runs work on a command in the background, and logs its failure to answer.
func (d *Responder) Go(work func(context.Context) error) {
	end := d.busy.Begin()
	go func() {
		defer end()
		defer d.Recover()
		ctx, cancel := context.WithTimeout(context.Background(), answerPatience)
		defer cancel()
		if err := work(ctx); err != nil {
			d.env.Log.Warn("an answer could not be delivered", "error", err)
		}
	}()
}

// Recover keeps a panic in the reading of a command or the wording of its answer from
// ending the service. It must be deferred.
func (d *Responder) Recover() {
	if cause := recover(); cause != nil {
		d.env.Log.Error("an answer panicked", "panic", cause, "stack", string(debug.Stack()))
	}
}

// Wait returns when all that Go started has ended, or when the context does.
func (d *Responder) Wait(ctx context.Context) { d.busy.Wait(ctx) }

// Once sends an answer unless this process has answered the request. Reply.Repeat cannot
// decide that: a command may have been stored and its answer lost in a crash. To have
// said that a command was not stored does not use up its answer.
func (d *Responder) Once(r Request, stored bool, answer func() error) error {
	id := r.ID
	if !stored {
		id += " failed"
	}
	if answered, _ := d.answered.ContainsOrAdd(id, struct{}{}); answered {
		return nil
	}
	err := answer()
	if err != nil {
		d.answered.Remove(id)
	}
	return err
}

// Retry does for an answer a little of what the outbox does for a post: it waits out
// rate limits, and tries a few more times after any other error that is not permanent.
func (d *Responder) Retry(ctx context.Context, send func() error) error {
	deadline := d.env.Clock.Now().Add(answerPatience)
	for retries := 0; ; {
		now := d.env.Clock.Now()
		err := send()
		wait, limited := RateLimitWait(err)
		if err == nil || errors.Is(err, ErrPermanent) || retries == answerRetries || now.Add(wait).After(deadline) {
			return err
		}
		select {
		case d.waiting <- struct{}{}:
		default:
			return errors.Join(err, errors.New("too many answers are waiting"))
		}
		if limited {
			_ = jobs.Sleep(ctx, d.env.Clock, now, wait) // the context is looked at below
		} else {
			Sleep(ctx, time.Second<<retries/4)
			retries++
		}
		if <-d.waiting; ctx.Err() != nil {
			return err
		}
	}
}

// Refuse answers a request that is not the platform's. Anyone can send those, so only a
// few in a minute are logged.
func (d *Responder) Refuse(w http.ResponseWriter, r *http.Request, status int, cause error) {
	if d.warnings.Take(time.Now()) == nil {
		d.env.Log.Warn("a request was refused", "path", r.URL.Path, "error", cause)
	}
	http.Error(w, cause.Error(), status)
}

// RateLimitWait returns how long a rate limit asks to wait, if err is one.
func RateLimitWait(err error) (wait time.Duration, limited bool) {
	if limit, ok := errors.AsType[*RetryAfter](err); ok {
		return limit.Wait, true
	}
	return 0, false
}

// Sleep waits between tries of a connection, in real time, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
