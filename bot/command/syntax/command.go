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
	// Phrases are the button labels that are not aliases, in lower case. Each maps to the words
	// that it adds to the end of the command, such as "--failed" for "rerun all".
	Phrases map[string]string
	Usage   string // what follows the name
	MaxArgs int    // the most arguments that it takes, or NameAndText
	Flags   []*Flag
	// ReadOnly commands change nothing, so the parser may guess where a mention before them ends.
	ReadOnly bool
}

// NameAndText is the MaxArgs of a command that takes a name and then free text, such as a reason.
const NameAndText = -1

// Synopsis returns the command's name with its usage.
func (c *Command) Synopsis() string { return strings.TrimSpace(c.Name + " " + c.Usage) }

// TakesText reports whether the words after the first argument are free text.
func (c *Command) TakesText() bool { return c.MaxArgs == NameAndText }

// Takes reports whether the command has a flag.
func (c *Command) Takes(f *Flag) bool { return slices.Contains(c.Flags, f) }

// Flag is an option of a command.
type Flag struct {
	Name  string
	Alias string // in Chinese
	Value string // what the usage calls its value; empty if it takes none
	Help  string // for the reference in the docs
}

// Usage returns the flag as help shows it.
func (f *Flag) Usage() string { return strings.TrimSpace("--" + f.Name + " " + f.Value) }

// Date and Page are defined here because parsing and paging depend on them.
var (
	Date = &Flag{"date", "日期", "D", "the day or time of the slot: `2027-01-02`, `20270102`, `2027-01-02T13:00`, `today`, `yesterday`"}
	Page = &Flag{"page", "页", "N", "page N of a long answer"}
)

// Error says why a message is not a valid command.
type Error struct{ Text locale.Text }

func (e *Error) Error() string { return e.Text.String() }

func invalid(code locale.Code, args ...any) error { return &Error{locale.New(code, args...)} }
