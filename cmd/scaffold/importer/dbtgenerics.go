package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
)

const expectations = "dbt_expectations.expect_"

// generics holds the tests whose verdict rules can give without dbt's compiled SQL.
var generics = map[string]func(*dbtTest) judge{
	"not_null":        dbtNotNull,
	"unique":          dbtUnique,
	"accepted_values": dbtAccepted,
	"relationships":   dbtRelationships,

	"dbt_utils.accepted_range":      func(t *dbtTest) judge { return t.between("range", t.column(), t.flag("inclusive", true)) },
	"dbt_utils.at_least_one":        func(t *dbtTest) judge { return once(hasValue(t.scope, t.column())) },
	"dbt_utils.equal_rowcount":      dbtEqualRowCount,
	"dbt_utils.expression_is_true":  dbtExpression,
	"dbt_utils.not_accepted_values": func(t *dbtTest) judge { return t.notAmong("values", "quote", "DISTINCT ") },
	"dbt_utils.not_constant":        func(t *dbtTest) judge { return t.count("count(DISTINCT "+t.column()+")", "!= 1") },
	"dbt_utils.not_empty_string":    dbtNotEmpty,
	"dbt_utils.not_null_proportion": dbtNotNullProportion,
	"dbt_utils.recency":             dbtRecency,
	"dbt_utils.relationships_where": dbtRelationships,
	"dbt_utils.unique_combination_of_columns": func(t *dbtTest) judge {
		return t.counts(duplicates(t.scope, t.keys("combination_of_columns"), "")) // NULLs repeat too
	},

	expectations + "column_values_to_not_be_null":   dbtNotNull,
	expectations + "column_values_to_be_null":       func(t *dbtTest) judge { return t.holds(t.column(), "IS NULL") },
	expectations + "column_values_to_be_unique":     dbtUnique,
	expectations + "compound_columns_to_be_unique":  dbtCompoundUnique,
	expectations + "column_values_to_be_in_set":     dbtInSet,
	expectations + "column_values_to_not_be_in_set": func(t *dbtTest) judge { return t.notAmong("value_set", "quote_values", "") },
	expectations + "column_values_to_be_between":    func(t *dbtTest) judge { return t.between("range", t.column(), !t.flag("strictly", false)) },
	expectations + "column_value_lengths_to_be_between": func(t *dbtTest) judge {
		return t.between("length", t.in.length(t.column()), !t.flag("strictly", false))
	},
	expectations + "column_value_lengths_to_equal": func(t *dbtTest) judge {
		size := t.needed(t.text("value"))
		return t.counts(inRange(t.scope, "length", t.column(), t.in.length(t.column()), size, size, true))
	},
	expectations + "column_values_to_match_regex":            dbtRegex,
	expectations + "column_values_to_match_like_pattern":     func(t *dbtTest) judge { return t.like("LIKE") },
	expectations + "column_values_to_not_match_like_pattern": func(t *dbtTest) judge { return t.like("NOT LIKE") },
	expectations + "column_pair_values_to_be_equal":          func(t *dbtTest) judge { return t.pair("=") },
	expectations + "column_pair_values_A_to_be_greater_than_B": func(t *dbtTest) judge {
		return t.pair(orEqual(">", t.flag("or_equal", false)))
	},
	expectations + "column_min_to_be_between":      aggregateBetween("min"),
	expectations + "column_max_to_be_between":      aggregateBetween("max"),
	expectations + "column_mean_to_be_between":     aggregateBetween("avg"),
	expectations + "column_sum_to_be_between":      aggregateBetween("sum"),
	expectations + "table_row_count_to_be_between": func(t *dbtTest) judge { return once(metric(t.scope, "count(*)", t.ends().counted(0))...) },
	expectations + "table_row_count_to_equal":      func(t *dbtTest) judge { return t.count("count(*)", "= "+t.text("value")) },
	expectations + "column_distinct_count_to_equal": func(t *dbtTest) judge {
		return t.count("count(DISTINCT "+t.column()+")", "= "+t.text("value"))
	},
	expectations + "column_to_exist":              func(t *dbtTest) judge { return once(hasColumns([]string{t.column()}, false)) },
	expectations + "table_columns_to_contain_set": func(t *dbtTest) judge { return once(hasColumns(t.texts("column_list"), false)) },
	expectations + "table_columns_to_match_set":   func(t *dbtTest) judge { return once(hasColumns(t.texts("column_list"), true)) },
}

