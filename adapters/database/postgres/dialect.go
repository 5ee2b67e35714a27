package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

type dialect struct {
	warehouse.Standard
	version  int    // the server's major version, or 0 before there is a connection
	encoding string // the database's, if its characters are not numbered as Unicode's are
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

func (dialect) Name() string { return "PostgreSQL" }

func (dialect) Syntax() sqltext.Syntax {
	return sqltext.Syntax{DollarQuotes: true, NestedComments: true}
}

func (d dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	if c.Class.IsText() && !plainText(c) {
		c.SQL = "(" + d.Exact(c) + ")"
		c.Class, c.Type = warehouse.Text, "text"
		c.Underlying, c.Collation = "", ""
	}
	return c, c.Class.Family() == family
}

// plainText reports whether = compares a column's bytes. A database's default collation always does.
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
		return "TIMESTAMPTZ " + warehouse.Enclose("'", v.Raw(), "'")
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

func (d dialect) Blank(c warehouse.Column) string {
	return "ltrim(" + c.SQL + ", " + warehouse.TextLiteral(d, warehouse.Spaces) + ") = ''"
}

func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	if d.encoding != "" && !re.IsASCII() {
		return "", fmt.Errorf("the database's encoding is %s, in which a regex can tell only ASCII characters apart; list those that are allowed, or use `expect`", d.encoding)
	}
	pattern, err := re.Translate(regexFlavor)
	return c.SQL + " ~ " + warehouse.TextLiteral(d, pattern), err
}

func (d dialect) CountIf(condition string) string {
	if 0 < d.version && d.version < 10 {
		return d.Standard.CountIf(condition)
	}
	return "count(*) FILTER (WHERE " + condition + ")"
}

func (d dialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	written, folded := name.SQL(d), name.Map(strings.ToLower).SQL(d)
	exact := "to_regclass(" + warehouse.TextLiteral(d, written) + ")"
	// Collation 100 is the database's default, and types from 10000 up are not built in.
	rows, err := warehouse.All(ctx, q, `SELECT attname, format_type(atttypid, atttypmod), attcollation NOT IN (0, 100), `+exact+` IS NULL,
		CASE WHEN atttypid >= 10000 THEN atttypid END, pg_catalog.col_description(attrelid, attnum)
		FROM pg_catalog.pg_attribute WHERE attrelid = coalesce(`+exact+`, to_regclass(`+warehouse.TextLiteral(d, folded)+`))
		AND attnum > 0 AND NOT attisdropped ORDER BY attnum`)
	if len(rows) == 0 || err != nil {
		// The server says best what is wrong, and one that only speaks the protocol may lack the catalog.
		return warehouse.Probe(ctx, q, d, name, name.Map(strings.ToLower))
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
			if err := d.resolveOwnType(ctx, q, &c, row[4].Raw()); err != nil {
				return table, err
			}
		}
		table.Columns = append(table.Columns, asPlainNumber(c))
	}
	return table, nil
}

func (d dialect) Tables(ctx context.Context, q warehouse.Querier, schema warehouse.Name) ([]string, error) {
	name := "current_schema()"
	if len(schema) > 0 {
		name = warehouse.TextLiteral(d, schema[len(schema)-1])
	}
	return warehouse.Names(ctx, q, `SELECT relname FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
		AND relnamespace = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname IN (`+name+`, lower(`+name+`))
			ORDER BY nspname = `+name+` DESC LIMIT 1) ORDER BY 1`)
}
