// Package schedule turns cron expressions, calendars and date parameters into
// slots and dates.
package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/sluicebot/sluice/configs"
)

// Template is a path, statement or other text with date parameters. The zero value is empty.
type Template struct {
	source string
	parts  []func(slot time.Time) string // nil when the text is plain
}

// parameter finds escapes, ${…}, $[…] and DataWorks's two bare names.
var parameter = regexp.MustCompile(`\$\$[{\[]|\$\{[^{}\n]*\}?|\$\[[^\[\]\n]*\]?|\$?\$(?:bizdate|cyctime)\b`)

var namedParameters = map[string]string{
	"$bizdate":              "${yyyymmdd}",
	"${bizdate}":            "${yyyymmdd}",
	"${system.biz.date}":    "${yyyymmdd}",
	"${system.biz.curdate}": "$[yyyymmdd]",
	"$cyctime":              "$[yyyymmddhh24miss]",
	"${cyctime}":            "$[yyyymmddhh24miss]",
	"${system.datetime}":    "$[yyyymmddhh24miss]",
}

// ParseTemplate reads a text whose variables are already filled in.
func ParseTemplate(source string) (Template, error) {
	t, errs := parseTemplate(source, configs.Node{})
	return t, errors.Join(errs...)
}

// UnmarshalConfig implements configs.Unmarshaler.
func (t *Template) UnmarshalConfig(n configs.Node) {
	parsed, errs := parseTemplate(n.Source(), n)
	*t = parsed
	for _, err := range errs {
		n.Errorf("%v", err)
	}
}

// parseTemplate suggests one of the node's variables for a parameter that it does not understand.
func parseTemplate(source string, n configs.Node) (Template, []error) {
	t := Template{source: source}
	if !strings.Contains(source, "$") {
		return t, nil
	}
	var errs []error
	end := 0
	for _, at := range parameter.FindAllStringIndex(source, -1) {
		found := source[at[0]:at[1]]
		t.parts = append(t.parts, literal(source[end:at[0]]))
		end = at[1]
		render, err := sharedParameter(found)
		if err != nil {
			if near, ok := configs.Nearest(strings.Trim(found, "${}"), n.VarNames()); ok {
				err = fmt.Errorf("no such variable (did you mean ${%s}?)", near)
			}
			errs = append(errs, fmt.Errorf("%s: %w; to keep it as text, write $%[1]s", found, err))
		}
		t.parts = append(t.parts, render)
	}
	if errs != nil {
		return Template{}, errs
	}
	t.parts = append(t.parts, literal(source[end:]))
	return t, nil
}

func literal(text string) func(time.Time) string { return func(time.Time) string { return text } }

// Render fills in the dates of a slot.
func (t Template) Render(slot time.Time) string {
	if t.parts == nil {
		return t.source
	}
	var text strings.Builder
	for _, part := range t.parts {
		text.WriteString(part(slot))
	}
	return text.String()
}

// ReplaceParameters returns the text with each date parameter replaced by the result of replace,
// which gets the parameter as it is written, such as ${yyyymmdd}.
func (t Template) ReplaceParameters(replace func(parameter string) string) string {
	return parameter.ReplaceAllStringFunc(t.source, func(found string) string {
		if strings.HasPrefix(found, "$$") {
			return found[1:]
		}
		return replace(found)
	})
}

// HasDates reports whether the text may differ from slot to slot.
func (t Template) HasDates() bool { return len(t.parts) > 1 }

// IsZero reports whether the text is empty.
func (t Template) IsZero() bool { return t.source == "" }

// String returns the text as written.
func (t Template) String() string { return t.source }

// parameters holds each valid parameter by its text, because thousands of jobs use the same few.
var parameters sync.Map

func sharedParameter(text string) (func(slot time.Time) string, error) {
	if known, found := parameters.Load(text); found {
		return known.(func(time.Time) string), nil
	}
	text = strings.Clone(text) // or the map would keep the whole script that it is part of
	render, err := parseParameter(text)
	if err == nil {
		parameters.Store(text, render)
	}
	return render, err
}
