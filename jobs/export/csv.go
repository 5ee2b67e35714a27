package export

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

// byteOrderMark tells Excel that the file is UTF-8.
const byteOrderMark = "\uFEFF"

type csvEncoder struct {
	out    *bufio.Writer
	csv    *csv.Writer
	note   string // heads an empty last column, so that every line below the header is a row
	fields []string
}

func newCSVEncoder(w io.Writer, note string) *csvEncoder {
	out := bufio.NewWriterSize(w, 64<<10)
	return &csvEncoder{out: out, csv: csv.NewWriter(out), note: note}
}

func (e *csvEncoder) begin(columns []Column) error {
	for _, c := range columns {
		e.fields = append(e.fields, guardField(c.Name))
	}
	if e.note != "" {
		e.fields = append(e.fields, e.note)
	}
	_, err := e.out.WriteString(byteOrderMark)
	err = errors.Join(err, e.csv.Write(e.fields))
	clear(e.fields)
	return err
}

func (e *csvEncoder) row(cells []cell) error {
	for i, c := range cells {
		e.fields[i] = guardField(c.text)
	}
	if len(e.fields) == 1 && e.fields[0] == "" { // readers skip an empty line
		e.csv.Flush()
		_, err := e.out.WriteString("\"\"\n")
		return err
	}
	return e.csv.Write(e.fields)
}

func (e *csvEncoder) finish([]sheet, locale.Language) error {
	e.csv.Flush()
	return errors.Join(e.csv.Error(), e.out.Flush())
}

type csvDecoder struct {
	csv   *csv.Reader
	cells []cell
}

// newCSVDecoder reads a file that csvEncoder wrote, less the column of its note if it was cut.
func newCSVDecoder(r io.Reader) (*csvDecoder, []Column, error) {
	if _, err := io.CopyN(io.Discard, r, int64(len(byteOrderMark))); err != nil {
		return nil, nil, err
	}
	d := &csvDecoder{csv: csv.NewReader(r)}
	header, err := d.csv.Read()
	if err != nil {
		return nil, nil, err
	}
	if isCutNote(header[len(header)-1]) {
		header = header[:len(header)-1]
	}
	columns := make([]Column, len(header))
	for i, name := range header {
		columns[i].Name = unguardField(name).text
	}
	d.csv.ReuseRecord, d.cells = true, make([]cell, len(columns))
	return d, columns, nil
}

func isCutNote(text string) bool {
	return strings.HasPrefix(text, "Cut: ") || strings.HasPrefix(text, "已截断：")
}

func (d *csvDecoder) next() ([]cell, error) {
	fields, err := d.csv.Read()
	if err != nil {
		return nil, err
	}
	for i := range d.cells {
		d.cells[i] = unguardField(fields[i])
	}
	return d.cells, nil
}
