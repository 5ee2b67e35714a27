package wait_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

var slot = time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)

// folder answers as it is told to. The real servers are met in adapters/files.
type folder struct {
	size int64 // of the one file; negative for none
	err  error
}

func (*folder) Close() error              { return nil }
func (*folder) Locate(path string) string { return "ftp://host" + path }

func (f *folder) Find(_ context.Context, s wait.Search) (wait.Found, error) {
	if f.err != nil || f.size < 0 {
		return wait.Found{}, f.err
	}
	return wait.Found{Files: []wait.Entry{{Path: s.Path, Size: f.size}}}, nil
}

// poller steps a kind as the engine does.
type poller struct {
	t       *testing.T
	kind    jobs.Kind
	clock   *testclock.Clock
	attempt jobs.Attempt
	last    jobs.Outcome
}

func build(construct func(configs.Node, jobs.Env) jobs.Kind, source jobs.Source, cron, keys string) (*poller, error) {
	p := &poller{clock: testclock.New(slot), attempt: jobs.Attempt{Slot: slot}}
	slots, err := schedule.ParseCron(cron, time.UTC, nil)
	if err != nil {
		return nil, err
	}
	p.attempt.NextSlot = slots.Next(slot)
	loader := configs.NewLoader(&configs.Secrets{})
	n := loader.Parse("sluice.yaml", []byte("{source: partner, "+keys+"}"))
	p.kind = construct(n, jobs.Env{Secrets: &configs.Secrets{}, Sources: map[string]jobs.Source{"partner": source}, Schedule: slots, Clock: p.clock})
	return p, loader.Err()
}

func start(t *testing.T, construct func(configs.Node, jobs.Env) jobs.Kind, source jobs.Source, cron, keys string) *poller {
	t.Helper()
	p, err := build(construct, source, cron, keys)
	if err != nil {
		t.Fatal(err)
	}
	p.t = t
	return p
}

// step looks once, and moves the clock to when the kind wants to look again.
func (p *poller) step(want jobs.State, reason string) {
	p.t.Helper()
	p.attempt.Now = p.clock.Now()
	out, err := p.kind.Step(p.t.Context(), p.attempt)
	if err != nil || out.State != want || !strings.Contains(out.Reason.String(), reason) || strings.Contains(out.Reason.String()+out.Reason.In(locale.Chinese), "%!") {
		p.t.Fatalf("at %s: got %s (%s), %v; want %s (%s)", p.attempt.Now.Format(time.DateTime), out.State, out.Reason, err, want, reason)
	}
	if p.last = out; out.Checkpoint != nil {
		p.attempt.Checkpoint = out.Checkpoint
	}
	if out.State == jobs.Waiting {
		p.clock.Set(out.WakeAt)
	}
}

const daily = "0 1 * * *"

func TestGivingUp(t *testing.T) {
	for _, c := range []struct {
		name, cron, keys string
		looks            int
		at               string
	}{
		{"until, with a last look on the dot", daily, `every: 2h, until: "06:00"`, 4, "2027-01-02 06:00"},
		{"until before the slot is next day", daily, `every: 12h, until: "00:30"`, 3, "2027-01-03 00:30"},
		{"attempts", daily, `attempts: 3`, 3, "2027-01-02 01:02"},
		{"neither: the next slot", "0 * * * *", `every: 25m`, 4, "2027-01-02 02:00"},
		{"neither: at most a day", "0 1 2 * *", `every: 20h`, 3, "2027-01-03 01:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := start(t, wait.NewFile, &folder{size: -1}, c.cron, "path: /a, "+c.keys)
			for range c.looks - 1 {
				p.step(jobs.Waiting, "/a is absent")
			}
			p.step(jobs.NotPassed, "gave up")
			if got := p.clock.Now().Format("2006-01-02 15:04"); got != c.at {
				t.Errorf("gave up at %s, want %s", got, c.at)
			}
		})
	}
}

