package detail

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const stars = "***"

// Masker masks the values of one column.
type Masker struct {
	class class
	typ   Type
}

// Masker returns the masker of a column.
func (s Spec) Masker(c Column) Masker {
	m := Masker{classify(c), c.Type}
	switch {
	case listed(s.Unmask, c.Name):
		m.class = lifted
	case listed(s.Mask, c.Name):
		m.class = hidden
	case c.Personal && !m.class.personal():
		m.class = contact
	}
	return m
}

// Text returns a warehouse.Value's Native form as it may leave the source, and whether
// anything in it was masked. NULL is empty.
func (m Masker) Text(value any) (text string, masked bool) {
	plain := plainText(value)
	text = m.mask(value, plain)
	return text, text != plain
}

func (m Masker) mask(value any, text string) string {
	if m.class == lifted || strings.TrimSpace(text) == "" {
		return text
	}
	if _, flag := value.(bool); flag && m.class != hidden {
		return text
	}
	switch m.class {
	case hidden:
		return stars
	case identity:
		return keepEnds(text, min(max(utf8.RuneCountInString(text)/4, 1), 6), 0)
	case contact:
		return maskContact(text)
	case reference:
		// One in ten numbers passes a card's check by chance, and a phone has none.
		if _, _, bare := splitDecimal(text); bare && !isIDCard(text) {
			return text
		}
	}
	return MaskText(text)
}

func (m Masker) cell(value any) cell {
	text, masked := m.Text(value)
	return cell{fitCell(text), !masked && numeric(value, m.typ, text)}
}

// maskContact masks a value that should be a phone, mail address or document
// number, and may be a malformed one.
func maskContact(text string) string {
	if at := strings.IndexByte(text, '@'); at > 0 {
		if domain := text[at+1:]; domainEnd(domain) == len(domain) && !hasDigits(domain, 5) {
			return keepEnds(text[:at], 1, 0) + text[at:]
		}
	}
	n := utf8.RuneCountInString(text)
	if n >= 11 {
		return keepEnds(text, 3, 4)
	}
	return keepEnds(text, n/4, n/4)
}

// keepEnds stars a text's middle. The stars give its length, up to a point, since
// a wrong length is often what is the matter with it.
func keepEnds(text string, head, tail int) string {
	const maxStars = 24
	runes := []rune(text)
	if head+tail >= len(runes) {
		head, tail = 0, 0
	}
	return string(runes[:head]) + strings.Repeat("*", min(len(runes)-head-tail, maxStars)) + string(runes[len(runes)-tail:])
}

// MaskText masks the phone numbers, id card numbers, bank card numbers and mail
// addresses that stand anywhere in a text, such as a server's error.
func MaskText(text string) string {
	const fullWidth = "\xef\xbc" // how ０ to ９ and ＠ begin
	if strings.Contains(text, fullWidth) {
		narrow := strings.Map(narrowDigit, text)
		if masked := maskNumbers(maskEmails(narrow)); masked != narrow {
			return masked
		}
		return text
	}
	return maskNumbers(maskEmails(text))
}

func narrowDigit(r rune) rune {
	if '０' <= r && r <= '９' || strings.ContainsRune("＠＋－．Ｘ", r) {
		return width.LookupRune(r).Narrow()
	}
	return r
}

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

func hasDigits(text string, count int) bool {
	for i := 0; i < len(text) && count > 0; i++ {
		if isDigit(text[i]) {
			count--
		}
	}
	return count == 0
}
