package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

// refusedStart returns what a service that must not start says as it gives up.
func (p *pipeline) refusedStart() string {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), harness.Patience)
	defer cancel()
	output, err := p.Command(ctx, "serve").CombinedOutput()
	if err == nil || strings.Contains(string(output), "msg=serving") {
		p.t.Fatalf("the service started: %s", output)
	}
	return string(output)
}

func TestAChangeOfTimeZoneIsRefusedAndLosesNothing(t *testing.T) {
	const jobs = `
jobs:
  load: {schedule: "0 1 * * *", LOAD}
  asks: {schedule: "0 1 * * *", approval: true, LOAD}`
	p := newPipeline(t, "2027-01-01T00:00:00+08:00", "# no timezone: the machine's"+jobs)
	p.Env = []string{"TZ=Asia/Shanghai"}
	p.Start().At("2027-01-01T01:00:00+08:00").Await("load", "passed")
	p.Reload(pipelineConfig("timezone: UTC" + jobs))
	p.awaitPost("config was refused", "timezone: Asia/Shanghai")
	p.Stop()

	p.At("2027-01-01T10:00:00+08:00")
	holds(t, p.refusedStart(), "timezone: Asia/Shanghai")
	p.Env = []string{"TZ=UTC"}
	p.Configure(pipelineConfig("# no timezone: the machine's" + jobs))
	holds(t, p.refusedStart(), "timezone: Asia/Shanghai")

	// Another name for the same clock moves no date.
	for _, zone := range []string{"Asia/Shanghai", "Asia/Singapore"} {
		p.Configure(pipelineConfig("timezone: " + zone + jobs))
		p.Start().Stop()
	}
	p.Start().MustDo("approve asks")
	p.Await("asks", "passed")
	p.wantJournal("load 01-01 01, asks 01-01 01")
}

func TestAStoreOfTheFirstReleaseKeepsItsTimeZone(t *testing.T) {
	p := newPipeline(t, "2027-01-02T01:30:00Z", "timezone: America/New_York\n"+gated)
	p.restoreFixture(heldFixture)
	holds(t, p.refusedStart(), "timezone: UTC")
	p.Configure(pipelineConfig(gated))
	p.Start()
	p.waits("load", "gate")
}
