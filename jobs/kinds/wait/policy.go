// Package wait holds the job kinds that look again and again for a signal: a file
// (wait_file) or the answer to a query (wait_sql).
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

// policy says how often to look and when to give up.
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
		n.Key("attempts").Errorf("`attempts` counts the looks, so it must be at least 1")
	case p.Until != nil && p.Attempts > 0:
		n.Key("attempts").Errorf("`until` and `attempts` each say when to give up; keep one of the two")
	case p.Until != nil && env.Schedule != nil && !env.Schedule.Daily():
		n.Key("until").Errorf("`until` is a time of day, but this job runs more than once a day; " +
			"use `attempts`, or leave both out to wait until its next slot")
	}
}

// deadline is the time of the last look, unless looks are counted.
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

// limit words when the attempt gives up.
func (p policy) limit(a jobs.Attempt) locale.Text {
	switch {
	case p.Attempts == 1:
		return locale.Textf("1 look", "检查 1 次")
	case p.Attempts > 1:
		return locale.Textf("%d looks", "检查 %d 次", p.Attempts)
	}
	deadline := p.deadline(a)
	layout := "2006-01-02 15:04"
	if deadline.Second() != 0 {
		layout = time.DateTime
	}
	return locale.Textf("until %s", "截止 %s", deadline.Format(layout))
}

func (p policy) plan(a jobs.Attempt) jobs.PlanItem {
	return jobs.PlanItem{Label: "looks", Text: fmt.Sprintf("every %s, %s", p.Every, p.limit(a))}
}

// memory is a wait's checkpoint. It stays empty, and so costs no write, unless looks
// are counted or files must hold still.
type memory struct {
	Looks    int       `json:"looks,omitzero"`
	Seen     string    `json:"seen,omitzero"`     // a digest of the files
	Since    time.Time `json:"since,omitzero"`    // when they first looked so
	Overtime bool      `json:"overtime,omitzero"` // the last look found them, and they may yet hold still
}

// look is one step of a wait.
type look struct {
	policy
	memory
	attempt jobs.Attempt
	last    bool
}

func (p policy) begin(a jobs.Attempt) (*look, error) {
	l := &look{policy: p, attempt: a}
	if len(a.Checkpoint) > 0 {
		if err := json.Unmarshal(a.Checkpoint, &l.memory); err != nil {
			return nil, fmt.Errorf("read the checkpoint: %w", err)
		}
	}
	if p.Attempts > 0 {
		l.Looks++
		l.last = l.Looks >= p.Attempts
	} else {
		l.last = !a.Now.Before(p.deadline(a))
	}
	return l, nil
}

// absent is the outcome of a look that was made and did not find the signal.
func (l *look) absent(what locale.Text) jobs.Outcome {
	if l.last {
		return jobs.Outcome{State: jobs.NotPassed, Reason: locale.Textf("%s; gave up (%s)", "%s，已停止等待（%s）", what, l.limit(l.attempt))}
	}
	return l.again(what, l.next())
}

// blind is the outcome of a look that could not be made. A refused login ends the wait at
// once: it takes a person to fix, who should not hear of it only at the deadline.
func (l *look) blind(what locale.Text, err error) jobs.Outcome {
	if !l.last && !login.Refused(err) {
		return l.again(what, l.next())
	}
	out := jobs.Outcome{State: jobs.Failed, Reason: what, Fault: jobs.FaultOf(err)}
	if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
		out.Down = down.Source
	}
	return out
}

// next counts from the start of this look, so that a slow server does not stretch `every`.
func (l *look) next() time.Time {
	next := l.attempt.Now.Add(l.Every)
	if l.Attempts > 0 {
		return next
	}
	return earlier(next, l.deadline(l.attempt))
}

func (l *look) again(reason locale.Text, at time.Time) jobs.Outcome {
	out := jobs.Outcome{State: jobs.Waiting, Reason: reason, WakeAt: at}
	if l.memory != (memory{}) || len(l.attempt.Checkpoint) > 0 {
		out.Checkpoint, _ = json.Marshal(l.memory) // plain fields cannot fail
	}
	return out
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
