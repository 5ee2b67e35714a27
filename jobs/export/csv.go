package export

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"os"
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

// readCSV reads a file that csvEncoder wrote, without the column of its note if it was cut.
// It stops when onRow returns false. The cells are valid only during that call.
func readCSV(path string, onHeader func([]Column) error, onRow func([]cell) (bool, error)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(int64(len(byteOrderMark)), io.SeekStart); err != nil {
		return err
	}
	reader := csv.NewReader(file)
	reader.ReuseRecord = true
	header, err := reader.Read()
	if err != nil {
		return err
	}
	if isCutNote(header[len(header)-1]) {
		header = header[:len(header)-1]
	}
	columns := make([]Column, len(header))
	for i, name := range header {
		columns[i].Name = unguardField(name).text
	}
	err = onHeader(columns)
	cells := make([]cell, len(columns))
	for more := true; more && err == nil; {
		var fields []string
		if fields, err = reader.Read(); err != nil {
			break
		}
		for i := range cells {
			cells[i] = unguardField(fields[i])
		}
		more, err = onRow(cells)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// isCutNote recognises a note by its prefix, which is part of the file's format.
func isCutNote(heading string) bool {
	return strings.HasPrefix(heading, cutPrefix(locale.English)) || strings.HasPrefix(heading, cutPrefix(locale.Chinese))
}

func cutPrefix(l locale.Language) string { return l.Say("file:cut_prefix") }
