package wecom

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/sluicebot/sluice/bot/chat"
)

// WeCom's markdown has no escape character, so each special character is replaced by its full-width
// form. The command parser converts those back, so a command that is copied from a message works.

var (
	pingsAndLinks = strings.NewReplacer("<", "＜", "](", "] (", "]:", "] :")
	spanMarks     = strings.NewReplacer(`\`, "＼", "`", "｀", "*", "＊", "|", "｜", "$", "＄", "~~", "～～")

	atAll = regexp.MustCompile(`\B@(all\b|所有人)`)
	word  = regexp.MustCompile(`https?://\S+|[\pL\pN_.-]+`)
	// An underscore after a letter or digit does not start emphasis, and is common in names.
	emphasis = regexp.MustCompile(`(?:^|[.-])_`)
	entity   = regexp.MustCompile(`&#?\w+;`)
	// blockMark matches what would turn a line into a heading, a quote, a list or a horizontal
	// rule.
	blockMark = regexp.MustCompile(`^(?:[#>=+-]|\d{1,9}[.)](?: |$))`)
	widener   = strings.NewReplacer("&", "＆", "#", "＃", ">", "＞", "=", "＝", "+", "＋", "-", "－", ".", "．", ")", "）")
)

// plain makes text safe where there is no markdown: in a card, or a text message.
func plain(text string) string {
	text = strings.TrimSpace(pingsAndLinks.Replace(chat.OneLine(text)))
	if !strings.Contains(text, "@") { // the pattern is slow even when nothing matches
		return text
	}
	return atAll.ReplaceAllString(text, "＠$1")
}

// code returns text as a code span, in which underscores and dashes need no escaping.
func code(text string) string { return "`" + spanMarks.Replace(plain(text)) + "`" }

// inline makes text safe anywhere in a line of markdown, its start included.
func inline(text string) string {
	// In a sentence, backticks quote a name. Single quotes are easier to read than full-width
	// backticks.
	text = spanMarks.Replace(strings.ReplaceAll(plain(text), "`", "'"))
	text = entity.ReplaceAllStringFunc(text, widener.Replace)
	text = blockMark.ReplaceAllStringFunc(text, widener.Replace)
	if !mayEmphasise(text) {
		return text
	}
	// A code span shows the name unchanged, which matters for an id that is copied into the config.
	return word.ReplaceAllStringFunc(text, func(word string) string {
		if emphasis.MatchString(word) && !strings.Contains(word, "://") {
			return code(word)
		}
		return word
	})
}

// mayEmphasise is a quick test that lets most lines skip the slow search for words. It is false if
// every underscore follows a letter or digit.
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
