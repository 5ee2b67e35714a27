package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
)

// sodaCheck is a check on its way to being rules.
type sodaCheck struct {
	scope
	in          *sodaImport
	table, line string // as written
	item        string // for notes
	body        configs.Node
	own         map[string]string // variables
	used        map[string]bool   // the keys that were looked at
	ownQuery    bool              // it reads no table but those that its SQL names
	err         error
}

// sodaForms holds every form of check, by the pattern of its line. The first that fits is it.
var sodaForms = []struct {
	line  *regexp.Regexp
	rules func(*sodaCheck, []string) []draft.Rule
}{
	{regexp.MustCompile(`^failed rows$`), (*sodaCheck).failedRows},
	{regexp.MustCompile(`^schema$`), (*sodaCheck).schema},
	{regexp.MustCompile(`^freshness(?:\s*\(([^,]+)\)| using (\S+))\s*(<.*)?$`), (*sodaCheck).freshness},
	{regexp.MustCompile(`^values in \(?(.+?)\)? must (not )?exist in (\S+) \(?(.+?)\)?$`), (*sodaCheck).reference},
	{regexp.MustCompile(`^row_count same as (\S+)(?: \[(.+)\])?(?: in (\S+))?$`), (*sodaCheck).sameRowCount},
	{regexp.MustCompile(`^(?:change|anomaly|distribution_difference|group)\b`), (*sodaCheck).needsHistory},
	{regexp.MustCompile(`^([\pL\w]+)\s*(?:\((.*?)\))?\s*((?:[<>=!]|between |not between ).*)?$`), (*sodaCheck).metric},
}

// harmless are the keys that have no part in a verdict.
var harmless = []string{"name", "identity", "attributes", "samples limit", "samples columns", "collect failed rows", "failed rows query"}

func (c *sodaCheck) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *sodaCheck) refuse(format string, args ...any) []draft.Rule {
	c.fail(fmt.Errorf(format, args...))
	return nil
}

func (c *sodaCheck) resolved(text string, inSQL bool) string {
	text, err := c.in.resolve(text, inSQL, c.own)
	c.fail(err)
	return strings.TrimSpace(text)
}

func (c *sodaCheck) key(name string) configs.Node {
	c.used[name] = true
	return c.body.Key(name)
}

func (c *sodaCheck) sql(name string) string { return c.resolved(c.key(name).Raw(), true) }

func (c *sodaCheck) title() string {
	name, _ := c.in.resolve(c.body.Key("name").Raw(), false, c.own) // what is unknown stays text
	return cmp.Or(strings.TrimSpace(name), c.line)
}

func (c *sodaCheck) rules() (rules []draft.Rule) {
	line := strings.Join(strings.Fields(c.resolved(c.line, false)), " ")
	for _, form := range sodaForms {
		if m := form.line.FindStringSubmatch(line); m != nil {
			rules = form.rules(c, m)
			break
		}
	}
	if len(rules) == 0 {
		c.refuse("the check is of a form that has no rule here")
	}
	for _, pair := range c.body.Pairs() {
		if !c.used[pair.Name] && !slices.Contains(harmless, pair.Name) {
			c.refuse("its key `%s` has no equivalent here", pair.Name)
		}
	}
	if c.table == "" && !c.ownQuery {
		c.refuse("it needs a dataset; move it under `checks for`")
	}
	return rules
}

var errThreshold = errors.New("its threshold is not one comparison with a number, or `between` two")

// alert returns what follows "when" under warn or fail.
func (c *sodaCheck) alert(level string) string {
	n := c.key(level)
	if n.Exists() && !n.IsScalar() {
		c.fail(errThreshold)
	}
	return strings.TrimSpace(strings.TrimPrefix(c.resolved(n.Raw(), false), "when"))
}

// alerts returns `fail` and `warn`, at which Soda does not look if the line has a threshold.
func (c *sodaCheck) alerts(inline string) (fail, warn string) {
	fail, warn = c.alert("fail"), c.alert("warn")
	if inline != "" && fail+warn != "" {
		c.in.note(Advice, c.item, "beside a threshold in the check's line, `warn` and `fail` do nothing in Soda, nor here")
		return "", ""
	}
	return fail, warn
}

// judged applies the thresholds. One in the line says what passes; `warn` and `fail` say
// what does not.
func (c *sodaCheck) judged(inline string, rulesFor judge) []draft.Rule {
	read := func(text string, passes bool) *limit {
		l, ok := parseLimit(text)
		if text == "" {
			return nil
		} else if !ok {
			c.fail(errThreshold)
		} else if !passes {
			l = l.not()
		}
		return &l
	}
	fails, warns := c.alerts(inline)
	fail, warn := cmp.Or(read(inline, true), read(fails, false)), read(warns, false)
	if fail == nil && warn == nil {
		return c.refuse("it has no threshold, so it only measures")
	}
	if c.err != nil {
		return nil
	}
	rules, err := twoLevels(rulesFor, fail, warn)
	c.fail(err)
	return rules
}

func (c *sodaCheck) failedRows([]string) []draft.Rule {
	count := tally{query: c.sql("fail query")}
	if condition := c.sql("fail condition"); condition != "" {
		count = rowsWhere(c.scope, not(condition))
	} else if count.query == "" {
		return c.refuse("it has neither `fail condition` nor `fail query`")
	}
	c.ownQuery = count.query != ""
	if c.body.Has("warn") || c.body.Has("fail") {
		return c.judged("", count.within)
	}
	return count.allowing("0")
}

