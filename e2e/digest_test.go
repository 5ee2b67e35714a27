package e2e

import (
	"testing"
	"time"
)

func TestADigestTellsOfWatchedTables(t *testing.T) {
	w := startWatchedFile(t, watchMain, 20, "orders", "refunds")
	holds(t, w.MustDo("digest").Text, "Watched tables: 2 healthy", "!Unhealthy")
	w.exec("delete from orders where rowid <= 1500")
	w.tick(time.Hour)
	w.tick(3 * time.Hour)
	w.want("orders", "unhealthy")
	holds(t, w.MustDo("digest").Text, "⚠️", "Watched tables: 1 unhealthy | 1 healthy", "orders · rows vanished", "!refunds")
}
