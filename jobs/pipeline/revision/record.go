package revision

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Store keeps the definitions of the last config.
type Store interface {
	jobs.History
	Last(job string, from, to time.Time) (jobs.Run, bool, error)
	Commit([]jobs.Change) error
	DefinitionDigests() (map[Key]Digest, error)
	Definition(Key) (Definition, bool, error)
	SaveRevision(Revision) error
}

// Revision is what one start or reload changed. It is stored in one transaction.
type Revision struct {
	Saved   []Definition
	Removed []Key
	Audit   []jobs.AuditEntry
	Events  []jobs.Event
}

// Trigger is what loaded a config. The audit log shows it in place of a command.
type Trigger string

// The triggers.
const (
	Start  Trigger = "start"
	Reload Trigger = "reload"
)

// Recorder compares a config with the one that was recorded before it.
type Recorder struct {
	Store  Store
	Redact func(string) string
	Now    time.Time // in the service's zone
}

// Migrate links the results in a format 1 store to the rules of the first config that
// opens it. Once a config is recorded it does nothing, so later edits inherit no history.
func (r Recorder) Migrate(all []*jobs.Job) error {
	if digests, err := r.Store.DefinitionDigests(); err != nil || len(digests) > 0 {
		return err
	}
	const runsPerCommit = 2000
	var pending []jobs.Run
	for i, job := range all {
		if check, ok := job.Kind.(Check); ok {
			runs, err := check.MigrateResults(r.Store, job.Name, r.Now)
			if err != nil {
				return fmt.Errorf("migrate the results of %s: %w", job.Name, err)
			}
			pending = append(pending, runs...)
		}
		if len(pending) < runsPerCommit && i < len(all)-1 {
			continue
		}
		for runs := range slices.Chunk(pending, runsPerCommit) {
			if err := r.Store.Commit([]jobs.Change{{Runs: runs}}); err != nil {
				return err
			}
		}
		pending = nil
	}
	return nil
}

// Record stores the config's definitions, with the audit entries and notices that its changes call for.
func (r Recorder) Record(trigger Trigger, subjects iter.Seq[Subject]) error {
	digests, err := r.Store.DefinitionDigests()
	if err != nil {
		return err
	}
	c := comparison{Recorder: r, trigger: trigger, firstRecord: len(digests) == 0, notices: map[string][]locale.Text{}, orphaned: map[string]bool{}}
	var changed []Subject
	for subject := range subjects {
		if subject.Job != nil {
			c.totals.jobs++
		}
		subject.removeSecrets(r.Redact)
		if digests[subject.Key] != subject.Digest() {
			changed = append(changed, subject)
		}
		delete(digests, subject.Key)
	}
	// Removals come first, so that a renamed job is known to have had baselines.
	for _, key := range slices.SortedFunc(maps.Keys(digests), compareKeys) {
		c.removed(key)
	}
	c.revision.Saved = make([]Definition, 0, len(changed))
	for _, subject := range changed {
		c.changed(subject)
	}
	return c.save()
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(a.Name, b.Name))
}
