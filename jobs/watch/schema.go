package watch

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"
	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

const (
	// maxPollEvery is short enough to find new tables and unexpected loads soon.
	maxPollEvery = 10 * time.Minute
	// retryEvery is the pause after a poll that failed or used up its budget.
	retryEvery = time.Minute
	// outageGrace is how long a schema may be unreadable before people are notified.
	outageGrace = 2 * time.Hour
)

// schema is the state of one watched schema.
type schema struct {
	jobs.SchemaState
	spec   *Spec // nil until it is first turned on
	tables map[string]*table
	sorted []*table // by their full names; nil after tables has changed

	on, off     bool // both are false from the start until the config is applied
	nextPoll    time.Time
	problem     locale.Text   // why the last poll failed
	notifyAfter time.Duration // how long that problem may last before people are notified

	links     []lineage.Link // from its views
	linksRead time.Time

	saved       jobs.SchemaState
	unsaved     jobs.Change // the incidents, events and dropped tables that have yet to be stored
	tablesSaved bool        // the current update stores some of its tables
}

func newSchema(state jobs.SchemaState) *schema {
	return &schema{SchemaState: state, saved: state, tables: map[string]*table{}}
}

func (s *schema) add(name string, state TableState) *table {
	t := &table{TableState: state, name: name, stale: true}
	t.incident.TableKey = jobs.TableKey{Schema: s.Name, Table: name}
	t.refresh()
	s.tables[name] = t
	s.sorted = nil
	return t
}

func (s *schema) drop(t *table, now time.Time) {
	s.endIncident(t, jobs.TableHealth{Quiet: true}, now)
	delete(s.tables, t.name)
	s.sorted = nil
	s.unsaved.DropTables = append(s.unsaved.DropTables, t.incident.TableKey)
}

func (s *schema) sortedTables() []*table {
	if s.sorted == nil {
		for _, t := range s.tables {
			t.status.Schema = s.Name
			t.status.ID = s.spec.table(t.name)
			t.status.Name = t.status.ID.String()
		}
		s.sorted = slices.SortedFunc(maps.Values(s.tables), func(a, b *table) int { return strings.Compare(a.status.Name, b.status.Name) })
	}
	return s.sorted
}

// startGap notes that no table has been read since the last successful poll.
func (s *schema) startGap() {
	for _, t := range s.tables {
		if t.UnreadSince.IsZero() {
			t.UnreadSince = s.Checked
		}
		t.nextCheck = time.Time{}
	}
}

func (s *schema) turnOn(spec *Spec, now time.Time) {
	s.on, s.off = true, false
	s.spec = spec
	s.nextPoll = now
	if now.Sub(s.Checked) > forgetAfter {
		for _, t := range s.tables {
			s.drop(t, now)
		}
	}
	s.startGap()
}

func (s *schema) turnOff(now time.Time) {
	s.on, s.off = false, true
	s.problem = locale.Text{}
	s.SchemaState = jobs.SchemaState{Name: s.Name, Checked: s.Checked}
	for _, t := range s.tables {
		s.endIncident(t, jobs.TableHealth{Quiet: true}, now)
	}
}

func (s *schema) applyFeedback(feedback jobs.Feedback, now time.Time) {
	if t := s.tables[feedback.Table]; t != nil && t.incident.Number == feedback.Incident {
		t.markExpected(feedback.By, now)
	}
}

// fail records a failed poll. People are notified once the failures have lasted for notifyAfter.
func (s *schema) fail(problem locale.Text, now time.Time, notifyAfter time.Duration) {
	if s.FailingSince.IsZero() {
		s.FailingSince = now
	}
	s.problem = problem
	s.notifyAfter = notifyAfter
	s.nextPoll = now.Add(retryEvery)
	s.startGap()
}

// guard runs work, and reports whether it returned. It turns a panic into a failed poll of this schema.
func (s *schema) guard(log *slog.Logger, now time.Time, work func()) bool {
	caught := panics.Try(work)
	if caught != nil {
		log.Error("a poll panicked", "schema", s.Name, "panic", caught.Value, "stack", string(caught.Stack))
		s.Checked = s.saved.Checked // what was read since then may not have been stored
		s.fail(locale.New("watch:internal_error"), now, 0)
	}
	return caught == nil
}

// collectState adds the schema's own state to a change, with a notice if an outage began or ended.
// After a poll that found nothing, the state is only stored now and then. That is enough to know,
// after a crash, for how long the tables were not polled.
func (s *schema) collectState(change *jobs.Change, now time.Time) {
	notify := func(text locale.Text) {
		event := jobs.Event{Kind: jobs.EventSchema, At: now, Subject: jobs.SchemaSubject{Schema: s.Name}, Payload: jobs.Notice{Text: text}}
		change.Events = append(change.Events, event)
	}
	switch failing := !s.problem.IsZero(); {
	case failing && !s.Notified && now.Sub(s.FailingSince) >= s.notifyAfter:
		s.Notified = true
		notify(locale.New("watch:schema_unreadable", "since", s.FailingSince.Format(timeLayout), "error", s.problem))
	case !failing && !s.Checked.Before(s.FailingSince):
		if s.Notified {
			notify(locale.New("watch:schema_readable"))
		}
		s.SchemaState = jobs.SchemaState{Name: s.Name, Checked: s.Checked}
	}
	outageChanged := !s.FailingSince.Equal(s.saved.FailingSince) || s.Notified != s.saved.Notified
	if s.tablesSaved || outageChanged || s.Checked.Sub(s.saved.Checked) >= maxPollEvery {
		s.saved = s.SchemaState
		s.tablesSaved = false
		change.SchemaStates = append(change.SchemaStates, s.SchemaState)
	}
}

// encodeDirtyTables uses every processor, because encoding takes most of the time of a poll
// when a whole schema was loaded at once. It sorts the tables as the store does, so that each
// commit writes neighbouring pages.
func (s *schema) encodeDirtyTables() (dirty []*table, states []jobs.TableState) {
	for _, t := range s.tables {
		if t.dirty {
			dirty = append(dirty, t)
		}
	}
	slices.SortFunc(dirty, func(a, b *table) int { return strings.Compare(a.name, b.name) })
	return dirty, iter.Map(dirty, func(t **table) jobs.TableState { return (*t).Encode((*t).incident.TableKey) })
}

// snapshot returns the part of the board that comes from polls.
func (s *schema) snapshot(now time.Time) Schema {
	tables := make([]Table, 0, len(s.tables))
	for _, t := range s.sortedTables() {
		if t.listed(now) {
			tables = append(tables, t.row())
		}
	}
	return Schema{Checked: s.Checked, Tables: tables, links: s.links}.withProblem(s.problem)
}
