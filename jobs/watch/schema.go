package watch

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

const (
	// maxPollEvery keeps a catalog read often enough to find new tables and odd loads.
	maxPollEvery = 10 * time.Minute
	// retryEvery spaces the polls that follow a failure or a spent budget.
	retryEvery = time.Minute
	// noticeAfter is how long a schema may be unreadable before people are told.
	noticeAfter = 2 * time.Hour
)

// schema is the state of one schema. It belongs to the service's loop, which lends it to one poll at a time.
type schema struct {
	SchemaRecord
	stored SchemaRecord
	spec   *Spec // nil until it is first wanted
	tables map[string]*table
	sorted []*table // by their full names; nil after tables has changed

	on        bool
	closed    bool // it is off, and its incidents are ended
	next      time.Time
	stop      context.CancelFunc // not nil while it is lent; only the loop uses it
	problem   locale.Text
	links     []lineage.Link
	linksRead time.Time
	shape     int
	listed    []string // the names that the board last had

	change Change // what is to be stored beside the dirty tables
}

func (s *schema) add(record TableRecord, model *anomaly.Model) *table {
	t := &table{TableRecord: record, model: model, stale: true}
	t.Schema, t.Model, t.shown.Checked = s.Name, nil, s.Checked
	t.refresh()
	s.tables[t.Name], s.sorted = t, nil
	return t
}

func (s *schema) drop(t *table, now time.Time) {
	s.silence(t, now)
	delete(s.tables, t.Name)
	s.sorted, s.change.Dropped = nil, append(s.change.Dropped, t.TableRecord)
}

// silence ends a table's incident without a message.
func (s *schema) silence(t *table, now time.Time) {
	if len(t.Told.Anomalies) > 0 {
		s.emitHealth(t.Told.Name, now, nil, jobs.TableHealth{Quiet: true})
		t.Told, t.dirty = Told{Incident: t.Told.Incident}, true
	}
}

func (s *schema) emitHealth(table string, now time.Time, by *jobs.Decision, health jobs.TableHealth) {
	subject := jobs.TableSubject{Schema: s.Name, Table: table}
	s.change.Events = append(s.change.Events, jobs.Event{Kind: jobs.EventTable, At: now, Subject: subject, By: by, Payload: health})
}

func (s *schema) all() []*table {
	if s.sorted == nil {
		for _, t := range s.tables {
			t.shown.ID, t.shown.Schema = s.spec.table(t.Name), s.Name
			t.shown.Name = t.shown.ID.String()
		}
		s.sorted = slices.SortedFunc(maps.Values(s.tables), func(a, b *table) int { return strings.Compare(a.shown.Name, b.shown.Name) })
	}
	return s.sorted
}

// blind notes that nobody has looked since the last poll.
func (s *schema) blind() {
	for _, t := range s.tables {
		if t.Blind.IsZero() {
			t.Blind = s.Checked
		}
		t.next = time.Time{}
	}
}

func (s *schema) switchOn(now time.Time) {
	if s.on, s.next = true, now; now.Sub(s.Checked) > forgetAfter {
		for _, t := range s.tables {
			s.drop(t, now)
		}
	}
	s.blind()
}

func (s *schema) switchOff(now time.Time) {
	s.on, s.closed, s.problem, s.Failing, s.Noticed = false, true, locale.Text{}, time.Time{}, false
	for _, t := range s.tables {
		s.silence(t, now)
	}
}

func (s *schema) fail(why locale.Text, now time.Time, patience time.Duration) {
	if s.Failing.IsZero() {
		s.Failing = now
	}
	s.blind()
	s.problem, s.next = why, now.Add(retryEvery)
	if !s.Noticed && now.Sub(s.Failing) >= patience {
		s.Noticed = true
		s.notice(locale.Textf("Its tables have not been checked since %s: %s", "自 %s 起无法检查其中的表：%s", s.Failing.Format("2006-01-02 15:04"), why), now)
	}
}

func (s *schema) succeed(now time.Time) {
	if s.Noticed {
		s.notice(locale.Textf("Its tables are being checked again.", "已恢复对其中各表的检查。"), now)
	}
	s.Checked, s.Failing, s.Noticed, s.problem = now, time.Time{}, false, locale.Text{}
}

func (s *schema) notice(text locale.Text, now time.Time) {
	subject := jobs.SchemaSubject{Schema: s.Name}
	s.change.Events = append(s.change.Events, jobs.Event{Kind: jobs.EventSchema, At: now, Subject: subject, Payload: jobs.Notice{Text: text}})
}

// snapshot is the part of the board that polls fill in.
func (s *schema) snapshot(now time.Time) Schema {
	shown := Schema{Checked: s.Checked, Problem: s.problem, links: s.links}
	if !s.on {
		return Schema{Checked: s.Checked}
	}
	shown.Tables = make([]Table, 0, len(s.tables))
	for _, t := range s.all() {
		if t.listed(now) {
			shown.Tables = append(shown.Tables, t.row(s.problem))
		}
	}
	if !slices.EqualFunc(s.listed, shown.Tables, func(name string, t Table) bool { return name == t.Name }) {
		s.shape, s.listed = s.shape+1, nil
		for i := range shown.Tables {
			s.listed = append(s.listed, shown.Tables[i].Name)
		}
	}
	shown.shape = s.shape
	return shown
}

// flush adds what is to be stored to a change. A poll that found nothing adds its
// time only now and then: enough to tell, after a crash, how long nobody looked.
func (s *schema) flush(c *Change) {
	var dirty []*table
	for _, t := range s.tables {
		if t.dirty {
			t.dirty, dirty = false, append(dirty, t)
		}
	}
	if c.Tables = append(c.Tables, records(dirty)...); len(dirty) > 0 || s.Checked.Sub(s.stored.Checked) >= maxPollEvery || !s.Failing.Equal(s.stored.Failing) || s.Noticed != s.stored.Noticed {
		s.stored, c.Schemas = s.SchemaRecord, append(c.Schemas, s.SchemaRecord)
	}
	c.Dropped, c.Events = append(c.Dropped, s.change.Dropped...), append(c.Events, s.change.Events...)
	s.change = Change{}
}

// records encodes on every processor: when a whole schema loads at once, this is most of a poll.
func records(tables []*table) []TableRecord {
	all, workers := make([]TableRecord, len(tables)), runtime.GOMAXPROCS(0)
	var encoding sync.WaitGroup
	for first := range min(workers, len(tables)) {
		encoding.Go(func() {
			for i := first; i < len(tables); i += workers {
				all[i] = tables[i].TableRecord
				all[i].Model = tables[i].model.Encode()
			}
		})
	}
	encoding.Wait()
	return all
}
