package wecom

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	maxButtons  = 6
	maxKeyBytes = 1024

	// How much of each field a card shows, in columns. A Chinese character takes two.
	titleColumns  = 52
	descColumns   = 60
	bodyColumns   = 224
	buttonColumns = 20
)

const (
	primaryStyle = 1 + iota
	ordinaryStyle
	dangerStyle
	spentStyle
)

// spentKey, followed by a language, is the key of a closed card's button. A card must have a button
// and cannot disable it, so the old key must go, or its command could run again.
const spentKey = "#spent:"

type card struct {
	Type    string       `json:"card_type"`
	TaskID  string       `json:"task_id"`
	Title   cardTitle    `json:"main_title"`
	Body    string       `json:"sub_title_text,omitempty"`
	Buttons []cardButton `json:"button_list"`
}

type cardTitle struct {
	Title string `json:"title"`
	Desc  string `json:"desc,omitempty"`
}

type cardButton struct {
	Label string `json:"text"`
	Style int    `json:"style"`
	Key   string `json:"key"`
}

// buttonCard returns the short card that carries a message's buttons, or nil if there are none.
// WeCom accepts each task id only once, so a card that is sent again cannot arrive twice.
func buttonCard(m chat.Message, taskID string) *card {
	buttons := cardButtons(m)
	if len(buttons) == 0 {
		return nil
	}
	title, desc, _ := strings.Cut(headline(m), " · ")
	return &card{
		Type: "button_interaction", TaskID: taskID, Buttons: buttons,
		Title: cardTitle{clipColumns(title, titleColumns), clipColumns(desc, descColumns)},
	}
}

// closedCard returns the replacement for a card whose command was carried out, and whether it shows
// the whole answer.
func closedCard(command string, answer chat.Message, taskID string) (c *card, whole bool) {
	// A tap does not include the card's title, but its command names the job.
	title := spentLabel(answer.Language)
	if words := strings.Fields(plain(command)); len(words) > 1 && !strings.HasPrefix(words[1], "-") {
		title += " · " + words[1]
	}
	text := plain(answer.Plain())
	c = &card{
		Type: "button_interaction", TaskID: taskID, Body: clipColumns(text, bodyColumns),
		Title:   cardTitle{Title: clipColumns(title, titleColumns)},
		Buttons: cardButtons(answer),
	}
	if len(c.Buttons) == 0 {
		c.Buttons = []cardButton{{spentLabel(answer.Language), spentStyle, spentKey + string(answer.Language)}}
	}
	return c, c.Body == text && answer.Link == ""
}

// cardIsHopeless reports whether to continue without a card. The summary already lists the
// commands, and the files must still be sent. WeCom has dozens of codes for a rejected card, so
// only the codes that are known to be temporary are retried.
func cardIsHopeless(err error) bool {
	return isPermanent(err) || refused(err) && !refused(err, temporaryCodes...)
}

func leaveCardOut(env chat.Env, cause error) {
	env.Log.Warn("the buttons were left out; the message has their typed commands", "error", cause)
}

func spentLabel(l locale.Language) string { return l.Say("wecom:card_done") }

func cardButtons(m chat.Message) []cardButton {
	var shown []cardButton
	for _, b := range m.Buttons {
		repeated := slices.ContainsFunc(shown, func(other cardButton) bool { return other.Key == b.Command() })
		if repeated || b.Command() == "" || len(b.Command()) > maxKeyBytes || len(shown) == maxButtons {
			continue
		}
		style := ordinaryStyle
		if b.Danger {
			style = dangerStyle
		} else if b.Primary {
			style = primaryStyle
		}
		shown = append(shown, cardButton{clipColumns(cmp.Or(plain(b.Label().In(m.Language)), plain(b.Command())), buttonColumns), style, b.Command()})
	}
	return shown
}

// headline returns the first line of a message as plain text. It is never empty.
func headline(m chat.Message) string {
	lines := m.Lines()
	if m.Title != "" {
		lines = slices.Insert(lines, 0, m.Heading())
	}
	for _, line := range lines {
		if text := plain(line); text != "" {
			return text
		}
	}
	return "Sluice"
}

func clipColumns(text string, columns int) string {
	for i, r := range []rune(text) {
		columns--
		if r > unicode.MaxLatin1 {
			columns--
		}
		if columns < 0 {
			return chat.Clip(text, i)
		}
	}
	return text
}
