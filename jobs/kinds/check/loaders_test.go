package check_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// A loader replaces the rows of the tables a and b with those of its next load, and notes
// the load's number in the table "state". Where its steps commit one by one, the number
// is 0 while it works. In each script, ? is the number.
var loaders = map[string]map[string]string{
	"postgres": {
		"truncate a then b": "begin; truncate a; insert into a values (?); truncate b; insert into b values (?); update state set n = ?; commit",
		"truncate b then a": "begin; truncate b; insert into b values (?); truncate a; insert into a values (?); update state set n = ?; commit",
		"delete":            "begin; delete from a; insert into a values (?); delete from b; insert into b values (?); update state set n = ?; commit",
		"rename swap": "delete from a2; insert into a2 values (?); delete from b2; insert into b2 values (?); begin; " +
			"alter table b rename to x; alter table b2 rename to b; alter table x rename to b2; " +
			"alter table a rename to x; alter table a2 rename to a; alter table x rename to a2; " +
			"create or replace view seen as select * from a; update state set n = ?; commit",
	},
	"mysql": {
		"truncate a then b": "update state set n = 0; truncate a; insert into a values (?); truncate b; insert into b values (?); update state set n = ?",
		"truncate b then a": "update state set n = 0; lock tables b write, a write; truncate b; insert into b values (?); " +
			"truncate a; insert into a values (?); unlock tables; update state set n = ?",
		"delete": "begin; delete from a; insert into a values (?); delete from b; insert into b values (?); update state set n = ?; commit",
		"rename swap": "delete from a2; insert into a2 values (?); delete from b2; insert into b2 values (?); update state set n = 0; " +
			"rename table b to x, b2 to b, x to b2, a to x, a2 to a, x to a2; update state set n = ?",
	},
}

// Each way to reach the table a, as a rule on b that measures the number of a's load.
var waysToRead = []string{
	`{scalar: "select max(n) from a", min: 0}`,
	`{scalar: "select max(n) from seen", min: 0}`,
	`{metric: "max((select max(n) from a))", min: 0}`,
	`{scalar: "select max(n * in_a(n)) from state", min: 0}`,
}

func TestLoadersAndChecksSideBySide(t *testing.T) {
	const overlaps = 200
	for style := range loaders["postgres"] {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			onGatedServers(t, func(t *testing.T, engine string, db gatedServer) {
				script := loaders[engine][style]
				for _, table := range []string{"a", "b", "a2", "b2", "state"} {
					db.Do(t, "create table "+table+"(n int); insert into "+table+" values (1)")
				}
				db.Do(t, "create view seen as select * from a", countFunction(engine, "in_a", "a where n = k"))
				w, loader := newWorld(t, db.reader), connection(t, db.Database)
				random := rand.New(rand.NewPCG(1, 2))
				usual := time.Millisecond // how long a check takes that meets no load

				for load, overlapped := 2, 0; overlapped < overlaps; load++ {
					check := w.load(on("b", `{metric: max(n), min: 0}`, `{scalar: "select n from state", min: 0}`, waysToRead[load%len(waysToRead)]))
					// Either may start first, by up to the length of a check.
					lead := time.Duration((2*random.Float64() - 1) * float64(usual))
					var outcome jobs.Outcome
					var checkBegan, checkEnded time.Time
					checked := make(chan struct{})
					go func() {
						defer close(checked)
						time.Sleep(-lead)
						checkBegan = time.Now()
						outcome, _ = check.Step(t.Context(), w.attempt)
						checkEnded = time.Now()
					}()
					time.Sleep(lead)
					loadBegan := time.Now()
					for statement := range strings.SplitSeq(strings.ReplaceAll(script, "?", strconv.Itoa(load)), "; ") {
						execute(t, loader, statement)
					}
					loadEnded := time.Now()
					<-checked

					if checkBegan.Before(loadEnded) && loadBegan.Before(checkEnded) {
						overlapped++
					}
					usual = min(checkEnded.Sub(checkBegan), usual+usual/4, 5*time.Millisecond)
					if err := sawCommittedState(outcome, load); err != nil {
						t.Fatalf("during load %d, %v: %+v", load, err, outcome)
					}
				}
			})
		})
	}
}

func sawCommittedState(outcome jobs.Outcome, load int) error {
	if outcome.State != jobs.Passed && outcome.State != jobs.NotPassed {
		return fmt.Errorf("the check ended as %s", outcome.State)
	}
	b, state, a := outcome.Rules[0].Value, outcome.Rules[1].Value, outcome.Rules[2].Value
	if state == "0" {
		return nil // the loader had committed a part of its work
	}
	if a != state || b != state || state != strconv.Itoa(load) && state != strconv.Itoa(load-1) {
		return fmt.Errorf("the check saw load %q in a, %q in b and %q in state", a, b, state)
	}
	return nil
}
