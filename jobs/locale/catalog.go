package locale

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/nicksnyder/go-i18n/v2/i18n/template"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/language"

	"github.com/sluicebot/sluice/configs"
)

//go:embed en/*.yaml zh/*.yaml
var catalogs embed.FS

// In renders the text in a language.
func (t Text) In(l Language) string {
	switch {
	case t.code == "":
		return t.literal
	case t.code == number:
		n, _ := strconv.ParseInt(t.literal, 10, 64) // it was formatted from, or checked as, an int64
		return humanize.Comma(n)
	case t.isList():
		items := make([]string, len(t.args))
		for i, item := range t.args {
			items[i] = item.value.In(l)
		}
		return strings.Join(items, l.Say(t.code))
	}
	words, err := t.render(l)
	if err != nil {
		return t.bareFacts(l)
	}
	return words
}

func (t Text) render(l Language) (string, error) {
	e, err := lookUp(l, t.code)
	if err != nil {
		return "", err
	}
	if e.parts != nil {
		return t.fillIn(e.parts, l)
	}
	return t.localize(e, l)
}

// fillIn renders an entry that only inserts arguments. Executing it as a template gives the same
// words, but is slow enough to show when a config has thousands of rules to name.
func (t Text) fillIn(parts []string, l Language) (string, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	var words strings.Builder
	words.WriteString(parts[0])
	for _, part := range parts[1:] {
		name, after, _ := strings.Cut(part, "}}")
		at := slices.IndexFunc(t.args, func(a arg) bool { return a.name == name })
		if at < 0 {
			return "", fmt.Errorf("%s has no argument %s", t.code, name)
		}
		words.WriteString(t.args[at].value.In(l))
		words.WriteString(after)
	}
	return words.String(), nil
}

func (t Text) localize(e entry, l Language) (string, error) {
	values := make(map[string]string, len(t.args))
	for _, a := range t.args {
		values[a.name] = a.value.In(l)
	}
	config := i18n.LocalizeConfig{MessageID: e.message.ID, TemplateData: values, TemplateParser: parser}
	if count := t.Arg("count"); e.message.One != "" && count.code == number {
		config.PluralCount = count.literal
	}
	return e.localizer.Localize(&config)
}

// bareFacts shows a text whose code this version does not know, so that nothing is lost.
func (t Text) bareFacts(l Language) string {
	parts := []string{string(t.code)}
	for _, a := range t.args {
		parts = append(parts, a.name+"="+a.value.In(l))
	}
	return strings.Join(parts, " ")
}

var parser = &template.TextParser{Option: "missingkey=error"}

// entry is one message of a catalog.
type entry struct {
	message   *i18n.Message
	localizer *i18n.Localizer
	parts     []string // the message split at each "{{.", or nil if it has a singular or a condition
}

type fileName struct {
	language Language
	name     string
}

// loaded has a map of entries for each fileName. Files are read on first use, because a
// short command such as `sluice run` needs few of them.
var loaded sync.Map

func lookUp(l Language, code Code) (entry, error) {
	if l != Chinese {
		l = English
	}
	name, id, _ := strings.Cut(string(code), ":")
	file := fileName{l, name}
	entries, found := loaded.Load(file)
	if !found {
		read, err := readFile(file)
		if err != nil {
			return entry{}, err
		}
		entries, _ = loaded.LoadOrStore(file, read)
	}
	e, found := entries.(map[string]entry)[id]
	if !found {
		return entry{}, fmt.Errorf("the %s catalog has no entry %s", l, code)
	}
	return e, nil
}

func readFile(file fileName) (map[string]entry, error) {
	data, err := catalogs.ReadFile(string(file.language) + "/" + file.name + ".yaml")
	if err != nil {
		return nil, err
	}
	bundle := i18n.NewBundle(language.Make(string(file.language)))
	bundle.RegisterUnmarshalFunc("yaml", yaml.Unmarshal)
	parsed, err := bundle.ParseMessageFileBytes(data, string(file.language)+".yaml")
	if err != nil {
		return nil, err
	}
	localizer := i18n.NewLocalizer(bundle)
	entries := make(map[string]entry, len(parsed.Messages))
	for _, message := range parsed.Messages {
		e := entry{message: message, localizer: localizer}
		if message.One == "" && strings.Count(message.Other, "{{") == strings.Count(message.Other, "{{.") {
			e.parts = strings.Split(message.Other, "{{.")
		}
		entries[message.ID] = e
	}
	return entries, nil
}

// Language is one that Sluice has a catalog for. The zero value is English.
type Language string

// The values of `language`.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Language) UnmarshalText(text []byte) error { return configs.OneOf(l, text, English, Chinese) }

// Say renders a catalog entry in this language. The arguments are as for New.
func (l Language) Say(code Code, args ...any) string { return New(code, args...).In(l) }
