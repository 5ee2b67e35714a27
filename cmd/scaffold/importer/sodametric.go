package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
)

var (
	sodaAggregates = []string{"min", "max", "avg", "sum", "stddev", "stddev_pop", "stddev_samp", "variance", "var_pop", "var_samp"}
	sodaLengths    = []string{"min_length", "max_length", "avg_length"}
	sodaFormats    = map[string]string{"email": "email", "uuid": "uuid", "ip address": "ipv4", "ipv4 address": "ipv4"}
)

func (c *sodaCheck) metric(m []string) []draft.Rule {
	name, column, inline := m[1], strings.TrimSpace(m[2]), m[3]
	if query, expression := c.sql(name+" query"), c.sql(name+" expression"); query+expression != "" {
		c.ownQuery = query != ""
		c.in.note(Different, c.item, "its own SQL must give one number: on NULL or no row Soda gives no verdict and the rule may be broken, and of several Soda takes one")
		return c.judged(inline, func(l limit) ([]draft.Rule, error) {
			if query != "" {
				return scalar(query, l), nil
			}
			return metric(c.scope, expression, l), nil
		})
	}
	c.where = c.sql("filter")
	what, unit, _ := strings.Cut(name, "_")
	counts := map[string]func(string) tally{"missing": c.missing, "invalid": c.invalid, "duplicate": c.duplicates}[what]
	switch {
	case name == "row_count":
		return c.judged(inline, func(l limit) ([]draft.Rule, error) { return metric(c.scope, "count(*)", l.counted(0)), nil })
	case column == "" || what != "duplicate" && name != "percentile" && len(c.commaList(column)) > 1:
	case counts != nil && unit == "count":
		return c.judged(inline, counts(column).on(c.in.engine).within)
	case counts != nil && unit == "percent":
		return c.judged(inline, counts(column).on(c.in.engine).shareWithin)
	case name == "valid_count":
		if c.where = and(c.where, c.usable(column), isNotNull(column)); c.includesNull(column) {
			c.refuse("with `include null`, Soda counts NULL as both valid and invalid")
		}
		return c.judged(inline, func(l limit) ([]draft.Rule, error) { return metric(c.scope, "count(*)", l.counted(0)), nil })
	case name == "percentile" && len(c.commaList(column)) == 2:
		args := c.commaList(column)
		return c.aggregate(inline, args[0], "percentile_disc("+args[1]+") WITHIN GROUP (ORDER BY "+args[0]+")")
	case slices.Contains(sodaAggregates, name):
		if (what == "stddev" || strings.HasPrefix(what, "var")) && unit != "pop" {
			c.in.note(Different, c.item, "of a single value it is NULL, on which Soda gives no verdict and the rule is broken")
		}
		return c.aggregate(inline, column, name+"("+column+")")
	case slices.Contains(sodaLengths, name):
		return c.aggregate(inline, column, what+"("+c.in.length(column)+")")
	}
	return c.refuse("the metric %s has no rule here", name)
}

func (c *sodaCheck) aggregate(inline, column, aggregate string) []draft.Rule {
	if usable := c.usable(column); usable != "" {
		c.noteOr(c.where)
		c.where = and(c.where, usable)
	}
	return c.judged(inline, func(l limit) ([]draft.Rule, error) { return metricOf(c.scope, column, aggregate, l), nil })
}

func (c *sodaCheck) duplicates(columns string) tally {
	c.noteOr(c.filter + " " + c.where)
	keys := c.commaList(columns)
	return duplicates(c.scope, keys, and(mapped(keys, isNotNull)...))
}

// setting returns what the check says of a column, then what `configurations for` does.
func (c *sodaCheck) setting(column, key string) (found []configs.Node) {
	if n := c.key(key); n.Exists() {
		found = append(found, n)
	}
	for _, pair := range c.in.columns[[2]string{c.table, column}] {
		if pair.Name == key {
			found = append(found, pair.Value)
		}
	}
	return found
}

