package slack

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// Slack links whatever looks like an address, and a name such as ods.orders may.
	linkMarkup    = regexp.MustCompile(`<([a-zA-Z][a-zA-Z0-9+.-]*:[^<>|\s]*)(?:\|([^<>]*))?>`)
	mentionMarkup = regexp.MustCompile(`<([@#!])([^<>|\s]+)(?:\|[@#]?([^<>]*))?>`)
	// A command that is pasted keeps the style it was copied in.
	styled   = regexp.MustCompile("(?s)```(.*?)```|`([^`]+)`")
	allBold  = regexp.MustCompile(`^\*([^*]+)\*$`)
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// typed returns a slash command's text as the person wrote it.
func typed(text string) string {
	text = linkMarkup.ReplaceAllStringFunc(text, func(link string) string {
		parts := linkMarkup.FindStringSubmatch(link)
		return cmp.Or(parts[2], parts[1])
	})
	text = strings.TrimSpace(styled.ReplaceAllString(text, "$1$2"))
	return unescape.Replace(allBold.ReplaceAllString(text, "$1"))
}

// written is typed for a message, less its mentions of the bot. If the bot's id is
// unknown, the first user mentioned is taken for it.
func written(text, bot string) string {
	return typed(mentionMarkup.ReplaceAllStringFunc(text, func(mention string) string {
		parts := mentionMarkup.FindStringSubmatch(mention)
		kind, id, name := parts[1], parts[2], cmp.Or(parts[3], parts[2])
		if kind == "@" && bot == "" {
			bot = id
		}
		switch {
		case kind == "@" && id == bot:
			return " "
		case kind == "#":
			return "#" + name
		default:
			return "@" + name
		}
	}))
}
