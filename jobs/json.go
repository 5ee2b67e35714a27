package jobs

import (
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// RunJSON is a run as the API and `sluice run --json` show it. A shell or http job also gets
// the run that started it in this form.
type RunJSON struct {
	ID         string     `json:"id"`
	Job        string     `json:"job"`
	Slot       string     `json:"slot"`
	BizDate    string     `json:"bizdate"`
	Attempt    int        `json:"attempt"`
	State      State      `json:"state"`
	Reason     string     `json:"reason"`
	ApprovedBy string     `json:"approved_by"`
	RejectedBy string     `json:"rejected_by,omitempty"`
	Started    string     `json:"started"`
	Finished   string     `json:"finished"`
	Retried    bool       `json:"retried,omitempty"`
	Stale      bool       `json:"stale,omitempty"`
	StaleJob   string     `json:"stale_job,omitempty"`
	StaleSlot  string     `json:"stale_slot,omitempty"`
	Rules      []RuleJSON `json:"rules"`
	Message    []string   `json:"message,omitempty"`
	Log        []LogJSON  `json:"log,omitempty"`
}

// LogJSON is one line of a RunJSON's log.
type LogJSON struct {
	At   string `json:"at"`
	Text string `json:"text"`
}

// JSON converts a run. locate turns a detail file's name into its path or URL.
func (r Run) JSON(l locale.Language, locate func(file string) string) RunJSON {
	j := RunJSON{
		ID: r.ID.String(), Job: r.Job, Slot: stamp(r.Slot), BizDate: BizDate(r.Slot).Format(time.DateOnly),
		Attempt: r.Attempt, State: r.State, Reason: r.Reason.In(l), Retried: r.Retried,
		Started: stamp(r.Started), Finished: stamp(r.Finished), Rules: make([]RuleJSON, len(r.Rules)),
	}
	if r.Approved != nil {
		j.ApprovedBy = r.Approved.By
	}
	if r.Rejected != nil {
		j.RejectedBy = r.Rejected.By
	}
	if r.Stale != nil {
		j.Stale = true
		j.StaleJob, j.StaleSlot = r.Stale.Job, stamp(r.Stale.Slot)
	}
	for i, rule := range r.Rules {
		j.Rules[i] = rule.json(l, locate)
	}
	if r.Post != nil {
		if !r.Post.Title.IsZero() {
			j.Message = []string{r.Post.Title.In(l)}
		}
		for _, line := range r.Post.Lines {
			j.Message = append(j.Message, line.In(l))
		}
	}
	for _, line := range r.Log {
		j.Log = append(j.Log, LogJSON{stamp(line.At), line.Text.In(l)})
	}
	return j
}

// stamp formats a time as RFC 3339, with milliseconds if it has a fraction of a second.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	if t.Nanosecond() == 0 {
		return t.Format(time.RFC3339)
	}
	return t.Format("2006-01-02T15:04:05.000Z07:00")
}
