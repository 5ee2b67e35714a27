package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
)

var sodaFormats = map[string]string{"email": "email", "uuid": "uuid", "ip address": "ipv4", "ipv4 address": "ipv4"}

func (c *sodaCheck) metricCheck(m []string) []draft.Rule {
	name, arguments := m[1], strings.TrimSpace(m[2])
	rulesFor := c.ownMetric(name)
	if rulesFor == nil {
		rulesFor = c.builtInMetric(name, arguments)
	}
	if rulesFor == nil {
		return c.refuse("Sluice has no rule for the metric " + name)
	}
	return c.withThresholds(m[3], rulesFor)
}

// ownMetric converts a metric that the check defines in SQL. It returns nil for any other metric.
func (c *sodaCheck) ownMetric(name string) ruleMaker {
	query, expression := c.sql(name+" query"), c.sql(name+" expression")
	if query+expression == "" {
		return nil
	}
	c.differs("its SQL must return one number; for NULL or no row, Soda gives no verdict while the rule may be broken, and for several rows, Soda uses one of them")
	c.ownQuery = query != ""
	if c.ownQuery {
		return scalar(query)
	}
	return c.metric(expression)
}

// builtInMetric converts one of Soda's own metrics. It returns nil if no rule matches it.
func (c *sodaCheck) builtInMetric(name, column string) ruleMaker {
	c.where = c.sql("filter")
	if name == "row_count" {
		return c.countMetric("count(*)")
	}
	if column == "" {
		return nil
	}
	columns := c.commaList(column)
	measure := c.counts
	if strings.HasSuffix(name, "_percent") {
		measure = c.percentage
	}
	switch {
	case name == "duplicate_count" || name == "duplicate_percent":
		c.noteOr(c.filter + " " + c.where)
		return measure(c.duplicates(columns, allPresent(columns)))
	case name == "percentile" && len(columns) == 2:
		return c.aggregate(columns[0], "percentile_disc("+columns[1]+") WITHIN GROUP (ORDER BY "+columns[0]+")")
	case len(columns) > 1:
		return nil
	}
	switch name {
	case "missing_count", "missing_percent":
		return measure(c.missing(column))
	case "invalid_count", "invalid_percent":
		return measure(c.invalid(column))
	case "valid_count":
		c.where = and(c.where, c.isValid(column), isNotNull(column))
		if c.includesNull(column) {
			c.refuse("with `include null`, Soda counts NULL as both valid and invalid")
		}
		return c.countMetric("count(*)")
	case "stddev", "stddev_samp", "variance", "var_samp":
		c.differs("for a single value the result is NULL, on which Soda gives no verdict while the rule is broken")
		fallthrough
	case "min", "max", "avg", "sum", "stddev_pop", "var_pop":
		return c.aggregate(column, name+"("+column+")")
	case "min_length", "max_length", "avg_length":
		return c.aggregate(column, strings.TrimSuffix(name, "_length")+"("+c.length(column)+")")
	}
	return nil
}

// aggregate measures only the valid values of a column, as Soda does.
func (c *sodaCheck) aggregate(column, aggregate string) ruleMaker {
	if valid := c.isValid(column); valid != "" {
		c.noteOr(c.where)
		c.where = and(c.where, valid)
	}
	return c.columnMetric(column, aggregate)
}

// settings returns a column's setting from the check, followed by those from `configurations for`.
func (c *sodaCheck) settings(column, key string) []configs.Node {
	shared := c.scan.settings[[3]string{c.table, column, key}]
	if own := c.key(key); own.Exists() {
		return append([]configs.Node{own}, shared...)
	}
	return shared
}

func (c *sodaCheck) setting(column, key string) string {
	if found := c.settings(column, key); len(found) > 0 {
		return found[0].Raw()
	}
	return ""
}

func (c *sodaCheck) includesNull(column string) bool {
	return strings.EqualFold(c.setting(column, "include null"), "true")
}

// values returns a list as texts and as SQL. Soda joins the check's list and those of `configurations for`.
func (c *sodaCheck) values(column, key string) (texts []string, sql string) {
	var literals []string
	for _, n := range c.settings(column, key) {
		for _, item := range n.Items() {
			text := c.resolve(item.Raw(), true)
			literal := c.literal(text)
			if item.IsLiteral() {
				if number, ok := parseNumber(text); ok {
					text = number.String()
				}
				literal = text
			} else if !item.IsScalar() {
				c.refuse("`" + key + "` holds a null or a list, which Soda refuses too")
			}
			texts = append(texts, text)
			literals = append(literals, literal)
		}
	}
	return texts, "(" + list(literals) + ")"
}

// patterns returns the counts of the rows that do not match a column's settings such as `valid regex`
// and `valid format`. word is "valid", "invalid" or "missing".
func (c *sodaCheck) patterns(word, column string) (all []count) {
	if regex := c.setting(column, word+" regex"); sodaVariable.MatchString(regex) {
		c.refuse("its regex has a variable; write the regex without it")
	} else if regex != "" {
		all = append(all, c.mismatches(column, regex))
	}
	if format := c.setting(column, word+" format"); sodaFormats[format] != "" {
		c.differs("`format` has its own definition of an email address, a UUID and an IP address, which differs from Soda's in rare cases")
		all = append(all, rowsBreaking("", draft.Rule{Kind: "format", Columns: []string{column}, Is: sodaFormats[format]}))
	} else if format != "" {
		c.refuse("Sluice has no equivalent of Soda's format `" + format + "`; write it as a regex")
	}
	return all
}

