package revision

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// edit is one setting that differs between two configs.
type edit struct {
	key           string
	before, after []string
	wasSet, isSet bool
	opaque        bool
}

// diffSettings returns the edits in the order of their keys.
func diffSettings(before, after []configs.Setting, opaque bool) []edit {
	byKey := map[string]edit{}
	for _, setting := range before {
		e := byKey[setting.Key]
		e.before = append(e.before, setting.Values...)
		e.wasSet = true
		byKey[setting.Key] = e
	}
	for _, setting := range after {
		e := byKey[setting.Key]
		e.after = append(e.after, setting.Values...)
		e.isSet = true
		byKey[setting.Key] = e
	}
	var edits []edit
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		e := byKey[key]
		e.key = key
		e.opaque = opaque
		// These are paired with the rule's own columns by position. No other list has an order that matters.
		reordered := key == "to.columns" && !slices.Equal(e.before, e.after)
		if e.wasSet != e.isSet || len(e.gained())+len(e.lost()) > 0 || reordered {
			edits = append(edits, e)
		}
	}
	return edits
}

// upstream returns the job that an edit of `after` is about, or nothing for any other edit.
func (e edit) upstream() string {
	if job, ok := strings.CutPrefix(e.key, upstreamPrefix); ok {
		return job
	}
	return ""
}

func (e edit) gained() []string { return without(e.after, e.before) }
func (e edit) lost() []string   { return without(e.before, e.after) }

func without(values, others []string) []string {
	drop := make(map[string]bool, len(others))
	for _, other := range others {
		drop[other] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return drop[value] })
}

// rulePair is a rule before and after. One of the two is nil if it was added or removed.
type rulePair struct{ before, after *Rule }

// matchKeys are the ways to recognise a rule after an edit, the most reliable first. They only
// choose the wording of a change: a rule's history never depends on them.
var matchKeys = []func(*Rule) string{
	(*Rule).meaning,
	func(r *Rule) string { return r.ID },
	func(r *Rule) string { return r.Measures },
	func(r *Rule) string { return r.Kind + "\x00" + r.Name },
	func(r *Rule) string { return r.Kind + "\x00" + r.setting(KeyTable) + "\x00" + r.setting(KeyTarget) },
	func(r *Rule) string { return r.Kind + "\x00" + r.setting(KeyTable) },
}

// pairRules returns the new rules in their order, and then the removed ones.
func pairRules(before, after []Rule) []rulePair {
	partner := map[*Rule]*Rule{}
	unpaired := func(rules []Rule, matchKey func(*Rule) string) map[string][]*Rule {
		groups := map[string][]*Rule{}
		for i := range rules {
			if r := &rules[i]; partner[r] == nil {
				key := matchKey(r)
				groups[key] = append(groups[key], r)
			}
		}
		return groups
	}
	for _, matchKey := range matchKeys {
		earlier := unpaired(before, matchKey)
		for key, later := range unpaired(after, matchKey) {
			if len(later) == 1 && len(earlier[key]) == 1 {
				partner[later[0]] = earlier[key][0]
				partner[earlier[key][0]] = later[0]
			}
		}
	}
	var pairs []rulePair
	for i := range after {
		pairs = append(pairs, rulePair{partner[&after[i]], &after[i]})
	}
	for i := range before {
		if partner[&before[i]] == nil {
			pairs = append(pairs, rulePair{before: &before[i]})
		}
	}
	return pairs
}

// diffRules describes what happened to a check's rules. An edit of a table affects all of its
// rules, but is reported only once.
func diffRules(pairs []rulePair) []finding {
	remaining := map[string]bool{}
	for _, pair := range pairs {
		if pair.after != nil {
			remaining[pair.after.meaning()] = true
		}
	}
	var findings []finding
	for _, pair := range pairs {
		switch {
		case pair.before == nil:
			findings = append(findings, finding{text: locale.New("revision:rule_added", "rule", pair.after.label())})
		case pair.after == nil:
			text := locale.New("revision:rule_removed", "rule", pair.before.label())
			findings = append(findings, finding{text, !remaining[pair.before.meaning()]})
		default:
			for _, e := range diffSettings(pair.before.Settings, pair.after.Settings, false) {
				f := finding{pair.before.editText(e), loosensRule(e, pair)}
				if i := slices.IndexFunc(findings, func(other finding) bool { return other.text.Equal(f.text) }); i < 0 {
					findings = append(findings, f)
				} else if f.loosens {
					findings[i] = f
				}
			}
		}
	}
	return findings
}

// meaning is equal for rules that make the same check on the same data.
func (r Rule) meaning() string { return fmt.Sprint(r.Measures, r.Settings) }

// editText describes an edit of a rule, using the keys as they are written in the config.
func (r Rule) editText(e edit) locale.Text {
	switch e.key {
	case KeyTableWhere:
		e.key = "where"
		return locale.New("revision:table_edited", "table", r.setting(KeyTable), "edit", e.text())
	case KeyTarget:
		e.key = r.Kind
	}
	return locale.New("revision:rule_edited", "rule", r.label(), "edit", e.text())
}

// fromDifference shortens the common start of two long values to a few words, so that the part
// that is shown includes their first difference.
func fromDifference(before, after []string) ([]string, []string) {
	const context = 4 // words
	if len(before) != 1 || len(after) != 1 || max(len(before[0]), len(after[0])) <= shortRunes {
		return before, after
	}
	// Masking comes first, because it may need the words before a value to recognise it.
	a, b := strings.Fields(exit.Text(before[0])), strings.Fields(exit.Text(after[0]))
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if shared <= context {
		return before, after
	}
	rest := func(words []string) []string { return []string{"… " + strings.Join(words[shared-context:], " ")} }
	return rest(a), rest(b)
}
