package e2e

import (
	"strings"
	"testing"
)

// staleBecause returns the upstream job for which the API calls a job's latest run stale, or "".
func (p *pipeline) staleBecause(job string) string {
	p.t.Helper()
	var run struct {
		Stale   bool   `json:"stale"`
		Because string `json:"stale_job"`
	}
	p.Get("/api/v1/runs/"+p.Latest(job).ID, &run)
	if run.Stale != (run.Because != "") {
		p.t.Errorf("got %+v", run)
	}
	return run.Because
}

func TestARunIsStaleWhileAnUpstreamRunHasLostItsRelease(t *testing.T) {
	const config = `jobs:
  gate:   {schedule: "0 1 * * *", GATE}
  load:   {after: [gate], LOAD}
  report: {after: [load], LOAD}`
	p := startPipeline(t, "2027-01-01T00:00:00Z", config)
	p.open("gate", "01-01", "01-02")
	p.At("2027-01-02T01:00:00Z").Await("report 2027-01-02", "passed")
	p.shut("gate", "01-01")
	p.MustDo("rerun gate --date 2027-01-01")
	p.Await("gate 2027-01-01", "not_passed")

	for _, job := range []string{"load", "report"} {
		if because := p.staleBecause(job + " 2027-01-01"); because != "gate" {
			t.Errorf("%s is stale because of %q", job, because)
		}
		says(t, p.Do("status "+job+" --date 2027-01-01"), 200, "Stale", "gate")
		says(t, p.Do("status "+job+" --date 2027-01-02"), 200, "!tale")
	}
	says(t, p.Do("status --date 2027-01-01"), 200, "2 stale | 1 not passed", "!2 passed", "report 2027-01-01: passed, stale")
	newVisitor(t, p.URL, p.Token()).get("/runs/"+p.Latest("report 2027-01-01").ID).want(t, 200, "Stale: gate", "verdict warn")
	says(t, p.Do("digest --date 2027-01-01"), 200, "0 passed first time", "3 still open (2 of them stale)")
	newVisitor(t, p.URL, p.Token()).get("/?date=2027-01-01").want(t, 200, `<b>2</b><span><i class="icon"></i>stale`)
	rerun := says(t, p.Do("why report --date 2027-01-01"), 200, "stale", "gate · 2027-01-01", "not passed").Button("Rerun")

	p.open("gate", "01-01")
	p.confirm(rerun)
	p.AwaitAttempt("gate 2027-01-01", 3, "passed")
	says(t, p.Do("status report --date 2027-01-01"), 200, "!tale")

	p.shut("gate", "01-02")
	p.MustDo("rerun gate --date 2027-01-02")
	p.Await("gate 2027-01-02", "not_passed")
	p.Reload(pipelineConfig(strings.ReplaceAll(config, "gate", "door")))
	if because := p.staleBecause("report"); because != "gate" {
		t.Errorf("after the gate was renamed, report is stale because of %q", because)
	}
	p.MustDo("approve gate")
	if because := p.staleBecause("report"); because != "" {
		t.Errorf("after the approval, report is stale because of %q", because)
	}
}