// isNot returns the condition that a value is not "missing" or not "invalid". It is empty if
// the check does not define that word.
func (c *sodaCheck) isNot(word, column string) string {
	var conditions []string
	if texts, sql := c.values(column, word+" values"); len(texts) > 0 {
		conditions = append(conditions, column+" NOT IN "+sql)
	}
	for _, n := range c.patterns(word, column) {
		conditions = append(conditions, not(c.conditionOf(n)))
	}
	return and(conditions...)
}

func (c *sodaCheck) conditionOf(n count) string {
	if n.holds == "" {
		c.refuse(needsEngine)
	}
	return n.holds
}

func (c *sodaCheck) missing(column string) count {
	for _, pair := range c.body.Pairs() {
		if strings.HasPrefix(pair.Name, "valid ") { // Soda accepts these keys here, and ignores them
			c.used[pair.Name] = true
		}
	}
	if present := c.isNot("missing", column); present != "" {
		return rowsBreaking(and(isNotNull(column), present))
	}
	return nulls(column)
}

// requirements returns a count for each of a column's `valid …` settings.
func (c *sodaCheck) requirements(column string) (all []count) {
	if texts, sql := c.values(column, "valid values"); len(texts) > 0 {
		all = append(all, rowsBreaking(column+" IN "+sql, draft.Rule{Kind: "accepted", Columns: []string{column}, Values: texts}))
	}
	all = append(all, c.patterns("valid", column)...)
	addRange := func(kind, minKey, maxKey string) {
		least, most := c.resolveSQL(c.setting(column, minKey)), c.resolveSQL(c.setting(column, maxKey))
		if least+most != "" {
			all = append(all, c.outOfRange(kind, column, least, most, true))
		}
	}
	addRange("length", "valid length", "valid length")
	addRange("length", "valid min length", "valid max length")
	addRange("range", "valid min", "valid max")
	return all
}

// isValid returns the condition that a value is valid and not missing. It is empty if the check defines neither.
func (c *sodaCheck) isValid(column string) string {
	present := c.isNot("missing", column)
	required := c.requirements(column)
	allowed := c.isNot("invalid", column)
	if len(required) == 0 {
		return and(present, allowed)
	}
	// If there are `valid …` settings, Soda ignores the `invalid …` settings here.
	return and(slices.Insert(mapped(required, c.conditionOf), 0, present)...)
}

// invalid counts the values that are not missing, and break any requirement.
func (c *sodaCheck) invalid(column string) count {
	required := c.requirements(column)
	present := c.isNot("missing", column)
	if allowed := c.isNot("invalid", column); allowed != "" {
		required = append(required, rowsBreaking(allowed))
	}
	if len(required) == 0 {
		c.refuse("it does not say which values are valid, so its count is always 0")
	}
	n := count{sameRows: len(required) == 1 && present == ""}
	var conditions []string
	for _, requirement := range required {
		rule := draft.Rule{Kind: "expect", SQL: requirement.holds}
		if len(requirement.builtIn) > 0 {
			rule = requirement.builtIn[0]
		}
		rule.Where = present
		n.builtIn = append(n.builtIn, rule)
		conditions = append(conditions, requirement.holds)
	}
	n.holds = and(conditions...)
	if present != "" {
		n.holds = or(not(present), n.holds)
	}
	if c.includesNull(column) {
		n.builtIn = append(n.builtIn, onColumns("not_null", column))
		n.sameRows = false
		n.holds = and(isNotNull(column), n.holds)
	}
	if slices.Contains(conditions, "") {
		n.holds = "" // one of the requirements cannot be written in SQL
	}
	return n
}

// percentage is for a check that measures a count as a percentage of the rows. Soda rounds the
// percentage to two decimals before it compares it.
func (c *sodaCheck) percentage(n count) ruleMaker {
	return func(l limit) (rules []draft.Rule) {
		l = l.rounded(2)
		if l.high != nil && !l.high.at.IsNegative() {
			l.high = &end{at: largestRoundedTo(l.high.at)}
		}
		if l.low != nil && l.low.at.IsPositive() {
			l.low = &end{at: largestRoundedTo(l.low.at.Sub(one.Shift(-2))).Add(percentStep)}
		}
		if most, ok := l.atMost(); ok && n.query == "" {
			rules = c.allowing(n, decimal.Min(most, one.Shift(2)).String()+"%")
		}
		switch {
		case rules != nil:
		case n.holds != "":
			rules = c.metric("coalesce(100.0 * " + n.aggregate() + " / nullif(count(*), 0), 0)")(l)
		case n.query != "":
			rules = scalar("SELECT coalesce(100.0 * (" + n.countQuery() + ") / nullif(count(*), 0), 0)\n" + c.from(""))(l)
		default:
			return c.refuse(needsEngine)
		}
		rules[0].Comment = "Soda rounds the percentage to two decimals. This limit has the same effect."
		return rules
	}
}

// percentStep is so small that no percentage of up to five billion rows lies between a
// halfway point and this distance from it.
var percentStep = one.Shift(-12)

// largestRoundedTo returns the largest percentage that Soda rounds to this one. The halfway point
// to the next one is rounded up or down, depending on which side of it the nearest float lies.
func largestRoundedTo(percent decimal.Decimal) decimal.Decimal {
	half := percent.Add(decimal.New(5, -3))
	if strconv.FormatFloat(half.InexactFloat64(), 'f', 2, 64) == percent.StringFixed(2) {
		return half
	}
	return half.Sub(percentStep)
}
