package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Standard implements most of a Dialect from a table of facts about an engine. An engine's dialect
// embeds it, and defines a method only where a template is not enough.
type Standard struct {
	Engine string
	Lexer  sqltext.Syntax
	Types  map[string]Class // by the first word of the type's name, in lower case

	// The quotes around a name. Both default to the double quote.
	OpenQuote, CloseQuote string

	// These are templates for fmt.Sprintf. Each is used by the method of the same name, which
	// also has the default.
	LengthSQL, BlankSQL, CodeAtSQL, NaNSQL, TruncateToMinuteSQL string
	ModSQL, RandomSQL, CountSQL, CountIfSQL, LimitSQL           string
}

// TypeClasses makes Standard.Types from a comma-separated list of type names for each class.
func TypeClasses(names map[Class]string) map[string]Class {
	classes := map[string]Class{}
	for class, list := range names {
		for name := range strings.SplitSeq(list, ", ") {
			classes[name] = class
		}
	}
	return classes
}

// Name implements Dialect.
func (s Standard) Name() string { return s.Engine }

// Syntax implements Dialect.
func (s Standard) Syntax() sqltext.Syntax { return s.Lexer }

// Quote implements Dialect.
func (s Standard) Quote(name string) string {
	return Enclose(cmp.Or(s.OpenQuote, `"`), name, cmp.Or(s.CloseQuote, `"`))
}

// Class implements Dialect.
func (s Standard) Class(typeName string) Class {
	return cmp.Or(s.Types[Column{Type: typeName}.TypeWord()], Other)
}

// FloatBits implements Dialect.
func (Standard) FloatBits(c Column) int {
	if c.Class != Float {
		return 0
	}
	switch BaseType(c.BuiltInType()) {
	case "real", "float32", "binary_float":
		return 32
	}
	return 64
}

// Literal implements Dialect for an engine whose strings have no backslash escapes.
func (Standard) Literal(v Value, _ Column) string {
	switch {
	case v.Class.IsNumber() || v.Class == Bool:
		return v.text
	case v.Class == Date:
		return "DATE " + StringLiteral(v.text)
	case v.Class.IsTime():
		return "TIMESTAMP " + StringLiteral(v.text)
	}
	return StringLiteral(v.text)
}

// NaN implements Dialect. NaNSQL is empty for an engine whose floats cannot be NaN.
func (s Standard) NaN(c Column) string {
	if c.Class != Float || s.NaNSQL == "" {
		return ""
	}
	return fmt.Sprintf(s.NaNSQL, c.SQL)
}

// Length implements Dialect.
func (s Standard) Length(c Column) string {
	return fmt.Sprintf(cmp.Or(s.LengthSQL, "char_length(%s)"), c.SQL)
}

// Blank implements Dialect.
func (s Standard) Blank(c Column) string {
	return fmt.Sprintf(cmp.Or(s.BlankSQL, "ltrim(%s, '%s') = ''"), c.SQL, Spaces)
}

// CodeAt implements Dialect.
func (s Standard) CodeAt(c Column, position int) string {
	return fmt.Sprintf(cmp.Or(s.CodeAtSQL, "ascii(substr(%s, %d, 1))"), c.SQL, position)
}

// Mod implements Dialect.
func (s Standard) Mod(a, b string) string { return fmt.Sprintf(cmp.Or(s.ModSQL, "((%s) %% %s)"), a, b) }

// Random implements Dialect.
func (s Standard) Random() string { return cmp.Or(s.RandomSQL, "random()") }

// Count implements Dialect.
func (s Standard) Count() string { return cmp.Or(s.CountSQL, "count(*)") }

// CountIf implements Dialect.
func (s Standard) CountIf(condition string) string {
	return fmt.Sprintf(cmp.Or(s.CountIfSQL, "count(CASE WHEN %s THEN 1 END)"), condition)
}

// Limit implements Dialect.
func (s Standard) Limit(query string, n int64) string {
	return fmt.Sprintf(cmp.Or(s.LimitSQL, "%s LIMIT %d"), query, n)
}

// Widen implements Dialect. The factor turns an integer into a decimal.
func (Standard) Widen(number string) string { return "(" + number + ") * 1.0" }

// Among implements Dialect.
func (Standard) Among(keys []string, query string) string {
	equal := make([]string, len(keys))
	for i, key := range keys {
		equal[i] = KeysAlias + "." + KeyName(i) + " = " + key
	}
	return "EXISTS (SELECT 1 FROM (" + query + ") " + KeysAlias + " WHERE " + strings.Join(equal, " AND ") + ")"
}

// NotAmong implements Dialect.
func (s Standard) NotAmong(keys []string, query string) string { return "NOT " + s.Among(keys, query) }

// Describe implements Catalog for an engine that does not change the letter case of names.
func (s Standard) Describe(ctx context.Context, q Querier, name Name) (Table, error) {
	return s.Probe(ctx, q, name)
}

// Probe describes a table by selecting no rows from it, which needs no access to the catalog. It
// tries each spelling of the name in turn. If none works, it returns the first error.
func (s Standard) Probe(ctx context.Context, q Querier, spellings ...Name) (Table, error) {
	var first error
	for _, name := range spellings {
		table := Table{SQL: name.SQL(s)}
		err := q.Query(ctx, "SELECT * FROM "+table.SQL+" WHERE 1 = 0", func(rows Rows) error {
			for _, c := range rows.Columns() {
				c.SQL = s.Quote(c.Name)
				table.Columns = append(table.Columns, c)
			}
			return nil
		})
		if err == nil || errors.Is(err, ErrDropped) {
			return table, err
		}
		first = cmp.Or(first, err)
	}
	return Table{}, first
}

// TruncateToMinute implements StatsReader.
func (s Standard) TruncateToMinute(c Column) string {
	return fmt.Sprintf(cmp.Or(s.TruncateToMinuteSQL, "date_trunc('minute', %s)"), c.SQL)
}

// HasCatalogs implements StatsReader.
func (Standard) HasCatalogs() bool { return false }
