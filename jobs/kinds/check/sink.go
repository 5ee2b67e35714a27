package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// sink takes one rule's bad rows: into its file, and into the profile that shows
// where they cluster. Nothing of it shows in the result before keep.
type sink struct {
	*evaluation
	writer  *export.Writer
	profile *profile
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
			Attempt: s.run.attempt, Rule: s.rule.name, Columns: described, Language: s.run.language, Exit: s.run.exit(),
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
		s.addNote(locale.Textf("the data changed during the check: %d bad rows at first", "检查期间数据有变化：最初有 %d 行问题数据", counted))
		if s.seen > 0 {
			s.result.Bad = s.seen
		}
	}
	s.sample = s.profile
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
