package wecom

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/sluicebot/sluice/bot/chat"
)

// A backslash escapes nothing in WeCom's markdown, so a character with a meaning is
// swapped for its full-width form. The command parser folds those back, which keeps
// a command that was copied from a message working.

var (
	pingsAndLinks = strings.NewReplacer("<", "＜", "](", "] (", "]:", "] :")
	spanMarks     = strings.NewReplacer(`\`, "＼", "`", "｀", "*", "＊", "|", "｜", "$", "＄", "~~", "～～")

	atAll = regexp.MustCompile(`\B@(all\b|所有人)`)
	word  = regexp.MustCompile(`https?://\S+|[\pL\pN_.-]+`)
	// An underscore after a letter or digit opens no emphasis, and names are full of those.
	emphasis = regexp.MustCompile(`(?:^|[.-])_`)
	entity   = regexp.MustCompile(`&#?\w+;`)
	// What would make a line a heading, a quote, a list or a rule.
	blockMark = regexp.MustCompile(`^(?:[#>=+-]|\d{1,9}[.)](?: |$))`)
	widener   = strings.NewReplacer("&", "＆", "#", "＃", ">", "＞", "=", "＝", "+", "＋", "-", "－", ".", "．", ")", "）")
)

// plain makes text safe where there is no markdown: in a card, or a text message.
func plain(text string) string {
	text = strings.TrimSpace(pingsAndLinks.Replace(chat.OneLine(text)))
	if !strings.Contains(text, "@") { // the pattern is slow to find nothing
		return text
	}
	return atAll.ReplaceAllString(text, "＠$1")
}

// code is text as a code span, in which underscores and dashes can stay.
func code(text string) string { return "`" + spanMarks.Replace(plain(text)) + "`" }

// inline makes text safe anywhere in a line of markdown, its start included.
func inline(text string) string {
	// In prose a backtick quotes a name, and its full-width form is hard to read as that.
	text = spanMarks.Replace(strings.ReplaceAll(plain(text), "`", "'"))
	text = entity.ReplaceAllStringFunc(text, widener.Replace)
	text = blockMark.ReplaceAllStringFunc(text, widener.Replace)
	if !mayEmphasise(text) {
		return text
	}
	// A code span keeps such a name exact, which an id that is copied into the config must be.
	return word.ReplaceAllStringFunc(text, func(word string) string {
		if emphasis.MatchString(word) && !strings.Contains(word, "://") {
			return code(word)
		}
		return word
	})
}

// mayEmphasise spares most lines the slow search for words: their underscores all follow a letter or digit.
func mayEmphasise(text string) bool {
	before := ' '
	for _, r := range text {
		if r == '_' && !unicode.IsLetter(before) && !unicode.IsNumber(before) {
			return true
		}
		before = r
	}
	return false
}
