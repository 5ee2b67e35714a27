package trigger_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/scheduler/airflow"
	"github.com/sluicebot/sluice/adapters/scheduler/dolphin"
	"github.com/sluicebot/sluice/configs"
	fake "github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/trigger"
	"github.com/sluicebot/sluice/jobs/locale"
)

var slot = time.Date(2027, 1, 2, 1, 0, 0, 0, time.FixedZone("", 8*3600))

// driver steps a kind as the engine does.
type driver struct {
	t       *testing.T
	kind    jobs.Kind
	source  jobs.Source
	attempt jobs.Attempt
	out     jobs.Outcome
}

func build(source, keys string) (*driver, error) {
	secrets := &configs.Secrets{}
	loader := configs.NewLoader(secrets)
	n := loader.Parse("sluice.yaml", fmt.Appendf(nil, "source: %s\njob: {source: remote, %s}", source, keys))
	open, url := dolphin.Open, n.Key("source").Key("url").Text()
	if strings.HasPrefix(url, "airflow") {
		open = airflow.Open
	}
	d := &driver{attempt: jobs.Attempt{Job: "构建", Run: 1, Number: 1, Slot: slot, Now: slot}}
	d.source = open(n.Key("source"), jobs.SourceEnv{Name: "remote", URL: url, Zone: time.UTC})
	d.kind = trigger.New(n.Key("job"), jobs.Env{Sources: map[string]jobs.Source{"remote": d.source}, Secrets: secrets})
	return d, loader.Err()
}

func drive(t *testing.T, source, keys string) *driver {
	t.Helper()
	d, err := build(source, keys)
	if err != nil {
		t.Fatal(err)
	}
	d.t = t
	return d
}

func (d *driver) step() {
	out, err := d.kind.Step(d.t.Context(), d.attempt)
	if err != nil {
		out.State, out.Reason = jobs.Failed, locale.Verbatim(err.Error())
	}
	if d.out, d.attempt.Resumed = out, false; out.Checkpoint != nil {
		d.attempt.Checkpoint = out.Checkpoint
	}
	if out.State == jobs.Waiting {
		d.attempt.Now = out.WakeAt
	}
}

// until steps to a verdict, or to a wait with this reason.
func (d *driver) until(state jobs.State, reason string) {
	d.t.Helper()
	for range 200 {
		d.step()
		if d.out.State == state && strings.Contains(strings.ToLower(d.out.Reason.String()), strings.ToLower(reason)) && !strings.Contains(d.out.Reason.In(locale.Chinese), "%!") {
			return
		}
		if d.out.State.Done() {
			break
		}
	}
	d.t.Fatalf("got %s (%s), want %s (%s)", d.out.State, d.out.Reason, state, reason)
}

func (d *driver) running() { d.t.Helper(); d.until(jobs.Waiting, "is running") }

func (d *driver) rerun() {
	if d.attempt.Checkpoint != nil {
		d.attempt.Previous = d.attempt.Checkpoint
	}
	d.attempt.Checkpoint = nil
	d.attempt.Number++
}

// crash runs a step whose outcome is never stored.
func (d *driver) crash() {
	before := d.attempt
	d.step()
	d.attempt = before
	d.attempt.Resumed = true
}

func (d *driver) cancel() {
	d.t.Helper()
	if err := d.kind.(jobs.Canceller).Cancel(d.t.Context(), d.attempt); err != nil {
		d.t.Fatal(err)
	}
}

func onEvery(t *testing.T, keys string, test func(*testing.T, *fake.Server, *driver)) {
	for name, start := range fake.Versions {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			test(t, s, drive(t, s.Source, s.Workflow+", "+keys))
		})
	}
}

// only returns the one run that there must be.
func only(t *testing.T, s *fake.Server, rounds int) fake.Run {
	t.Helper()
	runs := s.Runs()
	if len(runs) != 1 || runs[0].Rounds != rounds {
		t.Fatalf("got %+v, want one run in round %d", runs, rounds)
	}
	return runs[0]
}

func isAirflow(s *fake.Server) bool { return strings.Contains(s.Source, "airflow") }

