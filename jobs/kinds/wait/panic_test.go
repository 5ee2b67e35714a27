package wait_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
)

type panickingFolder struct{ *folder }

func (panickingFolder) Find(context.Context, wait.Search) (wait.Found, error) {
	panic("a planted fault")
}

func TestAPanicInASearchFailsOnlyTheRun(t *testing.T) {
	p := start(t, wait.NewFile, panickingFolder{&folder{}}, "0 1 * * *", "path: /x, attempts: 1")
	var log strings.Builder
	r := runner.Runner{Clock: p.clock, Log: slog.New(slog.NewTextHandler(&log, nil)), Redact: strings.Clone}
	out := r.Step(t.Context(), &jobs.Job{Name: "job", Kind: p.kind}, p.attempt)
	if out.State != jobs.Failed || out.Reason.String() != "internal error: a planted fault" {
		t.Errorf("got %s: %s", out.State, out.Reason)
	}
	if !strings.Contains(log.String(), "panickingFolder.Find") {
		t.Errorf("the log lacks the stack: %s", &log)
	}
}
