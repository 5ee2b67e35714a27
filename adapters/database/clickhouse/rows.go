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

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// resultRows reads the format TabSeparatedWithNamesAndTypes.
type resultRows struct {
	body    *bufio.Reader
	framed  bool // the server sets an error apart from the rows before it
	zone    *time.Location
	zones   []*time.Location // in which each column's times are printed
	columns []warehouse.Column
	values  []warehouse.Value
	ended   bool
	err     error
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
		c := warehouse.Column{Name: unescaper.Replace(name), Type: bareType(typeName), Class: dialect{}.Class(typeName)}
		printed := serverZone
		if quoted := strings.Split(typeName, "'"); c.Class == warehouse.Instant && len(quoted) == 3 {
			var err error
			if printed, err = time.LoadLocation(quoted[1]); err != nil {
				return nil, err
			}
		}
		r.columns, r.zones = append(r.columns, c), append(r.zones, printed)
	}
	r.values = make([]warehouse.Value, len(names))
	return r, nil
}

// line returns the next line's fields, or nil at the end. A query that fails after
// its first rows has already been answered with 200, so its error stands among them.
func (r *resultRows) line() []string {
	if r.ended || r.err != nil {
		return nil
	}
	line, err := r.body.ReadString('\n')
	switch {
	// A carriage return in a value is escaped.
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

func (r *resultRows) Columns() []warehouse.Column { return r.columns }
func (r *resultRows) Values() []warehouse.Value   { return r.values }

func (r *resultRows) Next() bool {
	fields := r.line()
	if fields == nil {
		return false
	}
	if len(fields) != len(r.columns) {
		r.err = errors.New("the answer has a line that is not a row; if the query has WITH TOTALS, remove it")
		return false
	}
	for i, field := range fields {
		r.values[i] = r.value(field, i)
	}
	return true
}

func (r *resultRows) value(field string, column int) warehouse.Value {
	if field == `\N` {
		return warehouse.Value{}
	}
	v := warehouse.NewValue(r.columns[column].Class, field)
	switch v.Class {
	case warehouse.Text:
		v = warehouse.NewValue(v.Class, unescaper.Replace(field))
		if strings.HasPrefix(r.columns[column].Type, "FixedString") {
			v = warehouse.NewValue(v.Class, strings.TrimRight(v.Raw(), "\x00"))
		}
	case warehouse.Other:
		return warehouse.NewValue(v.Class, otherValue(field, r.columns[column].Type))
	case warehouse.Float:
		if f, err := strconv.ParseFloat(strings.Replace(field, "-nan", "nan", 1), 64); err == nil {
			return warehouse.FloatValue(f, 64)
		}
	case warehouse.Instant:
		if t, ok := v.Time(r.zones[column]); ok {
			return warehouse.TimeValue(t.In(r.zone), warehouse.Instant)
		}
	}
	return v
}

// otherValue reads a value of a type that has no class of its own. An array, tuple or
// map has no escapes but those within its own quotes, and stays as it is.
func otherValue(field, typeName string) string {
	switch name, _, _ := strings.Cut(typeName, "("); {
	case name == "JSON" || name == "Variant" || name == "Dynamic":
		return unescaper.Replace(field)
	case name == "Time64" && strings.Contains(field, "."): // other engines print no trailing zeros
		return strings.TrimSuffix(strings.TrimRight(field, "0"), ".")
	}
	return field
}
