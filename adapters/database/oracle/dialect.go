package oracle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

type dialect struct {
	*warehouse.Standard
	zone    *time.Location
	charset charset
}

// typeNames maps the protocol's type names, which the driver reports, to SQL type names.
var typeNames = map[string]string{
	"NCHAR": "VARCHAR2", "LongVarChar": "CLOB", "OCIClobLocator": "CLOB", "OCIBlobLocator": "BLOB", "LongRaw": "BLOB",
	"IBFloat": "BINARY_FLOAT", "IBDouble": "BINARY_DOUBLE", "TimeStampDTY": "TIMESTAMP",
	"TimeStampTZ": "TIMESTAMP WITH TIME ZONE", "TimeStampTZ_DTY": "TIMESTAMP WITH TIME ZONE",
	"TimeStampeLTZ": "TIMESTAMP WITH LOCAL TIME ZONE", "TimeStampLTZ_DTY": "TIMESTAMP WITH LOCAL TIME ZONE",
}

var standard = &warehouse.Standard{
	Engine: "Oracle",
	Lexer:  sqltext.Syntax{QQuotes: true, BatchLine: "/", PLSQL: true},
	Types: warehouse.TypeClasses(map[warehouse.Class]string{
		warehouse.Text:      "char, nchar, varchar, varchar2, nvarchar2, clob, nclob",
		warehouse.Decimal:   "number",
		warehouse.Float:     "binary_float, binary_double",
		warehouse.Bool:      "boolean",
		warehouse.Timestamp: "date, timestamp", // a DATE has a time of day
		warehouse.Binary:    "raw, blob",
	}),
	NaNSQL:              "%s IS NAN",
	TruncateToMinuteSQL: "to_char(%s, 'YYYYMMDDHH24MI')",
	ModSQL:              "mod(%s, %s)",
	RandomSQL:           "dbms_random.value",
	LimitSQL:            "%s FETCH FIRST %d ROWS ONLY",
}

// regexFlavor is POSIX, in which a backslash inside a class is an ordinary character.
var regexFlavor = regex.Flavor{
	Engine: "Oracle", Begin: `\A`, End: `\z`, Group: "(", Any: ".",
	Rune: func(r rune, inClass bool) string {
		switch {
		case r == 0 || unicode.Is(unicode.Cs, r):
			return ""
		case inClass && strings.ContainsRune(`[]^-`, r):
			return "[." + string(r) + ".]"
		case !inClass && strings.ContainsRune(`\.+*?()|[]{}^$`, r):
			return `\` + string(r)
		}
		return string(r)
	},
}

func sqlTypeName(typeName string) string {
	if name, ok := typeNames[typeName]; ok {
		return name
	}
	if strings.HasPrefix(typeName, "NUMBER(0,") || strings.HasSuffix(typeName, ",255)") { // no size was declared
		return "NUMBER"
	}
	return typeName
}

func (d dialect) Class(typeName string) warehouse.Class {
	typeName = sqlTypeName(typeName)
	if strings.HasSuffix(strings.ToUpper(typeName), "TIME ZONE") {
		return warehouse.Instant
	}
	return d.Standard.Class(typeName)
}

func (d dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	if c.TypeWord() == "char" || c.Collation != "" {
		c.SQL = d.Exact(c)
		c.Type = "VARCHAR2"
		c.Collation = ""
	}
	return c, c.Class.Family() == family
}

func (dialect) Exact(c warehouse.Column) string {
	if c.Collation != "" {
		c.SQL = "(" + c.SQL + " COLLATE BINARY)"
	}
	switch c.TypeWord() {
	case "char": // The padding is not part of the value. A text of only spaces keeps one, or it would be NULL.
		return "nvl(rtrim(" + c.SQL + "), substr(" + c.SQL + ", 1, 1))"
	case "clob": // this fails on a text that is too long to compare
		return "to_char(" + c.SQL + ")"
	}
	return c.SQL
}

func (d dialect) Literal(v warehouse.Value, c warehouse.Column) string {
	switch t, isTime := v.Time(d.zone); {
	case v.Class.IsNumber() && c.Type == "BINARY_FLOAT":
		return v.Raw() + "f"
	case v.Class.IsTime() && isTime && c.Class == warehouse.Instant:
		return t.Format("TIMESTAMP '2006-01-02 15:04:05.999999999 -07:00'")
	case v.Class.IsTime() && isTime:
		return t.Format("TIMESTAMP '2006-01-02 15:04:05.999999999'")
	case v.Raw() == "":
		// In Oracle '' is NULL, and NOT IN is never true for a list that contains NULL.
		return "chr(0)"
	}
	return d.Standard.Literal(v, c)
}

func (dialect) Length(c warehouse.Column) string {
	if c.Type == "CLOB" {
		return "length(" + c.SQL + ")"
	}
	return "length4(" + c.SQL + ")" // in code points, whatever the character set
}

func (d dialect) Blank(c warehouse.Column) string {
	return "nvl(length(ltrim(" + c.SQL + ", " + warehouse.TextLiteral(d, d.charset.keep(warehouse.Spaces)) + ")), 0) = 0"
}

func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	const maxPattern = 512
	pattern, err := d.charset.translate(re)
	if err == nil && len(pattern) > maxPattern {
		err = fmt.Errorf("with its character classes expanded, the regex is longer than Oracle's limit of %d bytes; shorten it, or use `expect` with Oracle's own SQL", maxPattern)
	}
	return "REGEXP_LIKE(" + c.SQL + ", " + warehouse.TextLiteral(d, pattern) + ", 'cn')", err
}

func (d dialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	table, err := d.Probe(ctx, q, name, name.Map(strings.ToUpper))
	if err != nil {
		return table, err
	}
	collated, err := d.collatedColumns(ctx, q, table.SQL)
	for i, c := range table.Columns {
		table.Columns[i].Type = sqlTypeName(c.Type)
		if slices.Contains(collated, c.Name) {
			table.Columns[i].Collation = "its own"
		}
	}
	return table, err
}

// collatedColumns lists the columns that declare a collation. The session's NLS_COMP does not apply
// to them.
func (d dialect) collatedColumns(ctx context.Context, q warehouse.Querier, table string) ([]string, error) {
	name, err := warehouse.ParseName(table)
	if err != nil {
		return nil, err
	}
	last := len(name) - 1
	names, err := warehouse.Names(ctx, q, "SELECT column_name FROM all_tab_cols WHERE collation NOT IN ('USING_NLS_COMP', 'BINARY') AND owner = "+
		d.owner(name[:last])+" AND table_name = "+warehouse.TextLiteral(d, name[last]))
	if diagnose(err).Cause == warehouse.NoColumn {
		return nil, nil // before 12.2, columns have no collations
	}
	return names, err
}

func (d dialect) owner(schema warehouse.Name) string {
	return base.SchemaOr(d, schema, "sys_context('USERENV', 'CURRENT_SCHEMA')")
}

func (d dialect) TablesQuery(schema warehouse.Name) string {
	return fmt.Sprintf(`SELECT DISTINCT object_name FROM all_objects WHERE object_type IN ('TABLE', 'VIEW')
		AND owner IN (%s, upper(%[1]s)) AND object_name NOT LIKE 'BIN$%%' ORDER BY 1`, d.owner(schema))
}
