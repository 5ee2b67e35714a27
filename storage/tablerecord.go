package storage

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

type tableRecord struct {
	Signal   *signalRecord `json:"signal,omitempty"`
	Tally    tallyRecord   `json:"tally"`
	Surveyed bool          `json:"surveyed,omitempty"`
	DateLag  int           `json:"date_lag,omitempty"`
	Blind    instant       `json:"blind,omitempty"`
	Missing  instant       `json:"missing,omitempty"`
	Gone     instant       `json:"gone,omitempty"`
	Told     toldRecord    `json:"told,omitzero"`
}

type signalRecord struct {
	Journal  string          `json:"journal,omitempty"`
	Rows     int64           `json:"rows"`
	Exact    bool            `json:"exact,omitempty"`
	Written  string          `json:"written,omitempty"`
	Hint     string          `json:"hint,omitempty"`
	Identity string          `json:"identity,omitempty"`
	Counters *countersRecord `json:"counters,omitempty"`
}

type countersRecord struct {
	Inserted    int64  `json:"inserted,omitempty"`
	Updated     int64  `json:"updated,omitempty"`
	Deleted     int64  `json:"deleted,omitempty"`
	Upkeep      int64  `json:"upkeep,omitempty"`
	Reset       string `json:"reset,omitempty"`
	Storage     string `json:"storage,omitempty"`
	Partitioned bool   `json:"partitioned,omitempty"`
}

type tallyRecord struct {
	Rows  int64       `json:"rows"`
	Trust watch.Trust `json:"trust,omitempty"`
	Ahead int64       `json:"ahead,omitempty"`
}

type toldRecord struct {
	Name        string          `json:"name,omitempty"`
	Anomalies   []anomalyRecord `json:"anomalies,omitempty"`
	Incident    int             `json:"incident,omitempty"`
	Cause       causeRecord     `json:"cause,omitzero"`
	CauseMended instant         `json:"cause_mended,omitempty"`
	Unconfirmed bool            `json:"unconfirmed,omitempty"`
}

type anomalyRecord struct {
	Cause anomaly.Cause `json:"cause"`
	Since int64         `json:"since"`
}

var format1Anomaly = regexp.MustCompile(`^"([a-z]+)(-?\d+)"$`)

// UnmarshalJSON also reads format 1, which joined the two fields in one string.
func (r *anomalyRecord) UnmarshalJSON(data []byte) error {
	if parts := format1Anomaly.FindSubmatch(data); parts != nil {
		r.Cause = anomaly.Cause(parts[1])
		return json.Unmarshal(parts[2], &r.Since)
	}
	type fields anomalyRecord // without this method
	return json.Unmarshal(data, (*fields)(r))
}

type causeRecord struct {
	Name string `json:"name"`
	Job  bool   `json:"job,omitempty"`
}

func recordTable(t watch.TableRecord) tableRecord {
	record := tableRecord{
		Tally: tallyRecord(t.Tally), Surveyed: t.Surveyed, DateLag: t.DateLag,
		Blind: instantOf(t.Blind), Missing: instantOf(t.Missing), Gone: instantOf(t.Gone),
		Told: toldRecord{
			t.Told.Name, each(t.Told.Anomalies, func(id watch.AnomalyID) anomalyRecord { return anomalyRecord(id) }),
			t.Told.Incident, causeRecord(t.Told.Cause), instantOf(t.Told.CauseMended), t.Told.Unconfirmed,
		},
	}
	if s := t.Signal; s.Table != "" {
		record.Signal = &signalRecord{s.Journal, s.Rows, s.Exact, s.Written, s.Hint, s.Identity, (*countersRecord)(s.Counters)}
	}
	return record
}

func (r tableRecord) load(name string, zone *time.Location) watch.TableRecord {
	table := watch.TableRecord{
		Name: name, Tally: watch.Tally(r.Tally), Surveyed: r.Surveyed, DateLag: r.DateLag,
		Blind: r.Blind.in(zone), Missing: r.Missing.in(zone), Gone: r.Gone.in(zone),
		Told: watch.Told{
			Name: r.Told.Name, Incident: r.Told.Incident, Cause: jobs.Cause(r.Told.Cause),
			Anomalies:   each(r.Told.Anomalies, func(a anomalyRecord) watch.AnomalyID { return watch.AnomalyID(a) }),
			CauseMended: r.Told.CauseMended.in(zone), Unconfirmed: r.Told.Unconfirmed,
		},
	}
	if s := r.Signal; s != nil {
		table.Signal = warehouse.Signal{
			Table: name, Journal: s.Journal, Rows: s.Rows, Exact: s.Exact, Written: s.Written, Hint: s.Hint, Identity: s.Identity,
			Counters: (*warehouse.Counters)(s.Counters),
		}
	}
	return table
}
