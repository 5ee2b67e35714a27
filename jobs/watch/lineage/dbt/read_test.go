package dbt

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRead(t *testing.T) {
	data, err := os.ReadFile("testdata/manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	m, err := Read(bytes.NewReader(append([]byte("\ufeff"), data...)))
	if err != nil {
		t.Fatal(err)
	}
	if len(m.Tables) != 3 || len(m.Tests) != 3 {
		t.Fatalf("got %d tables and %d tests, want 3 of each: no ephemeral or disabled model", len(m.Tables), len(m.Tests))
	}
	model, customers, raw := m.Tables[0], m.Tables[1], m.Tables[2]
	if model.Identifier != "fct_orders" || !slices.Equal(model.Parents, []*Table{raw, customers}) {
		t.Errorf("the model is %+v; want its alias, and both sources as parents", model)
	}
	limits := func(t *Table) [2]time.Duration {
		return [2]time.Duration{t.Freshness.WarnAfter.Duration(), t.Freshness.ErrorAfter.Duration()}
	}
	if raw.LoadedAt != "loaded_at" || raw.Freshness.Filter != "" || limits(raw) != [2]time.Duration{12 * time.Hour, 0} || limits(customers) != [2]time.Duration{} {
		t.Errorf("freshness is %+v and %+v", raw.Freshness, customers.Freshness)
	}
	if v := m.Tests[0]; v.Table != model || !strings.EqualFold(v.Severity, "warn") || v.ErrorIf != "> 10" || fmt.Sprint(v.Arguments["values"]) != "[new 12345678901234567890 1.50]" {
		t.Errorf("accepted_values is %+v", v)
	}
	if r := m.Tests[1]; r.Table != raw || r.To != model || !strings.EqualFold(r.Severity, "error") {
		t.Errorf("a source's relationships test to a model of the same name is %+v", r)
	}
	if s := m.Tests[2]; s.Generic != "" || s.Table != nil || s.SQL == "" || !slices.Equal(s.Reads, []*Table{model}) {
		t.Errorf("the singular test is %+v", s)
	}
}

func TestReadRefusesOtherFiles(t *testing.T) {
	for _, text := range []string{"", "version: 2", `{"metadata": {"dbt_sch`, `[]`, `{"metadata": {"dbt_schema_version": "run-results/v6.json"}}`} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "dbt compile") {
			t.Errorf("%q: got %v, want an error with the way out", text, err)
		}
	}
}
