package check_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// panickingSource panics once two tables are being read at the same time.
type panickingSource struct {
	warehouse.Source
	readers *sync.WaitGroup
}

func (s panickingSource) Read(context.Context, func(warehouse.Session) error) error {
	s.readers.Done()
	s.readers.Wait()
	panic("a planted fault")
}

func TestAPanicInAnyWorkerFailsOnlyTheRun(t *testing.T) {
	w := newWorld(t, sqlite(t), "max_queries: 2")
	source := panickingSource{w.env.Sources["db"].(warehouse.Source), &sync.WaitGroup{}}
	source.readers.Add(2)
	w.env.Sources["db"] = source
	job := &jobs.Job{Name: "job", Kind: w.load("{source: db, tables: [{table: a, rules: [{unique: v}]}, {table: b, rules: [{unique: v}]}]}")}
	r := runner.Runner{Clock: w.env.Clock, Log: slog.New(slog.DiscardHandler), Redact: w.env.Secrets.Redact}
	out := r.Step(t.Context(), job, w.attempt)
	if out.State != jobs.Failed || !strings.Contains(out.Reason.String(), "a planted fault") || strings.Contains(out.Reason.String(), "goroutine") {
		t.Errorf("got %s: %s", out.State, out.Reason)
	}
}
