package e2e

import (
	"testing"
	"time"
)

func TestWatchSaysHowEachAnomalyEndsWhileLostRowsStayOpen(t *testing.T) {
	w := startWatchedFile(t, watchMain, 20, "orders")
	w.exec("delete from orders where rowid <= 1500")
	w.tick(time.Hour)
	w.tick(3 * time.Hour)
	w.wantMessages(1, "❌", "fell from 2,000 to 500")

	w.night(0)
	w.tick(6 * time.Hour)
	w.wantMessages(2, "❌")
	w.insert("orders", 100, w.Now())
	w.tick(time.Hour)
	w.wantMessages(1, "Recovered: a load has come", "Still open: the table lost")
	w.want("orders", "unhealthy")

	for range 5 {
		w.night(100, "orders")
	}
	w.want("orders", "healthy")
	w.wantMessages(1, "now its baseline", "⚠️", "not gone back")
	w.wantMessages(0, "✅")
}

func TestWatchAlertsAgainWhenAnotherAnomalyReplacesTheOpenOne(t *testing.T) {
	w := startWatchedFile(t, watchMain, 20, "orders")
	w.night(10, "orders")
	w.tick(5 * time.Hour)
	w.wantMessages(1, "❌", "added 10 rows")
	w.exec("delete from orders where rowid <= 1500")
	w.tick(time.Hour)
	w.tick(3 * time.Hour)
	w.wantMessages(1, "fell from 2,010 to 510")
	w.wantMessages(0, "Recovered")
	w.wantAnswer(theLead, "expected orders --incident 1", 409, "stale")
	w.insert("orders", 1500, w.Now())
	w.tick(time.Hour)
	w.tick(3 * time.Hour)
	w.wantMessages(1, "Recovered", "row count is back up")
}

func TestWatchAlertsDownstreamOfAnAnomalyThatIsADayOld(t *testing.T) {
	w := startWatchedFile(t, watchMain+`routes: [{to: data}, {to: data, events: unhealthy, after: 5h}]
jobs: {build: {project: loans, reads: [orders], writes: [sales], sql: {source: dw, script: select 1}}}
`, 20, "orders", "sales")
	w.exec("delete from orders where rowid <= 1500")
	w.tick(time.Hour)
	w.wantMessages(1, "❌", "fell from")
	w.MustDo("ack orders")
	w.wantMessages(1, "Acknowledged")
	w.night(100, "orders", "sales")

	w.night(100, "orders")
	w.tick(3 * time.Hour)
	w.wantMessages(1, "The load is late", "dw.main.sales", "Root cause: the table dw.main.orders")
	w.tick(6 * time.Hour)
	w.wantMessages(1, "Escalated", "dw.main.sales")
	w.MustDo("expected sales --same-cause")
	w.tick(time.Hour)
	w.wantMessages(1, "not recovered yet", "dw.main.sales", "dw.main.orders")
	w.want("orders", "unhealthy")
}

func TestExpectingSeveralTablesIsAuditedWithTheirCount(t *testing.T) {
	w := startWatchedFile(t, watchMain+`jobs: {build: {project: loans, reads: [orders], writes: [sales], sql: {source: dw, script: select 1}}}
`, 20, "orders", "sales")
	w.night(20, "orders", "sales")
	w.tick(time.Hour)
	w.want("sales", "unhealthy")
	w.MustDo("expected orders --same-cause")
	holds(t, w.MustDo("audit").Text, "expected orders --same-cause → done", "dw.main (2 in all)")
}
