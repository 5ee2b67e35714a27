package storage

import (
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

var bucketJobStates = []byte("marks") // job → jobStateRecord

type jobStateRecord struct {
	Job      string          `json:"job"`
	Schedule string          `json:"schedule,omitempty"`
	Since    instant         `json:"since,omitempty"`
	Next     instant         `json:"next,omitempty"`
	Paused   *decisionRecord `json:"paused,omitempty"`
	Restored instant         `json:"doubtful_until,omitempty"`
	Gaps     []gapRecord     `json:"gaps,omitempty"`

	Kind     string           `json:"kind,omitempty"`
	Project  string           `json:"project,omitempty"`
	Severity string           `json:"severity,omitempty"`
	Notify   []string         `json:"notify,omitempty"`
	After    []upstreamRecord `json:"after,omitempty"`

	Former      []formerRecord `json:"former,omitempty"`
	OldName     string         `json:"old_name,omitempty"`
	SkippedDay  instant        `json:"skipped_day,omitempty"`
	Replaced    bool           `json:"replaced,omitempty"`
	RemovedAt   instant        `json:"left,omitempty"`
	Interrupted []refRecord    `json:"interrupted,omitempty"`
}

type gapRecord struct {
	From     instant         `json:"from"`
	To       instant         `json:"to"`
	Approved *decisionRecord `json:"approved,omitempty"`
}

type shiftRecord struct {
	Months int           `json:"months,omitempty"`
	Days   int           `json:"days,omitempty"`
	Time   time.Duration `json:"time,omitempty"`
}

type upstreamRecord struct {
	Job      string       `json:"job"`
	Offset   shiftRecord  `json:"offset,omitzero"`
	Schedule string       `json:"schedule,omitempty"`
	Cadence  jobs.Cadence `json:"cadence"`
}

type formerRecord struct {
	Job     string       `json:"job"`
	Offset  shiftRecord  `json:"offset,omitzero"`
	Cadence jobs.Cadence `json:"cadence"`
	Until   instant      `json:"until"`
	Next    instant      `json:"next,omitempty"`
}

func (m jobStateRecord) load(zone *time.Location) jobs.JobState {
	return jobs.JobState{
		Job: m.Job, Schedule: m.Schedule, Since: m.Since.in(zone), Next: m.Next.in(zone),
		Paused: m.Paused.load(zone), RestoredAt: m.Restored.in(zone),
		Gaps: each(m.Gaps, func(g gapRecord) jobs.Gap {
			return jobs.Gap{From: g.From.in(zone), To: g.To.in(zone), Approved: g.Approved.load(zone)}
		}),
		Kind: m.Kind, Project: m.Project, Severity: jobs.Severity(m.Severity), Notify: m.Notify,
		After: each(m.After, func(u upstreamRecord) jobs.Upstream {
			return jobs.Upstream{Dependency: jobs.Dependency{Job: u.Job, Offset: jobs.Offset(u.Offset)}, Schedule: u.Schedule, Cadence: u.Cadence}
		}),
		Former: each(m.Former, func(f formerRecord) jobs.FormerUpstream {
			dep := jobs.Dependency{Job: f.Job, Offset: jobs.Offset(f.Offset)}
			return jobs.FormerUpstream{Dependency: dep, Cadence: f.Cadence, Until: f.Until.in(zone), Next: f.Next.in(zone)}
		}),
		OldName: m.OldName, SkippedDay: m.SkippedDay.in(zone), Replaced: m.Replaced, RemovedAt: m.RemovedAt.in(zone),
		Interrupted: each(m.Interrupted, func(r refRecord) jobs.Ref { return jobs.Ref(r) }),
	}
}

func putJobState(tx *bolt.Tx, m jobs.JobState) error {
	return put(tx.Bucket(bucketJobStates), []byte(m.Job), jobStateRecord{
		Job: m.Job, Schedule: m.Schedule, Since: instantOf(m.Since), Next: instantOf(m.Next),
		Paused: recordDecision(m.Paused), Restored: instantOf(m.RestoredAt),
		Gaps: each(m.Gaps, func(g jobs.Gap) gapRecord {
			return gapRecord{instantOf(g.From), instantOf(g.To), recordDecision(g.Approved)}
		}),
		Kind: m.Kind, Project: m.Project, Severity: string(m.Severity), Notify: m.Notify,
		After: each(m.After, func(u jobs.Upstream) upstreamRecord {
			return upstreamRecord{u.Job, shiftRecord(u.Offset), u.Schedule, u.Cadence}
		}),
		Former: each(m.Former, func(f jobs.FormerUpstream) formerRecord {
			return formerRecord{f.Job, shiftRecord(f.Offset), f.Cadence, instantOf(f.Until), instantOf(f.Next)}
		}),
		OldName: m.OldName, SkippedDay: instantOf(m.SkippedDay), Replaced: m.Replaced, RemovedAt: instantOf(m.RemovedAt),
		Interrupted: each(m.Interrupted, func(r jobs.Ref) refRecord { return refRecord(r) }),
	})
}

func deleteJobState(tx *bolt.Tx, job string) error {
	return tx.Bucket(bucketJobStates).Delete([]byte(job))
}

// JobState returns what is stored about a job.
func (s *Store) JobState(job string) (jobs.JobState, bool, error) {
	return lookup(s, bucketJobStates, []byte(job), jobStateRecord.load)
}

// JobStates returns what is stored about every job, removed ones included.
func (s *Store) JobStates() ([]jobs.JobState, error) {
	return everything(s, bucketJobStates, jobStateRecord.load)
}