func (c *sodaCheck) single(column, key string) string {
	if found := c.setting(column, key); len(found) > 0 {
		return found[0].Raw()
	}
	return ""
}

func (c *sodaCheck) includesNull(column string) bool {
	return strings.EqualFold(c.single(column, "include null"), "true")
}

// values returns a list as texts and as SQL. Soda joins those of both places.
func (c *sodaCheck) values(column, key string) (texts []string, sql string) {
	var literals []string
	for _, n := range c.setting(column, key) {
		for _, item := range n.Items() {
			text, err := c.in.resolve(item.Raw(), true, c.own)
			c.fail(err)
			literal := c.in.literal(text)
			if number, ok := parseNumber(text); item.IsLiteral() && ok {
				text, literal = number.String(), number.String()
			} else if item.IsLiteral() {
				literal = text
			} else if !item.IsScalar() {
				c.refuse("`%s` holds a null or a list, which Soda refuses too", key)
			}
			texts, literals = append(texts, text), append(literals, literal)
		}
	}
	return texts, "(" + list(literals) + ")"
}

// unlisted returns what a value meets that `missing values`, `invalid regex` and the like
// do not name.
func (c *sodaCheck) unlisted(column, word string) string {
	var conditions []string
	if texts, sql := c.values(column, word+" values"); len(texts) > 0 {
		conditions = append(conditions, column+" NOT IN "+sql)
	}
	if regex := c.single(column, word+" regex"); regex != "" {
		_, condition := c.matches(column, regex)
		if condition == "" {
			c.fail(errNeedsEngine)
		}
		conditions = append(conditions, not(condition))
	}
	if format := c.single(column, word+" format"); format != "" {
		c.refuse("Soda's format %q has no equivalent here; write it as a regex", format)
	}
	return and(conditions...)
}

func (c *sodaCheck) matches(column, regex string) (draft.Rule, string) {
	if sodaVariable.MatchString(regex) {
		c.refuse("its regex has a variable; write the regex out")
	}
	rule, condition, err := c.in.matches(column, regex)
	if c.fail(err); err == nil {
		c.in.note(Different, c.item, ownRegex)
	}
	return rule, condition
}

func (c *sodaCheck) missing(column string) tally {
	for _, pair := range c.body.Pairs() { // Soda takes these and makes no use of them
		c.used[pair.Name] = c.used[pair.Name] || strings.HasPrefix(pair.Name, "valid ")
	}
	if present := c.unlisted(column, "missing"); present != "" {
		return rowsWhere(c.scope, and(isNotNull(column), present))
	}
	return rowsWhere(c.scope, isNotNull(column), onColumns("not_null", column))
}

// demands returns a tally for each thing that a valid value must be.
func (c *sodaCheck) demands(column string) (all []tally) {
	if texts, sql := c.values(column, "valid values"); len(texts) > 0 {
		all = append(all, rowsWhere(c.scope, column+" IN "+sql, draft.Rule{Kind: "accepted", Columns: []string{column}, Values: texts}))
	}
	if regex := c.single(column, "valid regex"); regex != "" {
		rule, condition := c.matches(column, regex)
		all = append(all, rowsWhere(c.scope, condition, rule))
	}
	if format := c.single(column, "valid format"); sodaFormats[format] != "" {
		c.in.note(Different, c.item, "`format` has its own idea of an email, UUID or IP address, which differs from Soda's at the edges")
		all = append(all, rowsWhere(c.scope, "", draft.Rule{Kind: "format", Columns: []string{column}, Is: sodaFormats[format]}))
	} else if format != "" {
		c.refuse("Soda's format %q has no equivalent here; write it as a regex", format)
	}
	size := c.single(column, "valid length")
	for _, r := range [][4]string{
		{"length", c.in.length(column), size, size},
		{"length", c.in.length(column), c.single(column, "valid min length"), c.single(column, "valid max length")},
		{"range", column, c.single(column, "valid min"), c.single(column, "valid max")},
	} {
		if least, most := c.resolved(r[2], true), c.resolved(r[3], true); least+most != "" {
			all = append(all, inRange(c.scope, r[0], column, r[1], least, most, true))
		}
	}
	return all
}

