package export

import (
	"bytes"

	"github.com/xuri/excelize/v2"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Sample is the first rows of a file that a Writer made, masked as they are in it.
type Sample struct {
	Columns []Column
	Rows    [][]string
	More    bool // the file goes on
}

// Preview reads a file's first rows. It stops at maxRows, or once it has maxCells cells.
func Preview(path string, maxRows, maxCells int) (Sample, error) {
	full := func(rows, columns int) bool { return rows >= maxRows || rows*columns >= maxCells }
	if formatOf(path) == CSV {
		return previewCSV(path, full)
	}
	return previewWorkbook(path, full)
}

func previewCSV(path string, full func(rows, columns int) bool) (Sample, error) {
	var s Sample
	onHeader := func(columns []Column) error {
		s.Columns = columns
		return nil
	}
	err := readCSV(path, onHeader, func(cells []cell) (bool, error) {
		s.More = full(len(s.Rows), len(cells))
		if !s.More {
			row := make([]string, len(cells))
			for i, c := range cells {
				row[i] = c.text
			}
			s.Rows = append(s.Rows, row)
		}
		return !s.More, nil
	})
	return s, err
}

// previewWorkbook gives excelize a copy with only the first rows, because it loads a whole
// sheet to tell a cell's style.
func previewWorkbook(path string, full func(rows, columns int) bool) (Sample, error) {
	var short bytes.Buffer
	out := newXLSXEncoder(&short)
	// One row more than fits shows that the file goes on.
	copied, err := out.copySheet(path, func(copied int64) bool { return copied == 0 || !full(int(copied)-1, len(out.letters)) })
	if err != nil {
		return Sample{}, err
	}
	if err := out.finish([]sheet{{}}, locale.English); err != nil {
		return Sample{}, err
	}
	workbook, err := excelize.OpenReader(&short)
	if err != nil {
		return Sample{}, err
	}
	defer workbook.Close()
	name := workbook.GetSheetName(0)
	texts, err := workbook.GetRows(name, excelize.Options{RawCellValue: true})
	if err != nil {
		return Sample{}, err
	}
	// excelize leaves out empty cells at the end of a row, and empty rows at the end of the sheet.
	rows := make([][]string, 1+copied)
	for i := range rows {
		rows[i] = make([]string, len(out.letters))
		if i < len(texts) {
			copy(rows[i], texts[i])
		}
	}
	s := Sample{Rows: rows[1:], More: copied > 0 && full(int(copied)-1, len(out.letters))}
	if s.More {
		s.Rows = s.Rows[:copied-1]
	}
	for i, heading := range rows[0] {
		style, err := workbook.GetCellStyle(name, out.letters[i]+"1")
		if err != nil {
			return Sample{}, err
		}
		s.Columns = append(s.Columns, Column{Name: heading, Offending: style == styleOffendingHeader})
	}
	return s, nil
}
