package wecom

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// timing holds the timeouts and intervals of the long connection, in real time.
type timing struct {
	ack, write, ping  time.Duration
	redial, maxRedial time.Duration // the first and the longest pause between tries
	grace             time.Duration // how long a message waits for a reconnect
}

var standardTiming = timing{
	ack: 6 * time.Second, write: 30 * time.Second, ping: 30 * time.Second,
	redial: 500 * time.Millisecond, maxRedial: 30 * time.Second, grace: 20 * time.Second,
}

// After WeCom has replaced the connection with another program's, or refused the secret, the link
// waits before it reconnects, longer each time. Two services must not disconnect each other in a
// tight loop, but one must reconnect when the other stops.
const (
	firstCooldown = time.Minute
	maxCooldown   = 30 * time.Minute
)

var (
	errDown     = errors.New("the bot is not connected")
	errStopped  = errors.New("the bot has disconnected because the service is stopping or reloading")
	errReplaced = errors.New("another program subscribed as this bot, and WeCom keeps only the newest; stop it, or give each its own bot")
)

// link keeps the bot's long connection open. All senders share its current session.
type link struct {
	spec   botSpec
	env    chat.Env
	timing timing
	calls  chat.InFlight

	mu        sync.Mutex
	started   bool // whether run was called, which happens only in the service
	drained   bool
	current   *session
	downSince time.Time
	cause     error
	changed   chan struct{}
}

func newLink(spec botSpec, env chat.Env) *link {
	return &link{spec: spec, env: env, timing: standardTiming, changed: make(chan struct{}), cause: errors.New("only `sluice serve` connects it")}
}

// run connects and reconnects until the context ends or WeCom keeps refusing the secret.
func (l *link) run(ctx context.Context, onCallback func(*session, frame)) error {
	l.set(nil, errors.New("it is still connecting"))
	redial, cooldown := l.timing.redial, firstCooldown
	for refusals := 0; ; {
		began := l.env.Clock.Now()
		worked, err := l.serve(ctx, onCallback)
		now := l.env.Clock.Now()
		l.set(nil, err)
		if ctx.Err() != nil {
			l.env.Log.Info(errStopped.Error())
			return ctx.Err()
		}
		refusals++
		if !isPermanent(err) {
			refusals = 0
		}
		if refusals == chat.MaxRefusals {
			return err
		}
		// A session that ends right after it starts does not reset the backoff, because subscribing
		// is rate limited.
		if worked {
			redial = l.timing.redial
		}
		if worked && now.Sub(began) > 2*maxCooldown {
			cooldown = firstCooldown
		}
		if wait, limited := chat.RateLimitWait(err); limited {
			l.sleep(ctx, now, wait, err)
		} else if needsCooldown(err) {
			l.sleep(ctx, now, cooldown, err)
			cooldown = min(2*cooldown, maxCooldown)
		} else {
			l.env.Log.Warn("the bot's connection is down", "error", err, "retry_in", redial)
			chat.Sleep(ctx, redial)
			redial = min(2*redial, l.timing.maxRedial)
		}
	}
}

func needsCooldown(err error) bool { return errors.Is(err, errReplaced) || isPermanent(err) }

func (l *link) sleep(ctx context.Context, now time.Time, wait time.Duration, cause error) {
	l.env.Log.Error("the bot cannot receive commands until it reconnects", "error", cause, "retry_in", wait)
	_ = jobs.Sleep(ctx, l.env.Clock, now, wait) // the caller checks the context
}

// serve runs one session until it ends. It returns whether WeCom sent anything after confirming the
// subscription, and why the session ended.
func (l *link) serve(ctx context.Context, onCallback func(*session, frame)) (worked bool, err error) {
	dialing, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, resp, err := websocket.DefaultDialer.DialContext(dialing, l.spec.SocketURL, nil)
	if resp != nil {
		resp.Body.Close()
	}
	if err != nil {
		return false, fmt.Errorf("connect: %w", chat.WithoutURL(err))
	}
	s := newSession(ctx, conn, l.timing)
	var reader sync.WaitGroup
	reader.Go(func() { s.read(onCallback) })
	defer reader.Wait()
	defer s.end(nil)
	subscribe := newRequest("aibot_subscribe", object{"bot_id": l.spec.ID, "secret": l.spec.Secret.reveal()})
	if err := s.callWithin(ctx, subscribe, 2*l.timing.ack); err != nil {
		return false, fmt.Errorf("subscribe: %w", err)
	}
	l.env.Log.Info("the bot is connected")
	l.set(s, nil)
	s.keepAlive()
	return s.received.Load() > 1, context.Cause(s.life)
}

func (l *link) set(s *session, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s != nil {
		l.downSince = time.Time{}
	} else if l.downSince.IsZero() {
		l.downSince = time.Now()
	}
	l.started = true
	l.current = s
	l.cause = cause
	l.broadcast()
}

// drain refuses new calls, and waits for the calls in progress.
func (l *link) drain(ctx context.Context) {
	l.mu.Lock()
	l.drained = true
	l.broadcast()
	l.mu.Unlock()
	l.calls.Wait(ctx)
}

// broadcast wakes the callers that are waiting for a session. The lock must be held.
func (l *link) broadcast() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// session returns the live session. It waits during a brief reconnect, so that a message does not
// fall back to the webhook and lose its buttons. After a longer outage it fails at once.
func (l *link) session(ctx context.Context) (*session, error) {
	for {
		l.mu.Lock()
		s := l.current
		cause := l.cause
		changed := l.changed
		if l.drained {
			l.mu.Unlock()
			return nil, errStopped
		}
		if s != nil && s.life.Err() == nil {
			l.mu.Unlock()
			return s, nil
		}
		if l.downSince.IsZero() {
			l.downSince = time.Now()
		}
		left := l.timing.grace - time.Since(l.downSince)
		l.mu.Unlock()
		if s != nil {
			cause = context.Cause(s.life)
		}
		if left <= 0 || needsCooldown(cause) {
			return nil, fmt.Errorf("%w: %w", errDown, cause)
		}
		select {
		case <-changed:
		case <-time.After(left):
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for the bot to connect: %w", context.Cause(ctx))
		}
	}
}

// withSession runs a call on the live session. If the call certainly did not reach WeCom, it is
// tried once more on the next session.
func (l *link) withSession(ctx context.Context, call func(*session) error) (err error) {
	defer l.calls.Begin()()
	for range 2 {
		var s *session
		if s, err = l.session(ctx); err != nil {
			return err
		}
		err = call(s)
		if !neverArrived(err) {
			break
		}
	}
	return err
}

func neverArrived(err error) bool {
	return errors.Is(err, errNotSent) || refused(err, codeNotSubscribed)
}
