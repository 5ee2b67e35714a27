package shell

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// text is a template whose secrets are kept apart from it, so that neither the date
// parameters nor a shell can read their characters as syntax.
type text struct {
	template schedule.Template // holds a placeholder for each use of a secret
	secrets  []secret
}

// secret is one use of a secret in a text.
type secret struct {
	placeholder string
	variable    string // carries the value to a script
	value       string
}

var placeholderPattern = regexp.MustCompile(`%sluice-secret-\d+%`)

// UnmarshalConfig implements configs.Unmarshaler.
func (t *text) UnmarshalConfig(n configs.Node) {
	t.template.UnmarshalConfig(n.ReplacingSecrets(func(value string) string {
		number := len(t.secrets) + 1
		s := secret{fmt.Sprintf("%%sluice-secret-%d%%", number), fmt.Sprintf("SLUICE_SECRET_%d", number), value}
		t.secrets = append(t.secrets, s)
		return s.placeholder
	}))
}

// render fills in the dates of a slot, and what fill returns for each secret.
func (t text) render(slot time.Time, fill func(secret) string) string {
	var pairs []string
	for _, s := range t.secrets {
		pairs = append(pairs, s.placeholder, fill(s))
	}
	return strings.NewReplacer(pairs...).Replace(t.template.Render(slot))
}

// value returns the text with its secrets, for a place where nothing interprets it.
func (t text) value(slot time.Time) string {
	return t.render(slot, func(s secret) string { return s.value })
}

// shown returns the text for people to read.
func (t text) shown(slot time.Time) string {
	return t.render(slot, func(secret) string { return configs.Redacted })
}

// script returns the text as a script that reads each secret from its variable. It fails
// if a secret stands where a variable would not arrive as a plain value.
func (t text) script(slot time.Time) (string, error) {
	source := t.template.Render(slot)
	if len(t.secrets) == 0 {
		return source, nil
	}
	uses, err := findUses(source)
	if err != nil {
		return "", err
	}
	for _, s := range t.secrets {
		use, found := uses[s.placeholder]
		if !found {
			return "", errNotAValue
		}
		if use.isCommand && strings.ContainsAny(s.value, " \t\n") {
			return "", errWholeCommand
		}
	}
	return t.render(slot, func(s secret) string { return fmt.Sprintf(string(uses[s.placeholder].quoting), s.variable) }), nil
}
