package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// Templates is one template for all messages, or one for each severity.
type Templates struct {
	Default  Template `yaml:"default"`
	Info     Template `yaml:"info"`
	Warning  Template `yaml:"warning"`
	Critical Template `yaml:"critical"`
}

// UnmarshalConfig implements configs.Unmarshaler.
func (t *Templates) UnmarshalConfig(n configs.Node) {
	type bySeverity Templates
	if n.IsMap() {
		n.Decode((*bySeverity)(t))
	} else {
		t.Default.UnmarshalConfig(n)
	}
}

// For returns the template for a severity, which is empty if there is none.
func (t Templates) For(s jobs.Severity) Template {
	return cmp.Or(map[jobs.Severity]Template{jobs.Info: t.Info, jobs.Warning: t.Warning, jobs.Critical: t.Critical}[s], t.Default)
}

// Template is a text/template over Fields. The first line it writes is the title.
type Template string

// UnmarshalConfig implements configs.Unmarshaler.
func (t *Template) UnmarshalConfig(n configs.Node) {
	*t = Template(n.Text())
	if _, err := t.compiled(); err != nil {
		n.Errorf("template: %v", err)
	}
}

// CheckTemplate reports what is wrong with a job's `template`.
func CheckTemplate(n configs.Node) { n.Decode(new(Template)) }

// Apply replaces a message's text with what the template writes. If the template fails or writes
// nothing, it returns the message unchanged.
func (t Template) Apply(m chat.Message, fields Fields) (chat.Message, error) {
	parsed, err := t.compiled()
	if err != nil {
		return m, err
	}
	var out BoundedText
	if err := parsed.Execute(&out, fields); err != nil {
		return m, err
	}
	if lines := Lines(out.Text.String()); len(lines) > 0 {
		m = chat.Message{Language: m.Language, Tone: m.Tone, Title: lines[0], Items: lines[1:], Mentions: m.Mentions, Buttons: m.Buttons, Link: m.Link}
	}
	return m, nil
}

// compilations caches the compiled templates, because thousands of jobs may share one.
var compilations sync.Map // Template → func() (*template.Template, error)

func (t Template) compiled() (*template.Template, error) {
	once, _ := compilations.LoadOrStore(t, sync.OnceValues(t.compile))
	return once.(func() (*template.Template, error))()
}

var templateFuncs = template.FuncMap{
	"join":  func(separator string, items []string) string { return strings.Join(items, separator) },
	"clip":  func(characters int, text string) string { return chat.Clip(text, characters) },
	"upper": strings.ToUpper,
}

// errorPrefix matches how text/template starts its errors, which means nothing to a user.
var errorPrefix = regexp.MustCompile(`^template: t:(\d+)(?::\d+)?: (?:executing "t" )?`)

func (t Template) compile() (*template.Template, error) {
	parsed, err := ParseTemplate("t", string(t), nil, reflect.TypeFor[Fields](), reflect.TypeFor[RuleFields]())
	if err == nil && t != "" {
		err = parsed.Execute(&BoundedText{}, sample())
	}
	if err != nil {
		return nil, errors.New(errorPrefix.ReplaceAllString(err.Error(), "in its line $1: "))
	}
	return parsed, nil
}

// ParseTemplate reads a user's template, which may use the fields of the given structs, the
// functions that all templates share, and the functions in more.
func ParseTemplate(name, text string, more template.FuncMap, structs ...reflect.Type) (*template.Template, error) {
	parsed, err := template.New(name).Funcs(templateFuncs).Funcs(more).Parse(text)
	if err != nil {
		return nil, err
	}
	return parsed, checkFields(parsed, structs)
}

// checkFields finds a mistyped field in any branch. Running the template once would miss some.
func checkFields(parsed *template.Template, structs []reflect.Type) error {
	var known []string
	for _, of := range structs {
		for field := range of.Fields() {
			known = append(known, field.Name)
		}
	}
	for _, defined := range parsed.Templates() {
		for _, name := range fieldsIn(defined.Root) {
			if slices.Contains(known, name) {
				continue
			}
			if near, ok := configs.Nearest(name, known); ok {
				return fmt.Errorf("unknown field .%s; did you mean .%s?", name, near)
			}
			return fmt.Errorf("unknown field .%s; use one of: %s", name, strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "))
		}
	}
	return nil
}

func fieldsIn(nodes ...parse.Node) (names []string) {
	for _, node := range nodes {
		if reflect.ValueOf(node).IsNil() {
			continue
		}
		switch n := node.(type) {
		case *parse.FieldNode:
			names = append(names, n.Ident...)
		case *parse.VariableNode:
			names = append(names, n.Ident[1:]...)
		case *parse.ChainNode:
			names = slices.Concat(names, fieldsIn(n.Node), n.Field)
		case *parse.ListNode:
			names = append(names, fieldsIn(n.Nodes...)...)
		case *parse.PipeNode:
			for _, command := range n.Cmds {
				names = append(names, fieldsIn(command.Args...)...)
			}
		case *parse.ActionNode:
			names = append(names, fieldsIn(n.Pipe)...)
		case *parse.TemplateNode:
			names = append(names, fieldsIn(n.Pipe)...)
		case *parse.IfNode:
			names = append(names, fieldsIn(n.Pipe, n.List, n.ElseList)...)
		case *parse.RangeNode:
			names = append(names, fieldsIn(n.Pipe, n.List, n.ElseList)...)
		case *parse.WithNode:
			names = append(names, fieldsIn(n.Pipe, n.List, n.ElseList)...)
		}
	}
	return names
}

const maxTemplateOutput = 1 << 20

// BoundedText stops a template that writes without end.
type BoundedText struct{ Text bytes.Buffer }

// Write implements io.Writer.
func (b *BoundedText) Write(p []byte) (int, error) {
	if b.Text.Len()+len(p) > maxTemplateOutput {
		return 0, fmt.Errorf("it writes more than %s", configs.Size(maxTemplateOutput))
	}
	return b.Text.Write(p)
}
