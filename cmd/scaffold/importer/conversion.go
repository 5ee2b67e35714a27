package importer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
)

// These say how a built-in rule differs from the SQL that the other tool runs.
const (
	exactText     = "`unique`, `accepted` and `references` compare text exactly, even if the column's collation ignores letter case or trailing spaces"
	nanIsBad      = "`range` counts NaN as out of range"
	regexDiffers  = "the regex is read as RE2 and is case-sensitive, while the other tool used the engine's own regex syntax"
	timeZoneOfAge = "`freshness` reads times that have no zone in the source's `timezone`, which may not be UTC; a value over an hour in the future also breaks it"
)

var caveats = map[string]string{"unique": exactText, "accepted": exactText, "references": exactText, "range": nanIsBad}

// conversion is the state of one dbt test or Soda check while it is converted into rules.
// Its methods do not return errors. They call refuse, and finish then discards the rules.
type conversion struct {
	engine
	scope
	result  *Result
	item    string          // how the notes name the test
	used    map[string]bool // the arguments that were read; any other may change the verdict
	refusal string          // the first reason why it cannot be converted
}

func (r *Result) convert(e engine, item string) conversion {
	return conversion{engine: e, result: r, item: item, used: map[string]bool{}}
}

// refuse records why the test cannot be converted, unless why is empty. It returns no rules.
func (c *conversion) refuse(why string) []draft.Rule {
	c.refusal = cmp.Or(c.refusal, why)
	return nil
}

func (c *conversion) differs(why string) { c.result.note(Different, c.item, why) }

// finish names the rules, and notes how they may differ from the test. If the test was refused,
// it notes the reason and returns nil.
func (c *conversion) finish(rules []draft.Rule, name string) []draft.Rule {
	if c.refusal != "" {
		c.result.note(LeftOut, c.item, c.refusal)
		return nil
	}
	for i, rule := range rules {
		rules[i].Name = oneLine(name + rule.Name)
		if rule.Weak && !rules[0].Weak {
			rules[i].Name += " (warning)"
		}
		if why := caveats[rule.Kind]; why != "" {
			c.result.note(Different, "", why)
		} else if rule.Kind == "freshness" {
			c.differs(timeZoneOfAge)
		}
	}
	c.result.imported++
	return rules
}

// ruleMaker returns the rules that are broken when the number that a test measures is outside a limit.
type ruleMaker func(limit) []draft.Rule

// withLimits makes strong rules for one limit and weak rules for the other. Either limit may be nil.
func (c *conversion) withLimits(rulesFor ruleMaker, strong, weak *limit) (rules []draft.Rule) {
	for _, l := range []*limit{strong, weak} {
		if l == nil || c.refusal != "" {
			continue
		}
		for _, rule := range rulesFor(*l) {
			rule.Weak = l == weak
			rules = append(rules, rule)
		}
	}
	return rules
}

// metric is for a test that measures an aggregate.
func (c *conversion) metric(aggregate string) ruleMaker {
	return func(l limit) []draft.Rule {
		rule := l.rule("metric", aggregate, l.breach(aggregate))
		rule.Where = c.where
		return []draft.Rule{rule}
	}
}

// countMetric is metric for an aggregate that is a count.
func (c *conversion) countMetric(aggregate string) ruleMaker {
	return func(l limit) []draft.Rule { return c.metric(aggregate)(l.rounded(0)) }
}

// columnMetric is metric for an aggregate of one column. The other tools pass a column that has
// only NULLs. A rule passes only if there are no rows, so the NULLs are filtered out.
func (c *conversion) columnMetric(column, aggregate string) ruleMaker {
	c.where = and(c.where, isNotNull(column))
	return c.metric(aggregate)
}

// scalar is for a test that measures the one number that a query returns.
func scalar(query string) ruleMaker {
	return func(l limit) []draft.Rule {
		return []draft.Rule{l.rule("scalar", query, "SELECT "+l.breach(subquery(query)))}
	}
}

// hasValue returns a rule that is broken if a column has only NULLs, or the table has no rows.
func (c *conversion) hasValue(column string) draft.Rule {
	return draft.Rule{Kind: "metric", SQL: "count(" + column + ")", Min: "1", Where: c.where}
}

// maxAges returns a strong and a weak rule on the age of a column's newest value. Either age may
// be zero. The last rule requires a value, because `freshness` passes a table that may be empty.
func (c *conversion) maxAges(column string, strong, weak time.Duration) (rules []draft.Rule) {
	if column == "" || !areColumns(column) && !c.hasIntervals() {
		c.refuse("on this engine, Sluice can check the age of a column but not of an expression")
	}
	for i, age := range []time.Duration{strong, weak} {
		if age == 0 {
			continue
		}
		rule := draft.Rule{Kind: "freshness", Columns: []string{column}, MaxAge: formatAge(age)}
		if !areColumns(column) {
			sql := fmt.Sprintf("CASE WHEN max(%s) < CURRENT_TIMESTAMP - INTERVAL '%d' MINUTE THEN 1 ELSE 0 END", column, age/time.Minute)
			rule = oneIfBroken("metric", sql)
		}
		rule.Where = c.where
		rule.Weak = i == 1
		rules = append(rules, rule)
	}
	present := c.hasValue(column)
	present.Name = ": it has a value"
	return append(rules, present)
}

func formatAge(age time.Duration) string {
	switch {
	case age%configs.Day == 0:
		return fmt.Sprintf("%dd", age/configs.Day)
	case age%time.Hour == 0:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dm", age/time.Minute)
	}
}

func hasColumns(names []string, exact bool) draft.Rule {
	rule := draft.Rule{Kind: "columns", Exact: exact}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		rule.Types = append(rule.Types, draft.Column{Name: name})
	}
	return rule
}

const badThreshold = "its threshold is not a comparison with one number, or `between` two numbers"

// passesIf returns the limit of a condition that passing values meet, or nil if the condition is empty.
func (c *conversion) passesIf(condition string) *limit {
	l, ok := parseLimit(condition)
	if ok {
		return &l
	}
	if condition != "" {
		c.refuse(badThreshold)
	}
	return nil
}

// failsIf is passesIf for a condition that failing values meet.
func (c *conversion) failsIf(condition string) *limit {
	if l := c.passesIf(condition); l != nil {
		return new(l.not())
	}
	return nil
}