func TestOnlyTheLastLookDecidesBetweenAbsentAndFailed(t *testing.T) {
	down := &jobs.Unreachable{Source: "partner", Err: errors.New("connection refused")}
	f := &folder{size: -1, err: down}
	p := start(t, wait.NewFile, f, daily, "path: /a, attempts: 2")
	p.step(jobs.Waiting, "could not check /a: cannot reach partner")
	f.err = nil
	p.step(jobs.NotPassed, "absent")

	p = start(t, wait.NewFile, f, daily, "path: /a, attempts: 2")
	p.step(jobs.Waiting, "absent")
	f.err = down
	if p.step(jobs.Failed, "could not check"); p.last.Down != "partner" {
		t.Errorf("blames %q", p.last.Down)
	}
}

func TestAPollThatChangesNothingCostsNoWrite(t *testing.T) {
	f := &folder{}
	for _, keys := range []string{"min_size: 1KB", "stable_for: 1h"} {
		p := start(t, wait.NewFile, f, daily, `path: /a, until: "06:00", `+keys)
		p.step(jobs.Waiting, "")
		before := p.last
		if strings.Contains(keys, "min_size") {
			f.size++
		}
		if p.step(jobs.Waiting, ""); !p.last.Reason.Equal(before.Reason) || !bytes.Equal(p.last.Checkpoint, before.Checkpoint) || p.last.Log != nil {
			t.Errorf("%s: %+v became %+v", keys, before, p.last)
		}
	}
}

func TestLateStartLooksOnce(t *testing.T) {
	for size, want := range map[int64]jobs.State{-1: jobs.NotPassed, 0: jobs.Passed} {
		p := start(t, wait.NewFile, &folder{size: size}, daily, `path: /a, until: "06:00"`)
		p.clock.Advance(72 * time.Hour)
		p.step(want, "")
	}
}

func TestStableFor(t *testing.T) {
	f := &folder{size: 1}
	p := start(t, wait.NewFile, f, daily, `path: /a, stable_for: 90s, until: "06:00"`)
	p.step(jobs.Waiting, "must stay unchanged")
	f.size = -1
	p.step(jobs.Waiting, "absent")
	f.size = 1 // the same file again, but it was gone meanwhile
	p.step(jobs.Waiting, "must stay unchanged")
	f.size = 2
	p.step(jobs.Waiting, "must stay unchanged")
	p.step(jobs.Waiting, "must stay unchanged")
	p.step(jobs.Passed, "present")
	if got := p.clock.Now().Sub(slot); got != 3*time.Minute+90*time.Second {
		t.Errorf("passed after %s", got)
	}
}

func TestStableForAfterUntilGetsOneMoreLook(t *testing.T) {
	for growth, want := range map[int64]jobs.State{0: jobs.Passed, 1: jobs.NotPassed} {
		f := &folder{}
		p := start(t, wait.NewFile, f, daily, `path: /a, stable_for: 5m, until: "06:00"`)
		p.clock.Advance(9 * time.Hour)
		p.step(jobs.Waiting, "must stay unchanged")
		f.size += growth
		p.step(want, "")
	}
}

func TestFilePlan(t *testing.T) {
	p := start(t, wait.NewFile, &folder{}, daily, `path: "/o_${yyyymmdd}.done", until: "06:00"`)
	plan, _ := p.kind.Plan(p.attempt)
	if plan[0].Text != "ftp://host/o_20270101.done" || plan[1].Text != "every 1m0s, until 2027-01-02 06:00" {
		t.Errorf("got %v", plan)
	}
}

func TestFileConfig(t *testing.T) {
	for keys, want := range map[string]string{
		`path: /a, until: "06:00"`:              "more than once a day",
		`path: /a, until: "06:00", attempts: 3`: "keep one",
		`path: /a, attempts: 0`:                 "at least 1",
		`path: /a, every: 0s`:                   "more than zero",
		`path: /a, every: 60`:                   "with a unit",
		`every: 1m`:                             "needs `path`",
		`path: []`:                              "empty list",
		`path: /out/`:                           "is a folder",
		`path: "/a\n/b"`:                        "as a list",
		`path: '\out\a'`:                        "write /",
		`path: "/a[1"`:                          "not closed",
		`path: "/**/a"`:                         "one * for each",
		`path: "ftp://host/a"`:                  "under `sources`",
	} {
		if _, err := build(wait.NewFile, &folder{}, "0 * * * *", keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
