package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// maxOpenFiles is how many rules share one query for their rows. Each has a file's buffers.
const maxOpenFiles = 16

// wanted is how many of a rule's bad rows are fetched at most.
func (t *table) wanted() int64 {
	switch {
	case t.run.attempt.Dir == "":
		return 0
	case t.group.details.None:
		return profiledRows
	}
	return max(t.group.details.MaxRows(), profiledRows)
}

// fromTable reports whether the rule's bad rows can be selected from its table.
func (e *evaluation) fromTable() bool { return e.bad != "" || e.query != nil }

// mayShowCluster reports whether the rule has enough bad rows for that, and they are its table's.
func (e *evaluation) mayShowCluster() bool {
	return e.result.Bad >= minClustered && !e.made && !e.rule.tableless
}

func (e *evaluation) wantsRows() bool {
	if !e.isBroken() || e.result.Bad == 0 || e.wanted() == 0 {
		return false
	}
	if e.group.details.None {
		return e.mayShowCluster() || e.codes
	}
	return e.fromTable() || e.rows != nil
}

// located reports whether it was noted where the wanted rows lie.
func (e *evaluation) located() bool {
	return int64(len(e.places)) >= min(e.result.Bad, e.wanted())
}

// fetchRows writes the broken rules' files, and looks for where their rows cluster.
func (t *table) fetchRows(ctx context.Context, c *crew) error {
	var first, rest []task
	var together []*evaluation
	for _, e := range t.evaluations {
		switch {
		case !e.wantsRows():
		case e.bad == "" && !e.located():
			first = append(first, e.fetchAlone)
		case e.located() || e.result.Bad > e.wanted():
			rest = append(rest, e.fetchAlone)
		default:
			together = append(together, e)
		}
	}
	for batch := range slices.Chunk(together, maxOpenFiles) {
		first = append(first, func(ctx context.Context, s warehouse.Session) error { return t.fetchTogether(ctx, s, batch) })
	}
	if err := c.do(ctx, append(first, rest...)); err != nil {
		return err
	}
	return c.do(ctx, t.clusterTasks())
}

// selected lists the columns that the files of these rules show.
func (t *table) selected(evaluations ...*evaluation) string {
	shown := slices.DeleteFunc(slices.Clone(t.Columns), func(c warehouse.Column) bool {
		return !slices.ContainsFunc(evaluations, func(e *evaluation) bool { return t.group.details.Shows(e.detailColumn(c, origin.Origin{})) })
	})
	if len(shown) == 0 {
		shown = t.Columns // the file's writer says what is wrong
	}
	return list(mapped(shown, sqlOf))
}

func (e *evaluation) detailColumn(c warehouse.Column, madeFrom origin.Origin) export.Column {
	column := export.ColumnOf(c, madeFrom)
	column.Offending = slices.Contains(e.marked, c.Name)
	column.Personal = column.Offending && e.personal
	return column
}

// badRowsSQL selects all the rule's bad rows from its table.
func (e *evaluation) badRowsSQL(columns string) string {
	if e.query != nil {
		return e.query(columns)
	}
	return "SELECT " + columns + " " + e.view.from(guarded(e.filter, e.badRow()))
}

func (e *evaluation) fetchAlone(ctx context.Context, s warehouse.Session) error {
	out := &sink{evaluation: e}
	defer out.discard()
	if e.rows != nil {
		return out.finish(ctx, e.rows(ctx, s, out))
	}
	query := e.badRowsSQL(e.selected(e))
	switch {
	case e.located():
		query = "SELECT " + e.selected(e) + " " + e.view.from(e.sweeper.At(e.places)) + e.order
	case e.result.Bad > e.wanted():
		// Only when it is needed, since a limit tempts a planner into nested loops.
		query = e.dialect.Limit(query, e.wanted())
	}
	return out.finish(ctx, out.drain(ctx, s, query))
}

// fetchTogether reads the table once for several rules, all of whose rows are wanted.
func (t *table) fetchTogether(ctx context.Context, s warehouse.Session, batch []*evaluation) error {
	sinks := mapped(batch, func(e *evaluation) *sink { return &sink{evaluation: e} })
	flags := make([]string, len(batch))
	for i, out := range sinks {
		defer out.discard()
		flags[i] = fmt.Sprintf("CASE WHEN %s THEN 1 ELSE 0 END AS sluice_%d", out.badRow(), i)
	}
	anyBad := or(mapped(batch, (*evaluation).badRow)...)
	query := "SELECT " + list(flags) + ", " + t.selected(batch...) + " " + t.from(guarded(t.filter, anyBad))
	err := s.Query(ctx, query, func(rows warehouse.Rows) error {
		columns := rows.Columns()[len(batch):]
		for rows.Next() {
			row := rows.Values()
			for i, out := range sinks {
				if row[i].Raw() == "1" {
					out.add(columns, row[len(batch):])
				}
			}
		}
		return nil
	})
	if fatal(ctx, err) {
		return err
	}
	for _, out := range sinks {
		out.keep(err)
	}
	return nil
}

// noteNoFile leaves the verdict as it is, and says why its rows are missing.
func (e *evaluation) noteNoFile(err error) {
	if !e.group.details.None {
		e.addNote(locale.New("check:rows_not_saved", "error", e.masked(err)))
	}
}

func (e *evaluation) addNote(note locale.Text) { e.result.Note = joined(e.result.Note, note) }

func joined(first, second locale.Text) locale.Text {
	return locale.Join(locale.Semicolon, first, second)
}
