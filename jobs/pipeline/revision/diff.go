package revision

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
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
