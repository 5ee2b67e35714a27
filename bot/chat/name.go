package chat

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// EscapeName writes a table's name as one word that the command parser will not change. A table
// can have any name, so everything except letters, digits and _.$- is escaped as in a URL.
func EscapeName(name string) string {
	var word strings.Builder
	for _, r := range name {
		text := string(r)
		alphanumeric := (unicode.IsLetter(r) || unicode.IsDigit(r)) && norm.NFKC.IsNormalString(text)
		if alphanumeric || strings.ContainsRune("_.$-", r) {
			word.WriteRune(r)
			continue
		}
		for _, b := range []byte(text) {
			fmt.Fprintf(&word, "%%%02X", b)
		}
	}
	return word.String()
}

// UnescapeName undoes EscapeName, and leaves any other text unchanged.
func UnescapeName(word string) string {
	if name, err := url.PathUnescape(word); err == nil {
		return name
	}
	return word
}
