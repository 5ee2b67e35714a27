// Package jobs holds the types that every other package shares: jobs, runs,
// events and the contract between the engine and a job kind.
package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/sluicebot/sluice/configs"
)

// Job is a valid job of the config. It never changes once loaded.
type Job struct {
	Name        string
	Project     string
	Description string
	KindName    string // its kind's key in the config, such as "check"
	Kind        Kind
	Removed     bool // it is a placeholder for a job that was removed from the config; see RemovedJob

	// Schedule is the job's own, or that of the job it Follows. Nil means that it runs only on request.
	Schedule Schedule
	Follows  string // the upstream job whose slots it takes
	After    []Dependency
	Approval bool

	Owners   []string // people, with groups expanded
	Severity Severity
	Notify   []string
	// RoutedTo is the channels of the routes that name this job. Such a route is removed together
	// with the job, but its channels must still be able to approve or reject the job's runs.
	RoutedTo []string
	Template string // overrides the wording of its messages
	Due      *Due

	Priority   int // higher starts first
	Timeout    time.Duration
	Retries    int
	RetryDelay time.Duration
	Rerun      RerunPolicy

	IfNotPassed []string
	IfFailed    []string
	Reads       []string
	Writes      []string
}

// Daily reports whether the job has a schedule of at most one slot a day.
func (j *Job) Daily() bool { return j.Schedule != nil && j.Schedule.Daily() }

// Dependency is one entry of `after`.
type Dependency struct {
	Job    string
	Offset Offset
}

// Offset shifts a slot by calendar months, calendar days and elapsed time.
type Offset struct {
	Months, Days int
	Time         time.Duration
}

// Reversed returns the offset in the opposite direction.
func (o Offset) Reversed() Offset { return Offset{Months: -o.Months, Days: -o.Days, Time: -o.Time} }

// Due is when a run should have passed: at a time of day, or some time after its slot.
type Due struct {
	At    configs.TimeOfDay
	After time.Duration // used when not zero
}

// For returns the moment at which the run of this slot is due.
func (d Due) For(slot time.Time) time.Time {
	if d.After > 0 {
		return slot.Add(d.After)
	}
	return d.At.Next(slot)
}

// Schedule gives a job's slots, in the service's zone.
type Schedule interface {
	// Next returns the first slot after t, or the zero time if there is none.
	Next(t time.Time) time.Time
	// Latest returns the last slot at or before t, or the zero time.
	Latest(t time.Time) time.Time
	// Daily reports whether no day has more than one slot.
	Daily() bool
	// String identifies the schedule: equal texts give equal slots.
	String() string
}

// BizDate returns the start of a slot's business date, which is the day before.
func BizDate(slot time.Time) time.Time { return DayStart(slot, -1) }

// DayStart returns the first instant of the day that is the given number of days after t's day.
func DayStart(t time.Time, days int) time.Time {
	year, month, day := t.Date()
	noon := time.Date(year, month, day+days, 12, 0, 0, 0, t.Location())
	start := time.Date(year, month, day+days, 0, 0, 0, 0, t.Location())
	if start.Day() != noon.Day() {
		// Daylight saving skipped midnight, so time.Date returned the evening before.
		start, _ = noon.ZoneBounds()
	}
	return start
}

// Severity says how serious a failure of a job is.
type Severity string

// The severities, from lowest to highest.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(text []byte) error {
	return configs.OneOf(s, text, Info, Warning, Critical)
}

// RerunPolicy says which finished runs may get another attempt.
type RerunPolicy string

// The values of `rerun`.
const (
	RerunAlways    RerunPolicy = "always"
	RerunOnFailure RerunPolicy = "on_failure"
	RerunNever     RerunPolicy = "never"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *RerunPolicy) UnmarshalText(text []byte) error {
	return configs.OneOf(p, text, RerunAlways, RerunOnFailure, RerunNever)
}

// Allows reports whether the run may be given a new attempt. That is always so for
// a run that never started, because it did nothing.
func (p RerunPolicy) Allows(run Run) bool {
	switch {
	case run.Started.IsZero() && !run.StartedBefore:
		return true
	case p == RerunOnFailure:
		return run.State.Bad()
	default:
		return p != RerunNever
	}
}

// RemovedJob returns a placeholder for a job that was removed from the config. Its runs can be
// shown, approved and rejected, but it cannot run.
func RemovedJob(name, project string) *Job {
	return &Job{Name: name, Project: project, Severity: Warning, Rerun: RerunNever, Kind: removedKind{}, Removed: true}
}

type removedKind struct{}

var errRemoved = errors.New("the job is no longer in the config")

func (removedKind) Plan(Attempt) (Plan, error)                     { return nil, errRemoved }
func (removedKind) Step(context.Context, Attempt) (Outcome, error) { return Outcome{}, errRemoved }
func (removedKind) Traits() Traits                                 { return Traits{} }
