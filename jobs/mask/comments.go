package mask

import (
	"regexp"
	"slices"
	"strings"
)

// maxCommentBytes bounds the work. A comment says what its column holds near the start.
const maxCommentBytes = 600

var (
	clauseEnd = regexp.MustCompile(`[,;:()\[\]{}|\n，。；：（）【】或]|\.(?:\s|$)| - `)
	// codeList matches two entries of a list such as "1-手机 2-邮箱" or "A = phone, B = fax".
	codeList = regexp.MustCompile(`(?:(?:^|[\s,;:(，；：（、/])(?:\d{1,2}\s*[-=:：.、>]*|[A-Z]\s*[-=:：]>?)\s*\pL.*){2}`)
	// phraseEnds are the English words after which a clause only adds detail.
	phraseEnds = strings.Fields("for to in on at as by from with that which who when where used is was are if or and")
)

// readComment returns the phrases of a comment that may say what its column holds, the most
// likely one first.
func readComment(comment string) []phrase {
	comment = comment[:min(len(comment), maxCommentBytes)]
	if list := codeList.FindStringIndex(comment); list != nil {
		comment = comment[:list[0]]
	}
	var phrases []phrase
	for _, clause := range clauseEnd.Split(comment, -1) {
		if p := subjectOf(clause); len(p) > 0 {
			phrases = append(phrases, p)
		}
		// A Chinese clause also ends at a space: 手机号 必填.
		if fields := strings.Fields(clause); len(fields) > 1 && !isLetter(fields[0][len(fields[0])-1]) {
			phrases = append(phrases, subjectOf(fields[0]))
		}
	}
	return phrases
}

// subjectOf returns "phone number" from "Phone number used for reminders".
func subjectOf(clause string) phrase {
	words := readWords(clause)
	for i := 1; i < len(words); i++ {
		if slices.Contains(phraseEnds, words[i].text) {
			words = words[:i]
		}
	}
	return phrase(words).headLast()
}

// findInComment is stricter than find is with a name, because a sentence may mention personal data
// that the column does not hold.
func findInComment(phrases []phrase) finding {
	for i, p := range phrases {
		found := p.find()
		if found.attribute != 0 && !found.loose && (i == 0 || !found.weak) {
			return found
		}
		// The words after "渠道" or "status" list the column's values.
		if p.isFlagOrCount() || p.head().is(about|key|calendar) {
			break
		}
	}
	return finding{}
}

// explainsAway reports whether a column's name shows that what was found in its comment is not
// personal, or the other way round: `address` commented 服务器地址, or `borrower_id` commented 借款人. Only
// a doubtful finding is overruled, because comments are often copied or out of date.
func (p phrase) explainsAway(f finding) bool {
	if p.find().attribute != 0 {
		return false
	}
	if f.attribute == address {
		at := slices.IndexFunc(p, func(w word) bool { return w.is(address) })
		if at > 0 && p[at-1].is(machine) || p.head().is(machine) {
			return true
		}
	}
	if f.countable && p.head().is(quantity) {
		return true
	}
	if f.attribute == secret { // a token is often commented as an identifier
		return f.weak && p.isFlagOrCount()
	}
	return (f.weak || f.loose) && (p.isFlagOrCount() || p.head().is(about|key|calendar|numbering))
}
