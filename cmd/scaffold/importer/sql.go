package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// engine is what is known about the database that the rules will run on.
type engine struct {
	product string            // in lower case and without spaces; may be empty
	dialect warehouse.Dialect // may be nil
}

// engineOf uses the product's name if there is no dialect.
func engineOf(dialect warehouse.Dialect, product string) engine {
	if dialect != nil {
		product = dialect.Name()
	}
	return engine{strings.ToLower(strings.ReplaceAll(product, " ", "")), dialect}
}

func (e engine) is(products ...string) bool { return slices.Contains(products, e.product) }

func (e engine) isTSQL() bool { return e.is("sqlserver", "fabric", "synapse") }

// foldsCase reports whether 'a' = 'A' by default. The other tools compare text as the engine does,
// while built-in rules compare it exactly. On such an engine, only SQL gives the same verdict.
func (e engine) foldsCase() bool { return e.isTSQL() || e.is("mysql", "mariadb") }

// hasOwnLength reports whether the engine's length function counts bytes, or ignores trailing spaces.
func (e engine) hasOwnLength() bool { return e.foldsCase() || e.is("clickhouse", "starrocks", "doris") }

// hasIntervals reports whether the engine accepts a standard INTERVAL of any number of minutes.
func (e engine) hasIntervals() bool { return !e.isTSQL() && !e.is("sqlite", "oracle") }

// escapesBackslashes reports whether \\ in a string literal means one backslash.
func (e engine) escapesBackslashes() bool {
	if e.dialect != nil {
		return e.dialect.Syntax().Backslash
	}
	return e.is("mysql", "mariadb", "starrocks", "doris", "clickhouse")
}

func (e engine) length(value string) string {
	if e.isTSQL() {
		return "len(" + value + ")"
	}
	return "length(" + value + ")"
}

func (e engine) literal(text string) string {
	if e.escapesBackslashes() {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return warehouse.StringLiteral(text)
}

func (e engine) quote(name string) string {
	if e.dialect != nil {
		return e.dialect.Quote(name)
	}
	return warehouse.Standard{}.Quote(name)
}

var columnName = regexp.MustCompile("^([\\pL_][\\pL\\pN_$]*|\"[^\"]+\"|`[^`]+`|\\[[^\\]]+\\])$")

// areColumns reports whether each text is the name of a column, and not another expression.
func areColumns(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !columnName.MatchString(text) })
}

// scope is the rows that a test checks.
type scope struct {
	name, sqlName string // the table, as a rule names it and as SQL names it
	filter        string // the table's `where`
	where         string // the rule's `where`
}

// from returns the FROM and WHERE clauses for the rows that also meet a condition, which may be empty.
func (s scope) from(condition string) string {
	if where := and(s.filter, s.where, condition); where != "" {
		return "FROM " + s.sqlName + " WHERE " + where
	}
	return "FROM " + s.sqlName
}

// matchKeys selects the rows whose key is in a parent table, or is not. operator is EXISTS or NOT EXISTS.
func (s scope) matchKeys(keys []string, operator string, parent scope, parentKeys []string) string {
	var own, theirs, equal []string
	for i := range keys {
		name := fmt.Sprint("sluice_key", i+1)
		own = append(own, keys[i]+" AS "+name)
		theirs = append(theirs, parentKeys[i]+" AS "+name)
		equal = append(equal, "parent."+name+" = child."+name)
	}
	return fmt.Sprintf("SELECT * FROM (SELECT %s %s) child\nWHERE %s (SELECT 1 FROM (SELECT %s %s) parent WHERE %s)",
		list(own), s.from(anyPresent(keys)), operator, list(theirs), parent.from(""), strings.Join(equal, " AND "))
}

var endsInComment = regexp.MustCompile(`(--|#).*$`)

// enclosed puts SQL in parentheses. If the SQL may end in a comment, the closing one goes on a new line.
func enclosed(sql string) string {
	sql = strings.TrimSpace(sql)
	if endsInComment.MatchString(sql) {
		sql += "\n"
	}
	return "(" + sql + ")"
}

func subquery(sql string) string { return enclosed(strings.TrimRight(sql, "; \t\r\n")) }

var nullTest = regexp.MustCompile(`^[^\s()]+ IS (NOT )?NULL$`)

// joined combines the conditions that are not empty.
func joined(operator string, conditions []string) string {
	conditions = slices.DeleteFunc(mapped(conditions, strings.TrimSpace), func(c string) bool { return c == "" })
	for i, c := range conditions {
		if len(conditions) > 1 && !nullTest.MatchString(c) {
			conditions[i] = enclosed(c)
		}
	}
	return strings.Join(conditions, operator)
}

func and(conditions ...string) string { return joined(" AND ", conditions) }
func or(conditions ...string) string  { return joined(" OR ", conditions) }
func not(condition string) string     { return "NOT " + enclosed(condition) }
func list(items []string) string      { return strings.Join(items, ", ") }
func isNotNull(value string) string   { return value + " IS NOT NULL" }
func allPresent(keys []string) string { return and(mapped(keys, isNotNull)...) }
func anyPresent(keys []string) string { return or(mapped(keys, isNotNull)...) }

// betweenSQL returns the condition that a value is between two ends. Either end may be empty.
func betweenSQL(value, least string, withLeast bool, most string, withMost bool) string {
	var terms []string
	if least != "" {
		terms = append(terms, compare(value, ">", withLeast, least))
	}
	if most != "" {
		terms = append(terms, compare(value, "<", withMost, most))
	}
	return strings.Join(terms, " AND ")
}

func compare(left, operator string, orEqual bool, right string) string {
	if orEqual {
		operator += "="
	}
	return left + " " + operator + " " + right
}

func mapped[T, U any](items []T, f func(T) U) (out []U) {
	for _, item := range items {
		out = append(out, f(item))
	}
	return out
}
