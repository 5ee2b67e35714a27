package export

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

// part is the first rows of a file that a Writer made.
type part struct {
	path string
	sheet
}

func formatOf(path string) Format { return Format(strings.TrimPrefix(filepath.Ext(path), ".")) }

// rewrite copies parts into one file, which appears at its path whole or not at all.
func rewrite(path string, parts []part, l locale.Language) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	out := newEncoder(formatOf(path), file, parts[0].cutNote(l))
	sheets := make([]sheet, len(parts))
	for i, p := range parts {
		copied, err := p.copyTo(out)
		if err == nil && copied < p.rows {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return fmt.Errorf("copy %s: %w", filepath.Base(p.path), err)
		}
		sheets[i] = p.sheet
	}
	if err := errors.Join(out.finish(sheets, l), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// copyTo adds the part to a file as a sheet, and returns how many rows it copied.
func (p part) copyTo(out encoder) (int64, error) {
	if workbook, ok := out.(*xlsxEncoder); ok && formatOf(p.path) == XLSX {
		return workbook.copySheet(p.path, func(copied int64) bool { return copied < p.rows })
	}
	var copied int64
	err := readCSV(p.path, out.begin, func(cells []cell) (bool, error) {
		if copied == p.rows {
			return false, nil
		}
		copied++
		return true, out.row(cells)
	})
	return copied, err
}

// copySheet adds the first sheet of a workbook that an xlsxEncoder wrote, for as long as wantMore
// says so, and returns how many rows it copied. The XML is copied as it is, which keeps each
// cell's type and style and needs no parsing.
func (e *xlsxEncoder) copySheet(path string, wantMore func(copied int64) bool) (int64, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return 0, err
	}
	defer archive.Close()
	source, err := archive.Open(sheetPath(1))
	if err != nil {
		return 0, err
	}
	if err := errors.Join(e.nextSheet(), e.createSheet()); err != nil {
		return 0, err
	}
	rows := bufio.NewScanner(source)
	rows.Buffer(nil, math.MaxInt)
	rows.Split(splitRows)
	for (e.rows == 0 || wantMore(int64(e.rows-1))) && rows.Scan() {
		if e.rows == 0 { // the start of the sheet, up to the end of its header
			e.letters = columnLetters(bytes.Count(rows.Bytes(), []byte("<c ")))
		}
		e.rows++
		if _, err := e.part.Write(rows.Bytes()); err != nil {
			return 0, err
		}
	}
	if e.rows == 0 {
		return 0, cmp.Or(rows.Err(), errors.New("the sheet has no header"))
	}
	return int64(e.rows - 1), rows.Err()
}

// splitRows cuts a sheet after each row. No text can look like the end of one, since < is escaped.
func splitRows(data []byte, _ bool) (int, []byte, error) {
	at := bytes.Index(data, []byte(rowEndXML))
	if at < 0 {
		return 0, nil, nil
	}
	end := at + len(rowEndXML)
	return end, data[:end], nil
}
