package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
)

// File says what a file is about.
type File struct {
	Attempt  jobs.Attempt // gives its folder, job and date
	Rule     string
	Columns  []Column // of the rows that Write gets; the spec picks among them
	Language locale.Language
	Exit     mask.Exit
}

// Writer streams rows to one file, masked. Its memory does not grow with the rows.
type Writer struct {
	file    *os.File
	format  Format
	lang    locale.Language
	encoder encoder
	sheet   sheet
	picked  []int // which value of a row each column shows
	masker  RowMasker
	cells   []cell
	limit   int64
	offered int64
	closed  bool
}

// sheet is the rows of one rule.
type sheet struct {
	rule        string
	rows, total int64 // how many it holds, of how many there are; a total below 0 is unknown
}

func (s sheet) cut() bool { return s.total != s.rows }

// cutNote writes its numbers without separators, because a sheet's name has room for only 31 characters.
func (s sheet) cutNote(l locale.Language) string {
	if s.total < 0 {
		return cutPrefix(l) + l.Say("file:cut_total_unknown", "rows", strconv.FormatInt(s.rows, 10))
	}
	return cutPrefix(l) + l.Say("file:cut", "rows", strconv.FormatInt(s.rows, 10), "total", strconv.FormatInt(s.total, 10))
}

// encoder writes a format: begin and rows for each sheet, then finish.
type encoder interface {
	begin(columns []Column) error
	row([]cell) error
	finish([]sheet, locale.Language) error
}

// newEncoder returns the encoder of a format. Only a CSV file needs its note before its rows.
func newEncoder(format Format, w io.Writer, note string) encoder {
	if format == CSV {
		return newCSVEncoder(w, note)
	}
	return newXLSXEncoder(w)
}

// Create starts a file in the attempt's folder, under a name that is not taken. Defer Discard, and
// call Close to keep the file.
func (s Spec) Create(f File) (*Writer, error) {
	w := &Writer{format: cmp.Or(s.Format, XLSX), lang: f.Language, limit: s.MaxRows(), sheet: sheet{rule: f.Rule}}
	var columns []Column
	for i, c := range f.Columns {
		if s.Shows(c) {
			w.picked = append(w.picked, i)
			columns = append(columns, c)
		}
	}
	if len(w.picked) == 0 {
		return nil, fmt.Errorf("the rows have none of the columns that `details` lists (%s); name one that they have", strings.Join(s.Columns, ", "))
	}
	w.masker = s.RowMasker(f.Exit, f.Columns)
	w.cells = make([]cell, len(w.picked))
	var err error
	if w.file, err = createUnique(f.Attempt.Dir, baseName(f.Attempt, f.Rule), w.format); err != nil {
		return nil, fmt.Errorf("create the detail file: %w", err)
	}
	w.encoder = newEncoder(w.format, w.file, "")
	if err := w.encoder.begin(columns); err != nil {
		w.Discard()
		return nil, fmt.Errorf("write the detail file: %w", err)
	}
	return w, nil
}

// Full reports whether the file has reached its limit.
func (w *Writer) Full() bool { return w.sheet.rows >= w.limit }

// Write adds a row, with one value for each of File.Columns. It does not keep the slice. Past the
// limit it only counts the row.
func (w *Writer) Write(row []any) error {
	w.offered++
	if w.Full() {
		return nil
	}
	for i, at := range w.picked {
		w.cells[i] = w.masker.masker(row, at).cell(row[at])
	}
	w.sheet.rows++
	if err := w.encoder.row(w.cells); err != nil {
		return fmt.Errorf("write the detail file: %w", err)
	}
	return nil
}

// More is the total to give Close when there are more rows that were not counted.
const More = -1

// Close finishes the file and syncs it to disk, and returns its name in the folder
// and how many rows it holds. If total, or the number of rows given to Write, is
// greater than that, the file says that it was cut.
func (w *Writer) Close(total int64) (name string, rows int64, err error) {
	defer w.Discard()
	w.sheet.total = total
	if total != More {
		w.sheet.total = max(total, w.offered)
	}
	path := w.file.Name()
	err = w.encoder.finish([]sheet{w.sheet}, w.lang)
	if err == nil && w.format == CSV && w.sheet.cut() {
		// The note goes in the header, which was written before the total was known.
		err = rewrite(path, []part{{path, w.sheet}}, w.lang)
	}
	if err = errors.Join(err, w.file.Sync(), w.file.Close()); err != nil {
		return "", 0, fmt.Errorf("write the detail file: %w", err)
	}
	syncDir(filepath.Dir(path))
	w.closed = true
	return filepath.Base(path), w.sheet.rows, nil
}

// Discard removes the file, unless Close has succeeded.
func (w *Writer) Discard() {
	if !w.closed {
		w.closed = true
		w.file.Close()
		os.Remove(w.file.Name())
	}
}
