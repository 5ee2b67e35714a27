package mask

import (
	"slices"
	"strings"
)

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
