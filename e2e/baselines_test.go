package e2e

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
)

// The rules of these tests. Each day, region a has 1,000 rows and region b has 100.
const (
	steady   = "change: {against: 1d, max: 20%}"
	countA   = `{metric: count(*), where: "region = 'a'", ` + steady + `}`
	countB   = `{metric: count(*), where: "region = 'b'", ` + steady + `}`
	countAll = `{metric: count(*), ` + steady + `}`
)

// snapshotCheck checks a table that holds only the newest load, so that a baseline can
// come from the store alone.
func snapshotCheck(rules ...string) string {
	return "jobs:\n  q: {schedule: '0 1 * * *', check: {source: db, tables: [{table: t, rules: [" + strings.Join(rules, ", ") + "]}]}}"
}

// partitionCheck checks a table that keeps a partition for each day.
func partitionCheck(rules ...string) string {
	return strings.Replace(snapshotCheck(rules...), "table: t,", `table: t, where: "dt = '${yyyy-mm-dd}'",`, 1)
}

func (p *pipeline) addRows(day, region string, rows int) {
	p.t.Helper()
	p.exec(fmt.Sprintf(`create table if not exists t (id integer, dt text, region text, mobile_fee integer, salary integer);
		with recursive n(i) as (select 1 union all select i + 1 from n where i < %d)
		insert into t select i, '%s', '%s', 0, 0 from n`, rows, day, region))
}

// afterFirstNight starts the service, and lets the check pass once.
func afterFirstNight(t *testing.T, config string) (*pipeline, harness.Run) {
	p := newPipeline(t, "2027-01-01T00:30:00Z", config)
	p.addRows("2026-12-31", "a", 1000)
	p.addRows("2026-12-31", "b", 100)
	p.Start()
	return p, p.night(1)
}

// night moves the clock to the check's slot on a day of January, and returns its run.
func (p *pipeline) night(day int) harness.Run {
	p.t.Helper()
	slot := fmt.Sprintf("2027-01-%02dT01:00:00Z", day)
	return p.At(slot).AwaitRun("q", "to finish", func(run harness.Run) bool { return run.Slot == slot && run.Finished != "" })
}

func (p *pipeline) mustReload(config string) {
	p.t.Helper()
	if !p.Reload(pipelineConfig(config)) {
		p.t.Fatal("the config was refused")
	}
}

func wantRules(t *testing.T, run harness.Run, want string) {
	t.Helper()
	var states []string
	for _, rule := range run.Rules {
		states = append(states, rule.State)
	}
	if got := strings.Join(states, " "); got != want {
		t.Errorf("the rules ended %s, want %s: %+v", got, want, run.Rules)
	}
}

func TestARuleKeepsItsOwnBaseline(t *testing.T) {
	for name, c := range map[string]struct{ config, want string }{
		"a rule is added above":    {snapshotCheck(countAll, countA, countB), "WEAK_NOT_PASS NOT_PASS PASS"},
		"the rules are swapped":    {snapshotCheck(countB, countA), "PASS NOT_PASS"},
		"the first is deleted":     {snapshotCheck(countB), "PASS"},
		"the language changes":     {snapshotCheck(countA, countB) + "\nlanguage: zh", "NOT_PASS PASS"},
		"the SQL is laid out anew": {snapshotCheck(`{metric: "COUNT( * )", where: "region='a' -- north", `+steady+`}`, countB), "NOT_PASS PASS"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := afterFirstNight(t, snapshotCheck(countA, countB))
			p.mustReload(c.config)
			p.exec("delete from t where region = 'a' and id > 100")
			wantRules(t, p.night(2), c.want)
			holds(t, strings.Join(p.posts("baseline"), ""), "!region = 'a'", "!region = 'b'")
		})
	}
}

func TestABaselineIsTheExactValueAndStaysMasked(t *testing.T) {
	config := snapshotCheck(`{metric: sum(salary), ` + steady + `}`)
	p := newPipeline(t, "2027-01-01T00:30:00Z", strings.Replace(config, "source: db,", "source: db, details: {mask: [salary]},", 1))
	p.addRows("2026-12-31", "a", 1)
	p.exec("update t set salary = 13812345678")
	p.Start()
	p.night(1)
	p.exec("update t set salary = 2")
	wantRules(t, p.night(2), "NOT_PASS")
	p.awaitPost("sum(salary)", "down")
	_, runs := p.Request(p.Token(), "GET", "/api/v1/runs", "")
	holds(t, p.Log()+string(runs), "!1381234567")
}

func TestAnEditedRuleMeasuresTheEarlierPartition(t *testing.T) {
	p, _ := afterFirstNight(t, partitionCheck(countAll))
	p.mustReload(partitionCheck(`{metric: count(id), ` + steady + `}`))
	p.addRows("2027-01-01", "a", 40)
	wantRules(t, p.night(2), "NOT_PASS")
}

