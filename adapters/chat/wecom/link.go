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

// timing is the real time that the long connection allows for each thing.
type timing struct {
	ack, write, ping  time.Duration
	redial, maxRedial time.Duration // the first and the longest pause between tries
	grace             time.Duration // how long a message waits for a reconnect
}

var standardTiming = timing{
	ack: 6 * time.Second, write: 30 * time.Second, ping: 30 * time.Second,
	redial: 500 * time.Millisecond, maxRedial: 30 * time.Second, grace: 20 * time.Second,
}

// After an eviction or a refused secret the link stands back, for longer each time: two
// services must not evict each other without end, nor one stay deaf once the other has gone.
const (
	firstStandBack = time.Minute
	maxStandBack   = 30 * time.Minute
)

var (
	errDown    = errors.New("the bot is not connected")
	errStopped = errors.New("the bot has disconnected, for a stop or a reload")
	errEvicted = errors.New("another program subscribed as this bot, and WeCom keeps only the newest; stop it, or give each its own bot")
)

// link keeps a subscribed session, and lends it to whoever has something to send.
type link struct {
	spec   botSpec
	env    chat.Env
	timing timing
	calls  chat.Busy

	mu        sync.Mutex
	kept      bool // by this process, which so is the service
	drained   bool
	current   *session
	downSince time.Time
	cause     error
	changed   chan struct{}
}

func newLink(spec botSpec, env chat.Env) *link {
	return &link{spec: spec, env: env, timing: standardTiming, changed: make(chan struct{}), cause: errors.New("only `sluice serve` connects it")}
}

// keep connects, and connects again, until the context ends or WeCom will not have the bot.
func (l *link) keep(ctx context.Context, onCallback func(*session, frame)) error {
	l.set(nil, errors.New("it is still connecting"))
	redial, standBack := l.timing.redial, firstStandBack
	for refusals := 0; ; {
		began := l.env.Clock.Now()
		worked, err := l.serve(ctx, onCallback)
		now := l.env.Clock.Now()
		l.set(nil, err)
		if ctx.Err() != nil {
			l.env.Log.Info(errStopped.Error())
			return ctx.Err()
		}
		if !isPermanent(err) {
			refusals = 0
		} else if refusals++; refusals == chat.MaxRefusals {
			return err
		}
		// A session that is cut as soon as it is made does not count: subscribing is rate limited.
		if worked {
			redial = l.timing.redial
		}
		if worked && now.Sub(began) > 2*maxStandBack {
			standBack = firstStandBack
		}
		if wait, limited := chat.WaitOf(err); limited {
			l.rest(ctx, now, wait, err)
		} else if standsBack(err) {
			l.rest(ctx, now, standBack, err)
			standBack = min(2*standBack, maxStandBack)
		} else {
			l.env.Log.Warn("the bot's connection is down", "error", err, "retry_in", redial)
			chat.Pause(ctx, redial)
			redial = min(2*redial, l.timing.maxRedial)
		}
	}
}

func standsBack(err error) bool { return errors.Is(err, errEvicted) || isPermanent(err) }

func (l *link) rest(ctx context.Context, now time.Time, wait time.Duration, cause error) {
	l.env.Log.Error("the bot takes no commands until it connects again", "error", cause, "retry_in", wait)
	_ = jobs.Sleep(ctx, l.env.Clock, now, wait) // the caller looks at the context
}

// serve lives through one session. It returns whether WeCom said more on it than that
// the bot is subscribed, and why it ended.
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
	if err := l.subscribe(ctx, s); err != nil {
		return false, fmt.Errorf("subscribe: %w", err)
	}
	l.env.Log.Info("the bot is connected")
	l.set(s, nil)
	s.keepAlive()
	return s.heard.Load() > 1, context.Cause(s.life)
}

func (l *link) subscribe(ctx context.Context, s *session) error {
	acked, err := s.start(newRequest("aibot_subscribe", struct {
		ID     string `json:"bot_id"`
		Secret string `json:"secret"`
	}{l.spec.ID, l.spec.Secret.reveal()}))
	if err == nil {
		_, err = s.await(ctx, acked, 2*l.timing.ack)
	}
	return err
}

func (l *link) set(s *session, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s != nil {
		l.downSince = time.Time{}
	} else if l.downSince.IsZero() {
		l.downSince = time.Now()
	}
	l.kept, l.current, l.cause = true, s, cause
	l.announce()
}

// drain lends the session to nobody more, and waits for the calls that have it.
func (l *link) drain(ctx context.Context) {
	l.mu.Lock()
	l.drained = true
	l.announce()
	l.mu.Unlock()
	l.calls.Wait(ctx)
}

// announce wakes those who wait for a session. It needs the lock.
func (l *link) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// session returns the live session. It waits out a brief reconnect, so that one does not
// cost a message its buttons, and fails at once when the link has been down for longer.
func (l *link) session(ctx context.Context) (*session, error) {
	for {
		l.mu.Lock()
		s, cause, changed := l.current, l.cause, l.changed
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
		if left <= 0 || standsBack(cause) {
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

// with runs a call on the live session, and once more on the next one if the first
// is known not to have carried it out.
func (l *link) with(ctx context.Context, call func(*session) error) (err error) {
	defer l.calls.Begin()()
	for range 2 {
		var s *session
		if s, err = l.session(ctx); err != nil {
			return err
		}
		if err = call(s); !neverArrived(err) {
			break
		}
	}
	return err
}

func neverArrived(err error) bool {
	return errors.Is(err, errNotSent) || refused(err, codeNotSubscribed)
}
