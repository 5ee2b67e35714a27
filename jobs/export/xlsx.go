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
	styleNumber = '0' + iota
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

func (e *xlsxEncoder) begin(columns []Column) error {
	if err := e.endSheet(); err != nil {
		return err
	}
	e.sheets++
	e.part, e.columns, e.rows = nil, columns, 0
	e.letters, e.widths = make([]string, len(columns)), make([]int, len(columns))
	header := make([]cell, len(columns))
	for i, c := range columns {
		e.letters[i], header[i].text = columnLetters(i), c.Name
	}
	return e.row(header)
}

func columnLetters(index int) string {
	last := string(rune('A' + index%26))
	if index < 26 {
		return last
	}
	return columnLetters(index/26-1) + last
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
		b = append(appendAll(b, `<c r="`, e.letters[i], number, `" s="`), e.style(i, c))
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
	e.pending = append(b, `</row>`...)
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

// openSheet writes what precedes the rows, now that the first of them have given the widths.
func (e *xlsxEncoder) openSheet() (err error) {
	if e.sheets == 1 { // tools that guess a file's type look at its first part
		if err := e.put("_rels/.rels", packageRelationsXML); err != nil {
			return err
		}
	}
	if e.part, err = e.create(sheetPath(e.sheets)); err != nil {
		return err
	}
	head := []byte(xmlHeader + sheetStartXML)
	for i, width := range e.widths {
		head = fmt.Appendf(head, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(max(width, minWidth), maxWidth)+3)
	}
	_, err = e.part.Write(append(head, `</cols><sheetData>`...))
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

// appendEscaped writes text for XML. What XML cannot hold takes the format's own
// _xHHHH_ form, as does the underscore of a text that looks like that form.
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

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var out []byte
	for text != "" {
		if startsEscape(text) {
			r, _ := strconv.ParseUint(text[2:6], 16, 16)
			out, text = utf8.AppendRune(out, rune(r)), text[escapeLength:]
		} else {
			out, text = append(out, text[0]), text[1:]
		}
	}
	return string(out)
}
