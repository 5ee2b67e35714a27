package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/watch/lineage/dbt"
)

var (
	errJinja     = errors.New("it has Jinja that only dbt can fill in; " + compileFirst)
	errNoRule    = errors.New("no rule is the same as this test; " + compileFirst + ", which holds its SQL")
	errArguments = errors.New("it lacks an argument that it needs")
)

// dbtTest is a generic test on its way to being rules.
type dbtTest struct {
	*dbt.Test
	scope
	in   *dbtImport
	used map[string]bool // the arguments that were looked at
	err  error
}

// test returns a test's rules, or nil after noting why there are none.
func (d *dbtImport) test(test *dbt.Test) []draft.Rule {
	rules, err := d.rulesOf(test)
	if err != nil {
		d.note(LeftOut, test.Name, err.Error())
		return nil
	}
	return d.label(rules, test.Name, test.Name)
}

func (d *dbtImport) rulesOf(test *dbt.Test) ([]draft.Rule, error) {
	if slices.ContainsFunc([]string{string(test.Severity), test.WarnIf, test.ErrorIf, test.FailCalc, test.Limit}, dbt.HasJinja) {
		return nil, errJinja
	}
	strong, weak, err := dbtLimits(test)
	if err != nil {
		return nil, err
	}
	rulesFor, err := d.translate(test)
	if err == nil {
		var rules []draft.Rule
		if rules, err = twoLevels(rulesFor, strong, weak); err == nil {
			return rules, nil
		}
	}
	if strings.TrimSpace(test.SQL) == "" || test.Table != nil && d.usable(test.Table) != nil {
		return nil, err
	}
	d.note(Different, test.Name, "it runs the SQL that dbt compiled, in which variables, dates from Jinja and the names of databases stay as they were then")
	if countsRows(test) {
		return twoLevels(tally{query: strings.TrimSpace(test.SQL)}.within, strong, weak)
	}
	if test.Limit != "" {
		return nil, errors.New("it has both fail_calc and limit, so its verdict depends on which rows come first")
	}
	return twoLevels(func(l limit) ([]draft.Rule, error) {
		return scalar("SELECT coalesce("+test.FailCalc+", 0) FROM "+subquery(test.SQL)+" dbt_internal_test", l), nil
	}, strong, weak)
}

func countsRows(test *dbt.Test) bool {
	return test.FailCalc == "" || strings.EqualFold(strings.ReplaceAll(test.FailCalc, " ", ""), "count(*)")
}

// dbtLimits returns what passes without an error, and without a warning. One that can
// never decide a verdict is nil.
func dbtLimits(test *dbt.Test) (strong, weak *limit, err error) {
	errorIf, warnIf := cmp.Or(test.ErrorIf, "!= 0"), cmp.Or(test.WarnIf, "!= 0")
	fails, errorOK := parseLimit(errorIf)
	warns, warnOK := parseLimit(warnIf)
	if !warnOK || !errorOK && test.Severity != dbt.Warn {
		return nil, nil, errors.New("its error_if or warn_if is no comparison with a number")
	}
	if weak = new(warns.not()); test.Severity != dbt.Warn {
		strong = new(fails.not())
		most, capped := strong.counted(0).atMost()
		warnAbove, warnCapped := weak.counted(0).atMost()
		if errorIf == warnIf || countsRows(test) && capped && warnCapped && warnAbove.GreaterThanOrEqual(most) {
			weak = nil
		}
	}
	// dbt counts no further than the limit, so a threshold must lie below it.
	rows, limited := parseNumber(test.Limit)
	for _, l := range []**limit{&strong, &weak} {
		if !limited || *l == nil {
			continue
		}
		if most, capped := (*l).counted(0).atMost(); !capped {
			return nil, nil, errors.New("its limit cuts the count that error_if or warn_if looks at")
		} else if most.GreaterThanOrEqual(rows) {
			*l = nil
		}
	}
	if strong == nil && weak == nil {
		return nil, nil, errors.New("its limit is below its threshold, so it never fails in dbt")
	}
	return strong, weak, nil
}

