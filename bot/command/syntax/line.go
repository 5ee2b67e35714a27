package syntax

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Line is a parsed command. While a command runs, it fills in what the person left out or
// abbreviated, so that buttons and the audit log can repeat the command in full.
type Line struct {
	*Command
	Given map[*Flag]string // the flags that were given, with their values
	args  []word
}

// Clone returns a copy that can be changed separately.
func (l *Line) Clone() *Line {
	return &Line{l.Command, maps.Clone(l.Given), slices.Clone(l.args)}
}

// Has reports whether a flag was given.
func (l *Line) Has(f *Flag) bool {
	_, given := l.Given[f]
	return given
}

// Int returns the value of a flag that takes a Number, or 0 without the flag.
func (l *Line) Int(f *Flag) int {
	n, _ := strconv.Atoi(l.Given[f]) // Parse has checked it
	return n
}

// Arg returns the nth argument without quotes or closing punctuation, or "".
func (l *Line) Arg(n int) string {
	if n >= len(l.args) {
		return ""
	}
	text := strings.TrimRight(l.args[n].text, ",;:!?")
	// A name may end in a full stop, but one after the closing quote ends the sentence.
	if quoted := strings.TrimRight(text, "."); strings.TrimRight(quoted, quotes) != quoted {
		text = quoted
	}
	return strings.Trim(text, quotes)
}

// Target returns the first argument, without the full stop that may end a sentence.
func (l *Line) Target() string { return strings.TrimRight(l.Arg(0), ".") }

// SetArg replaces the nth argument.
func (l *Line) SetArg(n int, text string) { l.args[n] = word{raw: text, text: text} }

// InsertTarget adds a first argument before the others.
func (l *Line) InsertTarget(name string) {
	l.args = slices.Insert(l.args, 0, word{raw: name, text: name})
}

// TargetIsAttached reports whether the first argument followed a Chinese command with no space.
func (l *Line) TargetIsAttached() bool { return len(l.args) > 0 && l.args[0].attached }

// SplitTarget cuts the first argument in two where punctuation follows a name, because Chinese has
// no space there: "订单检查，已知问题" is a job and a reason. Parse does not do this itself, since the
// first word may also be an alert's key, or the start of a reason in a run's thread.
func (l *Line) SplitTarget() error {
	if len(l.args) == 0 || IsDate(l.Arg(0)) {
		return nil
	}
	first := l.args[0]
	end := strings.IndexAny(first.raw, afterName)
	if end <= 0 || strings.ContainsAny(first.raw[:end], "@＠") {
		return nil
	}
	l.args[0] = newWord(first.raw[:end])
	l.args[0].attached = first.attached
	rest := newWord(strings.TrimLeft(first.raw[end:], ",;:!?，；：！？、。"))
	if flagWord.MatchString(rest.text) {
		return l.Misuse("cmd_syntax:flag_needs_space", "typed", rest.text) // as a reason, it would be ignored
	}
	if strings.Trim(rest.text, punctuation) != "" {
		l.args = slices.Insert(l.args, 1, rest)
	}
	return l.checkArgCount()
}

// LeadingName returns what the first argument would be after SplitTarget.
func (l *Line) LeadingName() string {
	split := l.Clone()
	_ = split.SplitTarget() // the name is cut off even if there are then too many arguments
	return split.Arg(0)
}

// Reason returns the free text after the first argument, as it was typed.
func (l *Line) Reason() string {
	var words []string
	for i := 1; i < len(l.args) && l.TakesText(); i++ {
		words = append(words, l.args[i].raw)
	}
	return strings.Trim(strings.Join(words, " "), `"“”「」`)
}

// ReasonWords returns the normalized words after the first argument. A comma separates words too.
func (l *Line) ReasonWords() []string {
	var words []string
	for i := 1; i < len(l.args); i++ {
		words = slices.AppendSeq(words, strings.FieldsFuncSeq(l.Arg(i), func(r rune) bool { return r == ',' }))
	}
	return words
}

// AddReason appends text to the reason, if the command takes one. The text is never read as flags or mentions.
func (l *Line) AddReason(text string) {
	if text != "" && l.TakesText() && len(l.args) > 0 {
		l.args = append(l.args, word{raw: text})
	}
}

// Redacted returns a copy in which redact has been applied to each word of the reason.
func (l *Line) Redacted(redact func(string) string) *Line {
	redacted := l.Clone()
	for i, w := range l.args {
		redacted.args[i].raw = redact(w.raw)
	}
	return redacted
}

// Anonymous returns a copy with "…" for the first argument, and with no reason.
func (l *Line) Anonymous() *Line {
	anonymous := l.Clone()
	if l.Arg(0) != "" {
		anonymous.SetArg(0, "…")
		if l.TakesText() {
			anonymous.args = anonymous.args[:1]
		}
	}
	return anonymous
}

// Text writes the command out in its standard form, without some flags.
func (l *Line) Text(without ...*Flag) string {
	words := []string{l.Name}
	for i, w := range l.args {
		if l.TakesText() && i > 0 {
			words = append(words, w.raw)
		} else if arg := l.Arg(i); arg != "" {
			words = append(words, arg)
		}
	}
	for _, f := range l.Flags {
		if l.Has(f) && !slices.Contains(without, f) {
			words = append(words, f.With(l.Given[f]))
		}
	}
	return strings.Join(words, " ")
}

// Misuse returns an error that states a problem and then the command's usage.
func (l *Line) Misuse(code locale.Code, args ...any) error {
	return invalid("cmd_syntax:misuse", "problem", locale.New(code, args...), "usage", l.Usage)
}

var (
	dateLabel = regexp.MustCompile(`(?i)^(?:biz)?date|^(?:业务)?日期`)
	monthDay  = regexp.MustCompile(`^\d\d?[-/月]\d\d?[日号]?$`)
)

// DateAt returns the date that starts at the nth argument, or "". People type one there when
// they forget --date or its dashes.
func (l *Line) DateAt(n int) string {
	text := l.Arg(n)
	if label := dateLabel.FindString(text); label != "" {
		text = cmp.Or(strings.TrimLeft(text[len(label):], "=:"), l.Arg(n+1))
	}
	text, _, _ = strings.Cut(text, ",")
	if IsDate(text) || monthDay.MatchString(text) {
		return text
	}
	return ""
}
