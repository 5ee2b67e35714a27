// Package syntax parses a chat message into a command, its arguments and its flags. It
// accepts what people type on a phone, in English and Chinese. It does not look up any name.
package syntax

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Command describes how one command is written.
type Command struct {
	Name    string
	Aliases []string // other single words for it, with the main Chinese one first
	Usage   string   // starts with the name
	MaxArgs int      // the most arguments that it takes, or NameAndText
	Flags   []*Flag
	// ReadOnly commands change nothing, so the parser may guess where a mention before them ends.
	ReadOnly bool
}

// NameAndText is the MaxArgs of a command that takes a name and then free text, such as a reason.
const NameAndText = -1

// New returns a command. Its name is the first word of its usage, and spaces separate its aliases.
func New(usage string, maxArgs int, aliases string, flags ...*Flag) *Command {
	return &Command{Name: strings.Fields(usage)[0], Aliases: strings.Fields(aliases), Usage: usage, MaxArgs: maxArgs, Flags: flags}
}

// TakesText reports whether the words after the first argument are free text.
func (c *Command) TakesText() bool { return c.MaxArgs == NameAndText }

// Takes reports whether the command has a flag.
func (c *Command) Takes(f *Flag) bool { return slices.Contains(c.Flags, f) }

// Flag is an option of a command.
type Flag struct {
	Name  string
	Alias string // in Chinese
	Value string // what the usage calls its value; empty if it takes none
}

// Number is the Value of a flag that takes a whole number.
const Number = "N"

// NewFlag returns a flag.
func NewFlag(name, alias, value string) *Flag { return &Flag{name, alias, value} }

// With writes the flag with a value, which may be empty.
func (f *Flag) With(value string) string { return strings.TrimSpace("--" + f.Name + " " + value) }

// Date is defined here because its value may be two words: a day and a time.
var Date = NewFlag("date", "日期", "D")

// Error says why a message is not a valid command.
type Error struct{ Text locale.Text }

func (e *Error) Error() string { return e.Text.String() }

func invalid(code locale.Code, args ...any) error { return &Error{locale.New(code, args...)} }
