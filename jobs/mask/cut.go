package mask

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxLength is the length of the longest value that leaves whole. It is what a spreadsheet's cell
// holds, and is counted as Excel counts it, in UTF-16 units.
const MaxLength = 32_767

const (
	noteLength = 40 // the room for "… [+N]"

	// lookahead is how far past the cut a value is read, so that what straddles the cut is still
	// recognised. Nothing that is recognised only by its end may be longer.
	lookahead = 1024
)

// Cut fits a text that needs no masking into MaxLength.
func Cut(text string) string { return cut(text, "") }

// cut fits a masked text into MaxLength. Unread is what followed it in the value.
func cut(text, unread string) string {
	if unread == "" && len(firstUnits(text, MaxLength)) == len(text) {
		return text
	}
	kept := text
	if unread != "" && !strings.HasSuffix(text, Stars) {
		// The end of what was read may be the first half of a value, which was not recognised.
		// Masking can shorten a text, so cutting at MaxLength alone might keep that half.
		kept = withoutLast(kept, lookahead)
	}
	kept = firstUnits(kept, MaxLength-noteLength)
	return fmt.Sprintf("%s… [+%d]", kept, countCharacters(text[len(kept):])+countCharacters(unread))
}

// firstUnits returns the longest start of a text that has at most so many UTF-16 units.
func firstUnits(text string, units int) string {
	if len(text) <= units {
		return text
	}
	if countCharacters(text[:units+1]) == units+1 { // one byte a character
		return text[:units]
	}
	for i, r := range text {
		units -= utf16.RuneLen(r)
		if units < 0 {
			return text[:i]
		}
	}
	return text
}

// withoutLast drops at least so many bytes from a text's end, and no part of a character.
func withoutLast(text string, count int) string {
	end := max(len(text)-count, 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// countCharacters counts the bytes that start a character, eight at a time. On a megabyte,
// utf8.RuneCountInString would take longer than masking and writing the part that is kept.
func countCharacters(text string) int {
	const topBits = 0x8080808080808080
	count := len(text)
	for ; len(text) >= 32; text = text[32:] {
		block := []byte(text[:32])
		a, b := binary.LittleEndian.Uint64(block), binary.LittleEndian.Uint64(block[8:])
		c, d := binary.LittleEndian.Uint64(block[16:]), binary.LittleEndian.Uint64(block[24:])
		if (a|b|c|d)&topBits == 0 {
			continue
		}
		for _, eight := range [...]uint64{a, b, c, d} {
			count -= bits.OnesCount64(eight &^ (eight << 1) & topBits) // the bytes 10xxxxxx
		}
	}
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			count--
		}
	}
	return count
}
