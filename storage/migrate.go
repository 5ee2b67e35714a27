package storage

import (
	"fmt"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// migrations[i] holds the steps that turn format i+1 into format i+2. A new bucket, or
// a new field whose zero value is right for old records, needs no step.
var migrations = [][]func(*bolt.Tx) error{
	// Format 2 has fields that earlier releases would drop when they rewrote a record, so those
	// releases must refuse the store.
	{
		indexApprovedWaits,
		findWithdrawn,
		extractTableIncidents,
	},
}

// format is the version that this release writes.
func format() int { return len(migrations) + 1 }

// migrate brings a store from an earlier format to the current one.
func migrate(tx *bolt.Tx, from int) error {
	for version := from; version < format(); version++ {
		for _, step := range migrations[version-1] {
			if err := step(tx); err != nil {
				return fmt.Errorf("migrate from format %d: %w", version, err)
			}
		}
	}
	return nil
}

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
