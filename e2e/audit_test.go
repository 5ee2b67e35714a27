package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestABulkActionIsAuditedUnderEveryJobThatItTouched(t *testing.T) {
	p := startPipeline(t, "2027-01-10T00:00:00Z", `
people: {wu: {token: wu-token}}
grants: [{who: [wu], can: [audit], projects: [bank]}]
jobs:
  north:  {schedule: "0 1 * * *", GATE}
  south:  {schedule: "0 1 * * *", GATE}
  ledger: {schedule: "0 1 * * *", project: bank, GATE}
  vault:  {schedule: "0 1 * * *", project: bank, GATE}
  teller: {after: [north], project: bank, GATE}
  idle:   {GATE}`)
	p.Advance(2 * time.Hour)
	failing := []string{"north", "south", "ledger", "vault"}
	for _, job := range failing {
		p.Await(job, "not_passed")
	}
	p.MustDo("rerun --failed --yes")
	for _, job := range failing {
		says(t, p.Do("audit "+job), http.StatusOK, "rerun --failed --yes → done", job+" (1 in all)")
	}
	says(t, p.Do("audit idle"), http.StatusOK, "!rerun")
	says(t, p.DoAs("wu-token", "audit"), http.StatusOK, "ledger", "vault", "(2 in all)", "!north", "!south", "!4 ")
	if log := says(t, p.Do("audit"), http.StatusOK, "(4 in all)").Text; strings.Count(log, "rerun --failed") != 1 {
		t.Errorf("one action takes several lines:\n%s", log)
	}

	p.MustDo("backfill north 2027-01-01 2027-01-03 --downstream --yes")
	says(t, p.Do("audit teller"), http.StatusOK, "backfill north 2027-01-01", "teller (3 in all)")
	says(t, p.DoAs("wu-token", "audit teller"), http.StatusOK, "backfill … 2027-01-01", "teller (3 in all)", "!north")
	p.Await("north 2027-01-03", "not_passed")
	p.MustDo("cancel B1")
	for _, job := range []string{"north", "teller"} {
		says(t, p.Do("audit "+job), http.StatusOK, "cancel B1 → done")
	}
}

func TestApprovingMissedSlotsIsAuditedUnderEachJob(t *testing.T) {
	p := startPipeline(t, "2027-01-10T00:30:00Z", `
jobs:
  north: {schedule: "0 * * * *", GATE}
  south: {schedule: "0 */2 * * *", GATE}`)
	p.Stop()
	p.At("2027-01-20T00:30:00Z").Start()
	p.awaitPost("missed")
	p.MustDo("approve --missed --date 2027-01-12 --yes")
	says(t, p.Do("audit north"), http.StatusOK, "--missed --yes → done", "north (24 in all)", "!south")
	says(t, p.Do("audit south"), http.StatusOK, "--missed --yes → done", "south (12 in all)", "!north")
}
