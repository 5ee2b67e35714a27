package jobs

import (
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// RuleState is how one rule ended.
type RuleState string

// The states of a rule.
const (
	RulePass        RuleState = "PASS"
	RuleNotPass     RuleState = "NOT_PASS"
	RuleWeakNotPass RuleState = "WEAK_NOT_PASS"
	RuleFailed      RuleState = "FAILED"
	RuleInterrupt   RuleState = "INTERRUPT"
)

// RuleResult is what one rule found. All its text is masked, except Measured.
type RuleResult struct {
	ID       string // unique in its job, and the same from run to run
	Name     string
	Kind     string
	Table    string
	Target   string
	State    RuleState
	Weak     bool
	Checked  int64
	Bad      int64
	Value    string      // as it may be shown, for rules that measure one value
	Error    string      // why it could not be evaluated
	Fault    Fault       // identifies Error
	Note     locale.Text // what the counts do not say, such as the bound that a value broke
	Cluster  locale.Text // where the bad rows cluster
	File     string      // the detail file's name in the attempt's folder
	FileRows int64       // fewer than Bad when the file was cut
	Finished time.Time
	Measured Measurement
}

// Measurement is a metric's exact value, which later runs compare with. It is never shown.
type Measurement struct {
	Of     string // what was measured: the id that the rule has when the config gives it none
	Number string // a decimal
}

// RuleJSON is one rule's result in a RunJSON.
type RuleJSON struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Kind    string    `json:"kind"`
	Table   string    `json:"table"`
	Target  string    `json:"target"`
	State   RuleState `json:"state"`
	Checked int64     `json:"checked"`
	Bad     int64     `json:"bad"`
	Value   string    `json:"value"`
	Error   string    `json:"error"`
	File    string    `json:"file"`
	Note    string    `json:"note,omitempty"`
	Cluster string    `json:"cluster,omitempty"`
}

func (r RuleResult) json(l locale.Language, locate func(file string) string) RuleJSON {
	j := RuleJSON{
		ID: r.ID, Name: r.Name, Kind: r.Kind, Table: r.Table, Target: r.Target, State: r.State, Checked: r.Checked, Bad: r.Bad,
		Value: r.Value, Error: r.Error, Note: r.Note.In(l), Cluster: r.Cluster.In(l),
	}
	if r.File != "" {
		j.File = locate(r.File)
	}
	return j
}
