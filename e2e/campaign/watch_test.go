//go:build linux

package campaign

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The watched schema has two tables that were loaded every hour. One is still loaded, and has a
// name that must be quoted in SQL. The loads of the other have stopped.
const (
	steadyTable  = `ods."x""; drop table journal; --"`
	stoppedTable = "ods.stopped"
	rowsPerLoad  = 100
	pastLoads    = 30 * 24
)

type watched struct {
	loads       int // since the first day
	toldStopped map[*inbox]bool
}

type table struct {
	Table, State string
	Rows         int
	Anomalies    []struct{ Cause string }
}

func (w *world) createWatched() {
	w.toldStopped = map[*inbox]bool{}
	w.db.Do(w.t, "create schema ods")
	for _, name := range []string{steadyTable, stoppedTable} {
		w.db.Do(w.t, "create table "+name+" (loaded_at timestamptz)")
		w.load(name, 1-pastLoads, 0)
	}
}

func (w *world) load(name string, fromHour, toHour int) {
	w.db.Do(w.t, fmt.Sprintf("insert into %s select timestamptz '%s' + hour * interval '1h' from generate_series(%d, %d) hour, generate_series(1, %d)",
		name, dayOne.Format(time.RFC3339), fromHour, toHour, rowsPerLoad))
}

func (w *world) tables() []table {
	var answer struct{ Tables []table }
	w.Get("/api/v1/tables", &answer)
	return answer.Tables
}

// checkTables fails if an outage was mistaken for lost rows or a lost table, and makes the loads
// that are due.
func (w *world) checkTables() {
	for _, t := range w.tables() {
		for _, a := range t.Anomalies {
			if slices.Contains([]string{"gone", "empty", "shrunk"}, a.Cause) {
				w.fail("nothing was ever deleted, but: %+v", t)
			}
		}
	}
	if due := int(w.latest.Sub(dayOne).Hours()); due > w.loads && w.end.IsZero() {
		w.load(steadyTable, w.loads+1, due)
		w.loads = due
	}
}

func (w *world) hearOfTables(m message) {
	if strings.Contains(m.text, stoppedTable) {
		w.toldStopped[m.in] = true
	}
}

func (w *world) unheardOfTables() (owed []string) {
	for _, in := range w.all {
		if in.team == noTeam && !w.toldStopped[in] {
			owed = append(owed, fmt.Sprint(in.name, ": that a table is late, among ", w.tables()))
		}
	}
	return owed
}

// checkWatchedRows waits until both tables have been followed to their true size.
func (w *world) checkWatchedRows() {
	w.until("the watched tables' true sizes", func() bool {
		var sizes []int
		for _, t := range w.tables() {
			sizes = append(sizes, t.Rows)
		}
		slices.Sort(sizes)
		return slices.Equal(sizes, []int{pastLoads * rowsPerLoad, (pastLoads + w.loads) * rowsPerLoad})
	}, func() any { return fmt.Sprint(w.loads, " loads, and ", w.tables()) })
}