func TestAPartitionThatChangedSinceItPassedIsNoBaseline(t *testing.T) {
	p, _ := afterFirstNight(t, partitionCheck(countAll))
	p.mustReload(partitionCheck(`{metric: count(id), ` + steady + `}`))
	p.exec("delete from t where id > 20")
	p.addRows("2027-01-01", "a", 40)
	wantRules(t, p.night(2), "WEAK_NOT_PASS")
}

func TestAReloadThatCostsARuleItsBaselineSaysHowToKeepIt(t *testing.T) {
	p, first := afterFirstNight(t, snapshotCheck(countAll))
	p.mustReload(snapshotCheck(`{metric: count(id), ` + steady + `}`))
	p.awaitPost("count(id)", "no baseline", "id: "+first.Rules[0].ID)

	p.mustReload(snapshotCheck(`{metric: count(id), id: ` + first.Rules[0].ID + `, ` + steady + `}`))
	p.exec("delete from t where id > 20")
	wantRules(t, p.night(2), "NOT_PASS")
}

func TestOtherEditsThatCostABaselineAreAnnounced(t *testing.T) {
	for name, config := range map[string]string{
		"a longer period": snapshotCheck(strings.Replace(countAll, "1d", "30d", 1)),
		"a renamed job":   strings.Replace(snapshotCheck(countAll), "  q:", "  q2:", 1),
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := afterFirstNight(t, snapshotCheck(countAll))
			p.mustReload(config)
			p.awaitPost("count(*)", "no baseline")
		})
	}
}

func TestRetentionKeepsTheRunsThatAreBaselines(t *testing.T) {
	p, _ := afterFirstNight(t, snapshotCheck(strings.Replace(countAll, "1d", "7d", 1))+"\n  other: {schedule: '0 1 * * *', LOAD}\nretention: {runs: 2d}")
	for day := 2; day <= 7; day++ {
		p.night(day)
	}
	p.awaitPost("2027-01-07") // the cleanup spares runs whose messages have not been sent
	p.At("2027-01-07T03:00:00Z")
	harness.Eventually(t, "old runs to be pruned", func() bool { return len(p.Runs("job=other")) <= 3 })
	p.exec("delete from t where id > 20")
	wantRules(t, p.night(8), "NOT_PASS")
	holds(t, p.Log(), "retention.runs", "7 days")
}

func TestRetentionKeepsTheLastGoodRunThroughAStreakOfBadOnes(t *testing.T) {
	p, _ := afterFirstNight(t, snapshotCheck(countAll)+"\nretention: {runs: 2d}")
	p.exec("delete from t where id > 20")
	for day := 2; day <= 6; day++ {
		p.night(day)
		p.awaitPost(fmt.Sprintf("q · 2027-01-%02d", day)) // a run that owes a message is spared
	}
	harness.Eventually(t, "the first bad run to be pruned", func() bool {
		p.Advance(time.Minute)
		return len(p.Runs("job=q&date=2027-01-02")) == 0
	})
	wantRules(t, p.night(7), "NOT_PASS")
}

var newBaselines = flag.Bool("baselines-fixture", false, "write the fixture of baselines; set SLUICE_CLOCKED to a build of the first release")

func TestBaselinesOfTheFirstReleaseCarryOver(t *testing.T) {
	const fixture = "testdata/baselines/format-1.zip"
	named := func(name, rule string) string { return "{name: " + name + ", " + rule[1:] }
	onlySum := `{metric: sum(id), ` + steady + `}`
	distinctA := strings.Replace(countA, "count(*)", "count(distinct id)", 1)
	distinctB := strings.Replace(countB, "count(*)", "count(distinct id)", 1)
	if *newBaselines {
		p, _ := afterFirstNight(t, snapshotCheck(onlySum, named("north", distinctA), named("south", distinctB), countA, countB))
		p.awaitPost("q")
		p.Stop()
		path, err := filepath.Abs(fixture)
		if result := p.CLI("backup", path); err != nil || result.Code != 0 {
			t.Fatal(err, result.Stderr)
		}
		return
	}
	// The upgrade comes with another language, and with the rules in another order.
	upgraded := snapshotCheck(countB, countA, named("south", distinctB), named("north", distinctA), onlySum) + "\nlanguage: zh"
	p := newPipeline(t, "2027-01-01T12:00:00Z", upgraded)
	archive, err := zip.OpenReader(fixture)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if err := os.CopyFS(filepath.Join(p.Dir, "data"), archive); err != nil {
		t.Fatal(err)
	}
	p.addRows("2027-01-01", "a", 100)
	p.addRows("2027-01-01", "b", 100)
	p.Start()
	// Nothing that was stored tells the two unnamed counts apart, so neither is guessed.
	p.awaitPost("count(*)", "region = 'a'", "region = 'b'", "没有基准值")
	holds(t, strings.Join(p.posts("没有基准值"), ""), "!配置已变更", "!恢复配置")
	wantRules(t, p.night(2), "WEAK_NOT_PASS WEAK_NOT_PASS PASS NOT_PASS NOT_PASS")
}
