package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
)

const (
	hourly  = "0 * * * *"
	daily   = "0 6 * * *"
	weekly  = "0 3 * * 1"
	monthly = "0 2 1 * *"
)

func pair(up, down, offset string, zone *time.Location) (*graph.Graph, error) {
	return graphtest.Load(fmt.Sprintf("jobs:\n  up: {read: {}, schedule: %q}\n  down: {read: {}, schedule: %q, after: [{job: up, offset: %s}]}", up, down, offset), zone)
}

func TestNeedsAreMatchedOnSlots(t *testing.T) {
	for _, c := range []struct{ name, up, down, offset, slot, want string }{
		{"the same day, even if upstream is later", daily, "0 1 * * *", "0", "2027-03-01 01:00", "1: 03-01 06:00 to 03-01 06:00"},
		{"daily on hourly", hourly, daily, "0", "2027-03-01 06:00", "24: 02-28 01:00 to 03-01 00:00"},
		{"hourly on daily", daily, hourly, "0", "2027-03-01 03:00", "1: 03-01 06:00 to 03-01 06:00"},
		{"hourly on hourly", "30 * * * *", hourly, "0", "2027-03-01 03:00", "1: 03-01 02:30 to 03-01 02:30"},
		{"weekly on daily", daily, weekly, "0", "2027-03-01 03:00", "7: 02-23 06:00 to 03-01 06:00"},
		{"monthly on daily", daily, monthly, "0", "2027-03-01 02:00", "28: 02-02 06:00 to 03-01 06:00"},
		{"daily on monthly", monthly, daily, "0", "2027-03-17 06:00", "1: 03-01 02:00 to 03-01 02:00"},
		{"yesterday's", daily, daily, "-1d", "2027-03-01 06:00", "1: 02-28 06:00 to 02-28 06:00"},
		{"last month's", monthly, daily, "-1mo", "2027-03-31 06:00", "1: 02-01 02:00 to 02-01 02:00"},
		{"yesterday's hours", hourly, daily, "-1h", "2027-03-01 06:00", "24: 02-28 00:00 to 02-28 23:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, err := pair(c.up, c.down, c.offset, time.UTC)
			if err != nil {
				t.Fatal(err)
			}
			slot, _ := time.Parse("2006-01-02 15:04", c.slot)
			needs := g.Needs(graph.Slot{Job: g.Job("down"), Time: slot})
			if got := fmt.Sprintf("%d: %s to %s", len(needs), needs[0].Time.Format("01-02 15:04"), needs[len(needs)-1].Time.Format("01-02 15:04")); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestDependentsIsTheInverseOfNeeds(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	schedules := rapid.SampledFrom([]string{"30 */6 * * *", "15 1,2,13 * * *", daily, "30 2 * * *", weekly, monthly, "0 0 5 L * ?"})
	rapid.Check(t, func(t *rapid.T) {
		offset := rapid.SampledFrom([]string{"0", "-1h", "-1d", "-1w", "-1mo", "+1d"}).Draw(t, "offset")
		g, err := pair(schedules.Draw(t, "up"), schedules.Draw(t, "down"), offset, newYork)
		if err != nil {
			t.Fatal(err)
		}
		at := time.Date(2027, 2, 20, 0, 0, 0, 0, newYork).Add(time.Duration(rapid.IntRange(0, 40*24).Draw(t, "hours")) * time.Hour)
		up, end := graph.Slot{Job: g.Job("up"), Time: g.Job("up").Schedule.Latest(at)}, at.AddDate(0, 3, 0)
		var want []graph.Slot
		for _, slot := range graph.SlotsIn(g.Job("down"), at.AddDate(0, -2, 0), end, 1000) {
			if slices.ContainsFunc(g.Needs(slot), func(need graph.Slot) bool { return need.Time.Equal(up.Time) }) {
				want = append(want, slot)
			}
		}
		if got := graph.Dependents(up, g.Downstream("up")[0], end); !slices.EqualFunc(got, want, func(a, b graph.Slot) bool { return a.Time.Equal(b.Time) }) {
			t.Fatalf("below %s: got %v, want %v", up.Time, got, want)
		}
	})
}

func TestAJobTakesTheSlotsOfItsRarestAndLatestUpstream(t *testing.T) {
	g, err := graphtest.Load(`
jobs:
  last:   {read: {}, after: [both, {job: last, offset: -1d}]}
  both:   {read: {}, after: [often, early, late]}
  weekly: {read: {}, after: [late, friday, monday]}
  often:  {read: {}, schedule: "0 * * * *"}
  early:  {read: {}, schedule: "0 1 * * *"}
  late:   {read: {}, schedule: "0 5 * * *"}
  monday: {read: {}, schedule: "0 9 * * 1"}
  friday: {read: {}, schedule: "0 1 * * 5"}
`, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"last": "late", "both": "late", "weekly": "friday"} {
		if g.Job(name).Schedule != g.Job(want).Schedule {
			t.Errorf("%s has the schedule %v, want %s's", name, g.Job(name).Schedule, want)
		}
	}
}

func TestDefaultsVarsAndForEach(t *testing.T) {
	g, err := graphtest.Load(`
vars: {team: loans}
defaults: {project: "${team}", retries: 2, write: {}}
jobs:
  load_${region}: {read: {}, for_each: [{region: cn}, {region: us, team: cards}]}
  check: {read: {}, retries: 0, after: ["load_${region}"], for_each: [{region: cn}, {region: us}]}
  report: {write: {}, after: check}
`, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, job := range g.Jobs() {
		got = append(got, fmt.Sprintf("%s %s %s %d %d", job.Name, job.KindName, job.Project, job.Retries, len(job.After)))
	}
	want := []string{"load_cn read loans 2 0", "load_us read cards 2 0", "check_cn read loans 0 1", "check_us read loans 0 1", "report write loans 2 2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestConfigErrors(t *testing.T) {
	for jobs, want := range map[string]string{
		"a: {read: {}, after: c}\n  b: {read: {}, after: a}\n  c: {read: {}, after: b}": "a → c → b → a",
		"a: {read: {}, after: a}": "a → a",
		"a: {read: {}, if_failed: b}\n  b: {read: {}, if_not_passed: a}":                             "start each other",
		"a: {read: {}, after: {job: b, offset: +1d}}\n  b: {read: {}, after: {job: a, offset: -1d}}": "later slot",
		"orders: {read: {}}\n  b: {read: {}, after: ordres}":                                         `a.yaml:3: unknown job "ordres"; did you mean "orders"?`,
		"a: {raed: {}}":            `did you mean "read"`,
		"a: {project: x}":          "has no kind",
		"a: {read: {}, write: {}}": "one kind",
		"a b: {read: {}}":          "cannot name a job",
		"a: {read: {}, schedule: '0 * * * *', due: '07:00'}":                                               "such as 30m",
		"a: {read: {}, for_each: [{x: 1}, {x: 1}]}":                                                        "already defined",
		"a: {read: {}, schedule: '0 1 * * *', calendar: cn_workday}":                                       `did you mean "cn_workdays"`,
		"a: {read: {}, schedule: '0 1 * * *', after: {job: b, offset: -1d}}\n  b: {read: {}, after: a}   ": "<nil>",
	} {
		if _, err := graphtest.Load("jobs:\n  "+jobs, time.UTC); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %s", jobs, err, want)
		}
	}
}

func TestForEachPutsNoSecretInAName(t *testing.T) {
	t.Setenv("PASSWORD", "p@ss-w0rd")
	g, err := graphtest.Load(`jobs: {load: {read: {}, for_each: [{region: cn, password: "${env:PASSWORD}"}]}}`, time.UTC)
	if err != nil || !slices.Equal(g.Names(), []string{"load_cn"}) {
		t.Errorf("got %q, %v", g.Names(), err)
	}
}
