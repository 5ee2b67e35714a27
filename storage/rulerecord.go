package storage

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

type ruleRecord struct {
	ID       string         `json:"id,omitempty"`
	Name     locale.Text    `json:"name"`
	Named    bool           `json:"named,omitempty"`
	Kind     string         `json:"kind"`
	Table    string         `json:"table,omitempty"`
	Target   string         `json:"target,omitempty"`
	State    jobs.RuleState `json:"state"`
	Weak     bool           `json:"weak,omitempty"`
	Checked  int64          `json:"checked,omitempty"`
	Bad      int64          `json:"bad,omitempty"`
	Value    string         `json:"value,omitempty"`
	Error    string         `json:"error,omitempty"`
	Fault    jobs.Fault     `json:"fault,omitempty"`
	Problem  locale.Text    `json:"problem,omitzero"`
	Note     locale.Text    `json:"note,omitzero"`
	Cluster  locale.Text    `json:"cluster,omitzero"`
	File     string         `json:"file,omitempty"`
	FileRows int64          `json:"file_rows,omitempty"`
	Finished instant        `json:"finished,omitempty"`

	Measured measurementRecord `json:"measured,omitzero"`
}

type measurementRecord struct {
	Of     string `json:"of"`
	Number string `json:"number"`
}

func recordRule(r jobs.RuleResult) ruleRecord {
	return ruleRecord{
		ID: r.ID, Name: r.Name, Named: r.Named, Kind: r.Kind, Table: r.Table, Target: r.Target, State: r.State, Weak: r.Weak,
		Checked: r.Checked, Bad: r.Bad, Value: r.Value, Error: r.Error, Fault: r.Fault, Problem: r.Problem, Note: r.Note, Cluster: r.Cluster,
		File: r.File, FileRows: r.FileRows, Finished: instantOf(r.Finished), Measured: measurementRecord(r.Measured),
	}
}

func (r ruleRecord) load(zone *time.Location) jobs.RuleResult {
	return jobs.RuleResult{
		ID: r.ID, Name: r.Name, Named: r.Named, Kind: r.Kind, Table: r.Table, Target: r.Target, State: r.State, Weak: r.Weak,
		Checked: r.Checked, Bad: r.Bad, Value: r.Value, Error: r.Error, Fault: r.Fault, Problem: r.Problem, Note: r.Note, Cluster: r.Cluster,
		File: r.File, FileRows: r.FileRows, Finished: r.Finished.in(zone), Measured: jobs.Measurement(r.Measured),
	}
}