// translate finds the built-in rules for a generic test.
func (d *dbtImport) translate(test *dbt.Test) (judge, error) {
	if test.Generic == "" {
		return nil, errJinja
	}
	generic := generics[strings.TrimPrefix(strings.TrimPrefix(test.Namespace+"."+test.Generic, "dbt."), ".")]
	if generic == nil || !countsRows(test) && test.Generic != "equal_rowcount" {
		return nil, errNoRule
	}
	if err := d.usable(test.Table); err != nil {
		return nil, err
	}
	t := &dbtTest{Test: test, scope: scope{relation: d.relation(test.Table), where: test.Where}, in: d, used: map[string]bool{"model": true, "column_name": true}}
	if t.plain(test.Where); test.Namespace == "dbt_expectations" {
		t.where = and(t.where, t.text("row_condition"))
	}
	rulesFor := generic(t)
	for name, value := range test.Arguments {
		// Such as group_by, which makes another test of it.
		if !t.used[name] && !slices.Contains([]string{"null", "[]", "false", `""`}, string(value)) {
			return nil, errNoRule
		}
	}
	return rulesFor, t.err
}

func (t *dbtTest) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *dbtTest) plain(text string) string {
	if dbt.HasJinja(text) {
		t.fail(errJinja)
	}
	return text
}

func (t *dbtTest) needed(text string) string {
	if strings.TrimSpace(text) == "" {
		t.fail(errArguments)
	}
	return t.plain(text)
}

// column has the engine's own quotes, since on MySQL the standard's would make a text of it.
func (t *dbtTest) column() string {
	if name := t.needed(t.Column); name != "" && name[0] == '"' && areColumns(name) {
		return t.in.quote(strings.Trim(name, `"`))
	}
	return t.Column
}

// rendered returns a value as Jinja prints it.
func rendered(value json.RawMessage) (text string) {
	if python := map[string]string{"true": "True", "false": "False", "null": "None"}[string(value)]; python != "" {
		return python
	}
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// text returns an argument, or nothing if it is absent or null.
func (t *dbtTest) text(name string) string {
	t.used[name] = true
	value := t.Arguments[name]
	if len(value) == 0 || string(value) == "null" {
		return ""
	}
	if bytes.ContainsAny(value[:1], "[{") {
		t.fail(errNoRule)
	}
	return t.plain(rendered(value))
}

func (t *dbtTest) flag(name string, otherwise bool) bool {
	text := t.text(name)
	if text != "" && text != "True" && text != "False" { // to Jinja, even "false" is true
		t.fail(errNoRule)
	}
	return text == "True" || text == "" && otherwise
}

func (t *dbtTest) texts(name string) []string {
	t.used[name] = true
	var values []json.RawMessage
	if json.Unmarshal(t.Arguments[name], &values) != nil || len(values) == 0 {
		t.text(name)
		t.fail(errArguments)
	}
	return mapped(values, func(v json.RawMessage) string { return t.plain(rendered(v)) })
}

func (t *dbtTest) keys(name string) []string {
	if keys := t.texts(name); !t.flag("quote_columns", false) {
		return keys
	}
	return mapped(t.texts(name), t.in.quote)
}

// values returns a list as SQL and, if `accepted` can take it, as that rule. dbt puts
// quotes around a value and escapes nothing, so people double a quote themselves.
func (t *dbtTest) values(name, quoteName string) (sql string, accepted []draft.Rule) {
	values := t.texts(name)
	rule := draft.Rule{Kind: "accepted", Columns: []string{t.column()}, Values: values}
	if !t.flag(quoteName, true) {
		if slices.ContainsFunc(values, func(v string) bool { return !plainNumber.MatchString(v) }) {
			return enclosed(list(values)), nil
		}
		return enclosed(list(values)), []draft.Rule{rule}
	}
	rule.Values = mapped(values, func(v string) string { return strings.ReplaceAll(v, "''", "'") })
	return "(" + list(mapped(rule.Values, engine{}.literal)) + ")", []draft.Rule{rule}
}

// other returns the table that an argument names.
func (t *dbtTest) other(name string, table *dbt.Table) relation {
	t.used[name] = true
	if err := t.in.usable(table); err != nil {
		t.fail(err)
		return relation{}
	}
	return t.in.relation(table)
}

// counts is for a test that returns what a tally counts.
func (t *dbtTest) counts(c tally) judge { return c.on(t.in.engine).within }

// once is for a test that returns one row or none.
func once(rules ...draft.Rule) judge {
	return func(l limit) ([]draft.Rule, error) {
		if most, capped := l.counted(0).atMost(); !capped || !most.IsZero() {
			return nil, errNoRule
		}
		return slices.Clone(rules), nil
	}
}
