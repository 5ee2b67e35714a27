package mask

import (
	"strings"
	"unicode/utf8"
)

// maxPeek is how much of an unquoted value is read to classify it. A value that is not masked is
// scanned again for keys, so reading all of it could take quadratic time.
const maxPeek = 256

// scalar reads a value that is neither an object nor a list. One without quotes ends at limit.
func (s *keyedScanner) scalar(l label, kind Kind, separator, start, limit int) (value span, next int, quoted bool) {
	if value, next, quoted := s.quotedAt(l, start); quoted {
		return value, next, true
	}
	text := s.text[:min(limit, len(s.text))]
	var end int
	switch {
	case text[start] == '(' && separator > 0 && text[separator-1] == ')': // PostgreSQL's Key (a)=(b)
		inside, _, _ := strings.Cut(text[start+1:], ")")
		return span{start: start + 1, end: start + 1 + len(inside)}, start + 1 + len(inside), true
	case l.quoted:
		end = literalEnd(text, start)
	case l.inQuery:
		end = parameterEnds.next(text, start)
	case text[separator] == ':' && hasWord("authorization cookie set-cookie proxy-authorization", strings.ToLower(l.text)):
		end = lineEnds.next(text, start)
	default:
		end = wordsEnd(text, start, kind)
	}
	end = start + len(strings.TrimRight(text[start:end], " \t\\"))
	return span{start: start, end: end}, end, false
}

var lineEnds = setOf("\r\n\"")

// literalEnd returns the end of a number, or of a call such as datetime.date(1990, 3, 7).
func literalEnd(text string, start int) int {
	depth := 0
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		case ',', '}', ']', '\n', '"':
			if depth <= 0 {
				return i
			}
		}
	}
	return len(text)
}

// wordsEnd returns the end of a value that has no quotes. A secret ends at a space. A name or an
// address may have spaces and commas, so it runs to the next key or the end of its clause.
func wordsEnd(text string, start int, kind Kind) int {
	for i := start; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		rest := text[i+size:]
		switch r {
		case '\r', '\n', '"', '，', '。', '；', '）':
			return i
		case '\\':
			if strings.HasPrefix(rest, "n") && kind != Hidden {
				return i
			}
		case ')', '}', ']', '\'':
			if rest == "" || !alphanumeric[rest[0]] && (kind != Hidden || itemEnds[rest[0]]) {
				return i
			}
		case ',', ';', '&', '|':
			if kind == Contact && r != ',' || startsPair(rest) {
				return i
			}
		case ' ', '\t':
			inNumber := rest != "" && isDigit(rest[0])
			if kind == Hidden || kind == Contact && !inNumber || startsPair(rest) {
				return i
			}
		}
		i += size
	}
	return len(text)
}

// startsPair reports whether a text starts with a key and its separator.
func startsPair(text string) bool {
	const longestKey = 40
	text = strings.TrimLeft(text[:min(len(text), longestKey)], " ")
	end := strings.IndexFunc(text, func(r rune) bool { return !isWordRune(r) && r != '_' && r != '.' && r != '-' })
	return end > 0 && (text[end] == '=' || text[end] == ':' || strings.HasPrefix(text[end:], "："))
}
