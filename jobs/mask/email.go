package mask

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func maskEmails(text string) string {
	var out strings.Builder
	done := 0
	for from := 0; ; {
		i := strings.IndexByte(text[from:], '@')
		if i < 0 {
			break
		}
		at := from + i
		start := at
		for start > from && (isDigit(text[start-1]) || isLetter(text[start-1]) || strings.IndexByte("._%+-", text[start-1]) >= 0) {
			start--
		}
		if start == at { // a name in another script
			for r, size := utf8.DecodeLastRuneInString(text[from:start]); size > 1 && isWordRune(r); r, size = utf8.DecodeLastRuneInString(text[from:start]) {
				start -= size
			}
		}
		from = at + 1
		if start < at && isMailDomain(text[from:from+domainEnd(text[from:])]) {
			out.WriteString(text[done:start])
			out.WriteString(keepEnds(text[start:at], 1, 0))
			done = at
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func domainEnd(text string) int {
	end := 0
	for end < len(text) && (isDigit(text[end]) || isLetter(text[end]) || text[end] == '.' || text[end] == '-') {
		end++
	}
	return end
}

// isMailDomain tells example.com from the 127.0.0.1 or v1.2 that may follow an @ too.
func isMailDomain(domain string) bool {
	domain = strings.TrimRight(domain, ".-")
	dot := strings.LastIndexByte(domain, '.')
	return dot > 0 && len(domain)-dot > 2 && isLetter(domain[dot+1])
}
