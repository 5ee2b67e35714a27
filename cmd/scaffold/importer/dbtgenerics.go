package importer

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
)

const expectations = "dbt_expectations.expect_"

// generics holds the tests that can be converted without the SQL that dbt compiles.
var generics = map[string]func(*dbtTest) ruleMaker{
	"not_null":        dbtNotNull,
	"unique":          dbtUnique,
	"accepted_values": dbtAccepted,
	"relationships":   dbtRelationships,

	"dbt_utils.accepted_range":      func(t *dbtTest) ruleMaker { return t.between("range", t.flag("inclusive", true)) },
	"dbt_utils.at_least_one":        func(t *dbtTest) ruleMaker { return t.passOrFail(t.hasValue(t.column())) },
	"dbt_utils.equal_rowcount":      dbtEqualRowCount,
	"dbt_utils.expression_is_true":  dbtExpression,
	"dbt_utils.not_accepted_values": dbtNotAccepted,
	"dbt_utils.not_constant":        func(t *dbtTest) ruleMaker { return t.countIs(t.distinctCount(), "!= 1") },
	"dbt_utils.not_empty_string":    dbtNotEmpty,
	"dbt_utils.not_null_proportion": dbtNotNullProportion,
	"dbt_utils.recency":             dbtRecency,
	"dbt_utils.relationships_where": dbtRelationships,
	"dbt_utils.unique_combination_of_columns": func(t *dbtTest) ruleMaker {
		return t.counts(t.duplicates(t.keys("combination_of_columns"), "")) // keys with NULLs can be duplicates too
	},

	expectations + "column_values_to_not_be_null":       dbtNotNull,
	expectations + "column_values_to_be_null":           func(t *dbtTest) ruleMaker { return t.holds(t.column() + " IS NULL") },
	expectations + "column_values_to_be_unique":         dbtUnique,
	expectations + "compound_columns_to_be_unique":      dbtCompoundUnique,
	expectations + "column_values_to_be_in_set":         dbtInSet,
	expectations + "column_values_to_not_be_in_set":     dbtNotInSet,
	expectations + "column_values_to_be_between":        dbtBetween("range"),
	expectations + "column_value_lengths_to_be_between": dbtBetween("length"),
	expectations + "column_value_lengths_to_equal": func(t *dbtTest) ruleMaker {
		size := t.required("value")
		return t.counts(t.outOfRange("length", t.column(), size, size, true))
	},
	expectations + "column_values_to_match_regex":              dbtRegex,
	expectations + "column_values_to_match_like_pattern":       dbtLike("LIKE"),
	expectations + "column_values_to_not_match_like_pattern":   dbtLike("NOT LIKE"),
	expectations + "column_pair_values_to_be_equal":            func(t *dbtTest) ruleMaker { return t.pair("=", false) },
	expectations + "column_pair_values_A_to_be_greater_than_B": func(t *dbtTest) ruleMaker { return t.pair(">", t.flag("or_equal", false)) },
	expectations + "column_min_to_be_between":                  dbtAggregate("min"),
	expectations + "column_max_to_be_between":                  dbtAggregate("max"),
	expectations + "column_mean_to_be_between":                 dbtAggregate("avg"),
	expectations + "column_sum_to_be_between":                  dbtAggregate("sum"),
	expectations + "table_row_count_to_be_between":             func(t *dbtTest) ruleMaker { return t.measuredBetween(t.countMetric("count(*)")) },
	expectations + "table_row_count_to_equal":                  func(t *dbtTest) ruleMaker { return t.countIs("count(*)", "= "+t.text("value")) },
	expectations + "column_distinct_count_to_equal":            func(t *dbtTest) ruleMaker { return t.countIs(t.distinctCount(), "= "+t.text("value")) },
	expectations + "column_to_exist":                           func(t *dbtTest) ruleMaker { return t.passOrFail(hasColumns([]string{t.column()}, false)) },
	expectations + "table_columns_to_contain_set":              func(t *dbtTest) ruleMaker { return t.passOrFail(hasColumns(t.texts("column_list"), false)) },
	expectations + "table_columns_to_match_set":                func(t *dbtTest) ruleMaker { return t.passOrFail(hasColumns(t.texts("column_list"), true)) },
}

func dbtNotNull(t *dbtTest) ruleMaker { return t.counts(nulls(t.column())) }

func dbtUnique(t *dbtTest) ruleMaker {
	return t.counts(t.duplicates([]string{t.column()}, isNotNull(t.column())))
}

func dbtCompoundUnique(t *dbtTest) ruleMaker {
	keys := t.keys("column_list")
	checked := anyPresent(keys)
	if t.text("ignore_row_if") == "any_value_is_missing" {
		checked = allPresent(keys)
	}
	return t.counts(t.duplicates(keys, checked))
}

// distinctValues is for a test that counts the different values that meet a condition, and not their rows.
func (t *dbtTest) distinctValues(condition string, builtIn ...draft.Rule) ruleMaker {
	return t.counts(count{builtIn: builtIn, query: "SELECT DISTINCT " + t.column() + " " + t.from(t.column()+condition)})
}

func dbtAccepted(t *dbtTest) ruleMaker {
	values, accepted := t.values("values", "quote")
	return t.distinctValues(" NOT IN "+values, accepted...)
}

func dbtNotAccepted(t *dbtTest) ruleMaker {
	values, _ := t.values("values", "quote")
	return t.distinctValues(" IN "+values, draft.Rule{Kind: "expect", SQL: t.column() + " NOT IN " + values})
}

// dbtInSet counts rows, including those with a NULL.
func dbtInSet(t *dbtTest) ruleMaker {
	values, accepted := t.values("value_set", "quote_values")
	for i := range accepted {
		accepted[i].NullsBad = true
	}
	return t.counts(rowsBreaking("CASE WHEN "+t.column()+" IN "+values+" THEN 1 ELSE 0 END = 1", accepted...))
}

