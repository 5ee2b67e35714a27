package flow_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
	"github.com/sluicebot/sluice/storage"
)

// The simulation's edits of the config, and its check that none of them releases a held run.

// spec is one job of the simulated config.
type spec struct {
	name     string
	missing  bool // it is left out of the config for now
	keys     []string
	schedule string // empty to follow an upstream job
	after    []edge
}

type edge struct {
	up     int // an index of the specs
	offset string
}

func (s *simulation) randomSchedule() string {
	return pick(s, "0 */8 * * *", "0 3,15 * * *", "0 1 * * *", "0 6 * * *", "0 20 * * *", "0 2 * * 1,4", "0 4 1 * *")
}

func (s *simulation) randomJob(i int) spec {
	job := spec{name: fmt.Sprint("j", i), keys: []string{
		pick(s, "read: {}", "read: {}", "write: {}"),
		pick(s, "retries: 0", "retries: 1", "timeout: 5h", "due: 2h", "priority: 1", "approval: true", "rerun: on_failure"),
	}}
	for up := range i {
		if s.IntN(3) == 0 {
			job.after = append(job.after, edge{up, pick(s, "0", "0", "0", "-1d")})
		}
	}
	if job.after == nil || s.IntN(2) == 0 {
		job.schedule = s.randomSchedule()
	}
	if s.IntN(6) == 0 {
		job.after = append(job.after, edge{i, "-1d"})
	}
	if s.IntN(5) == 0 {
		job.keys = append(job.keys, "if_failed: handler")
	}
	return job
}

func (s *simulation) graph() *graph.Graph {
	text := "jobs:\n  handler: {write: {}}\n  steady: {read: {}, schedule: '0 */12 * * *'}\n"
	for i, job := range s.specs {
		if job.missing {
			continue
		}
		var after []string
		follows := false
		for _, e := range job.after {
			if up := s.specs[e.up]; !up.missing {
				after = append(after, fmt.Sprintf("{job: %s, offset: %s}", up.name, e.offset))
				follows = follows || e.up != i
			}
		}
		keys := slices.Clone(job.keys)
		if job.schedule != "" {
			keys = append(keys, fmt.Sprintf("schedule: %q", job.schedule))
		} else if !follows {
			keys = append(keys, "schedule: '0 6 * * *'")
		}
		text += fmt.Sprintf("  %s: {%s, after: [%s]}\n", job.name, strings.Join(keys, ", "), strings.Join(after, ", "))
	}
	g, err := graphtest.Load(text, s.zone)
	if err != nil {
		s.Fatal(err)
	}
	return g
}

// randomEdit changes the config, by a reload or while the service is down.
func (s *simulation) randomEdit() {
	s.commit()
	s.checkRuns()
	paused := maps.Clone(s.paused)
	i := s.IntN(len(s.specs))
	job := &s.specs[i]
	down := s.IntN(3) == 0
	switch n := s.IntN(10); {
	case job.missing:
		job.missing = false
	case n < 2:
		job.missing = true
	case n < 4:
		job.name = fmt.Sprint(pick(s, "j", "k", "l"), i) // now and then a name that it had before
	case n < 6:
		job.schedule = s.randomSchedule()
	case n < 9:
		name := job.name
		*job = s.randomJob(i)
		job.name = name
	default:
		s.changeZone()
		down = true
	}
	if down {
		s.now = s.now.Add(time.Duration(s.IntN(4)) * time.Hour)
		s.restart()
	} else {
		s.state.Configure(s.graph())
		s.commit()
	}
	for name, was := range paused {
		if was && !s.paused[name] {
			s.Fatalf("an edit ended the pause of %s", name)
		}
	}
}

func (s *simulation) openStore(zone *time.Location) (err error) {
	if s.store != nil {
		s.store.Close()
	}
	if s.store, err = storage.Open(s.dir, zone); err != nil {
		s.Fatal(err)
	}
	return s.store.KeepZone(s.now)
}

// changeZone starts in another zone. That must be refused, or else keep every run's date.
func (s *simulation) changeZone() {
	dates := func() (all []string) {
		_ = s.store.Scan(jobs.Query{}, func(b jobs.RunSummary) bool {
			all = append(all, b.Slot.Format(time.DateTime))
			return true
		})
		return all
	}
	before := dates()
	name := pick(s, "Asia/Shanghai", "America/New_York", "Africa/Abidjan", "UTC")
	if len(before) == 0 {
		name = "Africa/Abidjan" // any zone would be accepted, and the oracle counts days in UTC
	}
	zone, _ := time.LoadLocation(name)
	err := s.openStore(zone)
	if refusal, refused := errors.AsType[*storage.ZoneChangedError](err); refused {
		zone, _ = time.LoadLocation(refusal.Stored)
		err = s.openStore(zone)
	}
	if s.zone = zone; err != nil || !slices.Equal(dates(), before) {
		s.Fatalf("starting in %s moved the runs' dates, or could not be undone: %v", name, err)
	}
}

