package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Slack's limits, in characters after escaping. Slack refuses the whole message if one is exceeded.
const (
	maxHeader      = 150
	maxSection     = 3000
	maxLabel       = 75
	maxValue       = 2000
	maxButtonsARow = 25
	maxText        = 4000

	maxDialogTitle  = 100
	maxDialogText   = 300
	maxDialogButton = 30

	// All the blocks together have an unpublished limit, which this many bytes of JSON stay under.
	maxBlocksJSON = 10_000
	// A notification is read on a locked screen.
	maxNotification = 250
)

// blank stands for an empty text, which Slack refuses.
const blank = "…"

// rendered is a message in Slack's format. If there are blocks, text is used only for the
// notification.
type rendered struct {
	text   string
	blocks []slackgo.Block
}

func (r rendered) options() slackgo.MsgOption {
	return slackgo.MsgOptionCompose(
		slackgo.MsgOptionText(r.text, false),
		slackgo.MsgOptionBlocks(r.blocks...), // pass them even if there are none, or an edit would keep the old ones
		slackgo.MsgOptionParse(false), slackgo.MsgOptionDisableMarkdown(),
		slackgo.MsgOptionDisableLinkUnfurl(), slackgo.MsgOptionDisableMediaUnfurl(),
	)
}

// card renders as much of a message as fits. Data goes only into plain_text, where * and _ have no
// meaning. firstID is the id of the first block, and may be empty.
func card(m chat.Message, firstID string) rendered {
	m = m.WithButtonsWithin(maxBlocksJSON/2, func(b chat.Button) int { return buttonBytes(b, m.Language) })
	m = m.Cleaned().Fit(func(m chat.Message) bool {
		if m.ItemsExceed(maxBlocksJSON) || slices.ContainsFunc(append(m.Lines(), m.Heading()), overflows) || length(owners(m)) > maxSection {
			return false
		}
		encoded, err := json.Marshal(blocks(m, firstID))
		return err == nil && len(encoded) <= maxBlocksJSON
	})
	return rendered{notification(m), blocks(m, firstID)}
}

// buttonBytes returns how much of the blocks' JSON a button takes. A command that is too long for a
// button gets none. Only a person can have typed such a command, and they can type it again.
func buttonBytes(b chat.Button, l locale.Language) int {
	if length(b.Command()) > maxValue {
		return maxBlocksJSON
	}
	encoded, _ := json.Marshal(buttons([]chat.Button{b}, l)) // it holds only strings
	return len(encoded)
}

// simple renders a message without blocks, for when Slack refuses them.
func simple(m chat.Message) rendered {
	m = m.WithButtonsWithin(maxText/2, func(b chat.Button) int { return length(escape(b.TypedCaption().In(m.Language) + b.Command())) })
	m = m.WithTypedButtons("").Cleaned().Fit(func(m chat.Message) bool {
		return !m.ItemsExceed(maxText*utf8.UTFMax) && length(wholeText(m)) <= maxText
	})
	return rendered{text: cmp.Or(wholeText(m), blank)}
}

func overflows(line string) bool { return length(escape(line)) > maxSection }

func blocks(m chat.Message, firstID string) []slackgo.Block {
	var all []slackgo.Block
	id := func() string {
		if len(all) == 0 {
			return firstID
		}
		return ""
	}
	lines := m.Lines()
	switch heading := escape(m.Heading()); {
	case strings.TrimSpace(m.Title) == "":
	case length(heading) <= maxHeader:
		all = append(all, slackgo.NewHeaderBlock(plainText(heading), slackgo.HeaderBlockOptionBlockID(id())))
	default:
		lines = slices.Insert(lines, 0, m.Heading()) // a header would cut the date off a long job name
	}
	for _, text := range sections(lines) {
		all = append(all, slackgo.NewSectionBlock(plainText(text), nil, nil, slackgo.SectionBlockOptionBlockID(id())))
	}
	if text := joinLines(owners(m), link(m)); text != "" {
		marked := &slackgo.TextBlockObject{Type: slackgo.MarkdownType, Text: text, Verbatim: true}
		all = append(all, slackgo.NewSectionBlock(marked, nil, nil, slackgo.SectionBlockOptionBlockID(id())))
	}
	for row := range slices.Chunk(m.Buttons, maxButtonsARow) {
		all = append(all, slackgo.NewActionBlock(id(), buttons(row, m.Language)...))
	}
	return all
}