func TestStartFailRerunPass(t *testing.T) {
	onEvery(t, `params: {day: "${yyyymmdd}", n: 5, odd: 'a&b="c"'}`, func(t *testing.T, s *fake.Server, d *driver) {
		if err := d.source.(interface{ Ping(context.Context) error }).Ping(t.Context()); err != nil {
			t.Fatal(err)
		}
		if d.until(jobs.Waiting, "starting"); len(s.Runs()) > 0 {
			t.Fatal("it started before its intent was stored")
		}
		d.running()
		run := only(t, s, 1)
		if !run.Date.Equal(slot) || !maps.Equal(run.Params, map[string]string{"day": "20270101", "n": "5", "odd": `a&b="c"`}) {
			t.Errorf("started %+v", run)
		}
		before := d.out
		if d.step(); !d.out.Reason.Equal(before.Reason) || string(d.out.Checkpoint) != string(before.Checkpoint) {
			t.Errorf("a poll changed %+v to %+v", before, d.out)
		}
		s.Finish(run.ID, "load_b", "load_a")
		s.ExpireSessions()
		d.until(jobs.Failed, "failed tasks: load_a, load_b")

		d.rerun()
		s.Hold(true) // the old verdict lingers, and must not be taken
		for range 5 {
			if d.step(); d.out.State != jobs.Waiting {
				t.Fatalf("got %+v", d.out)
			}
		}
		s.Hold(false)
		s.Finish(only(t, s, 2).ID) // a round that ends between two polls
		d.until(jobs.Passed, "ended")
	})
}

func TestCrashAroundTheStart(t *testing.T) {
	t.Run("after it was sent", func(t *testing.T) {
		onEvery(t, "params: {a: b}", func(t *testing.T, s *fake.Server, d *driver) {
			d.step()
			d.crash()
			d.running()
			only(t, s, 1)
		})
	})
	t.Run("before it was sent", func(t *testing.T) {
		onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
			d.step()
			if d.attempt.Resumed = true; !isAirflow(s) {
				if d.until(jobs.Interrupted, "may have been lost"); len(s.Runs()) > 0 {
					t.Fatal("it started on a guess")
				}
				d.rerun()
			}
			d.running()
			only(t, s, 1)
		})
	})
	t.Run("its answer is lost", func(t *testing.T) {
		onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
			s.Intercept(func(deliver func()) { deliver() })
			d.running()
			only(t, s, 1)
		})
	})
}

// Whichever steps a crash or a lost answer cuts short, an attempt makes one round at most.
func TestNoAttemptRunsTwice(t *testing.T) {
	for name, start := range fake.Versions {
		for seed := range uint64(8) {
			random, s := rand.New(rand.NewPCG(seed, 1)), start(t)
			d := drive(t, s.Source, s.Workflow)
			for d.attempt.Number < 4 {
				switch runs := s.Runs(); random.IntN(6) {
				case 0:
					d.crash()
				case 1:
					d.attempt.Resumed = true
				case 2:
					deliver := random.IntN(2) == 0
					s.Intercept(func(send func()) {
						if deliver {
							send()
						}
					})
				case 3:
					if len(runs) > 0 {
						s.Finish(runs[0].ID, "task")
					}
				}
				d.step()
				if runs := s.Runs(); len(runs) > 1 || len(runs) == 1 && runs[0].Rounds > d.attempt.Number || d.out.State == jobs.Passed {
					t.Fatalf("%s, seed %d, attempt %d: %+v, %+v", name, seed, d.attempt.Number, runs, d.out)
				}
				if d.attempt.Now = d.attempt.Now.Add(20 * time.Second); d.out.State.Done() {
					d.rerun()
				}
			}
		}
	}
}

func TestAdoptsOnlyItsOwnRun(t *testing.T) {
	for _, version := range []string{"3.1", "3.2", "3.3"} {
		s := fake.Dolphin(t, version)
		ours := map[string]string{"region": "north"}
		s.Add(fake.Run{Date: slot, Params: ours, State: fake.Succeeded})
		d := drive(t, s.Source, s.Workflow+", params: {region: north}")
		d.step()
		d.crash()
		id := s.Runs()[1].ID
		s.Add(fake.Run{Date: slot, Scheduled: true})
		s.Add(fake.Run{Date: slot, Params: map[string]string{"region": "south"}})
		s.Add(fake.Run{Date: slot.Add(time.Hour), Params: ours})
		for range 120 {
			s.Add(fake.Run{})
		}
		twin := *d
		d.until(jobs.Waiting, "(run "+id+") is running")
		s.Add(fake.Run{Date: slot, Params: ours})
		twin.until(jobs.Interrupted, "2 new runs")
	}
}

func TestAirflowDateThatIsTaken(t *testing.T) {
	for _, major := range []int{2, 3} {
		s := fake.Airflow(t, major)
		id := s.Add(fake.Run{Date: slot, State: fake.Succeeded})
		d := drive(t, s.Source, s.Workflow)
		d.until(jobs.Interrupted, "did not start it")
		d.rerun()
		d.running()
		only(t, s, 2)

		s.Delete(id)
		d.until(jobs.Interrupted, "deleted")
		d.rerun()
		d.running()
		other := drive(t, s.Source, s.Workflow)
		other.attempt.Job = "other"
		other.until(jobs.Failed, "another job")

		s.Finish(only(t, s, 1).ID, "task")
		byHand := drive(t, s.Source, s.Workflow)
		byHand.attempt.Run = 0
		byHand.running()
		only(t, s, 2)
	}
}

