package jobs

import (
	"slices"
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
	ID      string      // unique in its job, and the same from run to run
	Name    locale.Text // says what should hold
	Named   bool        // the name comes from the config, so a message must show it
	Kind    string
	Table   string
	Target  string
	State   RuleState
	Weak    bool
	Checked int64
	Bad     int64
	Value   string // for rules that measure one value; not rounded
	Error   string // why it could not be evaluated
	Fault   Fault  // identifies Error

	// Problem says what is wrong, such as "amount is below 0 in 3 of 5,000 rows". It is set
	// only for a broken rule, and never in a result from store format 1.
	Problem locale.Text
	Note    locale.Text // anything else worth knowing, or the short cause of Error
	Cluster locale.Text // where the bad rows cluster

	File     string // the detail file's name in the attempt's folder
	FileRows int64  // fewer than Bad when the file was cut
	Finished time.Time
	Measured Measurement
}

// Explanation is the problem and the note together, which the API and templates call the note.
func (r RuleResult) Explanation() locale.Text {
	return locale.Join(locale.Semicolon, r.Problem, r.Note)
}

// SameRule reports whether two results of a job come from the same rule. A result from store
// format 1 may have no id, and then has its name in the language that the config had.
func (r RuleResult) SameRule(other RuleResult) bool {
	if r.ID != "" && other.ID != "" {
		return r.ID == other.ID
	}
	sameIn := func(l locale.Language) bool { return r.Name.In(l) == other.Name.In(l) }
	return r.Table == other.Table && r.Target == other.Target && (sameIn(locale.English) || sameIn(locale.Chinese))
}

// IndexIn returns the position of this rule's result among those of another run, or -1.
func (r RuleResult) IndexIn(results []RuleResult) int {
	if at := slices.IndexFunc(results, r.SameRule); at >= 0 {
		return at
	}
	// Some default names were different in format 1. Such a result still belongs to this rule if
	// it is the only one of its kind for the column.
	alike := func(other RuleResult) bool {
		return other.ID == "" && other.Kind == r.Kind && other.Table == r.Table && other.Target == r.Target
	}
	at := slices.IndexFunc(results, alike)
	if slices.ContainsFunc(results[at+1:], alike) {
		return -1
	}
	return at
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
		ID: r.ID, Name: r.Name.In(l), Kind: r.Kind, Table: r.Table, Target: r.Target, State: r.State, Checked: r.Checked, Bad: r.Bad,
		Value: r.Value, Error: r.Error, Note: r.Explanation().In(l), Cluster: r.Cluster.In(l),
	}
	if r.File != "" {
		j.File = locate(r.File)
	}
	return j
}
