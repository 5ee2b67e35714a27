// Package wait has the job kinds that poll until data is ready: wait_file waits for a file, and
// wait_sql for the result of a query.
package wait

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/login"
)

const defaultEvery = time.Minute

// policy says how often to poll and when to give up.
type policy struct {
	Every    time.Duration      `yaml:"every"`
	Until    *configs.TimeOfDay `yaml:"until"`
	Attempts int                `yaml:"attempts"`
}

func (p policy) validate(n configs.Node, env jobs.Env) {
	if p.Every <= 0 {
		n.Key("every").Errorf("`every` must be more than zero, such as 60s")
	}
	switch {
	case n.Has("attempts") && p.Attempts < 1:
		n.Key("attempts").Errorf("`attempts` counts the checks, so it must be at least 1")
	case p.Until != nil && p.Attempts > 0:
		n.Key("attempts").Errorf("`until` and `attempts` each say when to give up; keep one of the two")
	case p.Until != nil && env.Schedule != nil && !env.Schedule.Daily():
		n.Key("until").Errorf("`until` is a time of day, but this job runs more than once a day; " +
			"use `attempts`, or leave both out to wait until its next slot")
	}
}

// deadline is the time of the last poll, unless `attempts` limits their number instead.
func (p policy) deadline(a jobs.Attempt) time.Time {
	if p.Until != nil {
		return p.Until.Next(a.Slot)
	}
	dayLater := a.Slot.AddDate(0, 0, 1)
	if !a.NextSlot.IsZero() && a.NextSlot.Before(dayLater) {
		return a.NextSlot
	}
	return dayLater
}

// limit says when the attempt gives up.
func (p policy) limit(a jobs.Attempt) locale.Text {
	if p.Attempts > 0 {
		return locale.New("wait:limit_checks", "count", p.Attempts)
	}
	deadline := p.deadline(a)
	layout := "2006-01-02 15:04"
	if deadline.Second() != 0 {
		layout = time.DateTime
	}
	return locale.New("wait:limit_time", "deadline", deadline.Format(layout))
}

func (p policy) plan(a jobs.Attempt) jobs.PlanItem {
	return jobs.PlanItem{Label: locale.New("plan:checks"), Text: fmt.Sprintf("every %s, %s", p.Every, p.limit(a))}
}

// checkpoint is what a wait keeps between polls. It stays empty, and so costs no write, unless
// polls are counted or files must be stable.
type checkpoint struct {
	Polls    int       `json:"looks,omitzero"`
	Seen     string    `json:"seen,omitzero"`     // a digest of the files
	Since    time.Time `json:"since,omitzero"`    // when the files first had that digest
	Overtime bool      `json:"overtime,omitzero"` // the last poll found the files, and they may still become stable
}

// poll is one step of a wait.
type poll struct {
	policy
	checkpoint
	attempt jobs.Attempt
	last    bool
}

func (p policy) begin(a jobs.Attempt) (*poll, error) {
	l := &poll{policy: p, attempt: a}
	if len(a.Checkpoint) > 0 {
		if err := json.Unmarshal(a.Checkpoint, &l.checkpoint); err != nil {
			return nil, fmt.Errorf("read the checkpoint: %w", err)
		}
	}
	if p.Attempts > 0 {
		l.Polls++
		l.last = l.Polls >= p.Attempts
	} else {
		l.last = !a.Now.Before(p.deadline(a))
	}
	return l, nil
}

// absent is the outcome of a poll that worked and found that the data is not ready.
func (l *poll) absent(what locale.Text) jobs.Outcome {
	if l.last {
		return jobs.Outcome{State: jobs.NotPassed, Reason: locale.New("wait:gave_up", "reason", what, "limit", l.limit(l.attempt))}
	}
	return l.again(what, l.next())
}

// couldNotCheck is the outcome of a poll that failed. A refused login ends the wait at once,
// because a person must fix it and should not learn of it only at the deadline.
func (l *poll) couldNotCheck(what locale.Text, err error) jobs.Outcome {
	if !l.last && !login.Refused(err) {
		return l.again(what, l.next())
	}
	out := jobs.Outcome{State: jobs.Failed, Reason: what, Fault: jobs.FaultOf(err)}
	if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
		out.Down = down.Source
	}
	return out
}

// next counts from the start of this poll, so that a slow server does not stretch `every`.
func (l *poll) next() time.Time {
	next := l.attempt.Now.Add(l.Every)
	if l.Attempts > 0 {
		return next
	}
	return earlier(next, l.deadline(l.attempt))
}

func (l *poll) again(reason locale.Text, at time.Time) jobs.Outcome {
	out := jobs.Outcome{State: jobs.Waiting, Reason: reason, WakeAt: at}
	if l.checkpoint != (checkpoint{}) || len(l.attempt.Checkpoint) > 0 {
		out.Checkpoint, _ = json.Marshal(l.checkpoint) // plain fields cannot fail
	}
	return out
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
