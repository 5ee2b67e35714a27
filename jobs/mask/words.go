package mask

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// word is one word of a name, in lower case and simplified characters.
type word struct {
	text    string
	meaning meaning // 0 if the vocabulary does not have it
}

func (w word) is(m meaning) bool { return w.meaning&m != 0 }

const (
	maxWordBytes = 24 // no word of the vocabulary is longer
	maxJoined    = 5  // shen_fen_zheng_hao_ma
)

// readWords returns the words of a name such as cust_nm, custName, KHXM or 客戶名稱.
func readWords(name string) []word {
	var words []word
	for pieces := splitName(name); len(pieces) > 0; {
		if joined, count := joinPieces(pieces); count > 0 {
			words = append(words, joined)
			pieces = pieces[count:]
			continue
		}
		if pieces[0][0] >= utf8.RuneSelf {
			words = append(words, splitChinese(pieces[0])...)
		} else {
			words = append(words, splitRunTogether(pieces[0])...)
		}
		pieces = pieces[1:]
	}
	// A letter at the end only tells like columns apart: 客户经理B.
	if last := len(words) - 1; last > 0 && len(words[last].text) == 1 {
		words[last].meaning |= filler
	}
	return words
}

// phoneStandard keeps the meaning of the one word that is spelled with digits.
var phoneStandard = strings.NewReplacer("_e164", "_phone", "E164", "Phone")

