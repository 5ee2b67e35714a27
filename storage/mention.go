package storage

import (
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

type mentionRecord struct {
	Jobs    []string    `json:"jobs"`
	Without locale.Text `json:"without"`
}

func recordMention(m *jobs.Mention) *mentionRecord {
	if m == nil {
		return nil
	}
	return &mentionRecord{m.Jobs, m.Without}
}

func (m *mentionRecord) load() *jobs.Mention {
	if m == nil {
		return nil
	}
	return &jobs.Mention{Jobs: m.Jobs, Without: m.Without}
}

// withFormat1Mentions gives a run that was stored in format 1 the mentions that it lacks.
// This is done as each is read, because nearly every run in a long history would have to be
// rewritten otherwise.
func (r runRecord) withFormat1Mentions() runRecord {
	r.Mention = format1Mention(r.Reason.String())
	for i, line := range r.Log {
		r.Log[i].Mention = format1Mention(line.Text)
	}
	return r
}

// format1Mention decodes "waiting for JOB of SLOT", the one text in format 1 that names
// another job. That form is part of the format, whatever the wording is today.
func format1Mention(text string) *mentionRecord {
	rest, waits := strings.CutPrefix(text, "waiting for ")
	job, slot, named := strings.Cut(rest, " of ")
	startsWithYear := strings.HasPrefix(strings.TrimLeft(slot, "0123456789"), "-")
	if !waits || !named || !startsWithYear || strings.Contains(job, " ") {
		return nil
	}
	return &mentionRecord{
		Jobs:    []string{job},
		Without: locale.Pair("waiting for an upstream job of "+slot, "等待上游（"+slot+"）"),
	}
}
