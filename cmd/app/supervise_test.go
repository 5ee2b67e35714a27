package app

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs/locale"
)

// faultyClock panics when it is read during a call of the function with a given name.
type faultyClock struct {
	*testclock.Clock
	in     atomic.Value // of string
	panics atomic.Int32
}

func (c *faultyClock) Now() time.Time {
	if name, _ := c.in.Load().(string); name != "" && strings.Contains(string(debug.Stack()), name) {
		c.panics.Add(1)
		panic("a planted fault with hunter2-secret")
	}
	return c.Clock.Now()
}

type faultyService struct {
	*Service
	clock *faultyClock
	posts chan string
	ended chan error
	log   string // the path
}

func serveWithFaultIn(t *testing.T, function string) faultyService {
	dir := t.TempDir()
	s := faultyService{
		clock: &faultyClock{Clock: testclock.New(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))},
		posts: make(chan string, 100), ended: make(chan error, 1), log: filepath.Join(dir, "log"),
	}
	log, err := os.Create(s.log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	secrets := &configs.Secrets{}
	secrets.Add("hunter2-secret")
	env := Env{Path: filepath.Join(dir, "sluice.yaml"), Clock: s.clock, Secrets: secrets, Log: NewLog(log, slog.LevelInfo, secrets)}
	env.ShowRoom = func(_ string, post chat.Post) { s.posts <- post.Message.Plain() }
	if err := os.WriteFile(env.Path, []byte("{timezone: UTC, listen: '127.0.0.1:0', channels: {ops: {room: ops}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := Load(env, Whole)
	if err != nil {
		t.Fatal(err)
	}
	if s.Service, err = Open(env, config); err != nil {
		t.Fatal(err)
	}
	s.clock.in.Store(function)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.ended <- s.Run(t.Context(), nil)
	}()
	t.Cleanup(func() { <-stopped })
	return s
}

func (s faultyService) wantPost(t *testing.T, want string) {
	t.Helper()
	select {
	case post := <-s.posts:
		wantText(t, post, want)
	case <-time.After(time.Minute):
		t.Fatalf("nothing was posted; want %q", want)
	}
}

func TestAPanicInTheAlertServiceIsReportedAndAlertsResume(t *testing.T) {
	s := serveWithFaultIn(t, "alert.(*Service).newBatch")
	s.wantPost(t, "internal error in its alert service")
	s.clock.Advance(time.Minute)
	eventually(t, "the restart", func() bool { return s.clock.panics.Load() == 2 })
	s.clock.in.Store("")
	s.notify(t.Context(), locale.Verbatim("the next notice"))
	eventually(t, "the next notice", func() bool {
		s.clock.Advance(time.Second)
		return len(s.posts) > 0
	})
	s.wantPost(t, "the next notice") // and the second panic was not reported again
}

func TestAPanicInTheEngineIsReportedAndStopsTheService(t *testing.T) {
	s := serveWithFaultIn(t, "engine.(*Engine).Run")
	s.wantPost(t, "Sluice is stopping")
	if err := <-s.ended; err == nil || !strings.Contains(err.Error(), "internal error in the engine") {
		t.Errorf("the service ended with %v", err)
	}
	log, _ := os.ReadFile(s.log)
	wantText(t, string(log), "a planted fault")
	if strings.Contains(string(log), "hunter2") {
		t.Errorf("the log has a secret:\n%s", log)
	}
}
