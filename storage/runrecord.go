package storage

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// runRecord is one attempt. Its id and number are its key.
type runRecord struct {
	// Format is 2, or absent from a record that was last written in format 1.
	Format int `json:"format,omitempty"`

	Job      string      `json:"job"`
	Project  string      `json:"project,omitempty"`
	Slot     instant     `json:"slot"`
	State    jobs.State  `json:"state"`
	Reason   locale.Text `json:"reason,omitzero"`
	Wait     jobs.Wait   `json:"wait,omitempty"`
	Created  instant     `json:"created,omitempty"`
	Started  instant     `json:"started,omitempty"`
	Finished instant     `json:"finished,omitempty"`

	Rules []ruleRecord `json:"rules,omitempty"`
	Log   []logRecord  `json:"log,omitempty"`
	Post  *postRecord  `json:"post,omitempty"`
	Down  string       `json:"down,omitempty"`
	Fault jobs.Fault   `json:"fault,omitempty"`

	Asked         *decisionRecord `json:"asked,omitempty"`
	Approved      *decisionRecord `json:"approved,omitempty"`
	Rejected      *decisionRecord `json:"rejected,omitempty"`
	StartApproved *decisionRecord `json:"cleared,omitempty"`
	Stopped       *decisionRecord `json:"stopped,omitempty"`

	Backfill       jobs.BackfillID `json:"backfill,omitempty"`
	IgnoreUpstream bool            `json:"ignore_upstream,omitempty"`
	Causes         []refRecord     `json:"causes,omitempty"`

	Holds         []holdRecord `json:"holds,omitempty"`
	HoldReported  bool         `json:"hold_reported,omitempty"`
	NeedsApproval bool         `json:"needs_approval,omitempty"`
	Withdrawn     bool         `json:"withdrawn,omitempty"`

	Missed     bool    `json:"missed,omitempty"`
	MayHaveRun bool    `json:"doubtful,omitempty"`
	Ran        bool    `json:"ran,omitempty"`
	Retry      int     `json:"retry,omitempty"`
	Retried    bool    `json:"retried,omitempty"`
	WakeAt     instant `json:"wake_at,omitempty"`
	DueAt      instant `json:"due_at,omitempty"`
	StuckAt    instant `json:"stuck_at,omitempty"`
	Checkpoint []byte  `json:"checkpoint,omitempty"`
	Previous   []byte  `json:"previous,omitempty"`
	Unstopped  []byte  `json:"unstopped,omitempty"`
}

type refRecord struct {
	ID      jobs.RunID `json:"id"`
	Attempt int        `json:"attempt"`
}

type logRecord struct {
	At   instant     `json:"at"`
	Text locale.Text `json:"text"`
}

type postRecord struct {
	Title locale.Text   `json:"title,omitzero"`
	Lines []locale.Text `json:"lines,omitempty"`
	Files []string      `json:"files,omitempty"`
}

type decisionRecord struct {
	By     string       `json:"by"`
	At     instant      `json:"at"`
	Reason string       `json:"reason,omitempty"`
	Origin originRecord `json:"origin,omitzero"`
}

type originRecord struct {
	Platform string `json:"platform,omitempty"`
	Chat     string `json:"chat,omitempty"`
	Thread   string `json:"thread,omitempty"`
	Direct   bool   `json:"direct,omitempty"`
}

func recordRun(r jobs.Run) runRecord {
	return runRecord{
		Format: 2,
		Job:    r.Job, Project: r.Project, Slot: instantOf(r.Slot), State: r.State, Reason: r.Reason, Wait: r.Wait,
		Created: instantOf(r.Created), Started: instantOf(r.Started), Finished: instantOf(r.Finished),
		Rules: each(r.Rules, recordRule),
		Log:   each(r.Log, func(l jobs.LogLine) logRecord { return logRecord{instantOf(l.At), l.Text} }),
		Post:  (*postRecord)(r.Post), Down: r.Down, Fault: r.Fault,
		Asked: recordDecision(r.Asked), Approved: recordDecision(r.Approved), Rejected: recordDecision(r.Rejected),
		StartApproved: recordDecision(r.StartApproved), Stopped: recordDecision(r.Stopped),
		Backfill: r.Backfill, IgnoreUpstream: r.Gate.IgnoreUpstream,
		Causes: each(r.Causes, func(c jobs.Ref) refRecord { return refRecord(c) }),
		Holds:  each(r.Gate.Holds, recordHold), HoldReported: r.Gate.HoldReported, NeedsApproval: r.Gate.NeedsApproval, Withdrawn: r.Withdrawn,
		Missed: r.Missed, MayHaveRun: r.MayHaveRun, Ran: r.StartedBefore, Retry: r.Retry, Retried: r.Retried,
		WakeAt: instantOf(r.Timers.Wake), DueAt: instantOf(r.Timers.Due), StuckAt: instantOf(r.Timers.Stuck),
		Checkpoint: r.Checkpoints.Current, Previous: r.Checkpoints.Previous, Unstopped: r.Checkpoints.ToCancel,
	}
}