func TestCancel(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		d.step()
		d.cancel() // nothing has been sent
		d.step()
		d.cancel() // its run may not be known yet
		if run := only(t, s, 1); run.State != fake.Stopped {
			t.Fatalf("got %+v", run)
		}
		d.rerun()
		d.running()
		s.Hold(true) // a rerun comes while it is still stopping
		d.cancel()
		d.rerun()
		d.step()
		s.Hold(false)
		d.running()
		only(t, s, 3)
	})
}

func TestOutage(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		s.Outage(true)
		d.until(jobs.Failed, "cannot reach remote")
		s.Outage(false)
		d.rerun()
		d.running()
		s.Outage(true)
		d.until(jobs.Waiting, "could not check")
		if d.until(jobs.Interrupted, "could not check"); d.out.Down != "remote" {
			t.Errorf("blames %q", d.out.Down)
		}
		s.Outage(false)
		s.Finish(only(t, s, 1).ID)
		d.rerun()
		d.until(jobs.Passed, "ended")
		only(t, s, 1)
	})
}

func TestFollow(t *testing.T) {
	onEvery(t, "follow: true", func(t *testing.T, s *fake.Server, d *driver) {
		s.Add(fake.Run{Date: slot.AddDate(0, 0, -1), Scheduled: true, State: fake.Succeeded})
		s.Outage(true)
		d.until(jobs.Waiting, "could not check")
		s.Outage(false)
		d.until(jobs.Waiting, "has not started")
		never := *d
		never.attempt.Now = slot.AddDate(0, 0, 1)
		never.until(jobs.NotPassed, "has no run")

		id := s.Add(fake.Run{Date: slot.Add(30 * time.Minute), Scheduled: true})
		for day := range 150 {
			s.Add(fake.Run{Date: slot.AddDate(0, 0, day+1), Scheduled: true, State: fake.Succeeded})
		}
		d.running()
		d.cancel()
		if run := s.Runs()[1]; run.State != fake.Running {
			t.Fatalf("an observer stopped %+v", run)
		}
		s.Finish(id, "load")
		d.until(jobs.Failed, "failed tasks: load")
		d.rerun()
		d.running()
		s.Finish(id)
		d.until(jobs.Passed, "ended")
		if runs := s.Runs(); len(runs) != 152 || runs[1].Rounds != 2 {
			t.Errorf("%d runs, and ours is %+v", len(runs), runs[1])
		}
	})
}

func TestRefusalsNameTheWayOut(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		paused, typo := "not online", `did you mean "build_mart"`
		if isAirflow(s) {
			paused, typo = "unpause it", "has no DAG"
		}
		s.Pause(true)
		d.until(jobs.Failed, paused)
		drive(t, s.Source, strings.Replace(s.Workflow, "mart", "mrat", 1)).until(jobs.Failed, typo)
		drive(t, strings.Replace(s.Source, fake.Secret, "mistyped", 1), s.Workflow).until(jobs.Failed, "cannot reach remote: the ")
		drive(t, strings.Replace(s.Source, `",`, `/ui",`, 1), s.Workflow).until(jobs.Failed, "url")
		if len(s.Runs()) > 0 {
			t.Errorf("started %+v", s.Runs())
		}
	})
}

func TestConfig(t *testing.T) {
	const ds, af = `{url: "dolphinscheduler+https://h/dolphinscheduler", token: t}`, `{url: "airflow+https://h"}`
	for _, c := range [][3]string{
		{ds, "workflow: w", "add `project`"},
		{af, "workflow: w, follow: true, params: {a: b}", "would go nowhere"},
		{af, "params: {a: b}", "needs `workflow`"},
		{`{url: "dolphinscheduler+https://h"}`, "project: p, workflow: w", "needs `token`"},
		{`{url: "dolphinscheduler+https://h", token: t, timezone: CST8}`, "project: p, workflow: w", "not a time zone"},
		{`{url: "airflow+https://u:12#x@h"}`, "workflow: w", "no password in it"},
		{`{url: "airflow+https://u@h", token: t}`, "workflow: w", "keep one"},
		{`{url: "airflow+https://h", ca_file: nowhere.pem}`, "workflow: w", "cannot read `ca_file`"},
	} {
		if _, err := build(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}
