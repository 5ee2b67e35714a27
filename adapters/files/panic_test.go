package files

import (
	"context"
	"strings"
	"testing"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
)

// faultySession panics on one name, as a parser might on a server's odd reply.
type faultySession struct{ session }

func (f faultySession) stat(path string, times bool) (entry, error) {
	if strings.HasSuffix(path, "odd.done") {
		panic("a bug in a parser")
	}
	return f.session.stat(path, times)
}

func TestAWorkersPanicReachesOnlyTheStepThatAsked(t *testing.T) {
	node := configs.NewLoader(&configs.Secrets{}).Parse("sluice.yaml", []byte("{url: given}"))
	source := Open(node, jobs.SourceEnv{Name: "in", Scheme: "file", URL: "file://" + t.TempDir()}).(*Source)
	connect := source.connect
	source.connect = func(ctx context.Context) (session, error) {
		opened, err := connect(ctx)
		return faultySession{opened}, err
	}
	caught := panics.Try(func() { _, _ = source.Find(t.Context(), wait.Search{Path: "odd.done"}) })
	if caught == nil || !strings.Contains(caught.String(), "a bug in a parser") {
		t.Errorf("the step got %v", caught)
	}
	if _, err := source.Find(t.Context(), wait.Search{Path: "next.done"}); err != nil {
		t.Errorf("the next search failed: %v", err)
	}
}