func dbtNotInSet(t *dbtTest) ruleMaker {
	values, _ := t.values("value_set", "quote_values")
	return t.holds(t.column() + " NOT IN " + values)
}

func dbtRelationships(t *dbtTest) ruleMaker {
	parent := t.table("to", t.To)
	parent.where = t.text("to_condition")
	t.where = and(t.where, t.text("from_condition"))
	return t.counts(t.orphans([]string{t.column()}, parent, []string{t.required("field")}))
}

// holds is for a test that counts the rows for which a condition is false.
func (t *dbtTest) holds(condition string) ruleMaker {
	return t.counts(rowsBreaking(strings.TrimSpace(condition)))
}

func dbtLike(operator string) func(*dbtTest) ruleMaker {
	return func(t *dbtTest) ruleMaker {
		return t.holds(t.column() + " " + operator + " '" + t.required("like_pattern") + "'")
	}
}

func (t *dbtTest) pair(operator string, orEqual bool) ruleMaker {
	return t.holds(compare(t.required("column_A"), operator, orEqual, t.required("column_B")))
}

func dbtBetween(kind string) func(*dbtTest) ruleMaker {
	return func(t *dbtTest) ruleMaker { return t.between(kind, !t.flag("strictly", false)) }
}

func (t *dbtTest) between(kind string, inclusive bool) ruleMaker {
	least, most := t.text("min_value"), t.text("max_value")
	t.notBlank(least + most)
	return t.counts(t.outOfRange(kind, t.column(), least, most, inclusive))
}

func dbtExpression(t *dbtTest) ruleMaker {
	if t.Column == "" {
		return t.holds(t.required("expression"))
	}
	return t.holds(t.column() + " " + t.required("expression"))
}

func dbtNotEmpty(t *dbtTest) ruleMaker {
	if t.flag("trim_whitespace", true) {
		return t.holds("trim(" + t.column() + ") <> ''")
	}
	return t.holds(t.column() + " <> ''")
}

func dbtRegex(t *dbtTest) ruleMaker {
	t.flag("is_raw", false) // it only matters on engines that Sluice does not support
	regex := unescapeQuotes(t.required("regex"))
	if t.escapesBackslashes() { // dbt puts the regex between quotes without escaping it
		if strings.Contains(strings.ReplaceAll(regex, `\\`, ""), `\`) {
			t.refuse(noRule)
		}
		regex = strings.ReplaceAll(regex, `\\`, `\`)
	}
	n := t.mismatches(t.column(), regex)
	switch {
	case !areColumns(t.Column):
		t.refuse(noRule)
	case t.product == "":
		t.differs("NULL passes, but it fails in dbt on PostgreSQL; on that engine, add `nulls: bad`")
	case t.is("postgres", "postgresql"): // there, the package treats NULL as a mismatch
		n.builtIn[0].NullsBad = true
		if n.holds != "" {
			n.holds = and(isNotNull(t.Column), n.holds)
		}
	}
	return t.counts(n)
}

// measuredBetween is for a test that one number is between min_value and max_value.
func (t *dbtTest) measuredBetween(rulesFor ruleMaker) ruleMaker {
	l := limit{low: t.end("min_value"), high: t.end("max_value")}
	if l.low == nil && l.high == nil {
		t.refuse(missingArgument)
		return nil
	}
	return t.passOrFail(rulesFor(l)...)
}

func (t *dbtTest) end(name string) *end {
	if n, ok := parseNumber(t.text(name)); ok {
		return &end{n, t.flag("strictly", false)}
	}
	if t.text(name) != "" {
		t.refuse(noRule)
	}
	return nil
}

func dbtAggregate(function string) func(*dbtTest) ruleMaker {
	return func(t *dbtTest) ruleMaker {
		return t.measuredBetween(t.columnMetric(t.column(), function+"("+t.column()+")"))
	}
}

func (t *dbtTest) distinctCount() string { return "count(DISTINCT " + t.column() + ")" }

// countIs is for a test that a count meets a condition.
func (t *dbtTest) countIs(aggregate, condition string) ruleMaker {
	return t.passOrFail(t.withLimits(t.countMetric(aggregate), t.passesIf(condition), nil)...)
}

func dbtNotNullProportion(t *dbtTest) ruleMaker {
	least, ok := parseNumber(t.text("at_least"))
	most, _ := parseNumber(cmp.Or(t.text("at_most"), "1"))
	if !ok || least.IsNegative() || least.GreaterThan(one) || most.LessThan(one) {
		t.refuse(noRule)
	}
	return t.passOrFail(t.allowing(nulls(t.column()), one.Sub(least).Shift(2).String()+"%")...)
}

var dateParts = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": configs.Day, "week": 7 * configs.Day}

func dbtRecency(t *dbtTest) ruleMaker {
	interval, err := strconv.ParseUint(t.text("interval"), 10, 14) // with more bits, the age could overflow
	age := time.Duration(interval) * dateParts[strings.ToLower(t.text("datepart"))]
	if age == 0 || err != nil || !areColumns(t.text("field")) {
		t.refuse(noRule)
	}
	return t.passOrFail(t.maxAges(t.text("field"), age, 0)...)
}

func dbtEqualRowCount(t *dbtTest) ruleMaker {
	other := t.table("compare_model", t.Compared)
	t.differs("the rule is broken if only one of the tables is empty, while dbt_utils passes that")
	return t.passOrFail(draft.Rule{Kind: "reconcile", SQL: "count(*)", With: &draft.Other{Table: other.name}, Where: t.where})
}
