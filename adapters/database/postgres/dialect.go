package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

type dialect struct {
	*warehouse.Standard
	version  int    // the server's major version, or 0 before there is a connection
	encoding string // the database's encoding, if its character codes differ from Unicode's
}

var regexFlavor = regex.Flavor{
	Engine: "PostgreSQL", Begin: "^", End: "$", Group: "(?:", Any: ".", Lookaround: true, MaxRepeat: 255,
	Rune: func(r rune, _ bool) string {
		if regex.IsPunctuation(r) {
			return `\` + string(r)
		}
		return fmt.Sprintf(`\U%08x`, r)
	},
}

var standard = &warehouse.Standard{
	Engine: "PostgreSQL",
	Lexer:  sqltext.Syntax{DollarQuotes: true, NestedComments: true},
	// These are whole names, because some differ only after their first word. See Class.
	Types: warehouse.TypeClasses(map[warehouse.Class]string{
		warehouse.Text:      `text, character varying, character, bpchar, name, citext, "char", bit varying`,
		warehouse.UUID:      "uuid",
		warehouse.Integer:   "smallint, integer, bigint, oid, bit",
		warehouse.Decimal:   "numeric, money",
		warehouse.Float:     "real, double precision",
		warehouse.Bool:      "boolean",
		warehouse.Date:      "date",
		warehouse.Timestamp: "timestamp without time zone",
		warehouse.Instant:   "timestamp with time zone",
		warehouse.Binary:    "bytea",
	}),
}

func (d dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	if c.Class.IsText() && !plainText(c) {
		c.SQL = "(" + d.Exact(c) + ")"
		c.Class, c.Type = warehouse.Text, "text"
		c.Underlying, c.Collation = "", ""
	}
	return c, c.Class.Family() == family
}

// plainText reports whether = compares a column's values byte by byte. It always does under the
// database's default collation.
func plainText(c warehouse.Column) bool {
	return c.Collation == "" && (c.Type == "text" || strings.HasPrefix(c.Type, "character varying"))
}

func (dialect) Exact(c warehouse.Column) string {
	switch {
	case c.Class == warehouse.UUID:
		return c.SQL + "::text"
	case c.Class == warehouse.Text && !plainText(c), comparedAsText(c):
		return c.SQL + `::text COLLATE "C"`
	}
	return c.SQL
}

func (d dialect) Literal(v warehouse.Value, c warehouse.Column) string {
	switch {
	case v.Class == warehouse.Instant:
		return "TIMESTAMPTZ " + warehouse.StringLiteral(v.Raw())
	case v.Class.IsNumber() && d.FloatBits(c) == 32:
		// The real nearest to 0.1 is greater than the number 0.1.
		return "(" + v.Raw() + ")::real"
	}
	return d.Standard.Literal(v, c)
}

func (dialect) BytesLiteral(data []byte) string { return fmt.Sprintf(`'\x%x'::bytea`, data) }

func (dialect) NaN(c warehouse.Column) string {
	if c.Class == warehouse.Float || c.Class == warehouse.Decimal {
		return c.SQL + " = 'NaN'"
	}
	return ""
}

func (d dialect) Length(c warehouse.Column) string {
	if d.encoding == "SQL_ASCII" { // where char_length counts bytes
		return "length(convert_to(" + c.SQL + ", 'UTF8'), 'UTF8')"
	}
	return d.Standard.Length(c)
}

func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	if d.encoding != "" && !re.IsASCII() {
		return "", fmt.Errorf("the database's encoding is %s, in which a regex works only for ASCII characters; list the ASCII characters that are allowed, or use `expect`", d.encoding)
	}
	pattern, err := re.Translate(regexFlavor)
	return c.SQL + " ~ " + warehouse.StringLiteral(pattern), err
}

func (d dialect) CountIf(condition string) string {
	if 0 < d.version && d.version < 10 {
		return d.Standard.CountIf(condition)
	}
	return "count(*) FILTER (WHERE " + condition + ")"
}

func (d dialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	written, folded := name.SQL(d), name.Map(strings.ToLower).SQL(d)
	// Collation 100 is the database's default, and types from 10000 up are not built in.
	rows, err := warehouse.All(ctx, q, fmt.Sprintf(`SELECT attname, format_type(atttypid, atttypmod), attcollation NOT IN (0, 100), %[1]s IS NULL,
		CASE WHEN atttypid >= 10000 THEN atttypid END, pg_catalog.col_description(attrelid, attnum)
		FROM pg_catalog.pg_attribute WHERE attrelid = coalesce(%[1]s, %s)
		AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, relationID(written), relationID(folded)))
	if len(rows) == 0 || err != nil {
		// The server's own error explains best what is wrong. A server that only uses PostgreSQL's
		// protocol may also lack the catalog.
		return d.Probe(ctx, q, name, name.Map(strings.ToLower))
	}
	table := warehouse.Table{SQL: written}
	if rows[0][3].Raw() == "true" {
		table.SQL = folded
	}
	for _, row := range rows {
		c := warehouse.Column{Name: row[0].Raw(), Type: row[1].Raw(), Class: d.Class(row[1].Raw()), SQL: d.Quote(row[0].Raw())}
		c.Comment = row[5].Raw()
		if row[2].Raw() == "true" {
			c.Collation = "its own"
		}
		if !row[4].IsNull() {
			if err := d.resolveCustomType(ctx, q, &c, row[4].Raw()); err != nil {
				return table, err
			}
		}
		table.Columns = append(table.Columns, asPlainNumber(c))
	}
	return table, nil
}

func (d dialect) TablesQuery(schema warehouse.Name) string {
	return fmt.Sprintf(`SELECT relname FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
		AND relnamespace = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname IN (%[1]s, lower(%[1]s))
			ORDER BY nspname = %[1]s DESC LIMIT 1) ORDER BY 1`, base.SchemaOr(d, schema, "current_schema()"))
}

// relationID returns the expression for the id of a table, which is NULL if there is no such table.
func relationID(table string) string { return "to_regclass(" + warehouse.StringLiteral(table) + ")" }
