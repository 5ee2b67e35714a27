package files

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
)

const (
	// linger is how long an unused connection stays open.
	linger = 2 * time.Second
	// turn is how long a connection keeps to one source while others wait for it.
	turn = 2 * time.Second
	// retryListing is how long names are asked for one by one after a listing failed.
	retryListing = 5 * time.Minute
	// retryWider is how long a server that refused a connection is not asked for more.
	retryWider = time.Minute
)

// worker owns one connection.
type worker struct {
	server  *server
	wake    chan struct{}
	session session
	since   time.Time // when its source's turn began

	// Written under server.mu.
	idle   bool
	source *Source // whom it is logged in for
}

func (w *worker) run() {
	for batch := w.next(); batch != nil; batch = w.next() {
		stays := true
		if caught := panics.Try(func() { stays = w.serve(batch) }); caught != nil {
			w.passOn(caught, batch)
		}
		if !stays {
			return
		}
	}
}

// passOn hands a panic to the batch's requests, and drops the connection, whose state is unknown.
func (w *worker) passOn(caught *panics.Recovered, batch []*request) {
	if w.session != nil {
		w.session.abort()
		w.hold(nil, nil)
	}
	for _, r := range batch {
		select {
		case r.reply <- answer{panicked: caught}:
		default: // it has its answer already
		}
	}
}

// next waits a moment for work. With none it hangs up, leaves the server and returns nil.
func (w *worker) next() []*request {
	s := w.server
	for {
		preferred := w.source
		if time.Since(w.since) > turn {
			preferred, w.since = nil, time.Now()
		}
		s.mu.Lock()
		batch := s.take(preferred)
		if batch == nil && w.session == nil {
			w.leave()
		}
		w.idle = batch == nil
		s.mu.Unlock()
		if batch != nil || w.session == nil {
			return batch
		}
		select {
		case <-w.wake:
		case <-time.After(linger):
			w.hangUp()
		}
		s.mu.Lock()
		w.idle = false
		select {
		case <-w.wake: // it came as the time ran out
		default:
		}
		s.mu.Unlock()
	}
}

func (w *worker) leave() {
	w.server.workers = slices.DeleteFunc(w.server.workers, func(other *worker) bool { return other == w })
}

func (w *worker) hangUp() {
	if w.session != nil {
		w.session.close()
		w.hold(nil, nil)
	}
}

func (w *worker) hold(source *Source, s session) {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	w.source, w.session, w.since = source, s, time.Now()
}

// serve answers a batch, or hands it back and reports that the worker has left.
func (w *worker) serve(batch []*request) bool {
	ctx, stop := wanted(batch)
	defer stop()
	source := batch[0].source
	if w.source == source {
		// The server may have dropped the connection since, which is no outage.
		if a := w.call(ctx, batch); !broken(a.err) || ctx.Err() != nil {
			w.deliver(batch, a)
			return true
		}
	}
	w.hangUp()
	if left, err := w.logIn(ctx, batch); left || err != nil {
		return !left
	}
	w.deliver(batch, w.call(ctx, batch))
	return true
}

// wanted returns a context that ends once nobody waits for the batch.
func wanted(batch []*request) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var gone atomic.Int64
	stops := make([]func() bool, len(batch))
	for i, r := range batch {
		stops[i] = context.AfterFunc(r.ctx, func() {
			if gone.Add(1) == int64(len(batch)) {
				cancel()
			}
		})
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}

// logIn connects for the batch's source. If it cannot, it has dealt with the batch.
func (w *worker) logIn(ctx context.Context, batch []*request) (left bool, err error) {
	s, source, began := w.server, batch[0].source, time.Now()
	s.dialing.Lock()
	defer s.dialing.Unlock()
	// A login that failed while this one waited for its turn speaks for both.
	if err = source.loginErr; !source.loginFailed.After(began) {
		var opened session
		if opened, err = w.connect(ctx, source); err == nil {
			w.hold(source, opened)
			return false, nil
		}
		if ctx.Err() != nil {
			return false, err
		}
		source.loginErr, source.loginFailed = err, time.Now()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	canServe := func(o *worker) bool { return o.source == source || o.source != nil && errors.Is(err, errCrowded) }
	if slices.ContainsFunc(s.workers, canServe) {
		// The server limits connections, and those that we have will do.
		w.leave()
		s.narrowed, s.narrowUntil = len(s.workers), time.Now().Add(retryWider)
		s.queue = slices.Concat(batch, s.queue)
		s.summon(source)
		return true, err
	}
	// Only the words are passed on: a key file that does not exist is no absent marker.
	down := &jobs.Unreachable{Source: source.name, Err: errors.New(err.Error())}
	if login.Refused(err) {
		down.Err = &login.Refusal{Err: down.Err}
	}
	// All its looks get the answer, or thousands would each wait out a silent server in turn.
	for _, r := range append(batch, s.remove(func(r *request) bool { return r.source == source })...) {
		r.reply <- answer{err: down}
	}
	return false, err
}

// connect logs in, unless the source's password has just been refused.
func (w *worker) connect(ctx context.Context, source *Source) (opened session, err error) {
	err = source.logins.Try(ctx, func() error {
		opened, err = connectPatiently(ctx, source)
		// Some servers refuse an account's second connection just as they would a wrong password.
		if refusal, ok := errors.AsType[*login.Refusal](err); ok && w.server.serves(source) {
			return refusal.Err
		}
		return err
	})
	return opened, err
}

// serves reports whether a connection is logged in for a source.
func (s *server) serves(source *Source) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.workers, func(w *worker) bool { return w.source == source })
}

// connectPatiently allows for a server that still counts the connection just closed.
func connectPatiently(ctx context.Context, source *Source) (session, error) {
	opened, err := source.connect(ctx)
	if errors.Is(err, errCrowded) {
		select {
		case <-time.After(time.Second):
			return source.connect(ctx)
		case <-ctx.Done():
		}
	}
	return opened, err
}

// call makes the one call that answers the batch.
func (w *worker) call(ctx context.Context, batch []*request) (a answer) {
	stop := context.AfterFunc(ctx, w.session.abort)
	switch first := batch[0]; {
	case first.op == opEnter:
		a.err = w.session.enter(first.dir)
	case alone(batch):
		a.entry, a.err = w.session.stat(first.path(), first.times)
	default:
		hidden := slices.ContainsFunc(batch, func(r *request) bool { return r.hidden })
		a.entries, a.err = w.session.list(first.dir, hidden)
	}
	if !stop() || broken(a.err) {
		w.session.abort()
		w.hold(nil, nil)
	}
	return a
}

func alone(batch []*request) bool { return len(batch) == 1 && batch[0].op == opStat }

func (w *worker) deliver(batch []*request, a answer) {
	var names *index
	for _, r := range batch {
		if r.op != opStat || alone(batch) {
			r.reply <- a
			continue
		}
		if names == nil {
			names = newIndex(a)
			w.learn(r.source, r.dir, a)
		}
		r.reply <- names.lookUp(r.name)
	}
}

// learn notes when listing a folder is not the cheaper way.
func (w *worker) learn(source *Source, dir string, listing answer) {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	if len(listing.entries) > crowd*entriesPerTrip {
		source.large[dir] = len(listing.entries)
	}
	if listing.err != nil && !missing(listing.err) {
		source.listAfter = time.Now().Add(retryListing)
	}
}
