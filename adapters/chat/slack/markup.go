package slack

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// Slack turns anything that looks like an address into a link, even a name such as ods.orders.
	linkMarkup    = regexp.MustCompile(`<([a-zA-Z][a-zA-Z0-9+.-]*:[^<>|\s]*)(?:\|([^<>]*))?>`)
	mentionMarkup = regexp.MustCompile(`<([@#!])([^<>|\s]+)(?:\|[@#]?([^<>]*))?>`)
	// A pasted command keeps the formatting that it was copied with.
	styled   = regexp.MustCompile("(?s)```(.*?)```|`([^`]+)`")
	allBold  = regexp.MustCompile(`^\*([^*]+)\*$`)
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// commandText returns a slash command's text as the person wrote it.
func commandText(text string) string {
	text = linkMarkup.ReplaceAllStringFunc(text, func(link string) string {
		parts := linkMarkup.FindStringSubmatch(link)
		return cmp.Or(parts[2], parts[1])
	})
	text = strings.TrimSpace(styled.ReplaceAllString(text, "$1$2"))
	return unescape.Replace(allBold.ReplaceAllString(text, "$1"))
}

// messageText is commandText for a message, without its mentions of the bot. If the bot's id is
// unknown, the first user mentioned is assumed to be the bot.
func messageText(text, bot string) string {
	return commandText(mentionMarkup.ReplaceAllStringFunc(text, func(mention string) string {
		parts := mentionMarkup.FindStringSubmatch(mention)
		kind, id := parts[1], parts[2]
		name := cmp.Or(parts[3], id)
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
