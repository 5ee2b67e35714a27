package wecom

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// The size limits of one markdown message, in bytes.
const (
	botBytes     = 20480
	webhookBytes = 4096
	appBytes     = 2048
)

// The headings above the commands that can be typed instead of tapping a button.
var (
	typeInGroup   = locale.New("wecom:type_in_group")
	typeHere      = locale.New("wecom:type_here")
	typeElsewhere = locale.New("wecom:type_elsewhere")
)

// botText formats a message for the smart bot, in a group or a direct chat.
func botText(m chat.Message, direct bool) string { return botLayout(direct).one(m) }

func botLayout(direct bool) layout {
	if direct {
		return layout{bytes: botBytes, typing: typeHere}
	}
	return layout{bytes: botBytes, typing: typeInGroup}
}

// layout says how the bot, a webhook or the app formats a message.
type layout struct {
	bytes  int
	typing locale.Text
	pings  bool   // whether <@id> mentions a person; otherwise it would be shown as text
	stamp  string // an extra last line, which is not escaped
}

// one returns the message as one piece of markdown. Lines that do not fit are left out and counted.
func (l layout) one(m chat.Message) string { return l.pieces(m, 1)[0] }

// pieces returns the message as at most n pieces of markdown, split between lines.
func (l layout) pieces(m chat.Message, n int) []string {
	fits := func(m chat.Message) bool {
		if m.ItemsExceed(l.bytes * n) {
			return false
		}
		pieces := l.split(l.lines(m))
		return len(pieces) <= n && !slices.ContainsFunc(pieces, func(piece string) bool { return len(piece) > l.bytes })
	}
	// Fit never cuts a command or the link, because half of one is useless. Limit them here, so
	// that they leave room for the text.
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
		line = inline(line)
		if line == "" {
			continue
		}
		isItem := i >= len(m.Lead) && i < len(m.Lead)+len(m.Items)
		if isItem && m.Numbered {
			line = strings.Replace(line, "． ", "．", 1) // the full-width dot of an escaped number is wide enough
		} else if isItem {
			line = "• " + line
		}
		lines = append(lines, line)
	}
	if len(m.Mentions) > 0 {
		lines = append(lines, m.OwnersLine(l.owner))
	}
	if m.Link != "" {
		lines = append(lines, plain(m.Link))
	}
	if len(m.Buttons) > 0 {
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, l.typing.In(m.Language))
	}
	for _, b := range m.Buttons {
		lines = append(lines, typed(b, m.Language))
	}
	if len(lines) == 0 {
		lines = []string{"…"} // WeCom rejects empty content
	}
	if l.stamp != "" {
		lines = append(lines, l.stamp)
	}
	return lines
}

func (l layout) owner(p chat.Person) string {
	if id := p.IDs[chat.WeComApp]; l.pings && id != "" {
		return inline(p.Name) + " <@" + id + ">"
	}
	return inline(p.Name)
}

func typed(b chat.Button, l locale.Language) string {
	return inline(b.TypedCaption().In(l)) + " → " + code(b.CommandIn(l))
}
