package export

import (
	"archive/zip"
	"compress/flate"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// xlsxEncoder writes SpreadsheetML straight into the zip stream. The spreadsheet
// libraries hold a whole compressed workbook in memory, which grows with the rows.
type xlsxEncoder struct {
	zip    *zip.Writer
	sheets int

	// The sheet being written.
	part    io.Writer // nil while its first rows are measured
	columns []Column
	letters []string
	widths  []int
	rows    int
	pending []byte
}

// The styles of a cell: indexes into cellXfs in stylesXML.
const (
	styleNumber = iota
	styleText
	styleOffendingNumber
	styleOffendingText
	styleHeader
	styleOffendingHeader
)

const (
	flushSize          = 48 << 10
	minWidth, maxWidth = 8, 50
)

func newXLSXEncoder(w io.Writer) *xlsxEncoder {
	e := &xlsxEncoder{zip: zip.NewWriter(w)}
	var deflater *flate.Writer // one for all parts: each takes a megabyte
	e.zip.RegisterCompressor(zip.Deflate, func(out io.Writer) (_ io.WriteCloser, err error) {
		if deflater == nil {
			deflater, err = flate.NewWriter(out, flate.BestSpeed)
		} else {
			deflater.Reset(out)
		}
		return deflater, err
	})
	return e
}

func (e *xlsxEncoder) create(name string) (io.Writer, error) {
	return e.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
}

func (e *xlsxEncoder) put(name, xml string) error {
	w, err := e.create(name)
	if err == nil {
		_, err = io.WriteString(w, xmlHeader+xml)
	}
	return err
}

func sheetPath(number int) string { return fmt.Sprintf("xl/worksheets/sheet%d.xml", number) }

func (e *xlsxEncoder) nextSheet() error {
	err := e.endSheet()
	e.sheets++
	e.part = nil
	e.rows = 0
	return err
}

func (e *xlsxEncoder) begin(columns []Column) error {
	if err := e.nextSheet(); err != nil {
		return err
	}
	e.columns = columns
	e.letters = columnLetters(len(columns))
	e.widths = make([]int, len(columns))
	header := make([]cell, len(columns))
	for i, c := range columns {
		header[i].text = c.Name
	}
	return e.row(header)
}

// columnLetters returns the names of a sheet's first columns: A, B and so on.
func columnLetters(count int) []string {
	letters := make([]string, count)
	for i := range letters {
		letters[i], _ = excelize.ColumnNumberToName(i + 1) // no database returns more columns than Excel holds
	}
	return letters
}

func (e *xlsxEncoder) row(cells []cell) error {
	e.rows++
	number := strconv.Itoa(e.rows)
	b := appendAll(e.pending, `<row r="`, number, `">`)
	for i, c := range cells {
		if e.part == nil {
			// A Chinese character takes three bytes and two columns.
			e.widths[i] = max(e.widths[i], (len(c.text)+utf8.RuneCountInString(c.text))/2)
		}
		b = append(appendAll(b, `<c r="`, e.letters[i], number, `" s="`), '0'+e.style(i, c))
		switch {
		case c.text == "":
			b = append(b, `"/>`...)
		case c.number:
			b = appendAll(b, `"><v>`, c.text, `</v></c>`)
		case c.text[0] <= ' ' || c.text[len(c.text)-1] <= ' ':
			b = append(appendEscaped(append(b, `" t="inlineStr"><is><t xml:space="preserve">`...), c.text), `</t></is></c>`...)
		default:
			b = append(appendEscaped(append(b, `" t="inlineStr"><is><t>`...), c.text), `</t></is></c>`...)
		}
	}
	e.pending = append(b, rowEndXML...)
	if len(e.pending) < flushSize {
		return nil
	}
	return e.flush()
}

func (e *xlsxEncoder) style(column int, c cell) byte {
	plain, offending := byte(styleText), byte(styleOffendingText)
	if e.rows == 1 {
		plain, offending = styleHeader, styleOffendingHeader
	} else if c.number {
		plain, offending = styleNumber, styleOffendingNumber
	}
	if e.columns[column].Offending {
		return offending
	}
	return plain
}

func (e *xlsxEncoder) flush() (err error) {
	if e.part == nil {
		if err := e.openSheet(); err != nil {
			return err
		}
	}
	_, err = e.part.Write(e.pending)
	e.pending = e.pending[:0]
	return err
}

func (e *xlsxEncoder) createSheet() (err error) {
	if e.sheets == 1 { // tools that guess a file's type look at its first part
		if err := e.put("_rels/.rels", packageRelationsXML); err != nil {
			return err
		}
	}
	e.part, err = e.create(sheetPath(e.sheets))
	return err
}

// openSheet writes what comes before the rows, now that the first rows have given the columns' widths.
func (e *xlsxEncoder) openSheet() error {
	if err := e.createSheet(); err != nil {
		return err
	}
	head := []byte(xmlHeader + sheetStartXML)
	for i, width := range e.widths {
		head = fmt.Appendf(head, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(max(width, minWidth), maxWidth)+3)
	}
	_, err := e.part.Write(append(head, `</cols><sheetData>`...))
	return err
}

func (e *xlsxEncoder) endSheet() error {
	if e.sheets == 0 {
		return nil
	}
	e.pending = fmt.Appendf(e.pending, sheetEndXML, e.letters[len(e.letters)-1], e.rows)
	return e.flush()
}

func appendAll(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(b, text...)
	}
	return b
}

// appendEscaped escapes text for XML. Characters that XML cannot hold are written in the format's
// own _xHHHH_ form, and so is the underscore of a text that looks like that form.
func appendEscaped(b []byte, text string) []byte {
	for i, r := range text {
		switch {
		case r == '<' || r == '>' || r == '&' || r == '"' || r == '\r':
			b = append(b, '&', '#', byte('0'+r/10), byte('0'+r%10), ';') // each has a code of two digits
		case r < ' ' && r != '\t' && r != '\n' || r == 0xFFFE || r == 0xFFFF || r == '_' && startsEscape(text[i:]):
			b = fmt.Appendf(b, "_x%04X_", r)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return b
}

const escapeLength = len("_x0000_")

func startsEscape(text string) bool {
	return len(text) >= escapeLength && text[:2] == "_x" && text[6] == '_' && strings.Trim(text[2:6], "0123456789abcdefABCDEF") == ""
}
