package mask

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/width"
)

// maskText masks by shape. If the text is about a person, the key `name` in it is personal too.
// Decodings is how many more layers of percent-encoding may be undone.
//
// The passes that star only a part of a value come last: a password that was partly starred as
// a mail address would no longer be found whole.
func maskText(text string, ofPerson bool, decodings int) string {
	found := survey(text)
	text = maskCredentials(text)
	if found&hasSeparator != 0 {
		text = maskKeyedValues(text, ofPerson)
	}
	if found&hasPercent != 0 && decodings > 0 {
		text = maskPercentEncoded(text, decodings)
	}
	if found&hasFullWidth == 0 {
		return maskNumbers(maskEmails(text))
	}
	narrow := strings.Map(narrowDigit, text)
	if masked := maskNumbers(maskEmails(narrow)); masked != narrow {
		return masked
	}
	return text
}

// signs records which special bytes a text has. A pass is skipped if its bytes are absent, as they
// are in most values.
type signs uint8

const (
	hasSeparator signs = 1 << iota
	hasPercent
	hasFullWidth
)

// The full-width forms ０ to ９, ＠ and ： all begin with the byte 0xEF.
var signOf = [256]signs{':': hasSeparator, '=': hasSeparator, '>': hasSeparator, '%': hasPercent, 0xEF: hasSeparator | hasFullWidth}

func survey(text string) signs {
	var found signs
	for i := range len(text) {
		found |= signOf[text[i]]
	}
	return found
}

func narrowDigit(r rune) rune {
	if '０' <= r && r <= '９' || strings.ContainsRune("＠＋－．Ｘ", r) {
		return width.LookupRune(r).Narrow()
	}
	return r
}

// span is a part of a text, and what replaces it.
type span struct {
	start, end int
	with       string
}

// replace applies spans that do not overlap.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.start])
		out.WriteString(s.with)
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}
