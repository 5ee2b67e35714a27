package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// sodaCheck is a Soda check that is being converted.
type sodaCheck struct {
	conversion
	scan     *sodaImport
	table    string // as it was written; empty under `checks`
	alias    string // the variable of `for each` that stands for table, if there is one
	body     configs.Node
	ownQuery bool // it has a whole query, so it needs no dataset
}

// sodaForms holds every form of check, with the pattern of its line. The first that matches is used.
var sodaForms = []struct {
	line  *regexp.Regexp
	rules func(c *sodaCheck, match []string) []draft.Rule
}{
	{regexp.MustCompile(`^failed rows$`), (*sodaCheck).failedRows},
	{regexp.MustCompile(`^schema$`), (*sodaCheck).schema},
	{regexp.MustCompile(`^freshness(?:\s*\(([^,]+)\)| using (\S+))\s*(<.*)?$`), (*sodaCheck).freshness},
	{regexp.MustCompile(`^values in \(?(.+?)\)? must (not )?exist in (\S+) \(?(.+?)\)?$`), (*sodaCheck).reference},
	{regexp.MustCompile(`^row_count same as (\S+)(?: \[(.+)\])?(?: in (\S+))?$`), (*sodaCheck).sameRowCount},
	{regexp.MustCompile(`^(?:change|anomaly|distribution_difference|group)\b`), (*sodaCheck).needsHistory},
	{regexp.MustCompile(`^([\pL\w]+)\s*(?:\((.*?)\))?\s*((?:[<>=!]|between |not between ).*)?$`), (*sodaCheck).metricCheck},
}

// ignoredKeys have no effect on a verdict.
var ignoredKeys = []string{"name", "identity", "attributes", "samples limit", "samples columns", "collect failed rows", "failed rows query"}

func (c *sodaCheck) rules(line string) (rules []draft.Rule) {
	line = strings.Join(strings.Fields(c.resolve(line, false)), " ")
	for _, form := range sodaForms {
		if m := form.line.FindStringSubmatch(line); m != nil {
			rules = form.rules(c, m)
			break
		}
	}
	if len(rules) == 0 {
		c.refuse("Sluice has no rule for this form of check")
	}
	for _, pair := range c.body.Pairs() {
		if !c.used[pair.Name] && !slices.Contains(ignoredKeys, pair.Name) {
			c.refuse("Sluice has no equivalent of its key `" + pair.Name + "`")
		}
	}
	if c.table == "" && !c.ownQuery {
		c.refuse("it needs a dataset; move it under `checks for`")
	}
	return rules
}

var (
	sodaVariable = regexp.MustCompile(`\$\{\s*([A-Za-z_]\w*)\s*\}`)
	sodaJinja    = regexp.MustCompile(`\$\{|\{%`)
)

// resolve fills in the variables of a text. In SQL, a variable from --var stays a variable, so
// that its value can be a date parameter.
func (c *sodaCheck) resolve(text string, inSQL bool) string {
	resolved := sodaVariable.ReplaceAllStringFunc(text, func(found string) string {
		name := sodaVariable.FindStringSubmatch(found)[1]
		if _, given := c.scan.Vars[name]; given && inSQL {
			return "${" + name + "}"
		}
		for _, values := range []map[string]string{{c.alias: c.table}, c.scan.Vars, c.scan.variables} {
			if value, ok := values[name]; ok && !sodaJinja.MatchString(value) {
				return value
			}
		}
		c.refuse(fmt.Sprintf("it needs the variable %s; import with --var %[1]s=VALUE, where VALUE may be a date such as '${yyyy-mm-dd}'", name))
		return found
	})
	if sodaJinja.MatchString(sodaVariable.ReplaceAllString(text, "")) {
		c.refuse("it has Jinja other than a plain ${NAME}, which only Soda can fill in")
	}
	return resolved
}

// givenName returns the check's `name`. It works on a copy of the check, because an unknown
// variable in a name is no reason to refuse the check.
func (c *sodaCheck) givenName() string {
	return strings.TrimSpace(new(*c).resolve(c.body.Key("name").Raw(), false))
}

func (c *sodaCheck) key(name string) configs.Node {
	c.used[name] = true
	return c.body.Key(name)
}

func (c *sodaCheck) resolveSQL(text string) string { return strings.TrimSpace(c.resolve(text, true)) }

func (c *sodaCheck) sql(key string) string { return c.resolveSQL(c.key(key).Raw()) }

// dataset returns the rows of a table that one of its filters selects. Both names may be empty.
func (c *sodaCheck) dataset(table, filter string) (s scope) {
	if filter != "" {
		s.filter = c.scan.filters[sodaHeader{"filter", table, filter}]
		if s.filter == "" {
			c.refuse("its file has no `filter " + table + " [" + filter + "]` with a `where`")
		}
	}
	s.name = c.resolve(table, true)
	s.filter = c.resolveSQL(s.filter)
	parts, err := warehouse.ParseName(s.name)
	if err != nil && table != "" {
		c.refuse(err.Error())
	}
	if schema := c.scan.options.Schema; len(parts) == 1 && schema != "" {
		s.name = schema + "." + s.name
	}
	s.sqlName = s.name
	return s
}

// alert returns the condition after "when" under `warn` or `fail`.
func (c *sodaCheck) alert(level string) string {
	n := c.key(level)
	if n.Exists() && !n.IsScalar() {
		c.refuse(badThreshold)
	}
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(c.resolve(n.Raw(), false)), "when"))
}

