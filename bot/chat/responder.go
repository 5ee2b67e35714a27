package chat

import (
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	// ShutdownGrace is how long a Listener that is stopping may take to finish its answers and
	// posts.
	ShutdownGrace = 3 * time.Second
	// MaxRefusals is how many times in a row a platform may refuse a Listener's credentials before
	// the operators are notified. A single refusal can be the platform's own fault.
	MaxRefusals = 3

	handleTimeout = 30 * time.Second
	// Answers are not stored, because one that arrives later than this would only confuse.
	answerTimeout     = 5 * time.Minute
	answerRetries     = 4
	maxWaitingAnswers = 256
)

// notStored is in both languages, because only the handler knows the sender's language.
func notStored() Reply {
	title := locale.New("chat:not_stored")
	advice := locale.New("chat:not_stored_advice")
	return Reply{Result: Conflict, Message: Message{
		Tone:  Broken,
		Title: title.In(locale.English) + " · " + title.In(locale.Chinese),
		Lead:  []string{advice.In(locale.English), advice.In(locale.Chinese)},
	}}
}

// Responder does what every Listener must do with a command: run it, and answer it once.
type Responder struct {
	env      Env
	busy     InFlight
	answered *Recent[struct{}]
	waiting  chan struct{} // one token for each answer that waits to be retried
	warnings *Window
}

// NewResponder returns a Responder that has answered nothing yet.
func NewResponder(env Env) *Responder {
	return &Responder{
		env: env, answered: NewRecent[struct{}](), waiting: make(chan struct{}, maxWaitingAnswers),
		warnings: NewWindow(Limit{Count: 10, Per: time.Minute}),
	}
}

// Handle runs a command and always returns a reply. stored is false if the command may not have
// been stored. It takes no context, so that the command is not lost when the platform hangs up
// because the disk is slow.
func (rs *Responder) Handle(h Handler, r Request) (reply Reply, stored bool) {
	ctx, cancel := context.WithTimeout(context.Background(), handleTimeout)
	defer cancel()
	reply, err := h.Handle(ctx, r)
	if err != nil {
		rs.env.Log.Error("a command could not be stored", "chat", r.Origin.Chat, "user", r.User, "error", err)
		return notStored(), false
	}
	return reply, true
}

// Go handles a command in the background, and logs an error if it cannot be answered.
func (rs *Responder) Go(work func(context.Context) error) {
	end := rs.busy.Begin()
	go func() {
		defer end()
		defer rs.Recover()
		ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
		defer cancel()
		if err := work(ctx); err != nil {
			rs.env.Log.Warn("an answer could not be delivered", "error", err)
		}
	}()
}

// Recover keeps a panic while a command is read or answered from ending the service. It must be
// deferred.
func (rs *Responder) Recover() {
	if cause := recover(); cause != nil {
		rs.env.Log.Error("an answer panicked", "panic", cause, "stack", string(debug.Stack()))
	}
}

// Wait returns when everything that Go started has ended, or when the context ends.
func (rs *Responder) Wait(ctx context.Context) { rs.busy.Wait(ctx) }

// Once sends an answer unless this process has already answered the request. Reply.Repeat cannot
// decide that, because a command may have been stored and its answer lost in a crash. An answer
// that says the command was not stored does not count as its answer.
func (rs *Responder) Once(r Request, stored bool, answer func() error) error {
	id := r.ID
	if !stored {
		id += " failed"
	}
	if answered, _ := rs.answered.ContainsOrAdd(id, struct{}{}); answered {
		return nil
	}
	err := answer()
	if err != nil {
		rs.answered.Remove(id)
	}
	return err
}

// Retry sends an answer. It waits for rate limits, and tries a few more times after any other error
// that is not permanent.
func (rs *Responder) Retry(ctx context.Context, send func() error) error {
	deadline := rs.env.Clock.Now().Add(answerTimeout)
	for retries := 0; ; {
		now := rs.env.Clock.Now()
		err := send()
		wait, limited := RateLimitWait(err)
		if err == nil || errors.Is(err, ErrPermanent) || retries == answerRetries || now.Add(wait).After(deadline) {
			return err
		}
		select {
		case rs.waiting <- struct{}{}:
		default:
			return errors.Join(err, errors.New("too many answers are waiting"))
		}
		if limited {
			_ = jobs.Sleep(ctx, rs.env.Clock, now, wait) // the context is checked below
		} else {
			Sleep(ctx, time.Second<<retries/4)
			retries++
		}
		<-rs.waiting
		if ctx.Err() != nil {
			return err
		}
	}
}

// Refuse answers a request that did not come from the platform. Anyone can send those, so only a
// few are logged each minute.
func (rs *Responder) Refuse(w http.ResponseWriter, r *http.Request, status int, cause error) {
	if rs.warnings.Take(time.Now()) == nil {
		rs.env.Log.Warn("a request was refused", "path", r.URL.Path, "error", cause)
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

// Sleep waits between attempts to connect, in real time, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// InFlight counts the work in progress, so that a shutdown can wait for it. Unlike a WaitGroup, it
// can be waited for with a deadline, and while more work begins.
type InFlight struct {
	mu    sync.Mutex
	count int
	idle  chan struct{} // closed when count falls to zero
}

// Begin counts a piece of work until the function that it returns is called.
func (b *InFlight) Begin() (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.count++
	if b.count == 1 {
		b.idle = make(chan struct{})
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.count--
		if b.count == 0 {
			close(b.idle)
		}
	}
}

// Wait returns when no work is in progress, or when the context ends.
func (b *InFlight) Wait(ctx context.Context) {
	b.mu.Lock()
	idle := b.idle
	b.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-ctx.Done():
		}
	}
}

// Recent is a map that keeps only the few thousand most recently used keys, so that data kept for
// each message does not grow for ever. It is safe for concurrent use.
type Recent[V any] = lru.Cache[string, V]

// NewRecent returns an empty Recent.
func NewRecent[V any]() *Recent[V] {
	cache, _ := lru.New[string, V](4096) // only a size below 1 fails
	return cache
}
