package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestCatchingUpIsBoundedAndCountsEveryMissedSlot(t *testing.T) {
	config := "jobs:\n  hourly: {schedule: '0 1,2 2 1 *', after: [m0], LOAD}"
	for i := range 4 {
		config += fmt.Sprintf("\n  m%d: {schedule: '* * * * *', LOAD}", i)
	}
	p := startPipeline(t, "2027-01-02T01:00:30Z", config)
	for i := range 4 {
		p.MustDo(fmt.Sprintf("pause m%d", i))
	}
	p.Stop()
	p.At("2027-02-01T01:00:30Z").Start()

	// Each job has 43,200 slots in the 30 days, of which the newest 48 are to run.
	p.awaitPost("172,608 slots missed", "m0: 43,152 slots, 2027-01-02 01:01 to 2027-02-01 00:12")
	if stored := len(p.Runs("state=interrupted")); stored != 10_000 {
		t.Errorf("%d missed slots are stored as runs", stored)
	}

	// A slot without a run is not met, even after a new schedule has made it one from before the job's time.
	p.Reload(pipelineConfig(strings.Replace(config, "m0: {schedule: '* * * * *'", "m0: {schedule: '0-59 * * * *'", 1)))
	p.waits("hourly", "m0")
	says(t, p.Do("why hourly"), 200, "m0 · 2027-01-02 01:01", "missed")
	says(t, p.Do("rerun m1 --missed"), 200, "Rerun 10,000 runs?", "33,152 more")
	says(t, p.Do("rerun m1 --missed --date 2027-01-02 --yes"), 200, "1,379 runs", "!more")
	says(t, p.Do("approve m1 --missed"), 200, "41,773 missed slots")

	p.MustDo(says(t, p.Do("approve m0 --missed --date 2027-01-03"), 200, "1,440 missed slots").Button("Confirm"))
	p.waits("hourly", "m0")
	p.Stop()
	says(t, p.Start().Do("approve m0 --missed --yes"), 200, "41,712 missed slots", "!more")
	p.Await("hourly", "passed")
	says(t, p.Do("approve m0 --missed"), 409, "Nothing was done")
}
