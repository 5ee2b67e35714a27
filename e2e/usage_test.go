package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

const twoScripts = "jobs: {mark_first: {shell: {run: touch first}}, mark_second: {shell: {run: touch second}}}"

func TestMistakesOnTheCommandLine(t *testing.T) {
	t.Parallel()
	s := harness.New(t, twoScripts)
	s.WriteFile("other.yml", "")
	for _, c := range []struct {
		line string
		code int
		want string
	}{
		{"", 0, "Available Commands"},
		{"--version", 0, "sluice version"},
		{"--json run mark_first", 0, `"state": "passed"`},
		{"--date 2027-01-02 --json plan", 0, `"date": "2027-01-02"`},
		{"validate -config sluice.yaml", 0, "2 jobs"},
		{"plan —json", 0, `"slots"`},
		{"help import dbt", 0, "--schedule"},
		{"completion zsh", 0, "compdef"},
		{"valdate -c x --json", 3, "did you mean `sluice validate`"},
		{"rerun mark_first --wait", 3, "`sluice do rerun`"},
		{"import dtb x --after y", 3, "did you mean `sluice import dbt`"},
		{"import", 3, "one of: dbt"},
		{"help nope", 3, `unknown command "nope"`},
		{"completion nope", 3, "one of: bash"},
		{"restore", 3, "takes FILE, as in: sluice restore"},
		{"run", 3, "takes JOB"},
		{"serve other.yml", 3, "-c other.yml"},
		{"validate -c other.yaml", 3, "write -c other.yml"},
		{"validate -c none.yaml", 3, "`sluice init`"},
		{"do status -c none.yaml", 3, "--server and SLUICE_TOKEN"},
		{"do status --wait=soon", 3, "=released"},
		{"run mark_first --jsno", 3, "did you mean --json"},
		{"run mark_first --date=", 3, "it is empty"},
		{"run mark_first --date today --bizdate today", 3, "not both"},
		{"run mark_first --out sluice.yaml", 3, "--out"},
		{"run mark", 3, "similar names: mark_first mark_second"},
		{"plan 2027-01-02", 3, "write --date 2027-01-02"},
		{"doctor --timeout 30", 3, "with a unit"},
		{"doctor --timeout 0s", 3, "more than zero"},
		{"backup", 2, "no store to save"},
		{"restore none.zip", 3, "none.zip"},
	} {
		if got := s.CLI(strings.Fields(c.line)...); got.Code != c.code || !strings.Contains(got.Stdout+got.Stderr, c.want) || c.code != 0 && got.Stdout != "" {
			t.Errorf("sluice %s: want exit %d and %q, got %+v", c.line, c.code, c.want, got)
		}
	}
}

// finish returns the exit code of a command that has started, which is -1 if a signal ended it.
func finish(t *testing.T, cmd *exec.Cmd) int {
	t.Helper()
	err := cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode()
}

func mustStart(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func TestOutputThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	s := harness.New(t, twoScripts)
	reader, closed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closed.Close()
	cmd := s.Command(t.Context(), "run", "mark_first", "mark_second")
	cmd.Stdout, cmd.Stderr = closed, closed
	if code := finish(t, mustStart(t, cmd)); code != 0 || contentOf(t, s, "second") != "" {
		t.Errorf("with a reader that has left: exit %d", code)
	}

	unwritable, err := os.Open(filepath.Join(s.Dir, "first"))
	if err != nil {
		t.Fatal(err)
	}
	defer unwritable.Close()
	var stderr bytes.Buffer
	cmd = s.Command(t.Context(), "plan")
	cmd.Stdout, cmd.Stderr = unwritable, &stderr
	if code := finish(t, mustStart(t, cmd)); code != 2 || !strings.Contains(stderr.String(), "write") {
		t.Errorf("with output that is lost: exit %d, %s", code, &stderr)
	}
}

func TestTheFirstSignalEndsACommandThatIsStillReading(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"serve -c slow", "run a -c slow", "replay slow", "import soda slow"} {
		s := harness.New(t, "")
		path := filepath.Join(s.Dir, "slow")
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := mustStart(t, s.Command(t.Context(), strings.Fields(line)...))
		var writer *os.File
		harness.Eventually(t, "it to open the file", func() bool {
			writer, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			return writer != nil
		})
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if code := finish(t, cmd); code != 2 {
			t.Errorf("%s: exit %d", line, code)
		}
		writer.Close()
	}
}

func TestASignalStopsTheJobThatRunsAndStartsNoOther(t *testing.T) {
	t.Parallel()
	s := harness.New(t, "jobs: {a: {shell: {run: 'touch first; sleep 600'}}, b: {shell: {run: touch second}}}")
	var out bytes.Buffer
	cmd := s.Command(t.Context(), "run", "a", "b", "--json")
	cmd.Stdout, cmd.Stderr = &out, &out
	mustStart(t, cmd)
	harness.Eventually(t, "the job to start", func() bool { return hasFile(s, "first") })
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if code := finish(t, cmd); code != 2 || hasFile(s, "second") {
		t.Errorf("exit %d", code)
	}
	holds(t, out.String(), `"state": "interrupted"`, "interrupted before b")
}

func hasFile(s *harness.Sluice, pattern string) bool {
	found, _ := filepath.Glob(filepath.Join(s.Dir, pattern))
	return len(found) > 0
}

func TestBackupTakesAFolderAndNeedsNoToken(t *testing.T) {
	t.Parallel()
	s := harness.New(t, "").Start()
	s.WriteFile("saved/.keep", "")
	wantExit(t, s.CLI("backup", "saved", "--server", s.URL), 0, "saved saved/sluice-")
	wantExit(t, s.CLI("doctor", "--server", s.URL), 0, "the service is running")
	s.Stop()
	if err := os.Remove(filepath.Join(s.Dir, "data", "admin.token")); err != nil {
		t.Fatal(err)
	}
	wantExit(t, s.CLI("backup", "rest.zip"), 0)
	if !hasFile(s, "saved/sluice-*.zip") || !hasFile(s, "rest.zip") {
		t.Error("a backup is missing")
	}
}

func TestDoDoesNotWaitForAServerThatIsNotSluice(t *testing.T) {
	t.Parallel()
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	defer page.Close()
	s := harness.New(t, "")
	s.Env = []string{"SLUICE_TOKEN=a-token"}
	wantExit(t, s.CLI("do", "run", "a", "--wait", "--server", page.URL), 3, "does not seem to be Sluice")
}
