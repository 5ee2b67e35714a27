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

// Board returns all that is watched, the same for the View's whole life. It is
// unfiltered: what comes from it goes through Sees.
func (v *View) Board() *watch.Board {
	if v.board == nil && v.Watched != nil {
		v.board = v.Watched()
	} else if v.board == nil {
		v.board = watch.Unwatched(&watch.Config{Graph: v.Graph})
	}
	return v.board
}

// Schemas returns the watched schemas that the viewer may look at, on or off. Their
// Tables' causes are unfiltered; Health and Describe filter them.
func (v *View) Schemas() []*watch.Schema {
	return slices.DeleteFunc(slices.Clone(v.Board().Schemas), func(s *watch.Schema) bool {
		// One that a person switched on and off with nothing read in between was a typo.
		return !v.Sees(s) || !s.On && s.Checked.IsZero() && s.Switched.Project != ""
	})
}

// SchemasNamed returns those of Schemas that a text means: dw.ods, else ods, else the source dw.
func (v *View) SchemasNamed(text string) []*watch.Schema {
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

// TablesNamed returns the watched tables that the viewer may look at and a text means:
// a whole name, or its end in any letter case.
func (v *View) TablesNamed(text string) (found []*watch.Table) {
	if t := v.Board().Table(text); t != nil && v.Sees(v.Board().Schema(t.Schema)) {
		return []*watch.Table{t}
	}
	end := "." + plain(text)
	for _, s := range v.Schemas() {
		for i := range s.Tables {
			if strings.HasSuffix("."+plain(s.Tables[i].Name), end) {
				found = append(found, &s.Tables[i])
			}
		}
	}
	return found
}

func plain(name string) string {
	return strings.ToLower(strings.ReplaceAll(chat.UnescapeName(name), `"`, ""))
}

// Health is how the tables of some schemas stand.
type Health struct {
	Counts map[watch.State]int
	// Tables are in the order of watch.States, with root causes before what they caused,
	// and then by name. They are the board's own: Describe makes one fit to show.
	Tables []*watch.Table
}

// Share is the healthy tables' part of those that are past learning, from 0 to 1. It
// reports false if there are none.
func (h Health) Share() (float64, bool) {
	judged := len(h.Tables) - h.Counts[watch.Learning]
	return float64(h.Counts[watch.Healthy]) / float64(max(judged, 1)), judged > 0
}

// Health sums up those of the schemas that the viewer may look at.
func (v *View) Health(schemas []*watch.Schema) Health {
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
		if t.State == watch.Unhealthy && t.Cause == (jobs.Cause{Name: t.Name}) {
			return -1
		}
		return slices.Index(watch.States, t.State)
	}
	slices.SortFunc(h.Tables, func(a, b *watch.Table) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name)) })
	return h
}

// TableHealth is a table with what the viewer may know of its surroundings.
type TableHealth struct {
	watch.Table       // its Cause is zero if CauseHidden
	CauseHidden  bool // the root cause is something that the viewer may not look at
	CauseUnknown bool // nothing is known to lie upstream, so Cause is the table itself
	Impact       watch.Impact
	Watch        *watch.Schema
	Acked        *jobs.Decision
	Mute         *alert.Mute
}

// Describe fills in a table's root cause and, if it has anomalies, its impact.
func (v *View) Describe(t *watch.Table) (TableHealth, error) {
	board := v.Board()
	h := TableHealth{Table: *t, Watch: board.Schema(t.Schema)}
	if len(t.Anomalies) > 0 {
		if node := board.Node(t.Cause); node == nil || !node.SeenBy(v.Sees) {
			h.Cause, h.CauseHidden = jobs.Cause{}, true
		}
		h.CauseUnknown = board.CauseUnknown(t.Name, h.Cause)
		h.Impact = board.Impact(board.Lineage().Table(t.ID), v.Sees)
	}
	incident, _, err := v.store.Incident(jobs.TableKeyPrefix + t.Name)
	h.Acked, h.Mute = incident.Acked, incident.Mute
	return h, err
}

// Loads is a table's history.
type Loads struct {
	Recent []anomaly.Point // oldest first, each with the band that was expected of it
	Days   []anomaly.Day   // rolled up, for a little over a year
}

// Loads returns up to n of a table's last loads. It returns none of a table that the viewer may not look at.
func (v *View) Loads(t *watch.Table, n int) (Loads, error) {
	if schema := v.Board().Schema(t.Schema); schema == nil || !v.Sees(schema) {
		return Loads{}, nil
	}
	model, err := v.Board().Model(t)
	if err != nil {
		return Loads{}, err
	}
	return Loads{model.Recent(n), model.Days()}, nil
}
