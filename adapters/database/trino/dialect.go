package trino

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

type dialect struct{ *warehouse.Standard }

var standard = &warehouse.Standard{
	Engine: "Trino",
	// EXPLAIN ANALYZE is refused, because it runs the INSERT that it explains.
	Lexer: sqltext.Syntax{Writes: []string{"analyze"}},
	Types: warehouse.TypeClasses(map[warehouse.Class]string{
		warehouse.Text:      "varchar, char, ipaddress",
		warehouse.UUID:      "uuid",
		warehouse.Integer:   "tinyint, smallint, integer, bigint",
		warehouse.Decimal:   "decimal, number",
		warehouse.Float:     "real, double",
		warehouse.Bool:      "boolean",
		warehouse.Date:      "date",
		warehouse.Timestamp: "timestamp",
		warehouse.Binary:    "varbinary",
	}),
	LengthSQL:  "length(%s)",
	CodeAtSQL:  "codepoint(CAST(substr(%s, %d, 1) || ' ' AS varchar(1)))",
	NaNSQL:     "is_nan(%s)",
	CountIfSQL: "count_if(%s)",
}

// regexFlavor suits both libraries that a cluster may use, Joni and RE2J.
var regexFlavor = regex.Flavor{
	Engine: "Trino", Begin: `\A`, End: `\z`, Group: "(?:", Any: `[\s\S]`, Lookaround: true,
	Rune: func(r rune, _ bool) string {
		switch {
		case regex.IsPunctuation(r):
			return `\` + string(r)
		case r <= unicode.MaxASCII:
			return fmt.Sprintf(`\x%02x`, r)
		case unicode.Is(unicode.Cs, r):
			return ""
		}
		return string(r)
	},
}

func (d dialect) Class(typeName string) warehouse.Class {
	class := d.Standard.Class(typeName)
	if class == warehouse.Timestamp && strings.HasSuffix(strings.ToLower(typeName), "with time zone") {
		return warehouse.Instant
	}
	return class
}

func (d dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	switch {
	case c.Class.IsText():
		c.SQL, c.Type = d.Exact(c), "varchar"
	case c.Class == warehouse.Instant: // Trino sends a local time and a zone's name, which is ambiguous when the clocks go back
		c.SQL = "(" + c.SQL + " AT TIME ZONE 'UTC')"
	}
	return c, c.Class.Family() == family
}

func (dialect) Exact(c warehouse.Column) string {
	switch c.TypeWord() {
	case "uuid", "ipaddress":
		return "CAST(" + c.SQL + " AS varchar)"
	case "char": // the padding is not part of the value
		return "rtrim(CAST(" + c.SQL + " AS varchar), ' ')"
	}
	return c.SQL
}

func (d dialect) Literal(v warehouse.Value, c warehouse.Column) string {
	const bigintDigits = 18
	switch {
	case v.Class.IsNumber() && c.TypeWord() == "real":
		return "REAL '" + v.Raw() + "'"
	case v.Class.IsNumber() && c.Class == warehouse.Float:
		return "DOUBLE '" + v.Raw() + "'"
	case v.Class.IsNumber() && len(v.Raw()) > bigintDigits:
		return "DECIMAL '" + v.Raw() + "'"
	}
	return d.Standard.Literal(v, c)
}

var averageFunction = regexp.MustCompile(`^avg$`)

// Measure gives an average of exact numbers at least 12 decimals, where Trino would round it to
// the scale of its argument. Dividing by one does that, and also suits floats and intervals.
func (d dialect) Measure(sql string) string {
	o := d.Syntax().Outline(sql)
	var edits []sqltext.Edit
	for _, call := range o.AggregateCalls(averageFunction) {
		call.Text = call.On("(" + call.Arguments[0] + ") / DECIMAL '1.000000000000'")
		edits = append(edits, call.Edit)
	}
	return o.Apply(edits)
}

func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	pattern, err := re.Translate(regexFlavor)
	return "regexp_like(" + c.SQL + ", " + warehouse.TextLiteral(d, pattern) + ")", err
}

func (d dialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	return base.DescribeWith(ctx, q, d, "DESCRIBE", name.Map(strings.ToLower))
}

func (d dialect) TablesQuery(schema warehouse.Name) string { return base.ShowTables(d, schema) }
