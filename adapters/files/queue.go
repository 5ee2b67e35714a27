package files

import (
	"context"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"
)

const (
	maxConnections = 4
	// crowd is how many names of one folder cost more to ask for than its listing.
	crowd = 8
	// entriesPerTrip is how many entries of a listing take as long as one round trip.
	entriesPerTrip = 100
	// backlog is the length of queue from which looks do only what they must.
	backlog = 64
)

type operation int

const (
	opStat operation = iota
	opEnter
	opList
)

// request is one question to a server.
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

func (r *request) path() string { return path.Join(r.dir, r.name) }

type answer struct {
	entry   entry
	entries []entry // shared between requests: not to be changed
	err     error
	// panicked is raised again in the step that asked, which then fails alone.
	panicked *panics.Recovered
}

// server is the queue of one host and port, served by a worker for each connection.
// Requests that wait together are answered together, so a busy server is asked less
// for each, and no answer is ever older than its question.
type server struct {
	dialing sync.Mutex // logins go one at a time, so that a wrong password is tried once

	mu          sync.Mutex
	queue       []*request
	workers     []*worker
	narrowed    int // how many connections the server would take
	narrowUntil time.Time
}

// servers outlives sources, so the limit holds across them and through a reload.
var servers sync.Map // host:port → *server

func sharedServer(address string) *server {
	s, _ := servers.LoadOrStore(address, &server{})
	return s.(*server)
}

// ask queues a request and waits for its answer.
func (s *Source) ask(ctx context.Context, r request) answer {
	r.ctx, r.source, r.reply = ctx, s, make(chan answer, 1)
	s.logins.Heed(ctx) // here, since the worker that logs in serves many jobs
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
	s.summon(r.source)
}

// summon wakes an idle worker, by choice one logged in for the source, or adds one.
func (s *server) summon(source *Source) {
	i := slices.IndexFunc(s.workers, func(w *worker) bool { return w.idle && w.source == source })
	if i < 0 {
		i = slices.IndexFunc(s.workers, func(w *worker) bool { return w.idle })
	}
	limit := maxConnections
	if time.Now().Before(s.narrowUntil) {
		limit = s.narrowed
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
	return len(s.queue) >= backlog
}

// take removes the oldest request, by choice one of the source, with all others that
// the same call answers.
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
	return names >= max(crowd, first.source.large[first.dir]/entriesPerTrip)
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
