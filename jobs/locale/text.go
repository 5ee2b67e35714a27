// Package locale keeps facts apart from their wording. A Text is a code with named arguments,
// and can be stored and compared. Words are chosen only when it is shown, from the catalog of
// the reader's language: the files in the folders en and zh.
package locale

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Code names an entry of the catalog, as "file:entry". Codes are stored with runs and
// alerts, so a released one keeps its name, its meaning and its arguments.
type Code string

// number marks a whole number, which is shown with separators between the thousands.
const number Code = "number"

// The separators for Join.
const (
	Comma     Code = "text:comma"
	Semicolon Code = "text:semicolon"
	Colon     Code = "text:colon"
	Dot       Code = "text:dot"
	Sentences Code = "text:sentences"
	Lines     Code = "text:lines"
)

// Text is something to say to a person, before its words are chosen. It never changes once
// made. The zero value says nothing.
type Text struct {
	code    Code
	literal string // of a verbatim text or a number
	args    []arg  // sorted by name, except the items of a list, which have none
}

type arg struct {
	name  string
	value Text
}

// New returns the text of a catalog entry. Its arguments are pairs of a name and a value, as in
// log/slog. A Text is shown in the reader's language. An integer is shown as a count, such as
// 1,500, so pass an identifier like a port or an error code as a string. Any other value is
// kept as fmt.Sprint prints it. The argument "count" chooses between singular and plural.
func New(code Code, args ...any) Text {
	t := Text{code: code, args: make([]arg, 0, len(args)/2)}
	for i := 0; i+1 < len(args); i += 2 {
		name, _ := args[i].(string) // the catalog's test checks the names of every call
		t.args = append(t.args, arg{name, textOf(args[i+1])})
	}
	sortByName(t.args)
	return t
}

func sortByName(args []arg) {
	slices.SortFunc(args, func(a, b arg) int { return strings.Compare(a.name, b.name) })
}

func textOf(value any) Text {
	switch value := value.(type) {
	case Text:
		return value
	case string:
		return Verbatim(value)
	case int, int32, int64:
		return Text{code: number, literal: strconv.FormatInt(reflect.ValueOf(value).Int(), 10)}
	default:
		return Verbatim(fmt.Sprint(value))
	}
}

// Verbatim is text that has no translation, such as a name or a server's error.
func Verbatim(s string) Text { return Text{literal: s} }

// Join lists the texts that are not empty, with one of this package's separators between them.
func Join(separator Code, texts ...Text) Text {
	list := Text{code: separator}
	for _, text := range texts {
		if !text.IsZero() {
			list.args = append(list.args, arg{value: text})
		}
	}
	switch len(list.args) {
	case 0:
		return Text{}
	case 1:
		return list.args[0].value
	default:
		return list
	}
}

// Names lists names or other verbatim texts, with commas between them.
func Names(names ...string) Text {
	texts := make([]Text, len(names))
	for i, name := range names {
		texts[i] = Verbatim(name)
	}
	return Join(Comma, texts...)
}

func (t Text) isList() bool { return len(t.args) > 0 && t.args[0].name == "" }

// Code returns the code of the text's catalog entry. It is empty for a verbatim text.
func (t Text) Code() Code { return t.code }

// Arg returns the argument with a name, or the zero Text.
func (t Text) Arg(name string) Text {
	for _, a := range t.args {
		if a.name == name {
			return a.value
		}
	}
	return Text{}
}

// IsZero reports whether there is nothing to say.
func (t Text) IsZero() bool { return t.code == "" && t.literal == "" }

// Equal reports whether two texts state the same facts.
func (t Text) Equal(other Text) bool {
	sameArg := func(a, b arg) bool { return a.name == b.name && a.value.Equal(b.value) }
	return t.code == other.code && t.literal == other.literal && slices.EqualFunc(t.args, other.args, sameArg)
}

// Map applies f to everything in the text that does not come from the catalog, at any depth.
// Masking uses it, so it includes numbers.
func (t Text) Map(f func(string) string) Text {
	if t.code == "" || t.code == number {
		if mapped := f(t.literal); mapped != t.literal {
			return Verbatim(mapped)
		}
		return t
	}
	t.args = slices.Clone(t.args)
	for i, a := range t.args {
		t.args[i].value = a.value.Map(f)
	}
	return t
}

// Replace applies f to each part of the text that has the given code, at any depth.
func (t Text) Replace(code Code, f func(Text) Text) Text {
	if t.code == code {
		return f(t)
	}
	t.args = slices.Clone(t.args)
	for i, a := range t.args {
		t.args[i].value = a.value.Replace(code, f)
	}
	return t
}

// String returns the text in English, for logs and errors.
func (t Text) String() string { return t.In(English) }
