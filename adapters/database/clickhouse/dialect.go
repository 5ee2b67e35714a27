package clickhouse

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// dialect writes no joins, because ClickHouse fills the missing side with 0 instead of NULL.
type dialect struct {
	*warehouse.Standard
	zone *time.Location
	old  bool // the server is from before firstModernVersion
}

var standard = &warehouse.Standard{
	Engine: "ClickHouse",
	Lexer:  sqltext.Syntax{Backslash: true, Backticks: true, EscapedTicks: true, DollarQuotes: true, HashComments: true, NestedComments: true},
	Types: warehouse.TypeClasses(map[warehouse.Class]string{
		warehouse.Text:    "string, fixedstring, enum8, enum16, ipv4, ipv6",
		warehouse.UUID:    "uuid",
		warehouse.Integer: "int8, int16, int32, int64, int128, int256, uint8, uint16, uint32, uint64, uint128, uint256",
		warehouse.Decimal: "decimal",
		warehouse.Float:   "float32, float64",
		warehouse.Bool:    "bool",
		warehouse.Date:    "date, date32",
		warehouse.Instant: "datetime, datetime64",
	}),
	LengthSQL:           "lengthUTF8(%s)",
	CodeAtSQL:           "reinterpretAsUInt8(substringUTF8(%s, %d, 1))",
	NaNSQL:              "isNaN(%s)",
	TruncateToMinuteSQL: "toStartOfMinute(%s)",
	RandomSQL:           "(rand() / 4294967296)",
	CountIfSQL:          "countIf(%s)",
}

// bareType returns String for LowCardinality(Nullable(String)).
func bareType(typeName string) string {
	switch wrapper, inner, _ := strings.Cut(strings.TrimSuffix(typeName, ")"), "("); wrapper {
	case "LowCardinality", "Nullable":
		return bareType(inner)
	case "SimpleAggregateFunction":
		_, inner, _ = strings.Cut(inner, ", ")
		return bareType(inner)
	}
	return typeName
}

func (dialect) Quote(name string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
}

func (d dialect) Class(typeName string) warehouse.Class { return d.Standard.Class(bareType(typeName)) }

func (d dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	if c.Class.IsText() {
		c.SQL, c.Type = d.Exact(c), "String"
	}
	return c, c.Class.Family() == family
}

func (dialect) Exact(c warehouse.Column) string {
	switch {
	case c.Class.IsText() && c.Type != "String": // which also drops the padding of a FixedString
		return "toString(" + c.SQL + ")"
	case warehouse.BaseType(c.Type) == "json": // IN does not accept JSON, and its text has the members in a fixed order
		return "toString(" + c.SQL + ")"
	case c.Class == warehouse.Float: // IN and GROUP BY compare the bits, which differ for 0 and -0
		return "(" + c.SQL + " + 0)"
	}
	return c.SQL
}

func (d dialect) Literal(v warehouse.Value, c warehouse.Column) string {
	switch t, isTime := v.Time(d.zone); {
	case v.Class.IsNumber():
		return numberLiteral(v.Raw(), c)
	case v.Class == warehouse.Bool:
		return v.Digit()
	case v.Class.IsTime() && isTime:
		return timeLiteral(t, c)
	}
	return base.BackslashLiteral(v.Raw())
}

// numberLiteral names the type, since a bare 0.1, or a very long number, is a Float64.
func numberLiteral(number string, c warehouse.Column) string {
	_, fraction, _ := strings.Cut(number, ".")
	switch {
	case c.Type == "Float32":
		return "toFloat32(" + number + ")"
	case c.Class == warehouse.Float || c.Class != warehouse.Decimal && fraction == "" && len(number) <= 18:
		return number
	case len(number) <= 38:
		return fmt.Sprintf("toDecimal128('%s', %d)", number, len(fraction))
	}
	return fmt.Sprintf("toDecimal256('%s', %d)", number, len(fraction))
}

// timeLiteral uses Date32 and DateTime64 only for a time that Date and DateTime cannot hold,
// because old servers lack them.
func timeLiteral(t time.Time, c warehouse.Column) string {
	narrow := t.Year() > 1970 && t.Year() < 2100
	switch midnight := t.Format("150405.999999") == "000000"; {
	case c.Class == warehouse.Date && midnight && narrow:
		return t.Format("toDate('2006-01-02')")
	case c.Class == warehouse.Date && midnight:
		return "toDate32('" + t.Format(time.DateOnly) + "')"
	case narrow && t.Nanosecond() == 0:
		return t.UTC().Format("toDateTime('2006-01-02 15:04:05', 'UTC')")
	}
	return "toDateTime64('" + t.UTC().Format("2006-01-02 15:04:05.000000") + "', 6, 'UTC')"
}

func (dialect) Blank(c warehouse.Column) string {
	return "NOT match(" + c.SQL + ", " + base.BackslashLiteral("[^"+warehouse.Spaces+"]") + ")"
}

// Match needs no translation, because ClickHouse uses RE2. The flag -s is needed because its .
// matches a newline by default. Mentioning the flag i turns off a search for a fixed substring,
// which misreads (?-s), \x41 and more, and then drops texts that do match.
func (dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	return "match(" + c.SQL + ", " + base.BackslashLiteral("(?-is)"+re.String()) + ")", nil
}

// Among uses GLOBAL. Without it, each shard of a distributed table would search only its own rows.
func (dialect) Among(keys []string, query string) string {
	return base.InSubquery(keys, "GLOBAL IN", query)
}

func (dialect) NotAmong(keys []string, query string) string {
	return base.InSubquery(keys, "GLOBAL NOT IN", query)
}

func (d dialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	table, err := base.DescribeWith(ctx, q, d, "DESCRIBE TABLE", name)
	for i, c := range table.Columns {
		table.Columns[i].Type = bareType(c.Type)
	}
	return table, err
}

func (d dialect) TablesQuery(schema warehouse.Name) string { return base.ShowTables(d, schema) }