func dbtNotNull(t *dbtTest) judge {
	return t.counts(rowsWhere(t.scope, isNotNull(t.column()), onColumns("not_null", t.column())))
}

func dbtUnique(t *dbtTest) judge {
	return t.counts(duplicates(t.scope, []string{t.column()}, isNotNull(t.column())))
}

func dbtCompoundUnique(t *dbtTest) judge {
	keys, join := t.keys("column_list"), or
	if t.text("ignore_row_if") == "any_value_is_missing" {
		join = and
	}
	return t.counts(duplicates(t.scope, keys, join(mapped(keys, isNotNull)...)))
}

// dbtAccepted counts the different values that are not listed, not their rows.
func dbtAccepted(t *dbtTest) judge {
	values, kinds := t.values("values", "quote")
	return t.counts(tally{scope: t.scope, kinds: kinds, query: "SELECT DISTINCT " + t.column() + " " + t.from(t.column()+" NOT IN "+values)})
}

// dbtInSet counts rows, and those with NULL too.
func dbtInSet(t *dbtTest) judge {
	values, kinds := t.values("value_set", "quote_values")
	for i := range kinds {
		kinds[i].NullsBad = true
	}
	return t.counts(rowsWhere(t.scope, "CASE WHEN "+t.column()+" IN "+values+" THEN 1 ELSE 0 END = 1", kinds...))
}

func (t *dbtTest) notAmong(name, quoteName, distinct string) judge {
	values, _ := t.values(name, quoteName)
	if distinct == "" {
		return t.holds(t.column(), "NOT IN "+values)
	}
	return t.counts(tally{scope: t.scope, kinds: []draft.Rule{{Kind: "expect", SQL: t.column() + " NOT IN " + values}},
		query: "SELECT " + distinct + t.column() + " " + t.from(t.column()+" IN "+values)})
}

func dbtRelationships(t *dbtTest) judge {
	parent := scope{relation: t.other("to", t.To), where: t.text("to_condition")}
	t.where = and(t.where, t.text("from_condition"))
	keys, parentKeys := []string{t.column()}, []string{t.needed(t.text("field"))}
	rule := draft.Rule{Kind: "references", Columns: keys, To: &draft.Other{Table: parent.name, Columns: parentKeys, Where: parent.where}}
	return t.counts(tally{scope: t.scope, kinds: []draft.Rule{rule}, same: true, query: orphans(t.scope, parent, keys, parentKeys, "NOT")})
}

func (t *dbtTest) holds(words ...string) judge {
	return t.counts(rowsWhere(t.scope, strings.TrimSpace(strings.Join(words, " "))))
}

func (t *dbtTest) like(operator string) judge {
	return t.holds(t.column(), operator, "'"+t.needed(t.text("like_pattern"))+"'")
}

func (t *dbtTest) pair(operator string) judge {
	return t.holds(t.needed(t.text("column_A")), strings.TrimSpace(operator), t.needed(t.text("column_B")))
}

func (t *dbtTest) between(kind, value string, closed bool) judge {
	least, most := t.text("min_value"), t.text("max_value")
	t.needed(least + most)
	return t.counts(inRange(t.scope, kind, t.column(), value, least, most, closed))
}

func dbtExpression(t *dbtTest) judge {
	if t.Column == "" {
		return t.holds(t.needed(t.text("expression")))
	}
	return t.holds(t.column(), t.needed(t.text("expression")))
}

