package e2e

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

func TestRerunDownstreamRunsEverythingBelowOnceInOrder(t *testing.T) {
	p := startPipeline(t, "2027-01-31T00:00:00Z", `
jobs:
  a: {schedule: "0 1 * * *", LOAD}
  c: {after: [a, b], priority: 9, LOAD}
  b: {after: [a], LOAD}
  d: {after: [c], LOAD}
  next_day: {schedule: "0 2 * * *", after: [{job: d, offset: -1d}], LOAD}
  monthly:  {schedule: "0 3 1 * *", after: [d, next_day], LOAD}`)
	p.At("2027-02-01T04:00:00Z").Await("monthly", "passed")
	p.exec("delete from journal")

	preview := says(t, p.Do("rerun a --downstream --date 2027-01-31"), 200, "Rerun 6 runs?", "next_day · 2027-02-01", "monthly · 2027-02-01", "!a · 2027-02-01")
	p.wantJournal("")
	p.MustDo(preview.Button("Confirm"))
	p.AwaitAttempt("monthly", 2, "passed")
	p.wantJournal("a 01-31 01, b 01-31 01, c 01-31 01, d 01-31 01, next_day 02-01 02, monthly 02-01 03")
	says(t, p.Do(preview.Button("Confirm")), 409, "Nothing was done")
}

func TestRerunDownstreamWithdrawsEveryPassAtOnceAndStopsRunningCopies(t *testing.T) {
	p := newPipeline(t, "2027-01-01T00:00:00Z", `
jobs:
  a:     {schedule: "0 1 * * *", HANG}
  b:     {after: [a], LOAD}
  busy:  {after: [b], HANG}
  later: {schedule: "0 5 * * *", after: [b], LOAD}`)
	p.open("a", "01-01")
	p.Start().At("2027-01-01T01:00:00Z")
	p.waits("busy", "busy.01-01")
	p.shut("a", "01-01")
	p.MustDo("rerun a --downstream --yes")
	p.Kill()
	p.Start().At("2027-01-01T05:00:00Z")
	p.waits("b", "waiting for a")
	p.waits("later", "waiting for b")
	says(t, p.Do("history busy --date today"), 200, "attempt 2", "stopped by admin")
}

func TestRerunDownstreamLeavesAloneWhatItMayNotRerun(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
people: {lin: {token: lin-token}}
grants:
  - {who: [lin], can: [rerun], projects: [default]}
  - {who: [lin], can: [status], projects: [finance]}
jobs:
  a:      {schedule: "0 1 * * *", LOAD}
  mine:   {after: [a], LOAD}
  once:   {after: [a], rerun: never, LOAD}
  below:  {after: [once], LOAD}
  theirs: {after: [a], project: finance, LOAD}
  secret: {after: [a], project: board, LOAD}
  deeper: {after: [secret], LOAD}`)
	p.At("2027-01-01T01:00:00Z")
	harness.Eventually(t, "all to pass", func() bool { return len(p.Runs("state=passed")) == 7 })
	p.exec("delete from journal")
	preview := says(t, p.DoAs("lin-token", "rerun a --downstream"), 200, "Rerun 2 runs?", "5 runs are not rerun", "!secret", "may not view them here: 1")
	for line := range strings.Lines(preview.Text) {
		if name, _, _ := strings.Cut(line, " · "); strings.Contains("once below theirs deeper", name) != strings.Contains(line, "): will not be rerun") {
			t.Errorf("wrongly marked: %s", line)
		}
	}
	says(t, p.DoAs("lin-token", preview.Button("Confirm")), 200)
	p.AwaitAttempt("mine", 2, "passed")
	p.wantJournal("a 01-01 01, mine 01-01 01")
	says(t, p.Do("rerun once"), 409, "rerun: never")
	says(t, p.Do("run once"), 409, "rerun: never")
	holds(t, p.DoAs("lin-token", "status deeper").Text+p.DoAs("lin-token", "why deeper").Text, "!secret")
}

func TestRerunFailed(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
defaults: {schedule: "0 1 * * *"}
jobs:
  a: {GATE}
  b: {GATE}
  approved: {GATE}
  other: {project: finance, GATE}`)
	p.At("2027-01-02T01:00:00Z")
	harness.Eventually(t, "all to end", func() bool { return len(p.Runs("state=not_passed")) == 8 })
	choice := says(t, p.Do("approve approved"), 409, "Which one?")
	p.MustDo(choice.Button("2027-01-01"))
	p.MustDo(choice.Button("2027-01-02"))
	wantExit(t, p.CLI("do", "rerun", "b", "--failed", "--yes", "--wait"), 1, "2027-01-01", "!2027-01-02 01:00")
	p.AwaitAttempt("b", 2, "not_passed")
	p.open("a", "01-01", "01-02")
	p.open("b", "01-01", "01-02")
	p.MustDo(says(t, p.Do("rerun --failed --project default"), 200, "Rerun 4 runs?", "!other", "!approved").Button("Confirm"))
	harness.Eventually(t, "the four to pass", func() bool { return len(p.Runs("state=passed")) == 4 })
	p.AwaitAttempt("other", 1, "not_passed")
}

