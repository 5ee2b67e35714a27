package importer

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
)

// What built-in kinds do that SQL of the other tool does not.
const (
	exactText = "`unique`, `accepted` and `references` compare text exactly, also in a column whose collation ignores case or trailing spaces"
	nanIsBad  = "`range` counts NaN as out of range"
	ownRegex  = "the regex has RE2's meaning and is case-sensitive, where the other tool used the engine's own"
	ownAge    = "`freshness` reads times without a zone in the source's `timezone`, not always in UTC; it also fails a value over an hour in the future"
)

var errAgeOfExpression = errors.New("on this engine only a column's age can be taken, and not an expression's")

var caveats = map[string]string{"unique": exactText, "accepted": exactText, "references": exactText, "range": nanIsBad}

// tally is a count that another tool takes, in each form that it can have here. The
// first that gives the same verdict is used, since earlier ones run and read better.
type tally struct {
	scope
	kinds []draft.Rule // built-in rules, of which one is broken just if the count is not 0
	same  bool         // there is one, and it counts the same rows out of the same
	holds string       // what a row that is not counted meets, or makes NULL
	query string       // returns as many rows as the count
}

// rowsWhere counts the rows for which a condition is false.
func rowsWhere(s scope, holds string, kinds ...draft.Rule) tally {
	return tally{scope: s, kinds: kinds, same: len(kinds) == 1, holds: holds}
}

func onColumns(kind string, columns ...string) draft.Rule {
	return draft.Rule{Kind: kind, Columns: columns}
}

// duplicates counts the keys that repeat among the rows that meet a condition. Unless
// that skips every key with a NULL, `unique` would miss some.
func duplicates(s scope, keys []string, condition string) tally {
	t := tally{scope: s, query: "SELECT " + list(keys) + " " + s.from(condition) + " GROUP BY " + list(keys) + " HAVING count(*) > 1"}
	if condition == and(mapped(keys, isNotNull)...) {
		t.kinds = []draft.Rule{onColumns("unique", keys...)}
	}
	return t
}

// on drops the built-in rules that an engine would give another verdict than the SQL,
// or that take a column where there is an expression.
func (t tally) on(e engine) tally {
	if slices.ContainsFunc(t.kinds, func(r draft.Rule) bool {
		return !areColumns(r.Columns...) || r.To != nil && !areColumns(r.To.Columns...) ||
			(e.foldsCase() && caveats[r.Kind] == exactText || e.hasOwnLength() && r.Kind == "length") && t.holds+t.query != ""
	}) {
		t.kinds, t.same = nil, false
	}
	return t
}

// allowing returns rules that let so many rows, or such a share of them, be counted.
func (t tally) allowing(allow string) []draft.Rule {
	var rules []draft.Rule
	switch {
	case len(t.kinds) > 0 && (t.same || allow == "0"):
		rules = slices.Clone(t.kinds)
	case t.holds != "":
		rules = []draft.Rule{{Kind: "expect", SQL: t.holds}}
	case t.query != "":
		rules = []draft.Rule{{Kind: "bad_rows", SQL: t.query}}
	}
	for i := range rules {
		if rules[i].Kind != "bad_rows" {
			rules[i].Where = and(t.where, rules[i].Where)
		}
		if allow != "0" {
			rules[i].Allow = allow
		}
	}
	return rules
}

// within returns rules that are broken when the count is not within a limit.
func (t tally) within(l limit) ([]draft.Rule, error) {
	l = l.counted(0)
	if most, ok := l.atMost(); ok {
		if rules := t.allowing(most.String()); rules != nil {
			return rules, nil
		}
	}
	switch {
	case t.holds != "":
		return metric(t.scope, countIf(not(t.holds)), l), nil
	case t.query != "":
		return scalar("SELECT count(*) FROM "+subquery(t.query)+" counted", l), nil
	}
	return nil, errNeedsEngine
}

const oneIfBroken = "Its value is 1 if it is broken, since min and max cannot say this limit."

// metric returns a rule that holds an aggregate to a limit.
func metric(s scope, aggregate string, l limit) []draft.Rule {
	rule, ok := l.rule("metric", aggregate)
	if !ok {
		rule = draft.Rule{Kind: "metric", SQL: l.breach(aggregate), Max: "0", Comment: oneIfBroken}
	}
	rule.Where = s.where
	return []draft.Rule{rule}
}

