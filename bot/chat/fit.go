package chat

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Fit returns as much of the message as a platform accepts. It shortens long lines, and
// leaves out and counts items from the end, until fits returns true.
func (m Message) Fit(fits func(Message) bool) Message {
	if fits(m) {
		return m
	}
	var cut Message
	for _, width := range []int{600, 300, 150, 60} {
		cut = m.mapLines(func(line string) string { return Clip(line, width) })
		if n := cut.mostItems(fits); n >= min(len(cut.Items), 1) {
			return cut.withItems(n)
		}
	}
	// Only a template with many lines, or a very long list of owners, gets this far.
	cut.Items = slices.Concat(cut.Lead, cut.Items, cut.Foot)
	cut.Lead, cut.Foot = nil, nil
	for len(cut.Mentions) > 0 && !fits(cut.withItems(1)) {
		cut.Mentions = cut.Mentions[:len(cut.Mentions)/2]
	}
	return cut.withItems(max(cut.mostItems(fits), 0))
}

// mostItems returns the largest number of items that fits, or -1 if the message is too long without any.
func (m Message) mostItems(fits func(Message) bool) int {
	return sort.Search(len(m.Items)+1, func(n int) bool { return !fits(m.withItems(n)) }) - 1
}

func (m Message) withItems(n int) Message {
	n = min(n, len(m.Items))
	m.Omitted += len(m.Items) - n
	m.Items = m.Items[:n]
	return m
}

// WithButtonsWithin keeps, in order, the buttons whose sizes add up to at most room. Fit never
// shortens a button, because half a command is useless, so the buttons must leave room for the text.
func (m Message) WithButtonsWithin(room int, size func(Button) int) Message {
	var kept []Button
	for _, b := range m.Buttons {
		if needed := size(b); needed <= room {
			kept = append(kept, b)
			room -= needed
		}
	}
	m.Buttons = kept
	return m
}

// ItemsExceed reports whether the items alone are longer than a number of bytes. It lets the
// function given to Fit refuse thousands of lines without rendering them.
func (m Message) ItemsExceed(bytes int) bool {
	for _, item := range m.Items {
		bytes -= len(item)
		if bytes < 0 {
			return true
		}
	}
	return false
}

// OneLine cleans untrusted text so that it cannot start a new line, hide or reorder what follows,
// or control a terminal. Line breaks, control characters and direction characters become spaces.
// Each platform does its own escaping afterwards.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text, "\uFFFD"))
}

// Clip shortens text to at most so many characters, ending it with … if it was cut.
func Clip(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:max(characters-1, 0)]) + "…"
}