func (r runRecord) load(ref jobs.Ref, zone *time.Location) jobs.Run {
	if r.Format == 0 {
		r = r.fromFormat1()
	}
	return jobs.Run{
		ID: ref.ID, Attempt: ref.Attempt,
		Job: r.Job, Project: r.Project, Slot: r.Slot.in(zone), State: r.State, Reason: r.Reason, Wait: r.Wait,
		Created: r.Created.in(zone), Started: r.Started.in(zone), Finished: r.Finished.in(zone),
		Rules: each(r.Rules, func(rule ruleRecord) jobs.RuleResult { return rule.load(zone) }),
		Log:   each(r.Log, func(l logRecord) jobs.LogLine { return jobs.LogLine{At: l.At.in(zone), Text: l.Text} }),
		Post:  (*jobs.Post)(r.Post), Down: r.Down, Fault: r.Fault,
		Asked: r.Asked.load(zone), Approved: r.Approved.load(zone), Rejected: r.Rejected.load(zone),
		StartApproved: r.StartApproved.load(zone), Stopped: r.Stopped.load(zone),
		Backfill:  r.Backfill,
		Causes:    each(r.Causes, func(c refRecord) jobs.Ref { return jobs.Ref(c) }),
		Withdrawn: r.Withdrawn,
		Missed:    r.Missed, MayHaveRun: r.MayHaveRun, StartedBefore: r.Ran, Retry: r.Retry, Retried: r.Retried,
		Gate: jobs.Gate{
			Holds: loadHolds(r.Holds, zone), HoldReported: r.HoldReported,
			NeedsApproval: r.NeedsApproval, IgnoreUpstream: r.IgnoreUpstream,
		},
		Timers:      jobs.Timers{Wake: r.WakeAt.in(zone), Due: r.DueAt.in(zone), Stuck: r.StuckAt.in(zone)},
		Checkpoints: jobs.Checkpoints{Current: r.Checkpoint, Previous: r.Previous, ToCancel: r.Unstopped},
	}
}

func recordDecision(d *jobs.Decision) *decisionRecord {
	if d == nil {
		return nil
	}
	return &decisionRecord{By: d.By, At: instantOf(d.At), Reason: d.Reason, Origin: originRecord(d.Origin)}
}

func (d *decisionRecord) load(zone *time.Location) *jobs.Decision {
	if d == nil {
		return nil
	}
	return &jobs.Decision{By: d.By, At: d.At.in(zone), Reason: d.Reason, Origin: jobs.Origin(d.Origin)}
}

type holdRecord struct {
	Job      string       `json:"job"`
	From     instant      `json:"from"`
	To       instant      `json:"to"`
	Required instant      `json:"required,omitempty"`
	Cadence  jobs.Cadence `json:"cadence"`
	Since    instant      `json:"since,omitempty"`
}

func recordHold(h jobs.Hold) holdRecord {
	return holdRecord{h.Job, instantOf(h.From), instantOf(h.To), instantOf(h.Required), h.Cadence, instantOf(h.Since)}
}

func loadHolds(records []holdRecord, zone *time.Location) []jobs.Hold {
	return each(records, func(h holdRecord) jobs.Hold {
		return jobs.Hold{Job: h.Job, From: h.From.in(zone), To: h.To.in(zone), Required: h.Required.in(zone), Cadence: h.Cadence, Since: h.Since.in(zone)}
	})
}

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
