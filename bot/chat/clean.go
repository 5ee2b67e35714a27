package chat

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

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
