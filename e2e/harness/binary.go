// Package harness runs the built binary for black-box tests and benchmarks. A package
// that uses it calls servers.Main from its TestMain.
package harness

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"
	"testing"
	"time"

	_ "github.com/sluicebot/sluice/cmd/cli" // so that a change to the product voids cached test results
	"github.com/sluicebot/sluice/e2e/servers"
)

// Patience is how long a test waits for something that should happen. It is long
// because it says nothing about speed: a loaded machine must not fail a test.
const Patience = 60 * time.Second

var binaries struct {
	sync.Mutex
	built map[string]string
}

// Binary builds sluice, once, and returns its path. SLUICE_BINARY names one to test
// instead, such as a release archive's.
func Binary(t testing.TB) string {
	if binary := os.Getenv("SLUICE_BINARY"); binary != "" {
		return binary
	}
	return build(t, "github.com/sluicebot/sluice/cmd/sluice")
}

// clocked builds sluice with a clock that the test moves, unless SLUICE_CLOCKED names one.
func clocked(t testing.TB) string {
	if binary := os.Getenv("SLUICE_CLOCKED"); binary != "" {
		return binary
	}
	return build(t, "github.com/sluicebot/sluice/e2e/clocked")
}

func build(t testing.TB, pkg string) string {
	t.Helper()
	binaries.Lock()
	defer binaries.Unlock()
	if binary := binaries.built[pkg]; binary != "" {
		return binary
	}
	dir, err := os.MkdirTemp("", "sluice-binary-")
	if err != nil {
		t.Fatal(err)
	}
	servers.AtExit(func() { os.RemoveAll(dir) })
	binary := filepath.Join(dir, path.Base(pkg))
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, pkg).CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	if binaries.built == nil {
		binaries.built = map[string]string{}
	}
	binaries.built[pkg] = binary
	return binary
}

// Result is how a command line ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command prepares the binary to run in the service's folder.
func (s *Sluice) Command(ctx context.Context, args ...string) *exec.Cmd {
	s.t.Helper()
	var cmd *exec.Cmd
	if s.now.IsZero() {
		cmd = exec.CommandContext(ctx, Binary(s.t), args...)
	} else {
		cmd = exec.CommandContext(ctx, clocked(s.t), args...)
	}
	cmd.Dir = s.Dir
	cmd.Env = append(append(os.Environ(), "SLUICE_TOKEN=", "SLUICE_CLOCK="+s.now.Format(time.RFC3339Nano)), s.Env...)
	return cmd
}

// CLI runs the binary to its end.
func (s *Sluice) CLI(args ...string) Result {
	s.t.Helper()
	return s.Background(args...)()
}

// Background starts the binary, and returns a function that waits for its end.
func (s *Sluice) Background(args ...string) func() Result {
	s.t.Helper()
	cmd := s.Command(s.t.Context(), args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	return func() Result {
		s.t.Helper()
		overdue := time.AfterFunc(2*Patience, func() { _ = cmd.Process.Kill() })
		defer overdue.Stop()
		if err := cmd.Wait(); err != nil {
			if _, exited := errors.AsType[*exec.ExitError](err); !exited {
				s.t.Fatal(err)
			}
		}
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// Eventually waits until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !within(Patience, holds) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func within(limit time.Duration, holds func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
