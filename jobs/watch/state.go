package watch

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// TableState is what the watcher has learned about a table.
type TableState struct {
	Model *anomaly.Model
	Stats warehouse.TableStats // from the model's last observation; zero before the first
	Tally Tally

	Seeded bool // the table was searched for past loads
	// DateLag, if not zero, is how many days after its date a partition was assumed to arrive.
	// The first real load shows whether it is fewer.
	DateLag int

	UnreadSince  time.Time // zero unless the table was not read at its last poll
	MissingSince time.Time // zero unless the catalog has stopped listing it
	GoneSince    time.Time // when its absence became an anomaly
}

// stateRecord is the stored form of a TableState. A line break and the encoded model follow it.
// Its keys are those of format 1, so they must not change.
type stateRecord struct {
	Stats        *warehouse.TableStats `json:"signal,omitempty"`
	Tally        Tally                 `json:"tally"`
	Seeded       bool                  `json:"surveyed,omitempty"`
	DateLag      int                   `json:"date_lag,omitempty"`
	UnreadSince  int64                 `json:"blind,omitempty"`
	MissingSince int64                 `json:"missing,omitempty"`
	GoneSince    int64                 `json:"gone,omitempty"`
}

// Encode returns the state in its stored form.
func (t TableState) Encode(key jobs.TableKey) jobs.TableState {
	record := stateRecord{
		Tally: t.Tally, Seeded: t.Seeded, DateLag: t.DateLag,
		UnreadSince: encodeTime(t.UnreadSince), MissingSince: encodeTime(t.MissingSince), GoneSince: encodeTime(t.GoneSince),
	}
	if t.Stats.Table != "" {
		record.Stats = &t.Stats
	}
	head, _ := json.Marshal(record) // numbers and strings cannot fail
	return jobs.TableState{TableKey: key, Data: slices.Concat(head, []byte("\n"), t.Model.Encode())}
}

// DecodeState reads what Encode wrote, and keeps no reference to its data.
func DecodeState(stored jobs.TableState, zone *time.Location) (TableState, error) {
	head, model, _ := bytes.Cut(stored.Data, []byte("\n"))
	var r stateRecord
	err := json.Unmarshal(head, &r)
	if err != nil {
		return TableState{}, err
	}
	t := TableState{
		Tally: r.Tally, Seeded: r.Seeded, DateLag: r.DateLag,
		UnreadSince: decodeTime(r.UnreadSince, zone), MissingSince: decodeTime(r.MissingSince, zone), GoneSince: decodeTime(r.GoneSince, zone),
	}
	if r.Stats != nil {
		t.Stats = *r.Stats
		t.Stats.Table = stored.Table
	}
	t.Model, err = anomaly.Decode(model, zone)
	return t, err
}

func encodeTime(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func decodeTime(stored int64, zone *time.Location) time.Time {
	if stored == 0 {
		return time.Time{}
	}
	return time.Unix(0, stored).In(zone)
}