func (c *sodaCheck) schema([]string) (rules []draft.Rule) {
	for _, level := range []string{"fail", "warn"} {
		for _, pair := range c.key(level).Pairs() {
			var rule draft.Rule
			switch pair.Name {
			case "when required column missing":
				rule = hasColumns(mapped(pair.Value.Items(), configs.Node.Raw), false)
			case "when wrong column type":
				rule = draft.Rule{Kind: "columns", Types: mapped(pair.Value.Pairs(), func(p configs.Pair) draft.Column {
					return draft.Column{Name: p.Name, Type: p.Value.Raw()}
				})}
			}
			if slices.ContainsFunc(rule.Types, func(t draft.Column) bool { return strings.Count(t.Type, "(") != strings.Count(t.Type, ")") }) {
				c.refuse("a type is cut off at its comma; put quotes around it")
			}
			if len(rule.Types) == 0 {
				c.in.note(LeftOut, c.item+", "+pair.Name, "`columns` knows required columns and their types; `exact: true` forbids all others, and `watch` sees changes")
				continue
			}
			c.in.note(Different, c.item, "`columns` ignores the letter case of names, and has its own list of names for one type")
			rule.Weak = level == "warn"
			rules = append(rules, rule)
		}
	}
	return rules
}

var sodaAge = regexp.MustCompile(`^[<>]=?\s*((?:\d{1,5}[dhm])+)$`)

func (c *sodaCheck) freshness(m []string) (rules []draft.Rule) {
	column := strings.TrimSpace(m[1] + m[2])
	c.where = c.sql("filter")
	if column == "" || !areColumns(column) && !c.in.hasIntervals() {
		return c.refuse("%w", errAgeOfExpression)
	}
	fail, warn := c.alerts(m[3])
	for i, threshold := range []string{m[3], fail, warn} {
		if threshold == "" {
			continue
		}
		found := sodaAge.FindStringSubmatch(threshold)
		if found == nil || (i == 0) != (threshold[0] == '<') {
			return c.refuse("its threshold is no greatest age, such as < 1d or `when > 12h`")
		}
		age, err := configs.ParseDuration(found[1])
		if err != nil || age < time.Minute {
			return c.refuse("its threshold is no greatest age, such as < 1d or `when > 12h`")
		}
		rules = append(rules, fresh(c.scope, column, age))
		rules[len(rules)-1].Weak = i == 2
	}
	if len(rules) == 0 {
		return c.refuse("it has no threshold, so it only measures")
	}
	c.in.note(Different, c.item, "if the column is a date, Soda takes its age from the end of the day and Sluice from the start; then add 1d to max_age")
	present := hasValue(c.scope, column) // Soda fails without one, even a check that only warns
	present.Name = ": it has a value"
	return append(rules, present)
}

var listed = regexp.MustCompile("(?:\"[^\"]*\"|`[^`]*`|[^,])*")

// commaList splits at the commas that are in no quoted name.
func (c *sodaCheck) commaList(text string) []string {
	items := mapped(listed.FindAllString(text, -1), strings.TrimSpace)
	if slices.Contains(items, "") {
		c.refuse("its list has an empty item")
	}
	return items
}

func (c *sodaCheck) reference(m []string) []draft.Rule {
	keys, parentKeys := c.commaList(m[1]), c.commaList(m[4])
	parent, err := c.in.dataset(m[3], "")
	if c.fail(err); len(keys) != len(parentKeys) {
		return c.refuse("its two lists of columns differ in length")
	}
	if c.noteOr(c.filter); m[2] != "" {
		return tally{query: orphans(c.scope, parent, keys, parentKeys, "")}.allowing("0")
	}
	rule := draft.Rule{Kind: "references", Columns: keys, To: &draft.Other{Table: parent.name, Columns: parentKeys}}
	if len(keys) > 1 { // Soda skips a key only if all of it is NULL
		rule.NullsBad, rule.Where = true, or(mapped(keys, isNotNull)...)
	}
	return tally{scope: c.scope, kinds: []draft.Rule{rule}, query: orphans(c.scope, parent, keys, parentKeys, "NOT")}.on(c.in.engine).allowing("0")
}

var orWord = regexp.MustCompile(`(?i)\bor\b`)

// noteOr is for the places where Soda joins conditions without parentheses.
func (c *sodaCheck) noteOr(filter string) {
	if orWord.MatchString(filter) {
		c.in.note(Different, c.item, "its filter has OR and is taken as a whole here; Soda joins it to its own conditions without parentheses")
	}
}

func (c *sodaCheck) sameRowCount(m []string) []draft.Rule {
	other, err := c.in.dataset(m[1], m[2])
	if c.fail(err); m[3] != "" {
		return c.refuse("it compares with another data source; add that to `sources`, and write `reconcile: count(*)` with {source, table}")
	}
	return []draft.Rule{{Kind: "reconcile", SQL: "count(*)", With: &draft.Other{Table: other.name, Where: other.filter}}}
}

func (c *sodaCheck) needsHistory([]string) []draft.Rule {
	return c.refuse("change, anomaly, distribution and group checks have no rule with the same verdict; see `metric` with `change`, `watch` and `bad_rows`")
}
