package harness

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
)

// Sluice is a folder with a config, and the service that runs on it.
type Sluice struct {
	Dir string
	URL string   // the same through restarts
	Env []string // added to the environment of every process

	t       testing.TB
	address string
	now     time.Time // zero with the released binary
	log     lockedBuffer
	cmd     *exec.Cmd
	clock   io.Writer
	ended   chan struct{}
}

var clockLine = regexp.MustCompile(`(?m)^clock set to .*\n`)

// New makes a folder with this sluice.yaml, to which it adds `listen`. The config may
// be empty and set later, when it needs the service's URL or folder.
func New(t testing.TB, config string) *Sluice {
	t.Helper()
	s := &Sluice{t: t, Dir: t.TempDir(), address: fmt.Sprintf("127.0.0.1:%d", servers.FreePort(t))}
	s.URL = "http://" + s.address
	s.Configure(config)
	t.Cleanup(func() {
		s.Kill()
		if log := s.Log(); t.Failed() && log != "" {
			log = clockLine.ReplaceAllString(log, "")
			t.Logf("the service's log ends:\n%s", log[max(len(log)-6000, 0):])
		}
	})
	return s
}

// Configure replaces sluice.yaml.
func (s *Sluice) Configure(config string) {
	s.t.Helper()
	s.WriteFile("sluice.yaml", config+"\nlisten: "+s.address+"\n")
}

// WriteFile writes a file below the service's folder.
func (s *Sluice) WriteFile(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// At sets the clock, in RFC 3339. Before Start, it chooses the binary whose clock
// stands still until it is set.
func (s *Sluice) At(when string) *Sluice {
	s.t.Helper()
	now, err := time.Parse(time.RFC3339, when)
	if err != nil {
		s.t.Fatal(err)
	}
	s.SetClock(now)
	return s
}

// Advance moves the clock on.
func (s *Sluice) Advance(d time.Duration) {
	s.t.Helper()
	s.SetClock(s.now.Add(d))
}

// Now returns what the clock was last set to.
func (s *Sluice) Now() time.Time { return s.now }

// SetClock is like At, for a time.Time. When it returns, a running service has opened the slots
// that are due; their steps may still be running.
func (s *Sluice) SetClock(now time.Time) {
	s.t.Helper()
	if s.now = now; s.cmd == nil {
		return
	}
	s.awaitLog(func() { fmt.Fprintln(s.clock, now.Format(time.RFC3339Nano)) }, "clock set to")
	s.Do("details") // refused, but only after a turn of the engine
}

// Start runs `sluice serve` until it listens.
func (s *Sluice) Start() *Sluice {
	s.t.Helper()
	cmd, ended := s.Command(context.Background(), "serve"), make(chan struct{})
	cmd.Stderr, cmd.WaitDelay = &s.log, time.Second
	var err error
	if s.clock, err = cmd.StdinPipe(); err != nil {
		s.t.Fatal(err)
	}
	s.awaitLog(func() {
		if err := cmd.Start(); err != nil {
			s.t.Fatal(err)
		}
		s.cmd, s.ended = cmd, ended
		go func() {
			_ = cmd.Wait() // Stop reads the exit code
			close(ended)
		}()
	}, "msg=serving")
	return s
}

// PID returns the running service's process id.
func (s *Sluice) PID() int { return s.cmd.Process.Pid }

// Stop ends the service with SIGTERM, and fails the test unless it exits 0.
func (s *Sluice) Stop() {
	s.t.Helper()
	cmd := s.cmd
	if s.end(syscall.SIGTERM); cmd.ProcessState.ExitCode() != 0 {
		s.t.Fatalf("the service ended with %v", cmd.ProcessState)
	}
}

// Kill ends the service with SIGKILL.
func (s *Sluice) Kill() { s.end(syscall.SIGKILL) }

func (s *Sluice) end(signal syscall.Signal) {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(signal) // it may have ended already
		<-s.ended
		s.cmd = nil
	}
}

// Reload replaces the config, sends SIGHUP, and reports whether the service took it.
func (s *Sluice) Reload(config string) bool {
	s.t.Helper()
	s.Configure(config)
	const taken = "config reloaded"
	return s.awaitLog(func() { _ = s.cmd.Process.Signal(syscall.SIGHUP) }, taken, "new config was refused") == taken
}

// awaitLog does something, and returns the first of the texts that is logged after it.
func (s *Sluice) awaitLog(action func(), texts ...string) (found string) {
	s.t.Helper()
	from := s.log.size()
	action()
	Eventually(s.t, "the log to say "+texts[0], func() bool {
		select {
		case <-s.ended:
			s.t.Fatalf("the service ended: %v", s.cmd.ProcessState)
		default:
		}
		for _, found = range texts {
			if strings.Contains(s.log.since(from), found) {
				return true
			}
		}
		return false
	})
	return found
}

// Log returns all that the service has logged, through restarts.
func (s *Sluice) Log() string { return s.log.since(0) }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Len()
}

func (b *lockedBuffer) since(offset int) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.buffer.Bytes()[offset:])
}
