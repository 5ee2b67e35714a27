package wecom

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// The most bytes of markdown in one message.
const (
	botBytes     = 20480
	webhookBytes = 4096
	appBytes     = 2048
)

// What stands above the typed forms of the buttons.
var (
	typeInGroup   = locale.Pair("To act by typing, @ the bot with:", "也可以 @机器人 发送：")
	typeHere      = locale.Pair("To act by typing, send:", "也可以直接发送：")
	typeElsewhere = locale.Pair("To act, give the bot or sluice do:", "如需操作，请发给机器人或 sluice do：")
)

// botText is a message as the smart bot says it, in a group or one to one.
func botText(m chat.Message, direct bool) string {
	if direct {
		return layout{bytes: botBytes, typing: typeHere}.one(m)
	}
	return layout{bytes: botBytes, typing: typeInGroup}.one(m)
}

// layout is how one way into WeCom shows a message.
type layout struct {
	bytes  int
	typing locale.Text
	pings  bool   // <@id> pings here; elsewhere it would show as written
	stamp  string // a last line of our own markup
}

// one is the message as one piece of markdown, with what does not fit left out and counted.
func (l layout) one(m chat.Message) string { return l.pieces(m, 1)[0] }

// pieces is the message as at most n pieces of markdown, cut between lines.
func (l layout) pieces(m chat.Message, n int) []string {
	fits := func(m chat.Message) bool {
		if m.ItemsExceed(l.bytes * n) {
			return false
		}
		pieces := l.split(l.lines(m))
		return len(pieces) <= n && !slices.ContainsFunc(pieces, func(piece string) bool { return len(piece) > l.bytes })
	}
	// Fit cuts neither commands nor the link, since half of one is useless. They must
	// leave it room for the news.
	m = m.WithButtonsWithin(l.bytes/2, func(b chat.Button) int { return len(typed(b, m.Language)) + 1 })
	if len(plain(m.Link)) > l.bytes/4 {
		m.Link = ""
	}
	return l.split(l.lines(m.Fit(fits)))
}

func (l layout) split(lines []string) []string {
	var pieces []string
	start, size := 0, 0
	for i, line := range lines {
		if i > start && size+len(line) > l.bytes {
			pieces = append(pieces, strings.Join(lines[start:i], "\n"))
			start, size = i, 0
		}
		size += len(line) + 1
	}
	return append(pieces, strings.Join(lines[start:], "\n"))
}

func (l layout) lines(m chat.Message) []string {
	var lines []string
	if title := inline(m.Heading()); m.Title != "" && title != "" {
		lines = append(lines, "**"+title+"**")
	}
	for i, line := range m.Lines() {
		if line = inline(line); line == "" {
			continue
		}
		if i >= len(m.Lead) && i < len(m.Lead)+len(m.Items) {
			line = "• " + line
		}
		lines = append(lines, line)
	}
	if len(m.Mentions) > 0 {
		lines = append(lines, m.OwnersLabel()+l.owners(m.Mentions))
	}
	if m.Link != "" {
		lines = append(lines, plain(m.Link))
	}
	lines = append(lines, l.commands(m)...)
	if len(lines) == 0 {
		lines = []string{"…"} // WeCom refuses empty content
	}
	if l.stamp != "" {
		lines = append(lines, l.stamp)
	}
	return lines
}

func (l layout) owners(people []chat.Person) string {
	names := make([]string, len(people))
	for i, p := range people {
		names[i] = inline(p.Name)
		if l.pings && p.IDs[chat.WeComApp] != "" {
			names[i] += " <@" + p.IDs[chat.WeComApp] + ">"
		}
	}
	return strings.Join(names, ", ")
}

// commands gives every button a typed form, since a card may be refused or closed.
func (l layout) commands(m chat.Message) []string {
	if len(m.Buttons) == 0 {
		return nil
	}
	lines := []string{"\n" + l.typing.In(m.Language)}
	for _, b := range m.Buttons {
		lines = append(lines, typed(b, m.Language))
	}
	return lines
}

func typed(b chat.Button, l locale.Language) string {
	return inline(b.Label().In(l)) + " → " + code(b.Command())
}
