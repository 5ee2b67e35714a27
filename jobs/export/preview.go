package export

import (
	"errors"
	"io"
	"os"
)

// Sample is the first rows of a file that a Writer made, masked as they are in it.
type Sample struct {
	Columns []Column
	Rows    [][]string
	More    bool // the file goes on
}

// Preview reads a file's first rows: up to so many, and until they hold so many cells.
func Preview(path string, maxRows, maxCells int) (s Sample, err error) {
	file, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	var in decoder
	for in, s.Columns, err = newDecoder(file); err == nil && !s.More; {
		var cells []cell
		if cells, err = in.next(); err != nil {
			break
		}
		if s.More = len(s.Rows) == maxRows || len(s.Rows)*len(cells) >= maxCells; !s.More {
			row := make([]string, len(cells))
			for i, c := range cells {
				row[i] = c.text
			}
			s.Rows = append(s.Rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return s, err
}

func newDecoder(file *os.File) (decoder, []Column, error) {
	if formatOf(file.Name()) == CSV {
		return newCSVDecoder(file)
	}
	return newXLSXDecoder(file)
}
