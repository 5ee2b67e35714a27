package check

import (
	"cmp"
	"context"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// sink takes one rule's bad rows. It writes them to the rule's file, counts the offending values,
// and samples them for a cluster. None of this shows in the result until keep is called.
type sink struct {
	e         *evaluation
	writer    *export.Writer
	sample    *profile
	offenders *offenders
	cells     []any
	seen      int64
	failure   error
}

// add is a rules.Sink.
func (s *sink) add(columns []warehouse.Column, row []warehouse.Value) bool {
	if s.seen == 0 {
		s.begin(columns)
	}
	s.seen++
	if s.sample != nil && s.seen <= sampledRows {
		s.sample.add(row)
	}
	if s.offenders != nil {
		s.offenders.add(row)
	}
	if s.writer != nil && s.failure == nil {
		for i, v := range row {
			s.cells[i] = v.Native()
		}
		s.failure = s.writer.Write(s.cells)
	}
	// If all the rows are wanted, it reads to the end, to see whether there are more than were counted.
	return s.failure == nil && (s.seen < s.e.WantedRows() || s.seen == s.e.result.Bad)
}

func (s *sink) begin(columns []warehouse.Column) {
	e, described := s.e, s.e.fileColumns(columns)
	e.rows.columns = columns
	if e.plan.NamesValues && (!e.details.None || e.plan.HoldsCodes) {
		s.offenders = newOffenders(e.output, e.plan.Columns, described)
	}
	if e.mayCluster() {
		s.sample = newProfile(columns, e.mayClusterBy)
	}
	if e.details.None {
		return
	}
	spec := e.details
	if e.plan.Report {
		spec.Columns = nil
	}
	s.cells = make([]any, len(columns))
	s.writer, s.failure = spec.Create(export.File{
		Attempt: e.env.Attempt, Rule: e.rule.Name.In(e.env.Language), Columns: described, Language: e.env.Language, Exit: e.exit,
	})
}

// finish is keep for a task, which must leave nothing behind if its session is lost.
func (s *sink) finish(ctx context.Context, err error) error {
	if rules.IsFatal(ctx, err) {
		return err
	}
	s.keep(err)
	return nil
}

// keep closes the file and puts it in the result, given how the reading ended.
func (s *sink) keep(err error) {
	e, r := s.e, &s.e.result
	if err := cmp.Or(err, s.failure); err != nil {
		e.noteNoFile(err)
		return
	}
	// Without a snapshot, the rows can change after they were counted. The verdict stands, and the
	// number follows the file, so that the two agree.
	if s.seen < min(r.Bad, e.WantedRows()) || s.seen > r.Bad {
		e.addNote(locale.New("check:rows_changed", "count", r.Bad))
		r.Bad = cmp.Or(s.seen, r.Bad)
	}
	e.rows.sample, e.rows.offenders = s.sample, s.offenders
	if s.writer == nil {
		return
	}
	if r.File, r.FileRows, err = s.writer.Close(r.Bad); err != nil {
		e.noteNoFile(err)
	}
}

func (s *sink) discard() {
	if s.writer != nil {
		s.writer.Discard()
	}
}
