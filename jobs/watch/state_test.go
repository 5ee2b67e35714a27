package watch

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

func TestATablesStateKeepsTheKeysOfFormat1(t *testing.T) {
	const head = `{"signal":{"journal":"iceberg","rows":9,"exact":true,"written":"w","hint":"h","identity":"i",` +
		`"counters":{"inserted":1,"updated":2,"deleted":3,"upkeep":4,"reset":"r","storage":"s","partitioned":true}},` +
		`"tally":{"rows":8,"trust":1,"ahead":5},"surveyed":true,"date_lag":2,"blind":1000000000,"missing":2000000000,"gone":3000000000}`
	model := anomaly.New(time.UTC)
	stored := jobs.TableState{TableKey: jobs.TableKey{Schema: "dw.ods", Table: "orders"}, Data: append([]byte(head+"\n"), model.Encode()...)}

	got, err := DecodeState(stored, time.UTC)
	want := TableState{
		Model: got.Model, Tally: Tally{Rows: 8, Trust: Exact, Ahead: 5}, Seeded: true, DateLag: 2,
		Stats: warehouse.TableStats{
			Table: "orders", Journal: "iceberg", Rows: 9, Exact: true, Written: "w", Hint: "h", Identity: "i",
			Counters: &warehouse.Counters{Inserted: 1, Updated: 2, Deleted: 3, Upkeep: 4, Reset: "r", Storage: "s", Partitioned: true},
		},
		UnreadSince: time.Unix(1, 0).UTC(), MissingSince: time.Unix(2, 0).UTC(), GoneSince: time.Unix(3, 0).UTC(),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
	if again := got.Encode(stored.TableKey); !bytes.Equal(again.Data, stored.Data) {
		t.Errorf("it is stored again as %q", again.Data)
	}
}
