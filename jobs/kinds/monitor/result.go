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
	// roomForRows is about what the shortest message of any platform leaves for them, in bytes.
	roomForRows = 1500
)

// result takes a query's rows: the first few for the message, and all for a file once
// the message cannot show everything.
type result struct {
	*monitor
	attempt jobs.Attempt
	columns []export.Column
	masker  export.RowMasker
	count   int64

	shown [][]string // masked, and each on one line
	size  int
	held  [][]any // the same rows as they came, until there is a file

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

// checkMask keeps the rows back while a name under `mask` may be a typo.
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
	if !showing || !r.show(row) {
		r.overflow()
	}
	if r.overflowed {
		r.flush()
	}
}

// show keeps a row for the message, and reports whether it is whole there.
func (r *result) show(row []any) (whole bool) {
	texts, whole := make([]string, len(row)), true
	for i := range row {
		text := r.masker.Text(row, i)
		if runes := []rune(text); len(runes) > maxValueLength {
			text, whole = string(runes[:maxValueLength])+"…", false
		}
		texts[i] = strings.Join(strings.Fields(text), " ")
		r.size += len(r.columns[i].Name) + len(texts[i]) + len(": , ")
	}
	r.shown = append(r.shown, texts)
	return whole && r.size < 2*roomForRows
}

func (r *result) overflow() {
	if !r.overflowed && r.attempt.Dir != "" && !r.Details.None {
		r.file, r.fileErr = r.Details.Create(export.File{
			Attempt: r.attempt, Rule: r.language.Sprintf("rows", "结果"), Columns: r.columns, Language: r.language, Exit: r.exit,
		})
	}
	r.overflowed = true
}

func (r *result) flush() {
	for _, row := range r.held {
		if r.file != nil && r.fileErr == nil {
			r.fileErr = r.file.Write(row)
		}
	}
	r.held = r.held[:0]
}

// attachTo closes the file, and accounts for the rows that the message leaves out.
// A file that could not be written does not hold the message back.
func (r *result) attachTo(post *jobs.Post) {
	var name string
	var saved int64
	if r.file != nil && r.fileErr == nil {
		name, saved, r.fileErr = r.file.Close(r.count)
	}
	if more := r.count - int64(len(r.shown)); more > 0 {
		post.Lines = append(post.Lines, locale.Textf("… and %d more, %s in all", "… 另有 %d 行，共 %s", more, rowCount(r.count)))
	}
	switch {
	case r.fileErr != nil:
		post.Lines = append(post.Lines, locale.Textf("The rows could not be saved to a file: %v", "未能将结果保存为文件：%v", r.fileErr))
	case name != "":
		if post.Files = []string{name}; saved < r.count {
			post.Lines = append(post.Lines, locale.Textf("The file has the first %s.", "文件中只有前 %s。", rowCount(saved)))
		}
	}
}

func (r *result) discard() {
	if r != nil && r.file != nil {
		r.file.Discard()
	}
}

// plainLines is the built-in wording.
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
