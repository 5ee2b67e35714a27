package e2e

import (
	"net/http"
	"testing"
	"time"
)

func TestARootCauseIsTheMarkerThatTheFillingJobWaitsFor(t *testing.T) {
	w := startWatchedFile(t, watchMain+`
jobs:
  marker: {project: loans, schedule: "5 0 * * *", wait_sql: {source: dw, query: select 0, every: 6h}}
  fill:
    project: loans
    after: [marker]
    sql:
      source: dw
      script: |
        create temp table scratch as select * from "staging_${yyyymmdd}";
        with fresh as (select * from scratch) insert into "orders" select * from fresh
`, 20, "orders", "orphan")
	w.wantAnswer(theLead, "lineage orders", http.StatusOK, "↑1 fill", "↑2 marker", "staging_${yyyymmdd}")
	w.night(0)
	w.tick(8 * time.Hour)
	if cause := w.want("orders", "unhealthy").RootCause; cause.Job != "marker" {
		t.Errorf("the root cause is %+v, want the marker", cause)
	}
	w.wantMessages(1, "dw.main.orphan", "Root cause: unknown")
	w.wantAnswer(theLead, "health orphan", http.StatusOK, "Root cause: unknown")
}
