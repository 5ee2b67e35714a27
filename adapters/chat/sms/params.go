package sms

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// field is what fills one of the approved template's variables.
type field string

const (
	jobField      field = "job"
	projectField  field = "project"
	severityField field = "severity"
	titleField    field = "title"
	summaryField  field = "summary"
)

// UnmarshalText implements encoding.TextUnmarshaler. It also accepts a webhook's spelling, such as
// {{.Job}}.
func (f *field) UnmarshalText(text []byte) error {
	return configs.OneOf(f, []byte(strings.Trim(string(text), "{}. ")), jobField, projectField, severityField, titleField, summaryField)
}

func (f field) of(post chat.Post) string {
	m := post.Message
	return map[field]string{
		jobField: cmp.Or(post.Table, post.Job, m.Title), projectField: post.Project, severityField: string(post.Severity),
		titleField: m.Title, summaryField: cmp.Or(m.Summary, inOneLine(m), m.Title),
	}[f]
}

func inOneLine(m chat.Message) string {
	lines := m.Lines()
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, ".。")
	}
	return strings.Join(lines, m.Language.Say(locale.Semicolon))
}

// cleaner makes a value acceptable as a template variable.
type cleaner struct {
	without *regexp.Regexp
	length  int    // characters
	cut     string // ends a value that was too long
}

var (
	// usual removes emoji, the brackets of a signature, and URL schemes.
	usual = cleaner{regexp.MustCompile(`(?:\w+://|[\p{So}\pC\p{Z}\p{Mn}【】])+`), 35, "…"}
	// plainest is for templates with stricter variables.
	plainest = cleaner{regexp.MustCompile(`[^\pL\pN]+`), 20, ""}

	// dotInName matches the dot in a name such as ods.orders, which Aliyun refuses as a link.
	dotInName = regexp.MustCompile(`\.([a-zA-Z]{2})`)
	// thousands matches the separator in 1,500, which plainest would turn into "1 500".
	thousands = regexp.MustCompile(`(\d),(\d{3})`)
	// cutEnd matches the end of a shortened value, with any digits before it, because half a number
	// would be mistaken for the whole.
	cutEnd = regexp.MustCompile(`(\d[\d,.:-]*)?…$`)
)

func (w cleaner) params(fields map[string]field, post chat.Post) string {
	values := map[string]string{}
	for name, f := range fields {
		value := dotInName.ReplaceAllString(chat.OneLine(f.of(post)), " $1")
		for w == plainest && thousands.MatchString(value) {
			value = thousands.ReplaceAllString(value, "$1$2")
		}
		value = chat.Clip(strings.TrimSpace(w.without.ReplaceAllString(value, " ")), w.length)
		value = cutEnd.ReplaceAllString(value, w.cut)
		values[name] = cmp.Or(strings.TrimSpace(value), "-") // an empty one is refused
	}
	encoded, _ := json.Marshal(values) // text always encodes
	return string(encoded)
}