// usable is the condition that a value is valid and not missing, if the check says what those are.
func (c *sodaCheck) usable(column string) string {
	conditions, demands := []string{c.unlisted(column, "missing")}, c.demands(column)
	if allowed := c.unlisted(column, "invalid"); len(demands) == 0 { // beside what is valid, Soda leaves it out here
		conditions = append(conditions, allowed)
	}
	for _, demand := range demands {
		if conditions = append(conditions, demand.holds); demand.holds == "" {
			c.fail(errNeedsEngine)
		}
	}
	return and(conditions...)
}

// invalid counts the values that are not missing and fail any demand.
func (c *sodaCheck) invalid(column string) tally {
	demands, present := c.demands(column), c.unlisted(column, "missing")
	if allowed := c.unlisted(column, "invalid"); allowed != "" {
		demands = append(demands, rowsWhere(c.scope, allowed, draft.Rule{Kind: "expect", SQL: allowed}))
	}
	if len(demands) == 0 {
		c.refuse("nothing says which values are valid, so it counts none")
	}
	t := tally{scope: c.scope, same: len(demands) == 1 && present == ""}
	for _, demand := range demands {
		rule := draft.Rule{Kind: "expect", SQL: demand.holds}
		if len(demand.kinds) > 0 {
			rule = demand.kinds[0]
		}
		rule.Where = present
		t.kinds = append(t.kinds, rule)
	}
	if !slices.ContainsFunc(demands, func(d tally) bool { return d.holds == "" }) {
		if t.holds = and(mapped(demands, func(d tally) string { return d.holds })...); present != "" {
			t.holds = or(not(present), t.holds)
		}
	}
	if c.includesNull(column) {
		if t.kinds, t.same = append(t.kinds, onColumns("not_null", column)), false; t.holds != "" {
			t.holds = and(isNotNull(column), t.holds)
		}
	}
	return t
}

// shareWithin is within for the count's share of the rows, which Soda rounds to two
// decimals before it compares.
func (t tally) shareWithin(l limit) ([]draft.Rule, error) {
	l = l.counted(2)
	if l.high != nil && !l.high.at.IsNegative() {
		l.high = &end{at: lastRoundedTo(l.high.at)}
	}
	if l.low != nil && l.low.at.IsPositive() {
		l.low = &end{at: lastRoundedTo(l.low.at.Sub(one.Shift(-2))).Add(sliver)}
	}
	var rules []draft.Rule
	if most, ok := l.atMost(); ok && t.query == "" {
		rules = t.allowing(decimal.Min(most, one.Shift(2)).String() + "%")
	}
	switch {
	case rules != nil:
	case t.holds != "":
		rules = metric(t.scope, "coalesce(100.0 * "+countIf(not(t.holds))+" / nullif(count(*), 0), 0)", l)
	case t.query != "":
		rules = scalar("SELECT coalesce(100.0 * (SELECT count(*) FROM "+subquery(t.query)+" counted) / nullif(count(*), 0), 0)\n"+t.from(), l)
	default:
		return nil, errNeedsEngine
	}
	rules[0].Comment = "Soda rounds the percentage to two decimals; this limit has the same effect."
	return rules, nil
}

// sliver is nearer to a halfway point than any other share of up to five billion rows.
var sliver = one.Shift(-12)

// lastRoundedTo returns the greatest share that Soda rounds to this one. Halfway to the
// next, that depends on which side of it the nearest float lies.
func lastRoundedTo(share decimal.Decimal) decimal.Decimal {
	half := share.Add(decimal.New(5, -3))
	if strconv.FormatFloat(half.InexactFloat64(), 'f', 2, 64) == share.StringFixed(2) {
		return half
	}
	return half.Sub(sliver)
}
