package mask

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// This file finds values in free text by the word before them, where no separator marks that
// word as a key. The numbers in bad rows often fail the check digit that would show their shape.

var (
	letters = setOf("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	// houseNumber follows a street's name: 9号3幢1201室.
	houseNumber = regexp.MustCompile(`^\d{1,5}(?:-\d{1,3})?[号號弄](?:院|楼|樓)?(?:[\dA-Z-]{1,6}(?:号楼|号|號|栋|幢|座|单元|楼|樓|层|室))*`)
)

// afterLabel skips what may stand between a label and its value, as in 身份证号码为 or 户名【.
func afterLabel(text string, after int) int {
	const longest = 15
	gap := text[after:min(after+longest, len(text))]
	return after + len(gap) - len(strings.TrimLeft(gap, "号码是为 【（(「"))
}

// labelledNumber finds the number in 卡号6217001200020945800. A shorter one may be an amount.
func labelledNumber(text string, _, after int) span {
	const minLength, maxLetters = 9, 2
	start := afterLabel(text, after)
	digits := letters.skip(text, start)
	end := digitsEnd(text, digits)
	if end < len(text) && text[end]|0x20 == 'x' {
		end++
	}
	if digits-start > maxLetters || end-start < minLength || strings.HasPrefix(text[end:], "@") {
		return span{}
	}
	return span{start, end, maskContact(text[start:end])}
}

// labelledName finds the name in 户名【李四】.
func labelledName(text string, _, after int) span {
	const longest = 60
	start := afterLabel(text, after)
	rest := text[start:min(start+longest, len(text))]
	if end := strings.IndexFunc(rest, func(r rune) bool { return r != '·' && (!isWide(r) || !isWordRune(r)) }); end >= 0 {
		rest = rest[:end]
	}
	// In a list of columns, such as 姓名 金额, the next word is one too.
	if _, isWord := dictionary().meanings[rest]; isWord || !isChineseName(rest) {
		return span{}
	}
	return span{start, start + len(rest), Identity.star(rest)}
}

// streetNumber finds the house and flat in 梧桐路9号1201室.
func streetNumber(text string, start, after int) span {
	const longest = 100
	if after == len(text) || !isDigit(text[after]) {
		return span{}
	}
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	if strings.ContainsRune("线链电回支通", before) { // lines and circuits
		return span{}
	}
	house := houseNumber.FindString(text[after:min(after+longest, len(text))])
	return span{after, after + len(house), keepEnds(house, 0, 0)}
}

// labelledSecret finds the secret in 验证码482913 or "password is abc123". A digit tells it from
// the next word of a sentence.
func labelledSecret(minLength int) detector {
	return func(text string, _, after int) span {
		start := blanks.skip(text, after)
		if start == len(text) || !alphanumeric[text[start]] {
			return span{}
		}
		found := asciiWord(text, start)
		if word := text[found.start:found.end]; len(word) < minLength || !hasDigits(word, 1) {
			return span{}
		}
		return found
	}
}

func asciiWord(text string, start int) span {
	end := start
	for end < len(text) && text[end] > ' ' && text[end] < utf8.RuneSelf && !wordEnds[text[end]] {
		end++
	}
	return span{start: start, end: end}
}
