package replay

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// headerWithin is how many lines may come before the header.
const headerWithin = 50

// The accepted names of the two columns, best first, without case, spaces or punctuation.
var (
	timeNames  = []string{"time", "timestamp", "datetime", "ts", "checkedat", "polledat", "date", "day", "dt", "时间", "日期"}
	countNames = []string{"rowcount", "rows", "count", "totalrows", "numrows", "tablerows", "cnt", "行数", "记录数"}
)

// row is one line of the file.
type row struct {
	line        int
	time, count string // as they were written

	// parse sets these from the texts.
	at   time.Time
	rows int64
}

// layout says which columns hold the time and the count.
type layout struct {
	separator          rune
	time, count, width int
	skip               int // how many lines come before the data
}

func readRows(text string) ([]row, error) {
	l, data, err := findLayout(text)
	if err != nil {
		return nil, err
	}
	var rows []row
	for reader := newReader(data, l.separator); ; {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", l.skip+bad.StartLine, bad.Err)
		}
		line, _ := reader.FieldPos(0)
		r := row{line: l.skip + line, time: cell(cells, l.time), count: cell(cells, l.count)}
		if startsWithDigit(r.time) && hasDigit(strings.Join(cells[min(l.width, len(cells)):], "")) {
			return nil, fmt.Errorf("line %d has more cells than the table has columns; write numbers without %q, or put them in quotes", r.line, l.separator)
		}
		if r.time != "" || r.count != "" {
			rows = append(rows, r)
		}
	}
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// cell returns a cell's text, with full-width digits and no-break spaces replaced by plain ones.
func cell(cells []string, i int) string {
	if i >= len(cells) {
		return ""
	}
	return strings.Trim(norm.NFKC.String(cells[i]), " \t\"'")
}

// findLayout finds the header, or else a first row that has only a time and a count. It also
// returns the text from the first line of data.
func findLayout(text string) (layout, string, error) {
	if strings.TrimSpace(text) == "" {
		return layout{}, "", errors.New("it is empty; it needs the columns time and row_count")
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	var headerless layout
	var headerlessData string
	for number := 0; number < headerWithin && text != ""; number++ {
		line, rest, _ := strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			cells, _ := newReader(line, separator).Read() // a line that is not CSV is not the header
			l := layout{separator, column(cells, timeNames), column(cells, countNames), len(cells), number + 1}
			if l.time >= 0 && l.count >= 0 {
				return l, rest, nil
			}
			if line == first && len(cells) == 2 && isTime(cell(cells, 0)) && startsWithDigit(cell(cells, 1)) && headerless.width == 0 {
				headerless = layout{separator, 0, 1, 2, number}
				headerlessData = text
			}
		}
		text = rest
	}
	if headerless.width == 0 {
		return layout{}, "", fmt.Errorf("it has no header with both the columns time and row_count; it begins with %s. Add a header with these two names", quote(first))
	}
	return headerless, headerlessData, nil
}

var punctuation = regexp.MustCompile(`[^\pL\d]`)

// column returns the index of the cell that has the best of the names, or -1.
func column(cells, names []string) int {
	for _, name := range names {
		if i := slices.IndexFunc(cells, func(c string) bool { return strings.EqualFold(punctuation.ReplaceAllString(c, ""), name) }); i >= 0 {
			return i
		}
	}
	return -1
}
