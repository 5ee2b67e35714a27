package storage

import (
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// fromFormat1 converts the sentences that name an upstream job, so that the name can be hidden from
// a reader without rights. It is done whenever such a record is read, because a migration would
// have to rewrite nearly every run of a long history.
func (r runRecord) fromFormat1() runRecord {
	r.Reason = parseFormat1Sentence(r.Reason)
	for i, line := range r.Log {
		r.Log[i].Text = parseFormat1Sentence(line.Text)
	}
	return r
}

// parseFormat1Sentence reads "waiting for JOB of SLOT", the only sentence of format 1 that names
// another job. These words are part of that format, and do not follow the catalog.
func parseFormat1Sentence(sentence locale.Text) locale.Text {
	rest, waits := strings.CutPrefix(sentence.String(), "waiting for ")
	job, slot, named := strings.Cut(rest, " of ")
	startsWithYear := strings.HasPrefix(strings.TrimLeft(slot, "0123456789"), "-")
	if !waits || !named || !startsWithYear || strings.Contains(job, " ") {
		return sentence
	}
	return jobs.WaitingFor(job, slot)
}
