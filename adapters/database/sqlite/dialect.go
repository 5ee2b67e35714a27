package sqlite

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// dialect minds that a cell may hold anything, whatever its column declares.
type dialect struct {
	warehouse.InSubquery
	zone *time.Location
}

func (dialect) Name() string { return "SQLite" }

func (dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{Backticks: true, Brackets: true}
}

// Quote uses backticks, which never turn into a string when there is no such column.
func (dialect) Quote(name string) string { return warehouse.Enclose("`", name, "`") }

// classes finds a word in a declared type, much as SQLite chooses an affinity.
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
		// Text is where SQLite keeps times, but other text is a column of the wrong type.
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
		return warehouse.Enclose("'", t.UTC().Format(timeLayout), "'")
	}
	if v.Class == warehouse.Bool {
		return map[string]string{"true": "1", "false": "0"}[v.Raw()]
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

func (dialect) Length(c warehouse.Column) string { return "length(" + c.SQL + ")" }

func (d dialect) Blank(c warehouse.Column) string {
	return "length(ltrim(" + c.SQL + ", " + warehouse.TextLiteral(d, warehouse.Spaces) + ")) = 0"
}

func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	return c.SQL + " REGEXP " + warehouse.TextLiteral(d, re.String()), nil
}

func (dialect) CodeAt(c warehouse.Column, position int) string {
	return fmt.Sprintf("unicode(substr(%s, %d, 1))", c.SQL, position)
}

func (dialect) Random() string { return "((random() & 4294967295) / 4294967296.0)" }

func (dialect) CountIf(condition string) string {
	return "count(*) FILTER (WHERE " + condition + ")"
}

func (d dialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	return warehouse.Probe(ctx, q, d, name)
}

func (d dialect) Tables(ctx context.Context, q warehouse.Querier, schema warehouse.Name) ([]string, error) {
	catalog := append(schema[:len(schema):len(schema)], "sqlite_master")
	return warehouse.Names(ctx, q, "SELECT name FROM "+catalog.SQL(d)+
		` WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY 1`)
}
