package warehouse

import (
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Dialect writes SQL for one engine, so that a built-in rule means the same on every engine. An
// engine embeds Standard, and replaces what it does differently.
//
// Methods that take a Column use its SQL field. A "condition" can be used in WHERE and in
// CASE WHEN, but is never selected as a value. Its result for NULL does not matter.
type Dialect interface {
	Catalog
	// Name is the engine's name, for messages.
	Name() string
	Syntax() sqltext.Syntax
	// Quote turns any text into a quoted identifier.
	Quote(name string) string
	// Class classifies a type, as the driver or the catalog names it.
	Class(typeName string) Class
	// FloatBits is 32 or 64 if the column keeps its numbers as floats of that size, or else 0.
	FloatBits(c Column) int

	// As converts a column for use as Text, Decimal or Timestamp (see Class.Family). It reports
	// false if the column's type does not allow that.
	As(c Column, family Class) (Column, bool)
	// Exact returns an expression for which =, IN and GROUP BY distinguish all different values of
	// the column. Letter case, accents and trailing spaces count.
	Exact(c Column) string
	// Literal writes a value to be compared with Exact(c) or, if it is a number or time, with the
	// column itself. The value is never NULL. Numbers are finite and have no exponent.
	Literal(v Value, c Column) string
	// NaN is the condition that a number or time is invalid, or "" if the column cannot hold such
	// values.
	NaN(c Column) string
	// Length counts a text's characters, trailing spaces too.
	Length(c Column) string
	// Blank is the condition that a text is empty or has only characters of Spaces.
	Blank(c Column) string
	// Match is the condition that the regex matches somewhere in a text. It fails if the engine
	// cannot give the regex RE2's meaning. Config validation also calls it, with a placeholder
	// column.
	Match(c Column, re *regex.Regex) (string, error)
	// CodeAt is the ASCII code of a text's character, counted from 1. It must not
	// fail on any text; its value matters only where that character is ASCII.
	CodeAt(c Column, position int) string
	// Mod is the remainder of two whole numbers.
	Mod(a, b string) string
	// Widen returns an exact number in a type in which a sum of many cannot overflow.
	Widen(number string) string
	// Random is a number from 0 up to 1, different for each row.
	Random() string

	// Count is the aggregate that counts rows in 64 bits, and CountIf the one that
	// counts those that meet a condition, which may be NULL over no rows.
	Count() string
	CountIf(condition string) string
	// Limit limits a query to n rows. The query starts with "SELECT " and has no ORDER BY.
	Limit(query string, n int64) string
	// Among is the condition that the keys equal some row of a query, and NotAmong that they equal
	// none. The query's columns are named by KeyName, and neither side has NULLs. The condition is
	// used only as the last term of a WHERE clause, after AND. It must not take quadratic time when
	// there is no index.
	Among(keys []string, query string) string
	NotAmong(keys []string, query string) string
}

// Spaces are the characters that blank text is made of.
const Spaces = " \t\n\v\f\r\u00a0\u3000"

// KeysAlias is the alias that Standard.Among gives to its query.
const KeysAlias = "sluice_keys"

// KeyName names the column of a subquery that holds part i of a key, counted from 0.
func KeyName(i int) string { return "sluice_k" + strconv.Itoa(i) }

// Enclose puts text between two marks, and doubles the closing one inside it.
func Enclose(open, text, closer string) string {
	return open + strings.ReplaceAll(text, closer, closer+closer) + closer
}

// StringLiteral writes a string in standard SQL, which has no backslash escapes.
func StringLiteral(text string) string { return Enclose("'", text, "'") }

// TextLiteral writes a string in a dialect.
func TextLiteral(d Dialect, text string) string {
	return d.Literal(Value{Text, text}, Column{Class: Text})
}

// BaseType returns a type's name in lower case and without its size:
// "timestamp with time zone" for TIMESTAMP(3) WITH TIME ZONE.
func BaseType(typeName string) string {
	if open, end := strings.IndexByte(typeName, '('), strings.LastIndexByte(typeName, ')'); 0 <= open && open < end {
		typeName = typeName[:open] + " " + typeName[end+1:]
	}
	return strings.ToLower(strings.Join(strings.Fields(typeName), " "))
}
