package monitor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

const (
	maxValueLength = 200
	// roomForRows is about how many bytes are left for rows in the shortest message of any
	// platform.
	roomForRows = 1500
)

// result collects a query's rows. The first few go in the message, and all go to a file as soon as
// the message cannot show everything.
type result struct {
	*monitor
	attempt jobs.Attempt
	columns []export.Column
	masker  export.RowMasker
	count   int64

	shown [][]string // masked, and each on one line
	size  int
	held  [][]any // the same rows, unmasked, until a file is opened

	overflowed bool
	file       *export.Writer
	fileErr    error
}

func (m *monitor) newResult(a jobs.Attempt, columns []warehouse.Column, trace origin.Trace) *result {
	r := &result{monitor: m, attempt: a}
	for i, madeFrom := range trace.Of(columns) {
		r.columns = append(r.columns, export.ColumnOf(columns[i], madeFrom))
	}
	r.masker = m.Details.RowMasker(m.exit, r.columns)
	return r
}

// checkMask returns an error, so that no rows are shown, if a name under `mask` may be a typo.
func (r *result) checkMask(touched origin.Origin) error {
	if r == nil {
		return nil
	}
	var names []string
	for _, c := range r.columns {
		names = append(names, c.Name)
	}
	if unknown := r.Details.Unmatched(append(touched.Names(), names...)); len(unknown) > 0 {
		return fmt.Errorf("details.mask lists %s, but the query's columns are %s; no row is shown until that is corrected",
			strings.Join(unknown, ", "), strings.Join(names, ", "))
	}
	return nil
}

func (r *result) add(values []warehouse.Value) {
	r.count++
	showing := int64(len(r.shown)) == r.count-1 && len(r.shown) < r.MaxRows && r.size < roomForRows
	if !showing && r.overflowed && (r.file == nil || r.file.Full()) {
		return
	}
	row := make([]any, len(values))
	for i, v := range values {
		row[i] = v.Native()
	}
	r.held = append(r.held, row)
	fits := showing && r.show(row)
	if !fits || r.overflowed {
		r.overflow()
	}
}

// show keeps a row for the message, and reports whether it fits there uncut.
func (r *result) show(row []any) (whole bool) {
	texts := make([]string, len(row))
	whole = true
	for i := range row {
		text := r.masker.Text(row, i)
		if runes := []rune(text); len(runes) > maxValueLength {
			text = string(runes[:maxValueLength]) + "…"
			whole = false
		}
		texts[i] = strings.Join(strings.Fields(text), " ")
		r.size += len(r.columns[i].Name) + len(texts[i]) + len(": , ")
	}
	r.shown = append(r.shown, texts)
	return whole && r.size < 2*roomForRows
}

// overflow moves the held rows to the file, which it opens the first time.
func (r *result) overflow() {
	if !r.overflowed && r.attempt.Dir != "" && !r.Details.None {
		r.file, r.fileErr = r.Details.Create(export.File{
			Attempt: r.attempt, Rule: r.language.Say("monitor:file_name"), Columns: r.columns, Language: r.language, Exit: r.exit,
		})
	}
	r.overflowed = true
	for _, row := range r.held {
		if r.file != nil && r.fileErr == nil {
			r.fileErr = r.file.Write(row)
		}
	}
	r.held = r.held[:0]
}

// attachTo closes the file and says how many rows the message leaves out. The message is sent even
// if the file could not be written.
func (r *result) attachTo(post *jobs.Post) {
	var name string
	var saved int64
	if r.file != nil && r.fileErr == nil {
		name, saved, r.fileErr = r.file.Close(r.count)
	}
	if more := r.count - int64(len(r.shown)); more > 0 {
		post.Lines = append(post.Lines, locale.New("monitor:more_rows", "more", more, "total", rowCount(r.count)))
	}
	switch {
	case r.fileErr != nil:
		post.Lines = append(post.Lines, locale.New("monitor:file_failed", "error", r.fileErr))
	case name != "":
		post.Files = []string{name}
		if saved < r.count {
			post.Lines = append(post.Lines, locale.New("monitor:file_cut", "rows", rowCount(saved)))
		}
	}
}

func (r *result) discard() {
	if r != nil && r.file != nil {
		r.file.Discard()
	}
}

// plainLines shows the rows without a template.
func (r *result) plainLines() []locale.Text {
	lines := make([]locale.Text, len(r.shown))
	for i, row := range r.shown {
		var pairs []string
		for j, text := range row {
			if r.Details.Shows(r.columns[j]) {
				pairs = append(pairs, r.columns[j].Name+": "+cmp.Or(text, "–"))
			}
		}
		lines[i] = locale.Verbatim(strings.Join(pairs, ", "))
	}
	return lines
}
