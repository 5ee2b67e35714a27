package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/lineage/dbt"
)

const (
	hasJinja        = "it has Jinja that only dbt can fill in; " + compileFirst
	noRule          = "no rule is the same as this test; " + compileFirst + ", which has the test's SQL"
	missingArgument = "a required argument is missing"
)

// dbtTest is a dbt test that is being converted.
type dbtTest struct {
	conversion
	*dbt.Test
	project *dbtImport
}

// rules prefers built-in rules, and falls back on the SQL that dbt compiled.
func (t *dbtTest) rules() []draft.Rule {
	t.refuseJinja(t.Severity, t.WarnIf, t.ErrorIf, t.FailCalc, t.Limit)
	strong, weak := t.limits()
	if t.refusal != "" {
		return nil
	}
	rules := t.withLimits(t.generic(), strong, weak)
	query := strings.TrimSpace(t.SQL)
	if t.refusal == "" || query == "" || t.Table != nil && whyUnusable(t.Table) != "" {
		return rules
	}
	t.refusal = ""
	t.differs("it runs the SQL that dbt compiled, so variables, dates from Jinja and database names keep the values that they had then")
	switch {
	case t.countsRows():
		return t.withLimits(t.counts(count{query: query}), strong, weak)
	case t.Limit != "":
		return t.refuse("it has both fail_calc and limit, so its verdict depends on the order of the rows")
	}
	return t.withLimits(scalar("SELECT coalesce("+t.FailCalc+", 0) FROM "+subquery(query)+" dbt_internal_test"), strong, weak)
}

func (t *dbtTest) countsRows() bool {
	return t.FailCalc == "" || strings.EqualFold(strings.ReplaceAll(t.FailCalc, " ", ""), "count(*)")
}

// limits returns what passes without an error, and what passes without a warning. A limit that
// can never decide the verdict is nil.
func (t *dbtTest) limits() (strong, weak *limit) {
	errorIf, warnIf := cmp.Or(t.ErrorIf, "!= 0"), cmp.Or(t.WarnIf, "!= 0")
	weak = t.failsIf(warnIf)
	if !strings.EqualFold(t.Severity, "warn") {
		strong = t.failsIf(errorIf)
	}
	if strong != nil && weak != nil {
		failAbove, failCapped := strong.rounded(0).atMost()
		warnAbove, warnCapped := weak.rounded(0).atMost()
		if errorIf == warnIf || t.countsRows() && failCapped && warnCapped && warnAbove.GreaterThanOrEqual(failAbove) {
			weak = nil
		}
	}
	strong, weak = t.reachable(strong), t.reachable(weak)
	if strong == nil && weak == nil {
		t.refuse("its limit is below its threshold, so it never fails in dbt")
	}
	return strong, weak
}

// reachable returns nil for a threshold that the count cannot exceed, because dbt stops counting at `limit`.
func (t *dbtTest) reachable(l *limit) *limit {
	rows, limited := parseNumber(t.Limit)
	if !limited || l == nil {
		return l
	}
	most, capped := l.rounded(0).atMost()
	if !capped {
		t.refuse("its limit caps the count that error_if or warn_if compares")
	}
	if most.GreaterThanOrEqual(rows) {
		return nil
	}
	return l
}

// generic looks the test up in generics. It returns nil only if it refuses the test.
func (t *dbtTest) generic() ruleMaker {
	convert := generics[strings.TrimPrefix(cmp.Or(t.Namespace, "dbt")+"."+t.Generic, "dbt.")]
	if t.Generic == "" {
		t.refuse(hasJinja) // a singular test has SQL, unless its file has Jinja
	} else if convert == nil || !t.countsRows() && t.Generic != "equal_rowcount" {
		t.refuse(noRule)
	}
	t.scope = t.table("model", t.Table)
	if t.refusal != "" {
		return nil
	}
	t.used["column_name"] = true
	t.refuseJinja(t.Where)
	t.where = t.Where
	if t.Namespace == "dbt_expectations" {
		t.where = and(t.where, t.text("row_condition"))
	}
	rulesFor := convert(t)
	for name, value := range t.Arguments {
		// An argument that was not read, such as group_by, may make this a different test.
		if !t.used[name] && !isUnset(value) {
			t.refusal = noRule
		}
	}
	return rulesFor
}

