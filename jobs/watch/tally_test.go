package watch

import (
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestRowsThatTwoCountsSawBeforeTheCountersAreNotAddedAgain(t *testing.T) {
	stats := func(rows int64) warehouse.TableStats {
		return warehouse.TableStats{Rows: rows, Counters: &warehouse.Counters{Inserted: rows}}
	}
	var tally Tally
	tally.count(500, tableChange{})
	tally.count(500, tally.follow(stats(0), stats(0)))
	if tally.follow(stats(0), stats(500)); tally.Rows != 500 {
		t.Errorf("the counters caught up, and the tally is %+v", tally)
	}
}
