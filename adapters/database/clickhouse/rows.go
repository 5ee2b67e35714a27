package clickhouse

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// resultRows reads the format TabSeparatedWithNamesAndTypes.
type resultRows struct {
	base.Row
	body   *bufio.Reader
	framed bool // the server marks where an error starts in the result
	zone   *time.Location
	zones  []*time.Location // in which each column's times are printed
	ended  bool
	err    error
}

var (
	unescaper     = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\b`, "\b", `\f`, "\f", `\'`, "'")
	exceptionLine = regexp.MustCompile(`^Code: \d+[.,] [^\t]*(?:DB|Poco|std)::\w*[Ee]xception`)
)

func newResultRows(response *http.Response, serverZone, zone *time.Location) (*resultRows, error) {
	r := &resultRows{body: bufio.NewReaderSize(response.Body, 64<<10), framed: response.Header.Get("X-ClickHouse-Exception-Tag") != "", zone: zone}
	names, types := r.line(), r.line()
	if r.err != nil {
		return nil, r.err
	}
	if format := response.Header.Get("X-ClickHouse-Format"); len(names) == 0 || len(types) != len(names) || format != "" && !strings.HasSuffix(format, "WithNamesAndTypes") {
		return nil, errors.New("the answer is not a table; if the query has a FORMAT clause, remove it")
	}
	for i, name := range names {
		typeName := unescaper.Replace(types[i])
		r.AddColumn(unescaper.Replace(name), bareType(typeName), dialect{Standard: standard})
		printed := serverZone
		if quoted := strings.Split(typeName, "'"); r.Header[i].Class == warehouse.Instant && len(quoted) == 3 {
			var err error
			if printed, err = time.LoadLocation(quoted[1]); err != nil {
				return nil, err
			}
		}
		r.zones = append(r.zones, printed)
	}
	return r, nil
}

// line returns the fields of the next line, or nil at the end. If a query fails after its first
// rows, the status 200 has already been sent, so the error follows the rows in the body.
func (r *resultRows) line() []string {
	if r.ended || r.err != nil {
		return nil
	}
	line, err := r.body.ReadString('\n')
	switch {
	// Only an error has a bare carriage return, because one in a value is escaped.
	case strings.HasSuffix(line, "\r\n") || !r.framed && (line == "__exception__\n" || strings.HasPrefix(line, "Code: ") && exceptionLine.MatchString(line)):
		r.err = &serverError{http.StatusOK, exceptionText(io.MultiReader(strings.NewReader(line), r.body))}
	case err == nil:
		return strings.Split(line[:len(line)-1], "\t")
	case errors.Is(err, io.EOF) && line == "":
		r.ended = true
	case errors.Is(err, io.EOF):
		r.err = io.ErrUnexpectedEOF
	default:
		r.err = err
	}
	return nil
}

func (r *resultRows) Next() bool {
	fields := r.line()
	if fields == nil {
		return false
	}
	if len(fields) != len(r.Header) {
		r.err = errors.New("the answer has a line that is not a row; if the query has WITH TOTALS, remove it")
		return false
	}
	for i, field := range fields {
		r.Cells[i] = r.value(field, i)
	}
	return true
}

func (r *resultRows) value(field string, column int) warehouse.Value {
	if field == `\N` {
		return warehouse.Value{}
	}
	c := r.Header[column]
	switch c.Class {
	case warehouse.Text:
		field = unescaper.Replace(field)
		if strings.HasPrefix(c.Type, "FixedString") {
			field = strings.TrimRight(field, "\x00")
		}
	case warehouse.Other:
		// An array, tuple or map has escapes only inside its own quotes, so it stays as it is.
		switch c.TypeWord() {
		case "json", "variant", "dynamic":
			field = unescaper.Replace(field)
		case "time64":
			field = base.TrimFraction(field)
		}
	case warehouse.Float:
		if f, err := strconv.ParseFloat(strings.Replace(field, "-nan", "nan", 1), 64); err == nil {
			return warehouse.FloatValue(f, 64)
		}
	case warehouse.Instant:
		if t, ok := warehouse.NewValue(c.Class, field).Time(r.zones[column]); ok {
			return warehouse.TimeValue(t.In(r.zone), warehouse.Instant)
		}
	}
	return warehouse.NewValue(c.Class, field)
}
