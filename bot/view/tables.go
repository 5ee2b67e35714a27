package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// Tables reads the watched schemas and tables.
type Tables struct{ *Access }

// Schemas returns the watched schemas that the viewer may view, including those that are switched off.
// The root causes of their tables are not filtered; Describe filters them.
func (v Tables) Schemas() []*watch.Schema {
	return slices.DeleteFunc(slices.Clone(v.Board().Schemas), func(s *watch.Schema) bool {
		// If a person switched a schema on and off before it was ever read, its name was a typo.
		return !v.Sees(s) || !s.On && s.Checked.IsZero() && s.Override.Project != ""
	})
}

// SchemasNamed returns the schemas that a text means. It tries a full name such as dw.ods, then ods, then the source dw.
func (v Tables) SchemasNamed(text string) []*watch.Schema {
	for _, name := range []func(*watch.Schema) string{
		func(s *watch.Schema) string { return s.Name },
		func(s *watch.Schema) string { return s.Schema.String() },
		func(s *watch.Schema) string { return s.Schema[len(s.Schema)-1] },
		func(s *watch.Schema) string { return s.Source },
	} {
		if found := slices.DeleteFunc(v.Schemas(), func(s *watch.Schema) bool { return !strings.EqualFold(name(s), text) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// Named returns the watched tables that a text means, of those that the viewer may view.
// The text is a table's full name, or the last parts of it in any letter case.
func (v Tables) Named(text string) (found []*watch.Table) {
	if t := v.Board().Table(text); t != nil && v.Sees(v.Board().Schema(t.Schema)) {
		return []*watch.Table{t}
	}
	end := "." + foldName(text)
	for _, s := range v.Schemas() {
		for i := range s.Tables {
			if strings.HasSuffix("."+foldName(s.Tables[i].Name), end) {
				found = append(found, &s.Tables[i])
			}
		}
	}
	return found
}

func foldName(name string) string {
	return strings.ToLower(strings.ReplaceAll(chat.UnescapeName(name), `"`, ""))
}

// Health is the state of the tables of some schemas.
type Health struct {
	Counts map[watch.State]int
	// Tables are in the order of watch.States, with root causes before what they caused,
	// and then by name. They are not filtered, so pass one through Describe before showing it.
	Tables []*watch.Table
}

// Share is the fraction of healthy tables among those that have finished learning. It
// reports false if there are none.
func (h Health) Share() (float64, bool) {
	judged := len(h.Tables) - h.Counts[watch.Learning]
	return float64(h.Counts[watch.Healthy]) / float64(max(judged, 1)), judged > 0
}

// Health sums up those of the schemas that the viewer may view.
func (v Tables) Health(schemas []*watch.Schema) Health {
	h := Health{Counts: map[watch.State]int{}}
	for _, s := range schemas {
		if !v.Sees(s) {
			continue
		}
		for i := range s.Tables {
			h.Counts[s.Tables[i].State]++
			h.Tables = append(h.Tables, &s.Tables[i])
		}
	}
	rank := func(t *watch.Table) int {
		if t.State == watch.Unhealthy && t.Cause == (jobs.RootCause{Name: t.Name}) {
			return -1
		}
		return slices.Index(watch.States, t.State)
	}
	slices.SortFunc(h.Tables, func(a, b *watch.Table) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name)) })
	return h
}

// TableHealth is a table with what the viewer may know about its root cause and impact.
type TableHealth struct {
	watch.Table       // its Cause is zero if the viewer may not view the root cause
	CauseUnknown bool // no upstream is known, so Cause is the table itself
	Impact       watch.Impact
	Watch        *watch.Schema
	Acked        *jobs.Decision
	Mute         *alert.Mute
}

// Describe fills in a table's root cause and, if it has anomalies, its impact.
func (v Tables) Describe(t *watch.Table) (TableHealth, error) {
	board := v.Board()
	h := TableHealth{Table: *t, Watch: board.Schema(t.Schema)}
	if len(t.Anomalies) > 0 {
		if node := board.Node(t.Cause); node == nil || !node.VisibleTo(v.Sees) {
			h.Cause = jobs.RootCause{}
		}
		h.CauseUnknown = board.CauseUnknown(t.Name, h.Cause)
		h.Impact = board.Impact(board.Lineage().Table(t.ID), v.Sees)
	}
	incident, _, err := v.store.Incident(jobs.TableKeyPrefix + t.Name)
	h.Acked = incident.Acked
	h.Mute = incident.Mute
	return h, err
}

// Loads is a table's history.
type Loads struct {
	Recent []anomaly.Point // oldest first, each with its expected range
	Days   []anomaly.Day   // rolled up, for a little over a year
}

// Loads returns up to n of a table's last loads. It returns none for a table that the viewer may not view.
func (v Tables) Loads(t *watch.Table, n int) (Loads, error) {
	if schema := v.Board().Schema(t.Schema); schema == nil || !v.Sees(schema) {
		return Loads{}, nil
	}
	model, err := v.Board().Model(t)
	if err != nil {
		return Loads{}, err
	}
	return Loads{model.Recent(n), model.Days()}, nil
}
