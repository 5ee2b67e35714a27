package view_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/e2e/botrig"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// twoProjects is a chain that crosses from loans to hr and back.
const twoProjects = `
  quality: {checks: ods.orders, owners: [wu]}
  loader:  {toy: passed, writes: [dw.ods.orders]}
  payroll: {toy: passed, after: [quality], reads: [dw.ods.orders], project: hr}
  report:  {toy: passed, after: [payroll], due: "01:30"}
`

// want compares the names of some items, in any order, with a sorted list.
func want[T any](t *testing.T, what string, items []T, name func(T) string, names string) {
	t.Helper()
	var got []string
	for _, item := range items {
		got = append(got, name(item))
	}
	slices.Sort(got)
	if strings.Join(got, " ") != names {
		t.Errorf("%s: got %q, want %q", what, got, names)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runJob(run jobs.Run) string { return run.Job }

func everyJob(*jobs.Job) bool { return true }

func latest(v *view.View, job string) jobs.Run {
	run, _ := v.Flow.Last(job, time.Time{}, time.Time{})
	return run
}

func TestEveryReadShowsTheSameJobs(t *testing.T) {
	botrig.Run(t, twoProjects, func(r *botrig.Rig) {
		for _, c := range []struct {
			who     string
			sender  botrig.Sender
			jobs    string
			schemas int
		}{
			{"a grant in every project", r.As("mei"), "loader payroll quality report", 2},
			{"a group's grant in one project", r.As("chen"), "loader quality report", 1},
			{"a grant in the other project", r.As("zhao"), "payroll", 1},
			{"an owner", r.As("wu"), "quality", 0},
			{"no rights", r.As("guest"), "", 0},
			{"a stranger in a channel", r.As("stranger").In("hr"), "payroll", 1},
			{"every grant, where a channel reads the answer", r.As("mei").In("hr"), "payroll", 1},
			{"an owner, where a channel reads the answer", r.As("wu").In("hr"), "payroll", 1},
			{"every grant, in a group that is no channel", r.As("mei").In("lunch"), "", 0},
		} {
			v := c.sender.View()
			today := jobs.DayStart(v.Now, 0)
			want(t, c.who+": Jobs", v.Jobs(), func(job *jobs.Job) string { return job.Name }, c.jobs)
			want(t, c.who+": List", must(v.Runs.List(jobs.Query{}, 0, 10)).Runs, runJob, c.jobs)

			day := must(v.Summary.Day(today, everyJob))
			want(t, c.who+": Day", day.Jobs, func(j view.JobDay) string { return j.Job.Name }, c.jobs)
			o := must(v.Summary.Overview("", today, jobs.DayStart(today, 1), true))
			want(t, c.who+": Overview", v.Runs.Read(slices.Concat(o.Unresolved, o.Open, o.Finished)), runJob, c.jobs)
			if listed := len(o.Unresolved) + len(o.Open) + len(o.Finished); listed != day.Total || day.Total != len(strings.Fields(c.jobs)) {
				t.Errorf("%s: the overview lists %d runs, and the day counts %d", c.who, listed, day.Total)
			}
			for _, job := range v.Graph.Jobs() {
				_, found := v.Runs.Get(latest(v, job.Name).Ref())
				cells := must(v.Summary.Cells(job, today, 1))
				if visible := strings.Contains(c.jobs, job.Name); found != visible || (cells[0].Runs == 1) != visible {
					t.Errorf("%s: for %s, Get found %t and Cells has %d runs", c.who, job.Name, found, cells[0].Runs)
				}
			}
			if health := v.Tables.Health(v.Board().Schemas); len(v.Tables.Schemas()) != c.schemas || len(health.Tables) != 2*c.schemas {
				t.Errorf("%s: got %d schemas and %d tables", c.who, len(v.Tables.Schemas()), len(health.Tables))
			}
		}
	})
}

func TestARunDoesNotNameAHiddenUpstreamJob(t *testing.T) {
	botrig.Run(t, twoProjects, func(r *botrig.Rig) {
		for name, named := range map[string]bool{"mei": true, "lin": false} {
			v := r.As(name).View()
			run, _ := v.Runs.Get(latest(v, "report").Ref())
			for _, text := range []string{run.Reason.In(locale.English), run.Reason.In(locale.Chinese), fmt.Sprint(run.Reason, run.Log)} {
				if strings.Contains(text, "payroll") != named {
					t.Errorf("%s reads %q", name, text)
				}
			}
			// Only the facts of a text are filtered. The same words in a script's output stay as they are.
			output := locale.Verbatim(latest(v, "report").Reason.String())
			if filtered := v.Runs.Filtered(jobs.Run{Reason: output}); !filtered.Reason.Equal(output) {
				t.Errorf("%s reads %q for %q", name, filtered.Reason, output)
			}
			chain := v.Runs.Blockers(run)
			if len(chain) != 2 || chain[0].Job.Name != "quality" || (chain[1].Job != nil) != named {
				t.Errorf("%s gets the blockers %+v", name, chain)
			}
		}
	})
}

func TestLineageCountsHiddenJobsAndContinuesPastThem(t *testing.T) {
	botrig.Run(t, twoProjects, func(r *botrig.Rig) {
		v := r.As("lin").View()
		if found := slices.Concat(v.Lineage.Named("payroll"), v.Lineage.Search("pay", 10)); len(found) > 0 {
			t.Errorf("found %s", found[0].Name)
		}
		down := v.Lineage.Neighbourhood(v.Lineage.Named("quality")[0], 5, 10).Down
		if down.Hidden != 1 || len(down.Steps) != 1 || down.Steps[0].Name != "report" {
			t.Errorf("downstream of quality: %+v", down)
		}
		around := v.Lineage.Neighbourhood(v.Lineage.Named("ods.orders")[0], 1, 10)
		if readers := around.Down.Jobs(); around.Down.Hidden != 1 || len(readers) != 1 || readers[0].Name != "quality" {
			t.Errorf("downstream of the table: %+v", around.Down)
		}
		table := must(v.Tables.Describe(v.Tables.Named("orders")[0]))
		if table.Impact.Hidden != 1 || slices.Contains(table.Impact.Jobs, "payroll") {
			t.Errorf("the impact is %+v", table.Impact)
		}
	})
}

func TestAttentionListsALateRunOnlyIfItsCauseIsNotListed(t *testing.T) {
	botrig.Run(t, twoProjects+`
  urgent: {toy: not_passed, severity: critical, schedule: "30 0 * * *"}
  signed: {toy: passed, approval: true}
  flag:   {marker: done.txt}
  load:   {toy: passed, after: [flag], due: "01:30"}
`, func(r *botrig.Rig) {
		v := r.As("lin").View()
		attention := must(v.Summary.Attention(everyJob))
		if u := attention.Unresolved; len(u) != 2 || u[0].Job != "urgent" || u[1].Job != "quality" {
			t.Errorf("unresolved: %+v", u)
		}
		want(t, "approvals", attention.Approvals, runJob, "signed")
		want(t, "late", attention.Late, runJob, "load")
	})
}

func TestPagesOfRunsSkipOnlyVisibleOnes(t *testing.T) {
	botrig.Run(t, twoProjects, func(r *botrig.Rig) {
		v := r.As("lin").View()
		first := must(v.Runs.List(jobs.Query{}, 0, 2))
		second := must(v.Runs.List(jobs.Query{}, 2, 2))
		want(t, "both pages", slices.Concat(first.Runs, second.Runs), runJob, "loader quality report")
		if first.Next == nil || second.Next != nil {
			t.Errorf("the pages continue at %v and %v", first.Next, second.Next)
		}
	})
}

func TestEachAuditorReadsOnlyTheirPartOfABulkAction(t *testing.T) {
	botrig.Run(t, twoProjects, func(r *botrig.Rig) {
		r.As("mei").Send("approve quality", chat.Changed)
		r.As("mei").Send("rerun quality --downstream --yes", chat.Changed)
		for name, expected := range map[string]string{"mei": "quality 3", "lin": "quality 2", "zhao": "… 1"} {
			action := must(r.As(name).View().Audit("", 0, 1))[0]
			if got := fmt.Sprint(strings.Fields(action.Command)[1], " ", action.Count); got != expected || len(action.Jobs) != action.Count {
				t.Errorf("%s reads %+v", name, action)
			}
		}
		if actions := must(r.As("wu").View().Audit("", 0, 10)); len(actions) > 0 {
			t.Errorf("an owner with no grant reads %+v", actions)
		}
	})
}

func TestDeadLettersAndExternalAlertsFollowTheProject(t *testing.T) {
	botrig.Run(t, twoProjects, func(r *botrig.Rig) {
		r.BreakChannels(true)
		r.As("zhao").Raise(jobs.Alert{Key: "disk", Project: "hr", Severity: jobs.Critical, Title: "Disk full"})
		r.Wait(time.Hour)
		for name, count := range map[string]int{"zhao": 1, "lin": 0} {
			alerts := r.As(name).View().Alerts
			external, undelivered := must(alerts.External()), must(alerts.Undelivered())
			if len(external) != count || len(undelivered) != count || alerts.SeesChannel("hr") != (count == 1) {
				t.Errorf("%s gets the alerts %+v and the dead letters %+v", name, external, undelivered)
			}
		}
	})
}

func TestOnlyAFileThatTheAttemptRecordedHasAPath(t *testing.T) {
	botrig.Run(t, twoProjects, func(r *botrig.Rig) {
		run := latest(r.As("lin").View(), "quality")
		if path, err := view.FileOf(run, "data", "amount.csv"); err != nil || !strings.HasSuffix(path, "amount.csv") {
			t.Errorf("got %q, %v", path, err)
		}
		if _, err := view.FileOf(run, "data", "../other.csv"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	})
}
