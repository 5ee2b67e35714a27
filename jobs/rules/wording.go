package rules

import (
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// subject returns the subject of a sentence about the rule's value.
func (r *Rule) subject() locale.Text {
	switch sql := strings.ToLower(strings.Join(strings.Fields(r.Target), "")); {
	case sql == "count(*)" || sql == "count(1)":
		return locale.New("rules:subject_row_count")
	case r.Named:
		return locale.New("rules:subject_result")
	case r.Tableless:
		return locale.New("rules:subject_query", "sql", r.ShownSQL)
	}
	return sqlSubject(r.ShownSQL)
}

func sqlSubject(sql string) locale.Text { return locale.New("rules:subject_sql", "sql", sql) }

func withLimit(problem locale.Text, limit any) locale.Text {
	return locale.New("rules:with_limit", "problem", problem, "limit", limit)
}

// masks reports whether a value is masked. Anything that is worked out from such a value, such as
// a difference or an age, would give it away and must be left out too.
func (t *table) masks(v warehouse.Value) bool { return t.Shown(v) != v.Raw() }

// rounded writes a value for a sentence: masked if need be, and rounded if it is a number.
func (t *table) rounded(v warehouse.Value, limits ...decimal.Decimal) string {
	if n, ok := v.Number(); ok && v.Class.IsNumber() && !t.masks(v) {
		return locale.Rounded(n, limits...)
	}
	if v.IsNull() {
		return "NULL"
	}
	return t.Shown(v)
}

func (t *table) notFinite(v warehouse.Value) (Verdict, error) {
	return broken(locale.New("rules:not_finite", "subject", t.rule.subject(), "value", t.Shown(v)))
}

// Abridged makes one short line of a text.
func Abridged(text string) string {
	const most = 80
	if len(text) <= most && !strings.ContainsAny(text, "\n\r\t") {
		return text
	}
	return Clip(strings.Join(strings.Fields(text), " "), most)
}

// Clip cuts a text to a number of characters, including the ellipsis that marks the cut.
func Clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// Names counts how often each name of a rule has been used.
type Names map[string]int

// Unique returns the name, with a number added if it has been used before.
func (uses Names) Unique(base locale.Text, l locale.Language) locale.Text {
	name, baseKey := base, base.In(l)
	key := baseKey
	for uses[key] > 0 {
		uses[baseKey]++
		name = locale.New("rulename:numbered", "name", base, "number", strconv.Itoa(uses[baseKey]))
		key = name.In(l)
	}
	uses[key]++
	return name
}
