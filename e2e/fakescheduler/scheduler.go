// Package fakescheduler holds strict fakes of the APIs of DolphinScheduler 3.1, 3.2 and
// 3.3 and of Airflow 2 and 3, written from their controllers and API specifications.
// Each has one workflow, whose runs last until the test finishes them.
package fakescheduler

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Versions starts each fake, by name.
var Versions = map[string]func(testing.TB) *Server{
	"dolphinscheduler 3.1": func(t testing.TB) *Server { return Dolphin(t, "3.1") },
	"dolphinscheduler 3.2": func(t testing.TB) *Server { return Dolphin(t, "3.2") },
	"dolphinscheduler 3.3": func(t testing.TB) *Server { return Dolphin(t, "3.3") },
	"airflow 2":            func(t testing.TB) *Server { return Airflow(t, 2) },
	"airflow 3":            func(t testing.TB) *Server { return Airflow(t, 3) },
}

// Secret is the token or password that every fake wants.
const Secret = "scheduler-secret"

// State is where a Run stands.
type State int

// The states of a Run.
const (
	Running State = iota
	Succeeded
	Failed
	Stopping
	Stopped
	Queued // behind another run
)

// Run is a run of the workflow.
type Run struct {
	ID        string
	Date      time.Time
	Params    map[string]string
	State     State
	Rounds    int // 1, and one more for each rerun
	Scheduled bool
	NoTasks   bool // it has no task instances
	Dry       bool // DolphinScheduler's dry run, whose tasks succeed without running

	began       time.Time
	failedTasks []string
}

// Server is a fake scheduler.
type Server struct {
	Source   string // its entry of `sources`, as one line of YAML
	Workflow string // the keys of `trigger` that name its workflow

	mu        sync.Mutex
	runs      []*Run
	commands  []func() // what a master has yet to pick up
	held      bool
	paused    bool
	startDate time.Time
	serial    bool
	down      bool
	stray     bool
	sessions  int // tokens of earlier sessions have expired
	intercept func(deliver func())
	newID     func(*Run) string
}

func (s *Server) listen(t testing.TB, scheme string, api http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve := func(w http.ResponseWriter) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.down {
				http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
				return
			}
			if s.stray {
				reply(w, http.StatusNotFound, object{"message": "no route matched"})
				return
			}
			s.pickUp()
			api.ServeHTTP(w, r)
		}
		if hook := s.hookFor(r); hook != nil {
			hook(func() { serve(httptest.NewRecorder()) })
			panic(http.ErrAbortHandler)
		}
		serve(w)
	}))
	t.Cleanup(server.Close)
	return scheme + "+" + server.URL
}

func (s *Server) hookFor(r *http.Request) (hook func(deliver func())) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/auth/token") {
		hook, s.intercept = s.intercept, nil
	}
	return hook
}

func (s *Server) pickUp() {
	if !s.held {
		for _, command := range s.commands {
			command()
		}
		s.commands = nil
	}
}

func (s *Server) add(run Run) *Run {
	run.Rounds, run.began = 1, time.Now()
	if run.ID == "" {
		run.ID = s.newID(&run)
	}
	s.runs = append(s.runs, &run)
	return &run
}

func (s *Server) find(id string) *Run {
	if i := slices.IndexFunc(s.runs, func(r *Run) bool { return r.ID == id }); i >= 0 {
		return s.runs[i]
	}
	return nil
}

func (r *Run) finished() bool { return r.State != Running && r.State != Stopping && r.State != Queued }

func (r *Run) again() {
	r.State, r.Rounds, r.began, r.failedTasks = Running, r.Rounds+1, time.Now(), nil
}

func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pickUp()
	f()
}

// Intercept has the next start, rerun or stop go unanswered. The request takes effect
// only if the hook calls deliver.
func (s *Server) Intercept(hook func(deliver func())) { s.change(func() { s.intercept = hook }) }

// Hold keeps DolphinScheduler's masters from acting on the commands that its API accepts.
func (s *Server) Hold(held bool) { s.change(func() { s.held = held }) }

// Pause takes the workflow offline, or pauses the DAG.
func (s *Server) Pause(paused bool) { s.change(func() { s.paused = paused }) }

// SetStartDate gives the DAG a start_date. Airflow makes no task instances for a run whose
// logical date is earlier, and marks it successful since none of its tasks is unfinished.
func (s *Server) SetStartDate(date time.Time) { s.change(func() { s.startDate = date }) }

// Outage makes a gateway answer in place of the scheduler.
func (s *Server) Outage(down bool) { s.change(func() { s.down = down }) }

// Misroute makes a gateway that has lost its route answer in place of the scheduler.
func (s *Server) Misroute(stray bool) { s.change(func() { s.stray = stray }) }

// Serial has DolphinScheduler's new instances wait their turn until they are finished.
func (s *Server) Serial() { s.change(func() { s.serial = true }) }

// ExpireSessions ends the tokens that Airflow 3 has given out.
func (s *Server) ExpireSessions() { s.change(func() { s.sessions++ }) }

// Add creates a run that Sluice did not start, and returns its id. The Date of a Scheduled run is
// when its daily schedule fired.
func (s *Server) Add(run Run) (id string) {
	s.change(func() { id = s.add(run).ID })
	return id
}

// Finish ends a run. It fails if any task did.
func (s *Server) Finish(id string, failedTasks ...string) {
	s.change(func() {
		run := s.find(id)
		if run.State, run.failedTasks = Succeeded, failedTasks; len(failedTasks) > 0 {
			run.State = Failed
		}
	})
}

// Delete removes a run.
func (s *Server) Delete(id string) {
	s.change(func() { s.runs = slices.DeleteFunc(s.runs, func(r *Run) bool { return r.ID == id }) })
}

// Runs returns all runs, oldest first.
func (s *Server) Runs() (runs []Run) {
	s.change(func() {
		for _, r := range s.runs {
			runs = append(runs, *r)
		}
	})
	return runs
}

// object is a JSON object of an answer.
type object map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may be gone
}

func window[T any](all []T, offset, limit int) []T {
	return all[min(offset, len(all)):min(offset+limit, len(all))]
}
