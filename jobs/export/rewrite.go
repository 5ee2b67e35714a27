package export

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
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

// decoder reads such a file back. The cells last until the next call.
type decoder interface {
	next() ([]cell, error)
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
	var out encoder = newXLSXEncoder(file)
	if formatOf(path) == CSV {
		out = newCSVEncoder(file, parts[0].cutNote(l))
	}
	sheets := make([]sheet, len(parts))
	for i, p := range parts {
		if err := p.copyTo(out); err != nil {
			return fmt.Errorf("copy %s: %w", filepath.Base(p.path), err)
		}
		sheets[i] = p.sheet
	}
	if err := errors.Join(out.finish(sheets, l), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (p part) copyTo(out encoder) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	in, columns, err := newDecoder(file)
	if err != nil {
		return err
	}
	err = out.begin(columns)
	for n := int64(0); n < p.rows && err == nil; n++ {
		var cells []cell
		if cells, err = in.next(); err == nil {
			err = out.row(cells)
		}
	}
	return err
}

// xlsxDecoder relies on what xlsxEncoder does: it leaves no cell out, and shares no strings.
type xlsxDecoder struct {
	xml    *xml.Decoder
	cells  []cell
	styles []string
}

func newXLSXDecoder(file *os.File) (*xlsxDecoder, []Column, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return nil, nil, err
	}
	rows, err := archive.Open(sheetPath(1))
	if err != nil {
		return nil, nil, err
	}
	d := &xlsxDecoder{xml: xml.NewDecoder(rows)}
	header, err := d.next()
	columns := make([]Column, len(header))
	for i, c := range header {
		columns[i] = Column{Name: c.text, Offending: d.styles[i] == string(rune(styleOffendingHeader))}
	}
	return d, columns, err
}

func (d *xlsxDecoder) next() ([]cell, error) {
	d.cells, d.styles = d.cells[:0], d.styles[:0]
	inside := ""
	for {
		token, err := d.xml.RawToken()
		switch t := token.(type) {
		case nil:
			return nil, err
		case xml.StartElement:
			if inside = t.Name.Local; inside == "c" && len(t.Attr) > 1 {
				d.cells, d.styles = append(d.cells, cell{}), append(d.styles, t.Attr[1].Value)
			}
		case xml.CharData:
			if len(d.cells) > 0 {
				d.cells[len(d.cells)-1] = cell{unescape(string(t)), inside == "v"}
			}
		case xml.EndElement:
			if t.Name.Local == "row" {
				return d.cells, nil
			}
		}
	}
}