func (s *simulation) decideAboutARemovedJob(by jobs.Decision) {
	var removed []jobs.RunID
	_ = s.store.Scan(jobs.Query{States: []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted}, Undecided: true}, func(b jobs.RunSummary) bool {
		if s.state.View.Graph.Job(b.Job) == nil {
			removed = append(removed, b.Ref.ID)
		}
		return true
	})
	if len(removed) == 0 {
		return
	}
	run, _ := s.state.View.Run(pick(s, removed...))
	decide := pick(s, s.state.Approve, s.state.Approve, s.state.Reject)
	_, _ = decide(s.state.View.Subject(run), by)
}

// rememberHolds notes what holds a run under today's config.
func (s *simulation) rememberHolds(run jobs.Run) {
	job := s.state.View.Graph.Job(run.Job)
	if job == nil || run.State != jobs.Waiting || !run.Started.IsZero() {
		return
	}
	s.asked[run.ID] = s.asked[run.ID] || run.Wait == jobs.ForApproval
	var absent []upstreamSlot
	for _, up := range s.blockers(job, run) {
		if up.run == 0 {
			absent = append(absent, up)
		} else if !slices.Contains(s.held[run.ID], up) {
			s.held[run.ID] = append(s.held[run.ID], up)
		}
	}
	if len(absent) > 0 && run.Wait == jobs.ForUpstream {
		s.held[run.ID] = append(s.held[run.ID], absent[len(absent)-1])
	}
}

// checkNotReleasedByAnEdit is the eighth promise: all that ever held a run has passed, or a person has approved it.
func (s *simulation) checkNotReleasedByAnEdit(run jobs.Run) {
	if s.asked[run.ID] && run.StartApproved == nil {
		s.Fatalf("%s of %s asked for approval, and started without it", run.Job, run.Slot)
	}
	for _, up := range s.held[run.ID] {
		if !s.wasReleased(up, run) {
			s.Fatalf("%s of %s was held by %+v, and started before that was released", run.Job, run.Slot, up)
		}
	}
	delete(s.held, run.ID)
	delete(s.asked, run.ID)
}

// releasedUnderNewName reports whether a slot that its job never started was released under that job's next name.
func (s *simulation) releasedUnderNewName(up upstreamSlot, downstream jobs.Run) bool {
	if run, found, _ := s.store.Run(up.run); found && (run.StartedBefore || !run.Started.IsZero() || run.Rejected != nil) {
		return false
	}
	return slices.ContainsFunc(s.state.View.Graph.Job(downstream.Job).After, func(dep jobs.Dependency) bool {
		state, _, _ := s.store.JobState(dep.Job)
		runs, _ := s.store.Between(dep.Job, day(up.slot), day(up.slot).AddDate(0, 0, 1))
		return state.OldName == up.job && slices.ContainsFunc(runs, jobs.Run.Released)
	})
}

func (s *simulation) wasReleased(up upstreamSlot, downstream jobs.Run) bool {
	if s.releasedUnderNewName(up, downstream) {
		return true
	}
	if up.run != 0 {
		run, _, _ := s.store.Run(up.run)
		if run.Released() {
			return true
		}
		if run.Slot.Equal(up.slot) {
			return false
		}
	}
	// The slot had no run of its own. Whichever run of that day answers for it must be released.
	runs, _ := s.store.Between(up.job, day(up.slot), day(up.slot).AddDate(0, 0, 1))
	if state, _, _ := s.store.JobState(up.job); len(runs) == 0 {
		runs, _ = s.store.Between(state.OldName, day(up.slot), day(up.slot).AddDate(0, 0, 1))
	}
	return downstream.Gate.IgnoreUpstream || slices.ContainsFunc(runs, jobs.Run.Released)
}

// heldFromBefore reports whether a run waits for a slot that an earlier config named, and that is not released.
func (s *simulation) heldFromBefore(run jobs.Run) bool {
	return slices.ContainsFunc(run.Gate.Holds, func(hold jobs.Hold) bool {
		runs, _ := s.store.Between(hold.Job, day(hold.From), hold.To)
		_, hasRequired, _ := s.store.Last(hold.Job, hold.Required, hold.Required.Add(time.Second))
		return !hold.Required.IsZero() && !hasRequired || slices.ContainsFunc(runs, func(up jobs.Run) bool { return !up.Released() })
	})
}

// resumesAfterRemoval reports whether an attempt follows one that never started, and that nobody stopped or decided about.
func (s *simulation) resumesAfterRemoval(run jobs.Run) bool {
	before, _, _ := s.store.Attempt(jobs.Ref{ID: run.ID, Attempt: run.Attempt - 1})
	return before.Started.IsZero() && before.Stopped == nil && before.Unresolved()
}
