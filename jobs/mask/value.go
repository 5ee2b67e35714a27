package mask

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Stars replaces a value of which nothing may be shown.
const Stars = "***"

func (c Classification) mask(text string, isFlag bool) string {
	if c.Kind == Exempt || strings.TrimSpace(text) == "" {
		return text
	}
	if isFlag && c.Kind != Hidden {
		return text
	}
	switch c.Kind {
	case Hidden, Identity, Contact:
		if c.Kind == Contact && c.mayBeCount && isCount(text) {
			return text
		}
		return c.Kind.star(text)
	case Reference:
		// One in ten numbers passes a card's checksum by chance, and a phone number has no
		// checksum.
		if isDecimal(text) && !isIDCard(text) {
			return text
		}
	case Ordinary:
		if c.ofPerson && isChineseName(text) { // a `customer` column holds codes as often as names
			return Identity.star(text)
		}
		if hasFraction(text) {
			return text
		}
	}
	return maskText(text, c.ofPerson, maxDecodings)
}

// star masks a whole value of a masked kind.
func (k Kind) star(text string) string {
	switch k {
	case Identity:
		if isPhoneOrMail(text) { // as a `contact` or a `user_name` often is
			return maskContact(text)
		}
		if !startsAsAddress(text) { // a longer start would be the whole name in "张三,李四,王五"
			return keepEnds(text, 1, 0)
		}
		return keepEnds(text, min(max(utf8.RuneCountInString(text)/4, 1), 6), 0)
	case Contact:
		return maskContact(text)
	}
	return Stars
}

// startsAsAddress reports whether a text starts with a house number, a province or a city.
func startsAsAddress(text string) bool {
	const regionBytes = 12
	if len(text) < regionBytes {
		return text != "" && isDigit(text[0])
	}
	return isDigit(text[0]) || strings.ContainsAny(text[:regionBytes], "省市区县")
}

func isPhoneOrMail(text string) bool {
	if user, domain, found := strings.Cut(text, "@"); found {
		return tokenBytes.skip(user, 0) == len(user) && domainBytes.skip(domain, 0) == len(domain) && isMailDomain(domain)
	}
	return allDigits(text) && maskNumbers(text) != text
}

// isCount reports whether a text is a number that is too short to be a phone number.
func isCount(text string) bool {
	const maxDigits = 6
	whole, _, ok := SplitDecimal(text)
	return ok && len(whole) <= maxDigits
}

// hasFraction reports whether a text is an amount such as 13912345678.55. Phone and card numbers
// have no cents.
func hasFraction(text string) bool {
	const maxDigits = 2
	point := digitsEnd(text, 1) // after the sign or the first digit
	if point >= len(text) || text[point] != '.' {
		return false
	}
	cents := strings.TrimRight(text[point+1:], "0")
	return cents != "" && len(cents) <= maxDigits && isDecimal(text)
}

func isDecimal(text string) bool {
	_, _, ok := SplitDecimal(text)
	return ok
}

// maskContact masks a value that should be a phone, mail address or document
// number, and may be a malformed one.
func maskContact(text string) string {
	if at := strings.IndexByte(text, '@'); at > 0 {
		if domain := text[at+1:]; domainBytes.skip(domain, 0) == len(domain) && !hasDigits(domain, 5) {
			return keepEnds(text[:at], 1, 0) + text[at:]
		}
	}
	n := utf8.RuneCountInString(text)
	head, tail := n/4, n/4
	if n >= 11 {
		head, tail = 3, 4
	}
	// A Chinese name that was typed beside the number fits whole into either end.
	if strings.ContainsFunc(text[:head], isWide) {
		head = 1
	}
	if strings.ContainsFunc(text[len(text)-tail:], isWide) {
		tail = 0
	}
	return keepEnds(text, head, tail)
}

// keepEnds replaces the middle of a text with stars. The stars show its length, up to a limit,
// because a wrong length is often why the value is bad.
func keepEnds(text string, head, tail int) string {
	const maxStars = 24
	runes := []rune(text)
	if head+tail >= len(runes) {
		head, tail = 0, 0
	}
	return string(runes[:head]) + strings.Repeat("*", min(len(runes)-head-tail, maxStars)) + string(runes[len(runes)-tail:])
}

// plainText writes a value in full, without masking it. NULL is empty.
func plainText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case []byte:
		return bytesText(v)
	case float64:
		return warehouse.FloatValue(v, 64).Raw()
	default:
		return fmt.Sprint(v)
	}
}

// bytesText shows a binary value only if it is as short as a key. A longer one could hold anything,
// and masking cannot look inside it.
func bytesText(b []byte) string {
	const keySize = 16
	switch {
	case utf8.Valid(b):
		return string(b)
	case len(b) <= keySize:
		return "0x" + hex.EncodeToString(b)
	default:
		return fmt.Sprintf("(%d bytes)", len(b))
	}
}
