package sqlite

import (
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// dialect allows for cells that hold any type, whatever their column declares.
type dialect struct {
	*warehouse.Standard
	zone *time.Location
}

var standard = &warehouse.Standard{
	Engine: "SQLite",
	Lexer:  sqltext.Syntax{Backticks: true, Brackets: true},
	// If no column has a name in double quotes, SQLite takes it for a string. Backticks avoid that.
	OpenQuote:           "`",
	CloseQuote:          "`",
	LengthSQL:           "length(%s)",
	BlankSQL:            "length(ltrim(%s, '%s')) = 0",
	CodeAtSQL:           "unicode(substr(%s, %d, 1))",
	TruncateToMinuteSQL: "substr(%s, 1, 16)",
	RandomSQL:           "((random() & 4294967295) / 4294967296.0)",
	CountIfSQL:          "count(*) FILTER (WHERE %s)",
}

// classes lists the words to look for in a declared type, in order. SQLite chooses a column's
// affinity in a similar way.
var classes = []struct {
	word  string
	class warehouse.Class
}{
	{"int", warehouse.Integer}, {"char", warehouse.Text}, {"clob", warehouse.Text}, {"text", warehouse.Text},
	{"blob", warehouse.Binary}, {"real", warehouse.Float}, {"float", warehouse.Float}, {"double", warehouse.Float},
	{"num", warehouse.Decimal}, {"dec", warehouse.Decimal}, {"bool", warehouse.Bool},
	{"datetime", warehouse.Timestamp}, {"timestamp", warehouse.Timestamp}, {"date", warehouse.Date},
}

func (dialect) Class(typeName string) warehouse.Class {
	typeName = strings.ToLower(typeName)
	for _, c := range classes {
		if strings.Contains(typeName, c.word) {
			return c.class
		}
	}
	return warehouse.Null
}

// FloatBits counts a DECIMAL column too, since SQLite keeps any number with a fraction as a float.
func (dialect) FloatBits(c warehouse.Column) int {
	if c.Class == warehouse.Float || c.Class == warehouse.Decimal || c.Class == warehouse.Null {
		return 64
	}
	return 0
}

func (dialect) GroupsLoosely() bool { return true }

func (d dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	// CREATE TABLE AS declares NUM for a column that was DATE or TIMESTAMP.
	untyped := c.Class == warehouse.Null || c.Type == "NUM"
	switch {
	case family == warehouse.Timestamp && (untyped || c.Class.IsTime() || c.Class == warehouse.Text):
		// SQLite stores times as text. If a text column holds anything else, the query fails.
		c.SQL = fmt.Sprintf("sluice_time(%s, %s, %t)", c.SQL, warehouse.TextLiteral(d, d.zone.String()), !c.Class.IsTime())
		c.Class = warehouse.Instant
	case c.Class != warehouse.Null:
	case family == warehouse.Text:
		c.SQL, c.Class = "CAST("+c.SQL+" AS TEXT)", family
	default:
		c.Class = family
	}
	return c, c.Class.Family() == family
}

func (dialect) Exact(c warehouse.Column) string { return c.SQL + " COLLATE BINARY" }

func (d dialect) Literal(v warehouse.Value, c warehouse.Column) string {
	if t, ok := v.Time(d.zone); v.Class.IsTime() && ok {
		return warehouse.StringLiteral(t.UTC().Format(timeLayout))
	}
	if v.Class == warehouse.Bool {
		return v.Digit()
	}
	return d.Standard.Literal(v, c)
}

func (dialect) BytesLiteral(data []byte) string { return fmt.Sprintf("X'%x'", data) }

func (dialect) NaN(c warehouse.Column) string {
	if c.Class.IsTime() {
		return c.SQL + " IS NULL"
	}
	return c.SQL + " >= ''" // any text or blob sorts after every number
}

func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	return c.SQL + " REGEXP " + warehouse.TextLiteral(d, re.String()), nil
}

// Among uses IN, which SQLite runs faster than EXISTS.
func (dialect) Among(keys []string, query string) string { return base.InSubquery(keys, "IN", query) }

func (dialect) NotAmong(keys []string, query string) string {
	return base.InSubquery(keys, "NOT IN", query)
}
