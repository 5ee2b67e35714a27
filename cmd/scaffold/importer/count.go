package importer

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

const needsEngine = "its regex or format would have to be written as SQL; for a regex, add the source to the config and import again"

// count is a number of bad rows or values that the other tool counts, in each form that Sluice
// can give it. The first form that gives the same verdict is used, because the earlier forms
// are faster and easier to read.
type count struct {
	builtIn  []draft.Rule // at least one of these is broken if, and only if, the count is not 0
	sameRows bool         // builtIn has one rule, which checks and counts the same rows as the tool
	holds    string       // a condition that is false for the rows that are counted
	query    string       // a query that returns as many rows as the count
}

// rowsBreaking counts the rows for which a condition is false.
func rowsBreaking(holds string, builtIn ...draft.Rule) count {
	return count{builtIn: builtIn, sameRows: len(builtIn) == 1, holds: holds}
}

func onColumns(kind string, columns ...string) draft.Rule {
	return draft.Rule{Kind: kind, Columns: columns}
}

func nulls(column string) count {
	return rowsBreaking(isNotNull(column), onColumns("not_null", column))
}

// duplicates counts the keys that repeat among the rows that meet a condition. `unique` skips
// the keys that have a NULL, so it can be used only if the condition does the same.
func (c *conversion) duplicates(keys []string, condition string) count {
	n := count{query: "SELECT " + list(keys) + " " + c.from(condition) + " GROUP BY " + list(keys) + " HAVING count(*) > 1"}
	if condition == allPresent(keys) {
		n.builtIn = []draft.Rule{onColumns("unique", keys...)}
	}
	return n
}

// orphans counts the rows whose key is not in a parent table. A key is skipped only if all its columns are NULL.
func (c *conversion) orphans(keys []string, parent scope, parentKeys []string) count {
	rule := onColumns("references", keys...)
	rule.To = &draft.Other{Table: parent.name, Columns: parentKeys, Where: parent.where}
	if len(keys) > 1 {
		rule.NullsBad = true
		rule.Where = anyPresent(keys)
	}
	return count{builtIn: []draft.Rule{rule}, sameRows: true, query: c.matchKeys(keys, "NOT EXISTS", parent, parentKeys)}
}

// mismatches counts the values that do not match a regex. The count has a condition only if the engine is known.
func (c *conversion) mismatches(column, pattern string) count {
	n := rowsBreaking("", draft.Rule{Kind: "pattern", Columns: []string{column}, Regex: pattern})
	parsed, err := regex.Parse(pattern)
	if err != nil || pattern == "" {
		c.refuse("its regex is not valid RE2, which has no lookaround or backreferences; write an `expect` rule in the engine's own SQL")
		return n
	}
	if c.dialect != nil {
		n.holds, err = c.dialect.Match(warehouse.Column{SQL: column, Type: "text", Class: warehouse.Text}, parsed)
	}
	if err != nil {
		c.refuse(err.Error())
	}
	c.differs(regexDiffers)
	return n
}

// outOfRange counts the values that are outside a range. kind is "range", or "length" for the
// values' lengths. The ends are SQL, and either may be empty.
func (c *conversion) outOfRange(kind, column, least, most string, inclusive bool) count {
	value := column
	expressible := inclusive && isRange(least, most)
	if kind == "length" {
		value = c.length(column)
		expressible = expressible && isLength(least) && isLength(most)
	}
	holds := betweenSQL(value, least, inclusive, most, inclusive)
	if !expressible {
		return rowsBreaking(holds)
	}
	return rowsBreaking(holds, draft.Rule{Kind: kind, Columns: []string{column}, Min: strings.TrimSpace(least), Max: strings.TrimSpace(most)})
}

func isLength(text string) bool {
	n, _ := parseNumber(text)
	return n.IsInteger() && !n.IsNegative()
}

// canUseBuiltIn reports whether a count's built-in rules take its columns, which may be
// expressions, and give the same verdict as its SQL on this engine.
func (c *conversion) canUseBuiltIn(n count) bool {
	for _, rule := range n.builtIn {
		differs := c.foldsCase() && caveats[rule.Kind] == exactText || c.hasOwnLength() && rule.Kind == "length"
		if differs && n.holds+n.query != "" || !areColumns(rule.Columns...) || rule.To != nil && !areColumns(rule.To.Columns...) {
			return false
		}
	}
	return len(n.builtIn) > 0
}

// allowing returns rules that allow a count up to a number or a percentage. It returns nil if
// the count has no form that can do that.
func (c *conversion) allowing(n count, allow string) (rules []draft.Rule) {
	if allow == "0" {
		allow = ""
	}
	switch {
	case c.canUseBuiltIn(n) && (n.sameRows || allow == ""):
		rules = slices.Clone(n.builtIn)
	case n.holds != "":
		rules = []draft.Rule{{Kind: "expect", SQL: n.holds}}
	case n.query != "":
		return []draft.Rule{{Kind: "bad_rows", SQL: n.query, Allow: allow}}
	}
	for i := range rules {
		rules[i].Where = and(c.where, rules[i].Where)
		rules[i].Allow = allow
	}
	return rules
}

// counts is for a test that measures a count.
func (c *conversion) counts(n count) ruleMaker {
	return func(l limit) []draft.Rule {
		l = l.rounded(0)
		if most, ok := l.atMost(); ok {
			if rules := c.allowing(n, most.String()); rules != nil {
				return rules
			}
		}
		switch {
		case n.holds != "":
			return c.metric(n.aggregate())(l)
		case n.query != "":
			return scalar(n.countQuery())(l)
		}
		return c.refuse(needsEngine)
	}
}

func (n count) aggregate() string {
	return "count(CASE WHEN " + enclosed(not(n.holds)) + " THEN 1 END)"
}

func (n count) countQuery() string { return "SELECT count(*) FROM " + subquery(n.query) + " counted" }
