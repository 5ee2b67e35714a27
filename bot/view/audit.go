package view

import (
	"slices"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Action is one command in the audit log, as far as the viewer may read it. For a bulk
// action, Count is the sum over Jobs, and both leave out the parts that they may not read.
type Action struct {
	jobs.AuditEntry
	Jobs []string // the jobs that a bulk action touched
}

// Outcome describes the action's result.
func (a Action) Outcome(l locale.Language) string {
	if a.Count == 0 {
		return a.Result.In(l)
	}
	names := slices.Clone(a.Jobs)
	if i := slices.Index(names, ""); i >= 0 {
		names[i] = l.Say("cmd_status:audit_service")
	}
	return l.Say("cmd_status:audit_bulk_result", "result", a.Result, "jobs", render.ShortList(names, l), "count", a.Count)
}

// includes reports whether an entry is another part of the same bulk action. The parts of
// one action are stored next to each other.
func (a Action) includes(e jobs.AuditEntry) bool {
	return a.Count > 0 && e.Count > 0 && e.Job != a.Job &&
		a.At.Equal(e.At) && a.Who == e.Who && a.Platform == e.Platform && a.Command == e.Command && a.Result.Equal(e.Result)
}

// Audit returns the newest actions that the viewer may read, after skipping some. With a
// job's name, it returns only that job's part of each.
func (v *View) Audit(job string, skip, limit int) ([]Action, error) {
	readable := func(name, project string) bool {
		if job != "" && name != job || !v.Granted("audit", project) {
			return false
		}
		if !v.Public {
			return true
		}
		subject := v.jobOrSchema(name)
		return subject != nil && v.Sees(subject)
	}
	var actions []Action
	var current Action
	found := 0
	err := v.store.Audit(readable, func(e jobs.AuditEntry) bool {
		if current.includes(e) {
			current.Count += e.Count
			current.Jobs = append(current.Jobs, e.Job)
		} else {
			current = Action{AuditEntry: e, Jobs: []string{e.Job}}
			found++
		}
		if found > skip+limit {
			return false
		}
		if found > skip {
			actions = append(actions[:found-skip-1], current)
		}
		return true
	})
	// hidesName may read the store, so this cannot be done during the scan.
	for i, a := range actions {
		slices.Reverse(a.Jobs)
		if a.Mention != nil && slices.ContainsFunc(a.Mention.Jobs, v.hidesName) {
			actions[i].Command = a.Mention.Without.String()
		}
		actions[i].Result = jobs.HideUpstreams(a.Result, v.hidesName)
	}
	return actions, err
}
