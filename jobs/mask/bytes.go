package mask

import "strings"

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

// SplitDecimal returns the digits before and after the point of a number such as -12.50, and
// reports whether the text is such a number.
func SplitDecimal(text string) (whole, fraction string, ok bool) {
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return whole, fraction, allDigits(whole) && (!pointed || allDigits(fraction))
}
