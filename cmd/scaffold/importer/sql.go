package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

// engine is what is known of the database that the rules will run on.
type engine struct {
	name    string            // in lower case and without spaces; may be empty
	dialect warehouse.Dialect // may be nil
}

func engineOf(dialect warehouse.Dialect, name string) engine {
	if dialect != nil {
		name = dialect.Name()
	}
	return engine{strings.ToLower(strings.ReplaceAll(name, " ", "")), dialect}
}

func (e engine) is(names ...string) bool { return slices.Contains(names, e.name) }

func (e engine) isTSQL() bool { return e.is("sqlserver", "fabric", "synapse") }

// foldsCase reports whether 'a' = 'A' there by default. The other tools compare as the
// engine does, and built-in kinds exactly, so only SQL gives their verdict.
func (e engine) foldsCase() bool { return e.isTSQL() || e.is("mysql", "mariadb") }

// hasOwnLength reports whether its length counts bytes, or leaves out trailing spaces.
func (e engine) hasOwnLength() bool { return e.foldsCase() || e.is("clickhouse", "starrocks", "doris") }

// hasIntervals reports whether it takes the standard's INTERVAL, for any number of minutes.
func (e engine) hasIntervals() bool { return !e.isTSQL() && !e.is("sqlite", "oracle") }

// readsBackslashes reports whether \\ in a string stands for one.
func (e engine) readsBackslashes() bool {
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
	if e.readsBackslashes() {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return warehouse.Enclose("'", text, "'")
}

var (
	bareName   = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	columnName = regexp.MustCompile("^([\\pL_][\\pL\\pN_$]*|\"[^\"]+\"|`[^`]+`|\\[[^\\]]+\\])$")
)

func (e engine) quote(name string) string {
	if e.dialect != nil {
		return e.dialect.Quote(name)
	}
	return warehouse.Standard{}.Quote(name)
}

// areColumns reports whether each text names a column, and is no other expression.
func areColumns(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !columnName.MatchString(text) })
}

var errNeedsEngine = errors.New("here its regex or format must be SQL, which a regex can be if the config has the source")

// matches returns a regex as a rule and, if the engine is known, as a condition.
func (e engine) matches(column, pattern string) (draft.Rule, string, error) {
	rule := draft.Rule{Kind: "pattern", Columns: []string{column}, Regex: pattern}
	parsed, err := regex.Parse(pattern)
	if err != nil || pattern == "" {
		return rule, "", errors.New("its regex is not RE2, which has no lookaround or backreferences; write it as `expect` in the engine's own SQL")
	}
	if e.dialect == nil {
		return rule, "", nil
	}
	condition, err := e.dialect.Match(warehouse.Column{SQL: column, Type: "text", Class: warehouse.Text}, parsed)
	return rule, condition, err
}

// relation is a table, as a rule names it and as SQL does.
type relation struct{ name, sql string }

// scope is the rows that a test is about.
type scope struct {
	relation
	filter string // the table's own `where`
	where  string // the rule's
}

// from is the FROM clause of those rows that also meet the conditions.
func (s scope) from(conditions ...string) string {
	if where := and(slices.Concat([]string{s.filter, s.where}, conditions)...); where != "" {
		return "FROM " + s.sql + " WHERE " + where
	}
	return "FROM " + s.sql
}

var simple = regexp.MustCompile(`^[^\s()]+ IS (NOT )?NULL$`)

// enclosed puts SQL in parentheses that a comment at its end cannot swallow.
func enclosed(sql string) string {
	sql = strings.TrimSpace(sql)
	if last := sql[strings.LastIndexByte(sql, '\n')+1:]; strings.Contains(last, "--") || strings.Contains(last, "#") {
		sql += "\n"
	}
	return "(" + sql + ")"
}

func subquery(sql string) string { return enclosed(strings.TrimRight(sql, "; \t\r\n")) }

func joined(operator string, conditions []string) string {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return strings.TrimSpace(c) == "" })
	for i, c := range conditions {
		if conditions[i] = strings.TrimSpace(c); len(conditions) > 1 && !simple.MatchString(conditions[i]) {
			conditions[i] = enclosed(c)
		}
	}
	return strings.Join(conditions, operator)
}

func and(conditions ...string) string { return joined(" AND ", conditions) }
func or(conditions ...string) string  { return joined(" OR ", conditions) }
func not(condition string) string     { return "NOT " + enclosed(condition) }
func list(items []string) string      { return strings.Join(items, ", ") }

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func isNotNull(value string) string { return value + " IS NOT NULL" }

func countIf(condition string) string {
	return "count(CASE WHEN " + enclosed(condition) + " THEN 1 END)"
}

// orphans selects the rows whose key is or, with NOT as the word, is not among a parent's.
func orphans(child, parent scope, keys, parentKeys []string, word string) string {
	var own, theirs, equal []string
	for i := range keys {
		name := fmt.Sprint("sluice_key", i+1)
		own, theirs = append(own, keys[i]+" AS "+name), append(theirs, parentKeys[i]+" AS "+name)
		equal = append(equal, "parent."+name+" = child."+name)
	}
	return fmt.Sprintf("SELECT * FROM (SELECT %s %s) child\nWHERE %s (SELECT 1 FROM (SELECT %s %s) parent WHERE %s)",
		list(own), child.from(or(mapped(keys, isNotNull)...)), strings.TrimSpace(word+" EXISTS"), list(theirs), parent.from(), strings.Join(equal, " AND "))
}
