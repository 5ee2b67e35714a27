package revision

import (
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

// diffRules words what happened to a check's rules. An edit of a table reaches all of its
// rules, and is reported once.
func diffRules(pairs []rulePair) []finding {
	remaining := map[string]bool{}
	for _, pair := range pairs {
		if pair.after != nil {
			remaining[pair.after.meaning()] = true
		}
	}
	var findings []finding
	places := map[string]int{}
	for _, pair := range pairs {
		switch {
		case pair.before == nil:
			findings = append(findings, finding{text: locale.Textf("%s was added", "新增了%s", pair.after.label())})
		case pair.after == nil:
			text := locale.Textf("%s was removed", "删除了%s", pair.before.label())
			findings = append(findings, finding{text: text, loosens: !remaining[pair.before.meaning()]})
		default:
			for _, e := range diffSettings(pair.before.Settings, pair.after.Settings, false) {
				text := pair.before.editText(e)
				i, reported := places[text.String()]
				if !reported {
					i = len(findings)
					places[text.String()] = i
					findings = append(findings, finding{text: text})
				}
				findings[i].loosens = findings[i].loosens || loosensRule(e, pair)
			}
		}
	}
	return findings
}

// meaning is equal for rules that demand the same of the same data.
func (r Rule) meaning() string { return fmt.Sprint(r.Measures, r.Settings) }

// editText words an edit with the keys that the config has.
func (r Rule) editText(e edit) locale.Text {
	place := r.label()
	switch e.key {
	case KeyTableWhere:
		e.key = "where"
		place = locale.Textf("the table %s", "表 %s ", r.setting(KeyTable))
	case KeyTarget:
		e.key = r.Kind
	}
	return locale.Textf("in %s, %s", "%s中，%s", place, e.text())
}

// fromDifference cuts the start that two long values share, down to a few words, so that
// what is shown of them includes where they differ.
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
