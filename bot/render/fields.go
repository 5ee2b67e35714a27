package render

import (
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Fields is what a template is given. Every text in it is one line, so that data
// cannot start a line of its own.
type Fields struct {
	Title string   // the built-in title
	Lines []string // the built-in text

	Job, Project, Description string
	Severity                  string
	Owners                    []string

	State    string // as in the API; "firing" or "resolved" for another system's alert
	Standing string // the state in words, with any decision
	Reason   string
	Slot     string
	Date     string
	BizDate  string
	Attempt  int
	Finished string

	Passed, NotPassed, Failed int
	Rules, Broken             []RuleFields
}

// RuleFields is one rule's result, as a template sees it.
type RuleFields struct {
	Name, Kind, Table, Target, State string
	Weak                             bool
	Checked, Bad                     int64
	Value, Error, Note, Cluster      string
	Finished                         string
}

// RunFields describes an attempt whose built-in message is m. The job may be nil.
func RunFields(job *jobs.Job, run jobs.Run, m chat.Message) Fields {
	l, totals := m.Language, Count(run.Rules)
	f := Fields{
		Title: m.Title, Lines: m.Lines(), Job: run.Job, Project: chat.OneLine(run.Project),
		State: string(run.State), Standing: chat.OneLine(RunStatus(run, l)), Reason: chat.OneLine(run.Reason.In(l)),
		Slot: Moment(run.Slot), Date: run.Slot.Format(time.DateOnly), BizDate: bizDate(run.Slot),
		Attempt: run.Attempt, Finished: stamp(run.Finished),
		Passed: totals.Passed, NotPassed: totals.NotPassed, Failed: totals.Failed,
		Rules: ruleFields(run.Rules, l), Broken: ruleFields(Broken(run.Rules), l),
	}
	if job != nil {
		f.Description = chat.OneLine(job.Description)
		f.Severity = string(job.Severity)
		f.Owners = job.Owners
	}
	return f
}

func ruleFields(rules []jobs.RuleResult, l locale.Language) []RuleFields {
	fields := make([]RuleFields, len(rules))
	for i, r := range rules {
		fields[i] = RuleFields{
			Name: chat.OneLine(r.Name.In(l)), Kind: r.Kind, Table: chat.OneLine(r.Table), Target: chat.OneLine(r.Target), State: string(r.State),
			Weak: r.Weak, Checked: r.Checked, Bad: r.Bad, Value: chat.OneLine(r.Value), Error: chat.OneLine(r.Error),
			Note: chat.OneLine(r.Explanation().In(l)), Cluster: chat.OneLine(r.Cluster.In(l)), Finished: stamp(r.Finished),
		}
	}
	return fields
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateTime)
}

// sample is the attempt that a template is tried on when the config is loaded. Its lists are long,
// so that a template that indexes them is not refused.
func sample() Fields {
	const length = 10
	at := time.Date(2027, time.January, 2, 1, 0, 0, 0, time.UTC)
	job := &jobs.Job{Name: "orders_quality", Description: "Checks the orders of the day", Severity: jobs.Warning}
	run := jobs.Run{Job: job.Name, Project: "default", Slot: at, Attempt: 1, State: jobs.NotPassed, Reason: locale.Verbatim(job.Description), Finished: at}
	for range length {
		job.Owners = append(job.Owners, "owner")
		run.Rules = append(run.Rules, jobs.RuleResult{
			Name: locale.Verbatim("customer_id is not null"), Kind: "not_null", Table: "ods.orders", Target: "customer_id",
			State: jobs.RuleNotPass, Checked: 20000, Bad: 7, Finished: at,
		})
	}
	return RunFields(job, run, Summary(job, run, locale.English))
}

// AlertFields describes another system's alert, whose built-in message is m.
func AlertFields(a *jobs.Alert, at time.Time, m chat.Message) Fields {
	f := Fields{
		Title: m.Title, Lines: m.Lines(), Project: chat.OneLine(a.Project), Severity: string(a.Severity),
		State: "firing", Standing: m.Language.Say("msg_notice:firing"), Reason: chat.OneLine(a.Text),
		Slot: minute(at), Date: at.Format(time.DateOnly), Finished: stamp(at),
	}
	if a.Resolved {
		f.State = "resolved"
		f.Standing = m.Language.Say("msg_notice:resolved")
	}
	return f
}
