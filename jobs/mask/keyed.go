package mask

import (
	"cmp"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluicebot/sluice/configs"
)

// keyedScanner finds the values of personal and secret keys. It does not parse JSON, because much
// of what it reads is not valid: JSON that an error has cut off or a string has escaped, Python's
// dictionaries, URLs, XML and log lines. It stops at each separator and looks at both sides.
type keyedScanner struct {
	text    string
	spans   []span
	objects []object // the open objects, outermost first; the first is the whole text
}

// object is what the scanner knows of the keys between two brackets.
type object struct {
	bracket  byte
	ofPerson bool        // its key, or one of its own keys, shows that it describes a person
	inPerson bool        // an object around it describes a person
	names    []span      // the values of its `name` keys, which are masked if it describes a person
	field    *keyMeaning // the personal or secret field that it names, as {"key": "password", "value": …} does
	values   []span      // of its `value` keys
}

var scannerStops = setOf(":=>{}[]\xef")

func maskKeyedValues(text string, ofPerson bool) string {
	if !strings.ContainsFunc(text, unicode.IsLetter) { // a time, which is common and has no keys
		return text
	}
	s := keyedScanner{text: text, objects: []object{{ofPerson: ofPerson}}}
	for i := scannerStops.next(text, 0); i < len(text); i = scannerStops.next(text, i) {
		i = s.step(i)
	}
	for len(s.objects) > 0 {
		// Where an object was cut off, the keys that would show a person may be among the lost ones.
		s.top().ofPerson = s.top().ofPerson || s.top().bracket == '{'
		s.closeObject()
	}
	return replace(text, s.spans)
}

func (s *keyedScanner) top() *object { return &s.objects[len(s.objects)-1] }

// step handles the bracket or separator at i, and returns where to continue.
func (s *keyedScanner) step(i int) int {
	rest := s.text[i:]
	switch {
	case rest[0] == '{' || rest[0] == '[':
		// The items of a list inherit the list's meaning, and the outermost object inherits its
		// column's.
		s.openObject(rest[0], s.top().ofPerson && s.top().bracket != '{')
	case rest[0] == '}' || rest[0] == ']':
		if len(s.objects) > 1 {
			s.closeObject()
		}
	case rest[0] == '>':
		return s.element(i)
	case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, ":/"):
		return i + 2
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, ":="):
		return s.pair(i, i+2)
	case strings.HasPrefix(rest, "："), strings.HasPrefix(rest, "＝"):
		return s.pair(i, i+len("："))
	case rest[0] == '=' || rest[0] == ':' && !isInTime(s.text, i):
		return s.pair(i, i+1)
	}
	return i + 1
}

// isInTime reports whether a colon is part of a time, such as 12:30.
func isInTime(text string, colon int) bool {
	return colon >= 2 && colon+1 < len(text) && allDigits(text[colon-2:colon]) && isDigit(text[colon+1])
}

func (s *keyedScanner) openObject(bracket byte, ofPerson bool) {
	s.objects = append(s.objects, object{bracket: bracket, ofPerson: ofPerson, inPerson: s.top().ofPerson || s.top().inPerson})
}

func (s *keyedScanner) closeObject() {
	closed := *s.top()
	s.objects = s.objects[:len(s.objects)-1]
	if closed.field != nil && len(closed.values) > 0 {
		for _, value := range closed.values {
			quoted := isQuoteMark(s.text[value.start-1])
			s.star(value, closed.field.kindOf(s.text[value.start:value.end], quoted))
		}
		return
	}
	for _, name := range closed.names {
		if closed.ofPerson || closed.inPerson && isChineseName(s.text[name.start:name.end]) {
			s.star(name, Identity)
		}
	}
}

// star masks a value. A value with escapes is masked whole, because half an escape would break the
// text.
func (s *keyedScanner) star(value span, kind Kind) {
	text := s.text[value.start:value.end]
	if kind == Ordinary || strings.TrimSpace(text) == "" || text == configs.Redacted {
		return
	}
	if strings.ContainsAny(text, `\%`) {
		kind = Hidden
	}
	value.with = kind.star(text)
	s.spans = append(s.spans, value)
}