func TestBackfill(t *testing.T) {
	p := startPipeline(t, "2027-01-10T12:00:00Z", `
people: {lin: {token: lin-token}}
grants: [{who: [lin], can: [backfill]}]
jobs:
  marker: {schedule: "0 1 * * *", GATE}
  load:   {after: [marker], due: "07:00", LOAD}
  watch:  {after: [load], monitor: {source: db, query: "select 'loud' as word"}}`)
	says(t, p.Do("backfill load 2027-01-05 2027-01-03"), 400, "swap")
	says(t, p.Do("backfill load 2027-01-05 2027-01-11"), 400, "later day")
	preview := says(t, p.DoAs("lin-token", "backfill load 2027-01-02 2027-01-04 --bizdate --downstream"), 200,
		"6 runs?", "marker · 2027-01-03 01:00 (bizdate 2027-01-02): missing upstream run", "do not exist: 3")
	says(t, p.DoAs("lin-token", preview.Button("Ignore upstream")), 403, "approve")
	p.MustDo(preview.Button("Ignore upstream"))
	p.Await("watch 2027-01-05", "passed")
	p.wantJournal("load 01-03 01, load 01-04 01, load 01-05 01")

	// Without --ignore-upstream it waits, and one command cancels it all.
	started := says(t, p.DoAs("lin-token", "backfill load 2027-01-06 2027-01-08 --downstream --yes"), 200, "B2")
	p.waits("load 2027-01-08", "marker")
	says(t, p.DoAs("lin-token", started.Button("Cancel")), 200, "6 runs stopped")
	p.awaitPost("B2", "ancel")
	if len(p.Runs("state=waiting")) > 0 || len(p.posts("loud")) > 0 || len(p.posts()) != len(p.posts("ackfill")) {
		t.Errorf("want nothing left waiting, and no post but the backfills' own: %s", p.posts())
	}
	says(t, p.Do("status"), 200, "!Needing a person")
}

func TestABackfillYieldsToTonightsWork(t *testing.T) {
	p := newPipeline(t, "2027-01-10T00:00:00Z", "")
	p.Configure(strings.Replace(pipelineConfig(`
jobs:
  old:     {schedule: "0 9 * * *", priority: 9, LOAD}
  tonight: {schedule: "0 1 * * *", LOAD}
  hog:     {sql: {source: db, script: "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"}}`),
		"'sqlite:db'", "'sqlite:db', max_queries: 1", 1))
	p.Start().MustDo("run hog")
	p.Await("hog", "running")
	p.MustDo("backfill old 2027-01-01 2027-01-02 --yes")
	p.At("2027-01-10T01:00:00Z").MustDo("cancel hog")
	p.Await("old", "passed")
	p.wantJournal("tonight 01-10 01, old 01-01 09, old 01-02 09")
}