// alerts returns the conditions under `fail` and `warn`. inline is the threshold in the check's
// line. If there is one, Soda ignores the others.
func (c *sodaCheck) alerts(inline string) (fail, warn string) {
	fail, warn = c.alert("fail"), c.alert("warn")
	if inline+fail+warn == "" {
		c.refuse("it has no threshold, so it only measures")
	}
	if inline != "" && fail+warn != "" {
		c.result.note(Advice, c.item, "if the check's line has a threshold, `warn` and `fail` do nothing in Soda, so they are ignored")
		return "", ""
	}
	return fail, warn
}

// withThresholds makes the rules for the check's thresholds. The one in its line says what passes,
// while `warn` and `fail` say what does not.
func (c *sodaCheck) withThresholds(inline string, rulesFor ruleMaker) []draft.Rule {
	fail, warn := c.alerts(inline)
	return c.withLimits(rulesFor, cmp.Or(c.passesIf(inline), c.failsIf(fail)), c.failsIf(warn))
}

func (c *sodaCheck) failedRows([]string) []draft.Rule {
	n := count{query: c.sql("fail query")}
	if condition := c.sql("fail condition"); condition != "" {
		n = rowsBreaking(not(condition))
	} else if n.query == "" {
		return c.refuse("it has neither `fail condition` nor `fail query`")
	}
	c.ownQuery = n.query != ""
	if c.body.Has("warn") || c.body.Has("fail") {
		return c.withThresholds("", c.counts(n))
	}
	return c.allowing(n, "0")
}

func (c *sodaCheck) schema([]string) (rules []draft.Rule) {
	for _, level := range []string{"fail", "warn"} {
		for _, pair := range c.key(level).Pairs() {
			rule := draft.Rule{Kind: "columns"}
			switch pair.Name {
			case "when required column missing":
				rule = hasColumns(mapped(pair.Value.Items(), configs.Node.Raw), false)
			case "when wrong column type":
				rule.Types = mapped(pair.Value.Pairs(), c.columnType)
			}
			if len(rule.Types) == 0 {
				c.result.note(LeftOut, c.item+", "+pair.Name,
					"`columns` checks only required columns and their types; `exact: true` forbids all other columns, and `watch` notices changes")
				continue
			}
			c.differs("`columns` ignores the letter case of names, and has its own list of synonyms for types")
			rule.Weak = level == "warn"
			rules = append(rules, rule)
		}
	}
	return rules
}

func (c *sodaCheck) columnType(pair configs.Pair) draft.Column {
	name := pair.Value.Raw()
	if strings.Count(name, "(") != strings.Count(name, ")") {
		c.refuse("a type is cut off at its comma; put quotes around it")
	}
	return draft.Column{Name: pair.Name, Type: name}
}

// freshness always has a strong rule that requires a value, because Soda fails without one, even if the check only warns.
func (c *sodaCheck) freshness(m []string) []draft.Rule {
	c.where = c.sql("filter")
	fail, warn := c.alerts(m[3])
	rules := c.maxAges(strings.TrimSpace(m[1]+m[2]), cmp.Or(c.age(m[3], "<"), c.age(fail, ">")), c.age(warn, ">"))
	if c.refusal == "" {
		c.differs("if the column is a date, Soda measures its age from the end of the day and Sluice from the start; in that case, add 1d to max_age")
	}
	return rules
}

var sodaAge = regexp.MustCompile(`^([<>])=?\s*((?:\d{1,5}[dhm])+)$`)

// age reads a threshold that must start with an operator. It returns 0 if the threshold is empty.
func (c *sodaCheck) age(threshold, operator string) time.Duration {
	if m := sodaAge.FindStringSubmatch(threshold); m != nil && m[1] == operator {
		if age, _ := configs.ParseDuration(m[2]); age > 0 {
			return age
		}
	}
	if threshold != "" {
		c.refuse("its threshold is not a maximum age, such as `< 1d` or `when > 12h`")
	}
	return 0
}

var listItem = regexp.MustCompile("(?:\"[^\"]*\"|`[^`]*`|[^,])*")

// commaList splits a text at the commas that are not inside a quoted name.
func (c *sodaCheck) commaList(text string) []string {
	items := mapped(listItem.FindAllString(text, -1), strings.TrimSpace)
	if slices.Contains(items, "") {
		c.refuse("its list has an empty item")
	}
	return items
}

func (c *sodaCheck) reference(m []string) []draft.Rule {
	keys, parentKeys := c.commaList(m[1]), c.commaList(m[4])
	parent := c.dataset(m[3], "")
	if len(keys) != len(parentKeys) {
		return c.refuse("its two lists of columns have different lengths")
	}
	c.noteOr(c.filter)
	if m[2] != "" { // must not exist
		return c.allowing(count{query: c.matchKeys(keys, "EXISTS", parent, parentKeys)}, "0")
	}
	return c.allowing(c.orphans(keys, parent, parentKeys), "0")
}

var orWord = regexp.MustCompile(`(?i)\bor\b`)

// noteOr is called wherever Soda joins a filter to other conditions without parentheses.
func (c *sodaCheck) noteOr(filter string) {
	if orWord.MatchString(filter) {
		c.differs("its filter has an OR; Sluice puts the filter in parentheses, while Soda joins it to its own conditions without them")
	}
}

func (c *sodaCheck) sameRowCount(m []string) []draft.Rule {
	other := c.dataset(m[1], m[2])
	if m[3] != "" {
		c.refuse("it compares with another data source; add that to `sources`, and write `reconcile: count(*)` with {source, table}")
	}
	return []draft.Rule{{Kind: "reconcile", SQL: "count(*)", With: &draft.Other{Table: other.name, Where: other.filter}}}
}

func (c *sodaCheck) needsHistory([]string) []draft.Rule {
	return c.refuse("no rule gives the same verdict as a change, anomaly, distribution or group check; see `metric` with `change`, `watch` and `bad_rows`")
}