// metricOf is metric for an aggregate of one column. Over nothing but NULLs the other
// tools find no fault, and a rule finds none only over no rows.
func metricOf(s scope, column, aggregate string, l limit) []draft.Rule {
	s.where = and(s.where, isNotNull(column))
	return metric(s, aggregate, l)
}

// scalar returns a rule that holds a query's one number to a limit.
func scalar(query string, l limit) []draft.Rule {
	rule, ok := l.rule("scalar", strings.TrimSpace(query))
	if !ok {
		rule = draft.Rule{Kind: "scalar", SQL: "SELECT " + l.breach(subquery(query)), Max: "0", Comment: oneIfBroken}
	}
	return []draft.Rule{rule}
}

// fresh returns a rule that is broken when the newest value is older than an age.
func fresh(s scope, column string, age time.Duration) draft.Rule {
	if !areColumns(column) {
		since := "CURRENT_TIMESTAMP - INTERVAL '" + strconv.Itoa(int(age.Minutes())) + "' MINUTE"
		return draft.Rule{Kind: "metric", SQL: "CASE WHEN max(" + column + ") < " + since + " THEN 1 ELSE 0 END", Max: "0", Where: s.where, Comment: oneIfBroken}
	}
	maxAge := strconv.Itoa(int(age.Minutes())) + "m"
	switch {
	case age%(24*time.Hour) == 0:
		maxAge = strconv.Itoa(int(age.Hours()/24)) + "d"
	case age%time.Hour == 0:
		maxAge = strconv.Itoa(int(age.Hours())) + "h"
	}
	return draft.Rule{Kind: "freshness", Columns: []string{column}, MaxAge: maxAge, Where: s.where}
}

// hasValue goes with fresh, which lets a table pass that may be empty and is.
func hasValue(s scope, column string) draft.Rule {
	return draft.Rule{Kind: "metric", SQL: "count(" + column + ")", Min: "1", Where: s.where}
}

// inRange counts the values beyond ends that are SQL. Either end may be empty.
func inRange(s scope, kind, column, value, least, most string, closed bool) tally {
	var terms []string
	if least != "" {
		terms = append(terms, value+orEqual(" >", closed)+least)
	}
	if most != "" {
		terms = append(terms, value+orEqual(" <", closed)+most)
	}
	low, lowOK := parseNumber(least)
	high, highOK := parseNumber(most)
	usable := closed && (lowOK || least == "") && (highOK || most == "") && (!lowOK || !highOK || low.LessThanOrEqual(high))
	if kind == "length" {
		usable = usable && low.IsInteger() && high.IsInteger() && !low.IsNegative() && !high.IsNegative()
	}
	if !usable {
		return rowsWhere(s, strings.Join(terms, " AND "))
	}
	return rowsWhere(s, strings.Join(terms, " AND "), draft.Rule{Kind: kind, Columns: []string{column}, Min: strings.TrimSpace(least), Max: strings.TrimSpace(most)})
}

// label names the rules of one test, and notes how they may differ from it.
func (r *Result) label(rules []draft.Rule, item, name string) []draft.Rule {
	for i, rule := range rules {
		if rules[i].Name = oneLine(name + rule.Name); rule.Weak && !rules[0].Weak {
			rules[i].Name += " (warning)"
		}
		if why := caveats[rule.Kind]; why != "" {
			r.note(Different, "", why)
		} else if rule.Kind == "freshness" {
			r.note(Different, item, ownAge)
		}
	}
	r.carried++
	return rules
}

func weakened(rules []draft.Rule) []draft.Rule {
	for i := range rules {
		rules[i].Weak = true
	}
	return rules
}

// judge makes the rules of one test for a limit.
type judge func(limit) ([]draft.Rule, error)

// twoLevels makes strong rules for one limit and weak ones for another. Either may be nil.
func twoLevels(rulesFor judge, strong, weak *limit) (rules []draft.Rule, err error) {
	if strong != nil {
		if rules, err = rulesFor(*strong); err != nil {
			return nil, err
		}
	}
	if weak == nil {
		return rules, nil
	}
	more, err := rulesFor(*weak)
	return append(rules, weakened(more)...), err
}
