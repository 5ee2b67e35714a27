package runner_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// careless is a kind whose author has never heard of masking. It puts what it read everywhere.
type careless struct {
	read  string
	fails bool
}

func (careless) Plan(jobs.Attempt) (jobs.Plan, error) { return nil, nil }
func (careless) Traits() jobs.Traits                  { return jobs.Traits{Limit: 1} }

func (c careless) Step(context.Context, jobs.Attempt) (jobs.Outcome, error) {
	value := warehouse.NewValue(warehouse.Text, "Wang Xiaoming")
	encoded, _ := json.Marshal(value)
	var logged bytes.Buffer
	slog.New(slog.NewTextHandler(&logged, nil)).Info("read", "value", value)
	slog.New(slog.NewJSONHandler(&logged, nil)).Info("read", "value", value)
	said := fmt.Sprintf("%s and %v %+v %#v %q %s %s", c.read, value, []warehouse.Value{value}, value, value, encoded, &logged)
	text := locale.New("runner:cancel_failed", "error", said)
	out := jobs.Outcome{
		State: jobs.Passed, Reason: text, Fault: jobs.Fault(said), Log: []locale.Text{text}, Post: &jobs.Post{Title: text, Lines: []locale.Text{text}},
		Rules: []jobs.RuleResult{{Name: text, Problem: text, Table: said, Target: said, Value: said, Error: said, Fault: jobs.Fault(said), Note: text, Cluster: text}},
	}
	if c.fails {
		return out, fmt.Errorf("could not use %s", said)
	}
	return out, nil
}

func TestACarelessKindLeaksNothing(t *testing.T) {
	secrets := &configs.Secrets{}
	secrets.Add("Tr0ub4dor@vault.example.com")
	secrets.Add("13955556666")
	r := runner.Runner{Clock: jobs.SystemClock{}, Log: slog.New(slog.DiscardHandler), Redact: secrets.Redact}
	for _, fails := range []bool{false, true} {
		kind := careless{"Tr0ub4dor@vault.example.com, 13955556666, 13812345678, password=hunter2hunter2", fails}
		out := fmt.Sprintf("%#v", withPost(r.Step(t.Context(), &jobs.Job{Name: "toy", Kind: kind}, jobs.Attempt{})))
		for _, fragment := range []string{"vault.example", "ub4dor", "139*", "6666", "13812345678", "hunter2", "Xiaoming"} {
			if strings.Contains(out, fragment) {
				t.Errorf("%q got out: %.400s", fragment, out)
			}
		}
		if !strings.Contains(out, "[secret], [secret], 138****5678") {
			t.Errorf("the text is gone, not masked: %.400s", out)
		}
	}
}

// withPost lets fmt print the post rather than its address.
func withPost(out jobs.Outcome) []any { return []any{out, *out.Post} }
