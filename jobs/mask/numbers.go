package mask

import (
	"slices"
	"strings"
	"time"
)

// number is a run of digit groups, such as +86 138-0013-8000.
type number struct {
	digits []byte
	groups []int // the length of each
	plus   bool
	spaced bool // a space separates two of its groups
}

const (
	minDigits = 9
	maxDigits = 19
)

const separators = " -.()"

var numberBytes = setOf("0123456789" + separators)

// maskNumbers stars the middle digits of each personal number, and leaves its separators.
func maskNumbers(text string) string {
	if !hasDigits(text, minDigits) {
		return text
	}
	var out []byte
	for i := 0; i < len(text); {
		if !isDigit(text[i]) {
			i++
			continue
		}
		// Most digits are in dates, amounts and short codes, which end before a personal number could.
		if end := numberBytes.skip(text[:min(i+minDigits, len(text))], i); end-i < minDigits {
			i = end
			continue
		}
		end, digits := personalNumberAt(text, i)
		if digits == 0 || insideCode(text[:i]) {
			i = digitsEnd(text, i)
			continue
		}
		if out == nil {
			out = []byte(text)
		}
		starDigits(out[i:end], digits)
		i = end
	}
	if out == nil {
		return text
	}
	return string(out)
}

func starDigits(number []byte, digits int) {
	head, tail := 3, 4
	if digits < 11 {
		head = 0
	}
	seen := 0
	for i, b := range number {
		if isDigit(b) {
			seen++
			if seen > head && seen <= digits-tail {
				number[i] = '*'
			}
		}
	}
}

// personalNumberAt returns the end and the digit count of the longest personal number
// that starts at a group of digits, or zeros.
func personalNumberAt(text string, start int) (end, digits int) {
	n := number{digits: make([]byte, 0, maxDigits+1), groups: make([]int, 0, maxDigits), plus: strings.HasSuffix(text[:start], "+")}
	for at := start; ; {
		stop := digitsEnd(text, at)
		if len(n.digits)+stop-at > maxDigits {
			return end, digits
		}
		if len(n.digits)+stop-at == 17 && stop < len(text) && text[stop]|0x20 == 'x' {
			stop++ // an id card's check digit
		}
		n.digits, n.groups = append(n.digits, text[at:stop]...), append(n.groups, stop-at)
		if len(n.digits) >= minDigits && (stop == len(text) || !isLetter(text[stop])) && n.personal() {
			end, digits = stop, len(n.digits)
		}
		at = separatorEnd(text, stop)
		if at == stop {
			return end, digits
		}
		n.spaced = n.spaced || text[stop] == ' '
	}
}

// insideCode reports whether digits after this text belong to something else: a fraction, a hash,
// or a code such as SO13800138000. Tel13800138000 does not count as a code.
func insideCode(before string) bool {
	n := len(before)
	if n >= 2 && before[n-1] == '.' && isDigit(before[n-2]) && (n == 2 || !hasDigits(before[max(n-8, 0):], 7)) {
		return true
	}
	if n >= 2 && before[n-2] == '\\' { // an escape in JSON or a quoted error
		return false
	}
	start := n
	for start > 0 && isLetter(before[start-1]) {
		start--
	}
	return start < n && !hasWord("tel phone mobile mob call wx vx wechat id card no", strings.ToLower(before[start:]))
}

func digitsEnd(text string, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

// separatorEnd returns where the next group starts, or i if none follows.
func separatorEnd(text string, i int) int {
	end := i
	for end < len(text) && end < i+2 && strings.IndexByte(separators, text[end]) >= 0 {
		end++
	}
	if end < len(text) && isDigit(text[end]) {
		return end
	}
	return i
}

func (n *number) personal() bool {
	return n.isPhone() ||
		n.grouped([]int{18}, []int{6, 8, 4}) && isIDCard(string(n.digits)) ||
		n.isBankCard() ||
		n.grouped([]int{3, 2, 4}) && !n.spaced // a US social security number
}

func (n *number) grouped(forms ...[]int) bool {
	return slices.ContainsFunc(forms, func(form []int) bool { return slices.Equal(n.groups, form) })
}

func (n *number) isPhone() bool {
	d := n.digits
	switch {
	case n.plus && d[0] != '0' && len(d) >= 10 && len(d) <= 15 && (len(n.groups) != 2 || n.groups[0] <= 3):
		return true
	case n.grouped([]int{11}, []int{3, 4, 4}, []int{3, 8}, []int{13}, []int{15}) && isMobile(d):
		return true
	case d[0] == '0': // a Chinese landline
		return n.grouped([]int{3, 8}, []int{4, 7}, []int{4, 8}, []int{3, 4, 4})
	default: // North America
		return d[0] >= '2' && n.grouped([]int{3, 3, 4})
	}
}

func isMobile(d []byte) bool {
	country, own := string(d[:len(d)-11]), d[len(d)-11:]
	return (country == "" || country == "86" || country == "0086") && own[0] == '1' && own[1] >= '3'
}

// isIDCard checks a resident identity number of China: province, date of birth and check digit.
func isIDCard(s string) bool {
	const provinces = "11 12 13 14 15 21 22 23 31 32 33 34 35 36 37 41 42 43 44 45 46 50 51 52 53 54 61 62 63 64 65 71 81 82 83"
	if len(s) != 18 || !allDigits(s[:17]) || !hasWord(provinces, s[:2]) || s[6:8] != "19" && s[6:8] != "20" {
		return false
	}
	if _, err := time.Parse("20060102", s[6:14]); err != nil {
		return false
	}
	sum := 0
	for i := range 17 {
		sum = (sum + int(s[i]-'0')) * 2 % 11
	}
	return "10x98765432"[sum] == s[17]|0x20
}

// issuers are the ranges of first four digits that card networks use, with their lengths.
var issuers = []struct {
	from, to string
	lengths  []int
}{
	{"2221", "2720", []int{16}},             // Mastercard
	{"3000", "3059", []int{14}},             // Diners
	{"3400", "3499", []int{15}},             // American Express
	{"3528", "3589", []int{16}},             // JCB
	{"3600", "3699", []int{14}},             // Diners
	{"3700", "3799", []int{15}},             // American Express
	{"3800", "3999", []int{14}},             // Diners
	{"4000", "4999", []int{16, 19}},         // Visa
	{"5000", "5899", []int{16}},             // Mastercard, Maestro
	{"6000", "6999", []int{16, 17, 18, 19}}, // UnionPay, Discover
	{"9555", "9559", []int{16, 19}},         // Chinese banks before UnionPay
}

func (n *number) isBankCard() bool {
	inFours := !slices.ContainsFunc(n.groups[:len(n.groups)-1], func(length int) bool { return length != 4 })
	if !inFours && !n.grouped([]int{4, 6, 5}, []int{4, 6, 4}, []int{6, 13}) {
		return false
	}
	for _, issuer := range issuers {
		if start := string(n.digits[:4]); issuer.from <= start && start <= issuer.to {
			return slices.Contains(issuer.lengths, len(n.digits)) && passesLuhn(n.digits)
		}
	}
	return false
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, b := range digits {
		if !isDigit(b) {
			return false
		}
		d := int(b - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// hasWord reports whether a word is in a list of words separated by single spaces.
func hasWord(list, word string) bool {
	for listed := range strings.SplitSeq(list, " ") {
		if listed == word {
			return true
		}
	}
	return false
}