// pair handles the key before a separator and the value after it.
func (s *keyedScanner) pair(separator, after int) int {
	l := labelBefore(s.text[:separator])
	k := meaningOfKey(l.text)
	if k.isName && !l.quoted && !l.leads {
		l, k = s.withOwner(separator, l, k)
	}
	s.top().ofPerson = s.top().ofPerson || k.showsPerson
	if k.text == Ordinary && !k.ofPerson && !k.isName && !k.namesField && !k.isValue && !k.mayBeSecret && !l.inQuery {
		return after
	}
	start := s.valueStart(l, after)
	if start == len(s.text) {
		return start
	}
	if first := s.text[start]; first == '{' || first == '[' {
		return s.container(l, k, start)
	}
	value, next, quoted := s.scalar(l, k.text, separator, start, start+maxPeek)
	text := s.text[value.start:value.end]
	if !quoted && (isLiteral(text) || !l.quoted && !s.isAssignment(l, k, separator, value)) {
		return after
	}
	kind := k.kindOf(text, quoted)
	if l.inQuery && isQuerySecret(l.text, text) {
		kind = Hidden
	}
	if kind != Ordinary {
		value, next, _ = s.scalar(l, k.text, separator, start, len(s.text))
		s.star(value, kind)
		s.top().ofPerson = s.top().ofPerson || k.found.attribute&^secret != 0
		return next
	}
	// Any other value is scanned too, unless it is too plain to hold keys of its own.
	if strings.ContainsAny(text, ":={[：") {
		return after
	}
	s.remember(k, value)
	return next
}

// withOwner reads "customer name" where only "name" was read.
func (s *keyedScanner) withOwner(separator int, l label, k *keyMeaning) (label, *keyMeaning) {
	owner := labelBefore(strings.TrimSuffix(s.text[:separator], l.text))
	if both := meaningOfKey(owner.text + " " + l.text); both.text != Ordinary {
		return owner, both
	}
	return l, k
}

// remember keeps the values whose masking depends on their neighbours.
func (s *keyedScanner) remember(k *keyMeaning, value span) {
	current := s.top()
	if k.isValue {
		current.values = append(current.values, value)
	}
	if k.isName {
		current.names = append(current.names, value)
	}
	if k.namesField {
		field := meaningOfKey(s.text[value.start:value.end])
		if field.text > cmp.Or(current.field, noKey).text {
			current.field = field
		}
	}
}

// kindOf also looks at the value: a short number is not a phone number, and 10.0.0.1 is not a
// street address.
func (k *keyMeaning) kindOf(value string, quoted bool) Kind {
	switch {
	case k.found.attribute == address && isNetworkAddress(value):
		return Ordinary
	case k.found.attribute == phone && isCount(value):
		return Ordinary
	case k.mayBeSecret && len(value) >= minKeyLength && !strings.Contains(value, " "):
		return Hidden
	case k.ofPerson && k.text == Ordinary && isChineseName(value):
		return Identity
	case k.found.attribute == secret && quoted:
		return k.text
	case isCount(value):
		return k.number
	}
	return k.text
}

func isNetworkAddress(value string) bool {
	host, port, _ := strings.Cut(value, ":")
	_, err := netip.ParseAddr(host)
	return err == nil || strings.HasPrefix(port, "//") || allDigits(port) && tokenBytes.skip(host, 0) == len(host)
}

func isLiteral(value string) bool {
	return len(value) <= len("false") && hasWord("null none nil true false yes no", strings.ToLower(value))
}

var blanks = setOf(" \t")

// valueStart allows a value on the next line only where the key is quoted, as in JSON.
func (s *keyedScanner) valueStart(l label, after int) int {
	if l.quoted {
		return spaces.skip(s.text, after)
	}
	return blanks.skip(s.text, after)
}

// isAssignment tells "password: hunter2" from a sentence such as "invalid token: expired", and
// from SQL such as "a.phone = b.phone". Neither the key nor the value is quoted.
func (s *keyedScanner) isAssignment(l label, k *keyMeaning, separator int, value span) bool {
	text := s.text[value.start:value.end]
	tight := value.start == separator+1
	if tight && s.text[separator] == '=' {
		return true
	}
	if k.found.loose || l.isTable { // "table 借款人: permission denied" does not name a borrower
		return false
	}
	firstWord := text[:blanks.next(text, 0)]
	isWord := sentenceBytes.skip(firstWord, 0) == len(firstWord)
	if k.text == Contact {
		return !isWord
	}
	if k.text == Identity && !tight && text == strings.ToLower(text) && !strings.ContainsFunc(text, isWide) {
		return false // a log line about a table, as in "dim_address: 1200 rows"
	}
	return !isWord || tight || l.leads || l.text != "" && l.text[0] >= utf8.RuneSelf
}

func isWide(r rune) bool { return r >= utf8.RuneSelf }

var sentenceBytes = setOf("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.,:")