func (c *conversion) refuseJinja(texts ...string) {
	if slices.ContainsFunc(texts, dbt.HasJinja) {
		c.refuse(hasJinja)
	}
}

// isUnset reports whether Jinja would treat an argument as if it were not given.
func isUnset(value any) bool {
	if items, isList := value.([]any); isList {
		return len(items) == 0
	}
	return value == nil || value == false || value == ""
}

// print returns a single value as Jinja prints it.
func (t *dbtTest) print(value any) string {
	switch value := value.(type) {
	case nil:
		return "None"
	case bool:
		return map[bool]string{true: "True", false: "False"}[value]
	case string:
		t.refuseJinja(value)
	case []any, map[string]any:
		t.refuse(noRule)
	}
	return fmt.Sprint(value)
}

// text returns an argument, or an empty string if it is absent or null.
func (t *dbtTest) text(name string) string {
	t.used[name] = true
	if t.Arguments[name] == nil {
		return ""
	}
	return t.print(t.Arguments[name])
}

func (t *dbtTest) required(name string) string { return t.notBlank(t.text(name)) }

func (t *dbtTest) notBlank(text string) string {
	if strings.TrimSpace(text) == "" {
		t.refuse(missingArgument)
	}
	return text
}

func (t *dbtTest) flag(name string, otherwise bool) bool {
	text := t.text(name)
	if text != "" && text != "True" && text != "False" { // in Jinja, even the string "false" is true
		t.refuse(noRule)
	}
	return text == "True" || text == "" && otherwise
}

func (t *dbtTest) texts(name string) []string {
	t.used[name] = true
	values, _ := t.Arguments[name].([]any)
	if len(values) == 0 {
		t.text(name) // this gives a better reason if the list is made by Jinja
		t.refuse(missingArgument)
	}
	return mapped(values, t.print)
}

// column uses the engine's own quotes, because MySQL reads a name in double quotes as a string.
func (t *dbtTest) column() string {
	t.refuseJinja(t.notBlank(t.Column))
	if strings.HasPrefix(t.Column, `"`) && areColumns(t.Column) {
		return t.quote(strings.Trim(t.Column, `"`))
	}
	return t.Column
}

func (t *dbtTest) keys(name string) []string {
	keys := t.texts(name)
	if t.flag("quote_columns", false) {
		return mapped(keys, t.quote)
	}
	return keys
}

// values returns a list as SQL. It also returns an `accepted` rule, if that can hold the values.
// dbt puts quotes around a value without escaping it, so people double the quotes inside it.
func (t *dbtTest) values(name, quoteFlag string) (sql string, accepted []draft.Rule) {
	values := t.texts(name)
	sql = enclosed(list(values))
	if t.flag(quoteFlag, true) {
		values = mapped(values, unescapeQuotes)
		sql = "(" + list(mapped(values, warehouse.StringLiteral)) + ")"
	} else if slices.ContainsFunc(values, func(v string) bool { return !plainNumber().MatchString(v) }) {
		return sql, nil
	}
	return sql, []draft.Rule{{Kind: "accepted", Columns: []string{t.column()}, Values: values}}
}

var unescapeQuotes = strings.NewReplacer("''", "'").Replace

// table returns the rows of the table that an argument names.
func (t *dbtTest) table(argument string, table *dbt.Table) scope {
	t.used[argument] = true
	t.refuse(whyUnusable(table))
	if t.refusal != "" {
		return scope{}
	}
	return t.project.scopeOf(table)
}

// passOrFail is for a test that returns one row or none. It accepts no threshold other than 0.
func (t *dbtTest) passOrFail(rules ...draft.Rule) ruleMaker {
	return func(l limit) []draft.Rule {
		if most, capped := l.rounded(0).atMost(); !capped || !most.IsZero() {
			t.refuse(noRule)
		}
		return rules
	}
}
