package storage

import (
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

func TestTheAnomaliesOfFormat1KeepTheirIdentity(t *testing.T) {
	record, err := decode[tableRecord]([]byte(`{"told": {"anomalies": ["late1798851600", "gone-62135596800", {"cause": "thin", "since": 5}]}}`))
	got := record.load("orders", time.UTC).Told.Anomalies
	want := []watch.AnomalyID{{Cause: anomaly.Late, Since: 1798851600}, {Cause: watch.Gone, Since: -62135596800}, {Cause: anomaly.Thin, Since: 5}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
