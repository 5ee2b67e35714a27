package mask

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	mailboxBytes = setOf(lettersAndDigits + "._%+-")
	domainBytes  = setOf(lettersAndDigits + ".-")
)

func maskEmails(text string) string {
	var spans []span
	for from := 0; ; {
		i := strings.IndexByte(text[from:], '@')
		if i < 0 {
			return replace(text, spans)
		}
		at := from + i
		start := at
		for start > from && mailboxBytes[text[start-1]] {
			start--
		}
		if start == at { // a name in another script
			for r, size := utf8.DecodeLastRuneInString(text[from:start]); size > 1 && isWordRune(r); r, size = utf8.DecodeLastRuneInString(text[from:start]) {
				start -= size
			}
		}
		from = at + 1
		if start < at && isMailDomain(text[from:domainBytes.skip(text, from)]) {
			spans = append(spans, span{start, at, keepEnds(text[start:at], 1, 0)})
		}
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isMailDomain tells example.com from the 127.0.0.1 or v1.2 that may follow an @ too.
func isMailDomain(domain string) bool {
	domain = strings.TrimRight(domain, ".-")
	dot := strings.LastIndexByte(domain, '.')
	return dot > 0 && len(domain)-dot > 2 && isLetter(domain[dot+1])
}