// sections packs lines into as few texts as possible, and leaves out empty texts, which Slack
// refuses.
func sections(lines []string) []string {
	var texts []string
	var section strings.Builder
	room := maxSection
	flush := func() {
		if strings.TrimSpace(section.String()) != "" {
			texts = append(texts, strings.Trim(section.String(), "\n"))
		}
		section.Reset()
		room = maxSection
	}
	for _, line := range lines {
		line = escape(line)
		if length(line) > room {
			flush()
		}
		section.WriteString(line + "\n")
		room -= length(line) + 1
	}
	flush()
	return texts
}

func buttons(row []chat.Button, l locale.Language) []slackgo.BlockElement {
	elements := make([]slackgo.BlockElement, len(row))
	for i, b := range row {
		button := slackgo.NewButtonBlockElement("command"+strconv.Itoa(i), b.Command(), label(b.Label().In(l), maxLabel))
		switch {
		case b.Danger:
			button.Style = slackgo.StyleDanger
		case b.Primary:
			button.Style = slackgo.StylePrimary
		}
		if b.NeedsConfirmation() {
			button.Confirm = confirmDialog(b, l)
		}
		elements[i] = button
	}
	return elements
}

// confirmDialog is Slack's own "Are you sure?". Slack sends the command only after a yes.
func confirmDialog(b chat.Button, l locale.Language) *slackgo.ConfirmationBlockObject {
	return slackgo.NewConfirmationBlockObject(
		label(l.Say("chat:confirm_title", "job", b.Target.Name), maxDialogTitle),
		label(b.TypedCaption().In(l), maxDialogText),
		label(b.Label().In(l), maxDialogButton),
		label(l.Say("chat:confirm_deny"), maxDialogButton),
	)
}

func label(text string, limit int) *slackgo.TextBlockObject {
	return plainText(cmp.Or(strings.TrimSpace(clip(text, limit)), blank))
}

func notification(m chat.Message) string {
	return cmp.Or(joinLines(clip(m.Heading(), maxNotification), clip(m.OneLineSummary(), maxNotification), owners(m)), blank)
}

func wholeText(m chat.Message) string {
	return joinLines(escape(m.Heading()), escape(strings.Join(m.Lines(), "\n")), owners(m), link(m))
}

// owners returns the only line of a message that mentions people. Someone without a Slack id is
// shown by name.
func owners(m chat.Message) string {
	return m.OwnersLine(func(person chat.Person) string {
		if id := person.IDs[chat.Slack]; id != "" {
			return "<@" + escape(id) + ">"
		}
		return escape(chat.OneLine(person.Name))
	})
}

func link(m chat.Message) string {
	if m.Link == "" {
		return ""
	}
	return "<" + escape(strings.ReplaceAll(m.Link, "|", "%7C")) + "|" + m.Language.Say("chat:open_link") + ">"
}

// plainText turns emoji off, because the :100: in a time or a key would otherwise become a picture.
func plainText(escaped string) *slackgo.TextBlockObject {
	return &slackgo.TextBlockObject{Type: slackgo.PlainTextType, Text: escaped, Emoji: new(false)}
}

// clip escapes a line and shortens it to a limit, never inside an entity.
func clip(text string, limit int) string {
	text = chat.OneLine(text)
	keep := limit
	for length(escape(chat.Clip(text, keep))) > limit {
		keep--
	}
	return escape(chat.Clip(text, keep))
}

func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }), "\n")
}

func escape(text string) string { return slackutilsx.EscapeMessage(text) }

func length(text string) int { return utf8.RuneCountInString(text) }
