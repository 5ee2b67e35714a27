// Package login keeps the jobs of a source from locking its account with a wrong password.
package login

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Servers commonly lock an account after five failures in 15 or 30 minutes. These pauses allow only
// three in the first hour.
const (
	firstPause   = 5 * time.Minute
	longestPause = time.Hour
	// trustFor is how long after a successful login further logins may run concurrently.
	trustFor = time.Minute
)

// Refusal is a server's answer that the user, the password or the key is wrong, so trying again
// will not help. A server that is down or has too many connections is not refusing a login.
type Refusal struct{ Err error }

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// Refused reports whether an error wraps a Refusal.
func Refused(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

// Guard remembers the outcome of one source's logins. A source gets a new Guard when its settings
// change.
type Guard struct {
	clock jobs.Clock
	turn  chan struct{} // held during a login whose password is not known to be right

	mu         sync.Mutex
	acceptedAt time.Time
	refusedAt  time.Time
	pause      time.Duration
	refusal    error // the answer to every login until the pause is over
}

// NewGuard returns a guard that has seen no login. A nil clock is the system's.
func NewGuard(clock jobs.Clock) *Guard {
	if clock == nil {
		clock = jobs.SystemClock{}
	}
	return &Guard{clock: clock, turn: make(chan struct{}, 1)}
}

// Try calls logIn. During the pause after a refusal, it returns that refusal instead. The function
// logIn must report a refusal as a *Refusal.
func (g *Guard) Try(ctx context.Context, logIn func() error) error {
	g.Heed(ctx)
	trusted, err := g.state()
	if err == nil && !trusted {
		select {
		case g.turn <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		// The login that this one waited for may have succeeded or been refused.
		trusted, err = g.state()
		if trusted {
			<-g.turn
		} else {
			defer func() { <-g.turn }()
		}
	}
	if err != nil {
		return err
	}
	return g.Note(logIn())
}

func (g *Guard) state() (trusted bool, refusal error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.clock.Now()
	if g.refusal != nil && now.Before(g.refusedAt.Add(g.pause)) {
		return false, g.refusal
	}
	g.refusal = nil
	return now.Before(g.acceptedAt.Add(trustFor)), nil
}

// Note records the outcome of a login, and returns the error to report for it.
func (g *Guard) Note(err error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.clock.Now()
	if err == nil {
		g.acceptedAt = now
	}
	if !Refused(err) {
		return err
	}
	if g.refusal != nil {
		return g.refusal // from a concurrent login
	}
	if now.Sub(g.refusedAt) > 2*longestPause {
		g.pause = 0
	}
	g.pause = min(max(3*g.pause, firstPause), longestPause)
	g.acceptedAt, g.refusedAt = time.Time{}, now
	g.refusal = fmt.Errorf("%w. So that the account is not locked, logins are paused; correct the password and reload, or rerun to try it again now", err)
	return g.refusal
}

type requestKey struct{}

type request struct {
	at     time.Time
	heeded sync.Map // the guards that have let it through
}

// Requested returns a context for work that a person asked for at the given time. The time is zero
// if nobody asked.
func Requested(ctx context.Context, at time.Time) context.Context {
	if at.IsZero() {
		return ctx
	}
	return context.WithValue(ctx, requestKey{}, &request{at: at})
}

// Heed ends the pause if a person has asked for the work since the refusal, because they may have
// fixed the account. A command that reruns many jobs still makes only one try, because that try's
// refusal is later than the command.
func (g *Guard) Heed(ctx context.Context) {
	r, ok := ctx.Value(requestKey{}).(*request)
	if !ok {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	_, again := r.heeded.LoadOrStore(g, true)
	if !again && !r.at.Before(g.refusedAt) {
		g.refusal = nil
	}
}
