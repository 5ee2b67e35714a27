package mask

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxLength is the length of the longest value that is shown uncut. It is the limit of a
// spreadsheet's cell, and is counted in UTF-16 units, as Excel counts it.
const MaxLength = 32_767

const (
	noteLength = 40 // the room for "… [+N]"

	// lookahead is how far past the cut a value is read, so that personal data that crosses the cut
	// is still recognised. Anything that is recognised only by its end must be shorter than this.
	lookahead = 1024
)

// Cut fits a text that needs no masking into MaxLength.
func Cut(text string) string { return cut(text, 0) }

// cut fits a masked text into MaxLength. Unread is how many bytes followed it in the value.
// It works in bytes, because counting characters would take a pass over all that is left out.
func cut(text string, unread int) string {
	if unread == 0 && fits(text) {
		return text
	}
	size := len(text)
	if unread > 0 && !strings.HasSuffix(text, Stars) {
		// The end of what was read may be the first half of a value, which was not recognised.
		size -= lookahead
	}
	kept := firstBytes(text, min(size, MaxLength-noteLength))
	return fmt.Sprintf("%s… [+%d]", kept, len(text)-len(kept)+unread)
}

// fits reports whether a text has at most MaxLength UTF-16 units.
func fits(text string) bool {
	const maxBytesPerUnit = 3
	if len(text) <= MaxLength {
		return true
	}
	if len(text) > maxBytesPerUnit*MaxLength {
		return false
	}
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units <= MaxLength
}

// firstBytes returns at most count bytes from the start of a text, without splitting a character.
func firstBytes(text string, count int) string {
	end := min(max(count, 0), len(text))
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
