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

// signs are the bytes without which a pass has nothing to find. Most values have none.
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

// byteSet is a set of bytes that is quick to test.
type byteSet [256]bool

const lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

var (
	alphanumeric = setOf(lettersAndDigits)
	spaces       = setOf(" \t\r\n")
)

func setOf(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

// skip returns the index of the first byte from i on that is not in the set.
func (s *byteSet) skip(text string, i int) int {
	for i < len(text) && s[text[i]] {
		i++
	}
	return i
}

// next returns the index of the first byte from i on that is in the set, or the text's length.
func (s *byteSet) next(text string, i int) int {
	for i < len(text) && !s[text[i]] {
		i++
	}
	return i
}

func hasDigits(text string, count int) bool {
	for i := 0; i < len(text) && count > 0; i++ {
		if isDigit(text[i]) {
			count--
		}
	}
	return count == 0
}

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
