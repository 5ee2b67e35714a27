package check_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

// ruleCase is an entry of testdata/rules.json.
type ruleCase struct {
	Name, Setup, Date string
	Engines           []string
	Source            struct{ Timezone string }
	Table             json.RawMessage
	State             jobs.State
	Rules             []struct {
		State        jobs.RuleState
		Kind, Value  *string
		Bad, Checked *int64
	}
}

var (
	createdTable = regexp.MustCompile(`create table ("[^"]+"|\w+)`)
	hoursAgo     = regexp.MustCompile(`\{now-(\d+)h@([+-]\d+)\}`)
)

func TestCases(t *testing.T) {
	data, err := os.ReadFile("testdata/rules.json")
	var cases []ruleCase
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatalf("read the cases: %v", err)
	}
	onEachEngine(t, func(t *testing.T, engine string, db servers.Database) {
		for _, c := range cases {
			if c.Engines == nil || slices.Contains(c.Engines, engine) {
				t.Run(c.Name, func(t *testing.T) { c.play(t, db) })
			}
		}
	})
}

func (c ruleCase) play(t *testing.T, db servers.Database) {
	for _, table := range createdTable.FindAllStringSubmatch(c.Setup, -1) {
		db.Do(t, "drop table if exists "+table[1])
	}
	db.Do(t, hoursAgo.ReplaceAllStringFunc(c.Setup, func(found string) string {
		parts := hoursAgo.FindStringSubmatch(found)
		hours, _ := strconv.Atoi(parts[1])
		offset, _ := strconv.Atoi(parts[2])
		return slot.Add(time.Duration(offset-hours) * time.Hour).Format(time.DateTime)
	}))
	w := newWorld(t, db, "timezone: "+c.Source.Timezone)
	if c.Date != "" {
		w.attempt.Slot, _ = time.Parse(time.DateOnly, c.Date)
	}
	outcome := w.step(t.Context(), fmt.Sprintf("{source: db, tables: [%s]}", c.Table))
	if outcome.State != c.State || len(outcome.Rules) != len(c.Rules) {
		t.Fatalf("got %s with %+v, want %s with %d rules", outcome.State, outcome.Rules, c.State, len(c.Rules))
	}
	for i, want := range c.Rules {
		got := outcome.Rules[i]
		if got.State != want.State || differs(got.Kind, want.Kind) || differs(got.Value, want.Value) ||
			differs(got.Bad, want.Bad) || differs(got.Checked, want.Checked) {
			wanted, _ := json.Marshal(want)
			t.Errorf("rule %d: got %s %s, want %s", i+1, got.Kind, summary(got), wanted)
		}
	}
}

func differs[T comparable](got T, want *T) bool { return want != nil && got != *want }
