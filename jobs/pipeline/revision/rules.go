package revision

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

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
