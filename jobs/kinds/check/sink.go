package check

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// sink takes one rule's bad rows: into its file, and into the profile that shows
// where they cluster. Nothing of it shows in the result before keep.
type sink struct {
	*evaluation
	writer  *export.Writer
	profile *profile
	found   *offenders
	cells   []any
	seen    int64
	failure error
}

// add takes a row, and reports whether more are wanted.
func (s *sink) add(columns []warehouse.Column, row []warehouse.Value) bool {
	if s.seen == 0 {
		s.begin(columns)
	}
	if s.seen++; s.profile != nil && s.seen <= sampledRows {
		s.profile.add(row)
	}
	if s.found != nil {
		s.found.add(row)
	}
	if s.writer != nil && s.failure == nil {
		for i, v := range row {
			s.cells[i] = v.Native()
		}
		s.failure = s.writer.Write(s.cells)
	}
	// With all rows wanted it reads to the end, to see if there are more than were counted.
	return s.failure == nil && (s.seen < s.wanted() || s.seen == s.result.Bad)
}

func (s *sink) begin(columns []warehouse.Column) {
	s.shows = columns
	s.found = s.newOffenders(columns)
	if s.mayShowCluster() {
		s.profile = newProfile(columns, s.mayCluster)
	}
	if !s.group.details.None {
		s.cells = make([]any, len(columns))
		spec := s.group.details
		if s.made {
			spec.Columns = nil
		}
		described := make([]export.Column, len(columns))
		for i, madeFrom := range s.rowOrigins(columns) {
			described[i] = s.detailColumn(columns[i], madeFrom)
		}
		s.writer, s.failure = spec.Create(export.File{
			Attempt: s.run.attempt, Rule: s.rule.name.In(s.run.language), Columns: described, Language: s.run.language, Exit: s.run.exit(),
		})
	}
}

// drain takes a query's rows, as many as are wanted.
func (s *sink) drain(ctx context.Context, session warehouse.Session, query string) error {
	return session.Query(ctx, query, func(rows warehouse.Rows) error {
		for more := true; more && rows.Next(); {
			more = s.add(rows.Columns(), rows.Values())
		}
		return nil
	})
}

// finish is keep for a task, which must leave nothing behind if its session is lost.
func (s *sink) finish(ctx context.Context, err error) error {
	if fatal(ctx, err) {
		return err
	}
	s.keep(err)
	return nil
}

// keep closes the file and puts it in the result, given how the reading ended.
func (s *sink) keep(err error) {
	if err == nil {
		err = s.failure
	}
	if err != nil {
		s.noteNoFile(err)
		return
	}
	// Without a snapshot the rows can change after the count. The verdict stands, and
	// the number follows the file, so that the two agree.
	if counted := s.result.Bad; s.seen < min(counted, s.wanted()) || s.seen > counted {
		s.addNote(locale.New("check:rows_changed", "count", counted))
		if s.seen > 0 {
			s.result.Bad = s.seen
		}
	}
	s.sample = s.profile
	s.offenders = s.found
	if s.writer == nil {
		return
	}
	if s.result.File, s.result.FileRows, err = s.writer.Close(s.result.Bad); err != nil {
		s.noteNoFile(err)
	}
}

func (s *sink) discard() {
	if s.writer != nil {
		s.writer.Discard()
	}
}

func (e *evaluation) newOffenders(columns []warehouse.Column) *offenders {
	if !e.values || e.group.details.None && !e.codes {
		return nil
	}
	o := &offenders{counted: map[string]*offender{}}
	for _, name := range e.marked {
		i := slices.IndexFunc(columns, func(c warehouse.Column) bool { return c.Name == name })
		if i < 0 {
			return nil
		}
		column := e.detailColumn(columns[i], e.columnOrigin(name))
		if e.group.details.Classify(column).Masked() || column.Type != export.Number && mask.HoldsFieldValue(name) {
			return nil
		}
		o.columns = append(o.columns, i)
		o.maskers = append(o.maskers, e.group.details.Masker(e.run.exit(), column))
	}
	return o
}
