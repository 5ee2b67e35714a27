package mask

import (
	"strings"

	"github.com/sluicebot/sluice/configs"
)

// container handles a value that starts with a bracket, and returns where to continue.
func (s *keyedScanner) container(l label, k *keyMeaning, start int) int {
	if strings.HasPrefix(s.text[start:], configs.Redacted) {
		return start + len(configs.Redacted)
	}
	first := spaces.skip(s.text, start+1)
	listsObjects := s.text[start] == '{' || strings.HasPrefix(s.text[first:], "{")
	if k.text == Ordinary || k.ofPerson && listsObjects {
		s.openObject(s.text[start], k.ofPerson)
		return start + 1
	}
	if q, _ := quoteAt(s.text, first); q.mark == 0 && !l.quoted && !strings.HasPrefix(s.text[first:], "{") {
		// Brackets that only delimit, as in ODBC's Pwd={…} and a log's phone=[…].
		end := closingBrackets.next(s.text, first)
		s.star(span{start: first, end: end}, k.text)
		return min(end+1, len(s.text))
	}
	return s.starAll(l, k.text, start)
}

var (
	closingBrackets = setOf("}]")
	itemEnds        = setOf(",:{}[]\"'\\ \t\r\n")
)

// starAll masks the values in an object or a list, at any depth. It keeps the keys, and descriptive
// values such as an address's type.
func (s *keyedScanner) starAll(l label, kind Kind, start int) int {
	depth := 0
	readable := false // the last key was a descriptive one, such as "type"
	for i := start; i < len(s.text); {
		item, next := s.itemAt(l, i)
		if next == i {
			switch s.text[i] {
			case '{', '[':
				depth++
				readable = false
			case '}', ']':
				depth--
			}
			i++
			if depth == 0 {
				return i
			}
			continue
		}
		text := s.text[item.start:item.end]
		if strings.HasPrefix(s.text[blanks.skip(s.text, next):], ":") {
			readable = kind != Hidden && meaningOfKey(text).describes
		} else if !readable && !isLiteral(text) {
			s.star(item, kind)
		}
		i = next
	}
	return len(s.text)
}

// itemAt reads the string or bare word at i. If there is none, next is i.
func (s *keyedScanner) itemAt(l label, i int) (item span, next int) {
	if value, next, quoted := s.quotedAt(l, i); quoted {
		return value, next
	}
	if i > 0 && s.text[i-1] == '\\' && strings.IndexByte("nrt", s.text[i]) >= 0 { // an escaped line break
		return span{}, i
	}
	end := itemEnds.next(s.text, i)
	return span{start: i, end: end}, end
}

func (s *keyedScanner) quotedAt(l label, i int) (value span, next int, quoted bool) {
	q, start := quoteAt(s.text, i)
	if q.mark == 0 {
		return span{}, i, false
	}
	if l.doubled && strings.HasPrefix(s.text[start:], `"`) {
		q.doubled = true
		start++
	}
	end, next := q.close(s.text, start)
	return span{start: start, end: end}, next, true
}

// element handles the > of an XML tag, and masks the text that follows a personal one.
func (s *keyedScanner) element(i int) int {
	before := s.text[max(i-maxKeyBytes, 0):i]
	open := strings.LastIndexAny(before, "<>")
	if open < 0 || before[open] != '<' || strings.HasSuffix(before, "/") || strings.HasPrefix(before[open:], "</") {
		return i + 1
	}
	tag := before[open+1 : spaces.next(before, open)]
	k := meaningOfKey(tag[strings.IndexByte(tag, ':')+1:])
	s.top().ofPerson = s.top().ofPerson || k.ofPerson || k.found.attribute&^secret != 0
	if k.text == Ordinary && !k.isName {
		return i + 1
	}
	const cdata = "<![CDATA["
	start, closing := i+1, "<"
	if strings.HasPrefix(s.text[start:], cdata) {
		start += len(cdata)
		closing = "]]>"
	}
	content, rest, closed := strings.Cut(s.text[start:], closing)
	// A placeholder in a sentence, such as <password>, has no closing tag.
	if closing == "<" && closed && !strings.HasPrefix(rest, "/") || !closed && strings.HasPrefix(content, " ") {
		return i + 1
	}
	value := span{start: start, end: start + len(content)}
	switch {
	case k.text != Ordinary:
		s.star(value, k.kindOf(content, true))
	case isChineseName(content): // the nesting of elements is not tracked, so the value must look like a name
		s.top().names = append(s.top().names, value)
	default:
		return i + 1
	}
	return value.end
}
