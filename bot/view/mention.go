package view

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
)

// Filtered returns a run whose reason and log name no job that the viewer may not look at.
func (v *View) Filtered(run jobs.Run) jobs.Run {
	if v.Admin {
		return run
	}
	run.Reason = jobs.HideUpstreams(run.Reason, v.hidesName)
	run.Log = slices.Clone(run.Log)
	for i, line := range run.Log {
		run.Log[i].Text = jobs.HideUpstreams(line.Text, v.hidesName)
	}
	return run
}

// hides reports whether a mention names a job or schema that the viewer may not look at.
func (v *View) hides(m *jobs.Mention) bool {
	return m != nil && slices.ContainsFunc(m.Jobs, v.hidesName)
}

func (v *View) hidesName(name string) bool {
	if subject := v.subjectNamed(name); subject != nil {
		return !v.Sees(subject)
	}
	return !v.Admin && !v.SeesName(name)
}

// subjectNamed returns the job of this name, or the job that stands for the watched schema of this name, or nil.
func (v *View) subjectNamed(name string) jobs.Owned {
	if job := v.Graph.Job(name); job != nil {
		return job
	}
	if schema := v.Board().Schema(name); schema != nil {
		return schema
	}
	return nil
}