// splitName splits a name at punctuation, digits, capitals and changes of script.
func splitName(name string) []string {
	var spaced strings.Builder
	runes := []rune(phoneStandard.Replace("_" + width.Fold.String(name)))
	for i, r := range runes {
		if !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
			continue
		}
		if i > 0 && startsWord(runes[i-1], r, runes[min(i+1, len(runes)-1)]) {
			spaced.WriteByte(' ')
		}
		if simple, found := dictionary().simplified[r]; found {
			r = simple
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}

func startsWord(before, r, after rune) bool {
	// The s of userIDs belongs to ID.
	return unicode.IsUpper(r) && (unicode.IsLower(before) || unicode.IsLower(after) && (before != 'I' || r != 'D' || after != 's')) ||
		unicode.Is(unicode.Han, before) != unicode.Is(unicode.Han, r)
}

// joinPieces finds the longest known word that the first pieces spell, and how many it takes.
func joinPieces(pieces []string) (word, int) {
	for count := min(maxJoined, len(pieces)); count > 0; count-- {
		if joined, known := lookUp(strings.Join(pieces[:count], "")); known {
			return joined, count
		}
	}
	return word{}, 0
}

// lookUp also knows the plurals of roles and documents. Those of other words are often counts, such as input_tokens.
func lookUp(text string) (word, bool) {
	if found, known := dictionary().meanings[text]; known {
		return word{text, found}, true
	}
	singular, plural := strings.CutSuffix(text, "s")
	if found := dictionary().meanings[singular] & (person | role | document); plural && len(singular) > 3 && found != 0 {
		return word{text, found}, true
	}
	return word{text: text}, false
}

// splitChinese returns the reading that leaves the fewest characters unknown, and of those the one
// with the fewest words: 证件号码 is 证件 and 号码, although 证件号 is a word too. An unknown
// character is a word of its own.
func splitChinese(text string) []word {
	const wordCost, unknownCost = 1, 3
	type reading struct {
		cost  int
		first word
	}
	best := make([]reading, len(text)+1) // best[i] reads text[i:]
	for start := len(text) - 1; start >= 0; start-- {
		if !utf8.RuneStart(text[start]) {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[start:])
		best[start] = reading{unknownCost + best[start+size].cost, word{text: text[start : start+size]}}
		for end := start + size; end <= min(len(text), start+maxWordBytes); end++ {
			found, known := dictionary().meanings[text[start:end]]
			if cost := wordCost + best[end].cost; known && cost <= best[start].cost {
				best[start] = reading{cost, word{text[start:end], found}}
			}
		}
	}
	var words []word
	for at := 0; at < len(text); at += len(best[at].first.text) {
		words = append(words, best[at].first)
	}
	return words
}

// splitRunTogether splits custname or jkrsfzh into known words. If some of it is unknown, it
// looks only for distinct words, since short ones turn up by chance: tel in hotel.
func splitRunTogether(text string) []word {
	if words := splitWhole(text); words != nil {
		return words
	}
	if meant, found := respell(text); found {
		return []word{meant}
	}
	const shortestLettered = 6
	meanings := dictionary().meanings
	if stem := text[:len(text)-1]; len(stem) >= shortestLettered && meanings[stem]&(person|role|address) != 0 && strings.Contains("abc", text[len(stem):]) {
		return []word{{stem, meanings[stem]}} // managerb, streetb
	}
	for _, part := range dictionary().embeddable {
		before, after, found := strings.Cut(text, part)
		if found {
			return slices.Concat(splitOrKeep(before), []word{{part, meanings[part]}}, splitOrKeep(after))
		}
	}
	// The end of a word says what it is: sparetel. One without vowels is most likely pinyin
	// initials, in which even a short end does: czkhxm.
	for start := 1; start < len(text)-1 && len(text) <= maxWordBytes; start++ {
		if end := splitWhole(text[start:]); end != nil && (!hasVowel(text) || isDistinctEnd(end)) {
			return slices.Concat([]word{guess(text[:start])}, end)
		}
	}
	return []word{guess(text)}
}

// isDistinctEnd reports whether these known words are unlikely to end an unknown word by chance.
func isDistinctEnd(end []word) bool {
	const shortest = 4
	first := end[0]
	if hasWord("tel url fax ssn dob", first.text) {
		return true
	}
	const shortestOfOthers = 7 // shorter ones end other words by chance
	if len(first.text) >= shortestOfOthers && first.is(personName|address|person) {
		return true
	}
	return len(first.text) >= shortest && (first.is(phone|mail|document|birth|secret|nameWord) || len(end) > 1 && phrase(end).head().is(nameWord))
}

func splitOrKeep(text string) []word {
	if words := splitWhole(text); words != nil || text == "" {
		return words
	}
	return []word{guess(text)}
}

// splitWhole returns the fewest known words that spell a text, or nil.
func splitWhole(text string) []word {
	const maxBytes = 64
	if len(text) > maxBytes {
		return nil
	}
	best := make([][]word, len(text)+1) // best[i] spells text[:i]
	for end := 1; end <= len(text); end++ {
		for start := max(end-maxWordBytes, 0); start < end; start++ {
			if start > 0 && best[start] == nil {
				continue
			}
			next, known := lookUp(text[start:end])
			if !known || len(next.text) == 1 {
				continue
			}
			if best[end] == nil || len(best[start])+1 < len(best[end]) {
				best[end] = append(slices.Clip(best[start]), next)
			}
		}
	}
	return best[len(text)]
}

// oftenMistyped are the words that are recognised even with one typing error. Most other words are
// one letter away from a real word: lastname and listname, shouji and shouyi.
var oftenMistyped = strings.Fields("email phone mobile secret address password passport birthday telephone")

// respell returns the known word of which a text is an abbreviation without vowels, or a typo.
func respell(text string) (word, bool) {
	if found, known := dictionary().withoutVowels[text]; known {
		return word{text, found}, true
	}
	at := slices.IndexFunc(oftenMistyped, func(right string) bool { return isTypo(text, right) })
	if at < 0 {
		return word{}, false
	}
	return lookUp(oftenMistyped[at])
}

// isTypo reports whether a text differs from a word by two swapped letters or, in a long enough
// word, by one letter that is wrong, missing or extra.
func isTypo(text, right string) bool {
	const shortestWithWrongLetter = 6
	isLong := len(right) >= shortestWithWrongLetter
	for text != "" && right != "" && text[0] == right[0] {
		text, right = text[1:], right[1:]
	}
	for text != "" && right != "" && text[len(text)-1] == right[len(right)-1] {
		text, right = text[:len(text)-1], right[:len(right)-1]
	}
	swapped := len(text) == 2 && len(right) == 2 && text[0] == right[1] && text[1] == right[0]
	return swapped || isLong && len(text) <= 1 && len(right) <= 1
}

// abbreviations returns the ways to write a word without its vowels: brrwr and brwr for borrower.
func abbreviations(text string) []string {
	const shortest = 4 // shorter ones stand for too many words
	letters := []byte(text)
	consonants := slices.Concat(letters[:1], slices.DeleteFunc(letters[1:], isVowel))
	forms := []string{string(consonants)}
	forms = append(forms, string(slices.Compact(consonants)))
	return slices.DeleteFunc(forms, func(form string) bool { return len(form) < shortest })
}

func isVowel(letter byte) bool { return strings.IndexByte("aeiou", letter) >= 0 }

func hasVowel(text string) bool { return slices.ContainsFunc([]byte(text), isVowel) }

// guess reads an unknown word by its ending. No list could hold every occupation, so the
// vocabulary lists the things that end like one instead.
func guess(text string) word {
	endsIn := func(endings ...string) bool {
		const shortestStem = 2
		return slices.ContainsFunc(endings, func(ending string) bool {
			stem, found := strings.CutSuffix(text, ending)
			return found && len(stem) >= shortestStem
		})
	}
	switch {
	case endsIn("ren", "man", "renyuan"):
		return word{text, person}
	case endsIn("er", "ers", "or", "ors", "ee", "ist", "ant", "ian", "yuan"):
		return word{text, doer}
	case endsIn("r") && !hasVowel(text): // the initials of a word that ends in 人
		return word{text, doer}
	}
	return word{text: text}
}
