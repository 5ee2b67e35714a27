package files

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"
)

const (
	maxConnections = 4
	// minNamesToList is the number of names in one folder from which a listing is cheaper than a
	// request for each.
	minNamesToList = 8
	// entriesPerTrip is how many entries of a listing take as long as one round trip.
	entriesPerTrip = 100
	// busyQueue is the queue length from which optional requests are skipped.
	busyQueue = 64
)

type operation int

const (
	opStat operation = iota
	opEnter
	opList
)

// request is one operation that waits for a server.
type request struct {
	ctx    context.Context
	source *Source
	op     operation
	dir    string
	name   string // for opStat
	times  bool   // for opStat
	shared bool   // for opStat: a listing of the folder may answer it
	hidden bool   // for opList
	reply  chan answer
}

type answer struct {
	entry   entry
	entries []entry // shared between requests, so it must not be changed
	err     error
	// panicked is raised again in the job that made the request, so that only that job fails.
	panicked *panics.Recovered
}

// server is the queue for one host and port. It has one worker for each connection. Requests that
// are queued at the same time can share one answer, which reduces the load on a busy server. An
// answer is always fetched after its request was made.
type server struct {
	dialing sync.Mutex // allows one login at a time, so that a wrong password is tried only once

	mu         sync.Mutex
	queue      []*request
	workers    []*worker
	limit      int // how many connections the server accepted before it refused one
	limitUntil time.Time
}

// servers is shared by all sources, so that the limit on connections applies across them and across
// reloads.
var servers sync.Map // host:port → *server

// ask queues a request and waits for its answer.
func (s *Source) ask(ctx context.Context, r request) answer {
	r.ctx = ctx
	r.source = s
	r.reply = make(chan answer, 1)
	s.logins.Heed(ctx) // not in the worker, which logs in for many jobs at once
	s.server.submit(&r)
	select {
	case a := <-r.reply:
		if a.panicked != nil {
			panic(a.panicked)
		}
		return a
	case <-ctx.Done():
		return answer{err: context.Cause(ctx)}
	}
}

func (s *server) submit(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, r)
	s.wakeWorker(r.source)
}

// wakeWorker wakes an idle worker, preferably one that is logged in for the source. If none is
// idle, it starts a new one.
func (s *server) wakeWorker(source *Source) {
	i := slices.IndexFunc(s.workers, func(w *worker) bool { return w.idle && w.source == source })
	if i < 0 {
		i = slices.IndexFunc(s.workers, func(w *worker) bool { return w.idle })
	}
	limit := maxConnections
	if time.Now().Before(s.limitUntil) {
		limit = s.limit
	}
	if i >= 0 {
		s.workers[i].idle = false
		s.workers[i].wake <- struct{}{}
	} else if len(s.workers) < limit {
		w := &worker{server: s, wake: make(chan struct{}, 1)}
		s.workers = append(s.workers, w)
		go w.run()
	}
}

func (s *server) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue) >= busyQueue
}

// take removes the oldest request, preferably one of the given source, and all other requests that
// the same call can answer.
func (s *server) take(source *Source) []*request {
	for len(s.queue) > 0 && s.queue[0].ctx.Err() != nil {
		s.queue = s.queue[1:]
	}
	if len(s.queue) == 0 {
		return nil
	}
	first := s.queue[max(0, slices.IndexFunc(s.queue, func(r *request) bool { return r.source == source }))]
	together := func(r *request) bool {
		return r == first || r.source == first.source && r.dir == first.dir &&
			(r.op == opEnter && first.op == opEnter || r.listable() && first.listable())
	}
	if first.op == opStat && !s.worthListing(first, together) {
		together = func(r *request) bool { return r == first }
	}
	return s.remove(together)
}

func (r *request) listable() bool { return r.op == opList || r.shared }

func (s *server) worthListing(first *request, together func(*request) bool) bool {
	if time.Now().Before(first.source.listAfter) {
		return false
	}
	names := 0
	for _, r := range s.queue {
		if together(r) {
			names++
		}
	}
	return names >= max(minNamesToList, first.source.large[first.dir]/entriesPerTrip)
}

func (s *server) remove(match func(*request) bool) (removed []*request) {
	s.queue = slices.DeleteFunc(s.queue, func(r *request) bool {
		if !match(r) {
			return false
		}
		removed = append(removed, r)
		return true
	})
	return removed
}

// index answers requests for single names from a folder's listing.
type index struct {
	entries map[string]entry // by name in lower case
	err     error
}

func newIndex(listing answer) *index {
	x := &index{make(map[string]entry, len(listing.entries)), listing.err}
	for _, e := range listing.entries {
		x.entries[strings.ToLower(e.name)] = e
	}
	return x
}

// lookUp returns errAskAlone for a name that is listed in another case, because only the server
// knows whether its names are case-sensitive.
func (x *index) lookUp(name string) answer {
	switch e, listed := x.entries[strings.ToLower(name)]; {
	case listed && e.name == name && e.kind != unresolved:
		return answer{entry: e}
	case !listed && x.err == nil:
		return answer{err: fs.ErrNotExist}
	case missing(x.err):
		return answer{err: x.err}
	}
	return answer{err: errAskAlone}
}
