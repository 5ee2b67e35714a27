package files

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
)

const (
	// idleTimeout is how long an unused connection stays open.
	idleTimeout = 2 * time.Second
	// turn is how long a connection serves only one source while others are waiting.
	turn = 2 * time.Second
	// listingPause is how long names are requested separately after a listing has failed.
	listingPause = 5 * time.Minute
	// limitPeriod is how long no more connections are opened after the server has refused one.
	limitPeriod = time.Minute
)

// worker owns one connection.
type worker struct {
	server  *server
	wake    chan struct{}
	session session
	since   time.Time // when the current source's turn began

	// Written under server.mu.
	idle   bool
	source *Source // the source that it is logged in for
}

func (w *worker) run() {
	for batch := w.next(); batch != nil; batch = w.next() {
		stays := true
		if caught := panics.Try(func() { stays = w.serve(batch) }); caught != nil {
			w.forwardPanic(caught, batch)
		}
		if !stays {
			return
		}
	}
}

// forwardPanic sends a panic to the batch's requests, and drops the connection, whose state is
// unknown.
func (w *worker) forwardPanic(caught *panics.Recovered, batch []*request) {
	if w.session != nil {
		w.session.abort()
		w.setSession(nil, nil)
	}
	for _, r := range batch {
		select {
		case r.reply <- answer{panicked: caught}:
		default: // it has already been answered
		}
	}
}

// next waits briefly for requests. If none comes, it disconnects, removes the worker from the
// server and returns nil.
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
		case <-time.After(idleTimeout):
			w.disconnect()
		}
		s.mu.Lock()
		w.idle = false
		select {
		case <-w.wake: // a signal that arrived just as the timer fired
		default:
		}
		s.mu.Unlock()
	}
}

func (w *worker) leave() {
	w.server.workers = slices.DeleteFunc(w.server.workers, func(other *worker) bool { return other == w })
}

func (w *worker) disconnect() {
	if w.session != nil {
		w.session.close()
		w.setSession(nil, nil)
	}
}

func (w *worker) setSession(source *Source, s session) {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	w.source = source
	w.session = s
	w.since = time.Now()
}

// serve answers a batch. It returns false if it has put the batch back in the queue and removed the
// worker.
func (w *worker) serve(batch []*request) bool {
	ctx, stop := batchContext(batch)
	defer stop()
	source := batch[0].source
	if w.source == source {
		// The server may have closed the idle connection. That is not an outage, so log in again.
		if a := w.call(ctx, batch); !broken(a.err) || ctx.Err() != nil {
			w.deliver(batch, a)
			return true
		}
	}
	w.disconnect()
	if left, err := w.logIn(ctx, batch); left || err != nil {
		return !left
	}
	w.deliver(batch, w.call(ctx, batch))
	return true
}

// batchContext returns a context that ends when all of the batch's requests have been cancelled.
func batchContext(batch []*request) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for _, r := range batch {
			select {
			case <-r.ctx.Done():
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

// logIn connects for the batch's source. If that fails, it either answers the batch with the error,
// or puts it back in the queue and removes the worker.
func (w *worker) logIn(ctx context.Context, batch []*request) (left bool, err error) {
	s := w.server
	source := batch[0].source
	began := time.Now()
	s.dialing.Lock()
	defer s.dialing.Unlock()
	// If another worker's login failed while this one was waiting, use its error and do not try
	// again.
	if err = source.loginErr; !source.loginFailed.After(began) {
		var opened session
		if opened, err = w.connect(ctx, source); err == nil {
			w.setSession(source, opened)
			return false, nil
		}
		if ctx.Err() != nil {
			return false, err
		}
		source.loginErr, source.loginFailed = err, time.Now()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	canServe := func(o *worker) bool {
		return o.source == source || o.source != nil && errors.Is(err, errTooManyConnections)
	}
	if slices.ContainsFunc(s.workers, canServe) {
		// The server limits connections, so use only those that are already open.
		w.leave()
		s.limit = len(s.workers)
		s.limitUntil = time.Now().Add(limitPeriod)
		s.queue = slices.Concat(batch, s.queue)
		s.wakeWorker(source)
		return true, err
	}
	// Keep only the error's text. Otherwise a missing key file would look like a missing marker
	// file.
	down := &jobs.Unreachable{Source: source.name, Err: errors.New(err.Error())}
	if login.Refused(err) {
		down.Err = &login.Refusal{Err: down.Err}
	}
	// Answer all of the source's requests. Otherwise each of thousands would wait for its own
	// timeout.
	for _, r := range append(batch, s.remove(func(r *request) bool { return r.source == source })...) {
		r.reply <- answer{err: down}
	}
	return false, err
}

// connect logs in, unless the source's password has just been refused.
func (w *worker) connect(ctx context.Context, source *Source) (opened session, err error) {
	err = source.logins.Try(ctx, func() error {
		opened, err = connectWithRetry(ctx, source)
		// Some servers refuse an account's second connection with the same reply as a wrong
		// password.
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

// connectWithRetry tries again after a second if the server has too many connections, because it
// may still count one that was just closed.
func connectWithRetry(ctx context.Context, source *Source) (session, error) {
	opened, err := source.connect(ctx)
	if errors.Is(err, errTooManyConnections) {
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
	case isSingleStat(batch):
		a.entry, a.err = w.session.stat(path.Join(first.dir, first.name), first.times)
	default:
		hidden := slices.ContainsFunc(batch, func(r *request) bool { return r.hidden })
		a.entries, a.err = w.session.list(first.dir, hidden)
	}
	if !stop() || broken(a.err) {
		w.session.abort()
		w.setSession(nil, nil)
	}
	return a
}

func isSingleStat(batch []*request) bool { return len(batch) == 1 && batch[0].op == opStat }

func (w *worker) deliver(batch []*request, a answer) {
	var names *index
	for _, r := range batch {
		if r.op != opStat || isSingleStat(batch) {
			r.reply <- a
			continue
		}
		if names == nil {
			names = newIndex(a)
			w.noteListingCost(r.source, r.dir, a)
		}
		r.reply <- names.lookUp(r.name)
	}
}

// noteListingCost records that a folder is large or that listings fail, in which cases separate
// requests are cheaper.
func (w *worker) noteListingCost(source *Source, dir string, listing answer) {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	if len(listing.entries) > minNamesToList*entriesPerTrip {
		source.large[dir] = len(listing.entries)
	}
	if listing.err != nil && !missing(listing.err) {
		source.listAfter = time.Now().Add(listingPause)
	}
}
