package database

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

type trinoDialect struct{ warehouse.Standard }

var trinoClasses = classes(map[warehouse.Class]string{
	warehouse.Text:      "varchar char ipaddress",
	warehouse.UUID:      "uuid",
	warehouse.Integer:   "tinyint smallint integer bigint",
	warehouse.Decimal:   "decimal number",
	warehouse.Float:     "real double",
	warehouse.Bool:      "boolean",
	warehouse.Date:      "date",
	warehouse.Timestamp: "timestamp",
	warehouse.Binary:    "varbinary",
})

// trinoRegex suits both libraries that a cluster may use, Joni and RE2J.
var trinoRegex = warehouse.Flavor{
	Engine: "Trino", Begin: `\A`, End: `\z`, Group: "(?:", Any: `[\s\S]`, Lookaround: true,
	Rune: func(r rune, _ bool) string {
		switch {
		case warehouse.IsPunctuation(r):
			return `\` + string(r)
		case r <= unicode.MaxASCII:
			return fmt.Sprintf(`\x%02x`, r)
		case unicode.Is(unicode.Cs, r):
			return ""
		}
		return string(r)
	},
}

func (trinoDialect) Name() string { return "Trino" }

// Syntax refuses EXPLAIN ANALYZE, which runs the INSERT that it explains.
func (trinoDialect) Syntax() warehouse.Syntax { return warehouse.Syntax{Writes: []string{"analyze"}} }

func (trinoDialect) Class(typeName string) warehouse.Class {
	class := classOf(trinoClasses, typeName)
	if class == warehouse.Timestamp && strings.HasSuffix(strings.ToLower(typeName), "with time zone") {
		return warehouse.Instant
	}
	return class
}

func (d trinoDialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	switch {
	case c.Class.IsText():
		c.SQL, c.Type = d.Exact(c), "varchar"
	case c.Class == warehouse.Instant: // Trino sends a wall clock and a zone's name, and in autumn that may be two moments
		c.SQL = "(" + c.SQL + " AT TIME ZONE 'UTC')"
	}
	return c, c.Class.Family() == family
}

func (trinoDialect) Exact(c warehouse.Column) string {
	switch firstWord(c.Type) {
	case "uuid", "ipaddress":
		return "CAST(" + c.SQL + " AS varchar)"
	case "char": // its padding is no part of the value
		return "rtrim(CAST(" + c.SQL + " AS varchar), ' ')"
	}
	return c.SQL
}

func (d trinoDialect) Literal(v warehouse.Value, c warehouse.Column) string {
	const bigintDigits = 18
	switch {
	case v.Class.IsNumber() && firstWord(c.Type) == "real":
		return "REAL '" + v.Raw() + "'"
	case v.Class.IsNumber() && c.Class == warehouse.Float:
		return "DOUBLE '" + v.Raw() + "'"
	case v.Class.IsNumber() && len(v.Raw()) > bigintDigits:
		return "DECIMAL '" + v.Raw() + "'"
	}
	return d.Standard.Literal(v, c)
}

var trinoAverage = regexp.MustCompile(`^avg$`)

// Measure gives an average of exact numbers at least 12 decimals, where Trino would round it to
// the scale of its argument. Dividing by one does that, and also suits floats and intervals.
func (d trinoDialect) Measure(sql string) string {
	o := d.Syntax().Outline(sql)
	var edits []warehouse.Edit
	for _, call := range aggregateCalls(o, trinoAverage) {
		edits = append(edits, warehouse.Edit{First: call.first, Last: call.last, Text: call.on("(" + call.arguments[0] + ") / DECIMAL '1.000000000000'")})
	}
	return o.Apply(edits)
}

func (trinoDialect) NaN(c warehouse.Column) string {
	if c.Class == warehouse.Float {
		return "is_nan(" + c.SQL + ")"
	}
	return ""
}

func (trinoDialect) Length(c warehouse.Column) string { return "length(" + c.SQL + ")" }

func (d trinoDialect) Blank(c warehouse.Column) string {
	return "ltrim(" + c.SQL + ", " + warehouse.TextLiteral(d, warehouse.Spaces) + ") = ''"
}

func (d trinoDialect) Match(c warehouse.Column, re *warehouse.Regex) (string, error) {
	pattern, err := re.Translate(trinoRegex)
	return "regexp_like(" + c.SQL + ", " + warehouse.TextLiteral(d, pattern) + ")", err
}

func (trinoDialect) CodeAt(c warehouse.Column, position int) string {
	return fmt.Sprintf("codepoint(CAST(substr(%s, %d, 1) || ' ' AS varchar(1)))", c.SQL, position)
}

func (trinoDialect) CountIf(condition string) string { return "count_if(" + condition + ")" }

func (d trinoDialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	return describeBy(ctx, q, d, "DESCRIBE", name.Map(strings.ToLower))
}

func (d trinoDialect) Tables(ctx context.Context, q warehouse.Querier, schema warehouse.Name) ([]string, error) {
	return showTables(ctx, q, d, schema)
}