func dbtNotEmpty(t *dbtTest) judge {
	if t.flag("trim_whitespace", true) {
		return t.holds("trim("+t.column()+")", "<> ''")
	}
	return t.holds(t.column(), "<> ''")
}

// dbtRegex knows that on PostgreSQL the package takes NULL for no match.
func dbtRegex(t *dbtTest) judge {
	t.flag("is_raw", false) // for engines that are not Sluice's
	regex := strings.ReplaceAll(t.needed(t.text("regex")), "''", "'")
	if t.in.readsBackslashes() { // dbt puts it between quotes as it is
		if strings.Contains(strings.ReplaceAll(regex, `\\`, ""), `\`) {
			t.fail(errNoRule)
		}
		regex = strings.ReplaceAll(regex, `\\`, `\`)
	}
	rule, holds, err := t.in.matches(t.column(), regex)
	if err != nil || !areColumns(t.Column) {
		t.fail(cmp.Or(err, errNoRule))
	}
	if rule.NullsBad = t.in.is("postgres", "postgresql"); rule.NullsBad && holds != "" {
		holds = and(isNotNull(t.Column), holds)
	}
	if t.in.note(Different, t.Name, ownRegex); t.in.is("") {
		t.in.note(Different, t.Name, "NULL passes, but fails in dbt on PostgreSQL; there, add `nulls: bad`")
	}
	return t.counts(rowsWhere(t.scope, holds, rule))
}

// ends reads min_value and max_value, which must be numbers.
func (t *dbtTest) ends() (l limit) {
	open := t.flag("strictly", false)
	for name, e := range map[string]**end{"min_value": &l.low, "max_value": &l.high} {
		if n, ok := parseNumber(t.text(name)); ok {
			*e = &end{n, open}
		} else if t.text(name) != "" {
			t.fail(errNoRule)
		}
	}
	t.needed(t.text("min_value") + t.text("max_value"))
	return l
}

func aggregateBetween(function string) func(*dbtTest) judge {
	return func(t *dbtTest) judge {
		return once(metricOf(t.scope, t.column(), function+"("+t.column()+")", t.ends())...)
	}
}

func (t *dbtTest) count(aggregate, condition string) judge {
	l, ok := parseLimit(condition)
	if !ok {
		t.fail(errNoRule)
	}
	return once(metric(t.scope, aggregate, l.counted(0))...)
}

func dbtNotNullProportion(t *dbtTest) judge {
	least, ok := parseNumber(t.text("at_least"))
	if most, _ := parseNumber(cmp.Or(t.text("at_most"), "1")); !ok || least.IsNegative() || least.GreaterThan(one) || most.LessThan(one) {
		t.fail(errNoRule)
	}
	nulls := rowsWhere(t.scope, isNotNull(t.column()), onColumns("not_null", t.column()))
	return once(nulls.on(t.in.engine).allowing(one.Sub(least).Shift(2).String() + "%")...)
}

func dbtRecency(t *dbtTest) judge {
	unit := map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour}[strings.ToLower(t.text("datepart"))]
	count, err := strconv.ParseUint(t.text("interval"), 10, 14)
	if unit == 0 || count == 0 || err != nil || !areColumns(t.text("field")) {
		t.fail(errNoRule)
	}
	present := hasValue(t.scope, t.text("field"))
	present.Name = ": it has a value"
	return once(fresh(t.scope, t.text("field"), time.Duration(count)*unit), present)
}

// dbtEqualRowCount's number is the difference between the two counts.
func dbtEqualRowCount(t *dbtTest) judge {
	other := t.other("compare_model", t.Compared)
	t.in.note(Different, t.Name, "it fails if just one of the tables is empty, which dbt_utils lets pass")
	return once(draft.Rule{Kind: "reconcile", SQL: "count(*)", With: &draft.Other{Table: other.name}, Where: t.where})
}

func hasColumns(names []string, exact bool) draft.Rule {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return draft.Rule{Kind: "columns", Types: mapped(names, func(name string) draft.Column { return draft.Column{Name: name} }), Exact: exact}
}
