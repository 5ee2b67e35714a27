package wecom

import (
	"cmp"
	"context"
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
		Type: "button_interaction", TaskID: taskID, Buttons: buttons, Body: describeButtons(m),
		Title: cardTitle{clipColumns(title, titleColumns), clipColumns(desc, descColumns)},
	}
}

// describeButtons says what each button on a card will do, one to a line. If that is too long for
// the card, the longest lines are shortened first.
func describeButtons(m chat.Message) string {
	onCard, _ := splitButtons(m)
	for limit := bodyColumns; ; limit -= 4 {
		var lines []string
		for _, b := range onCard {
			if effect := b.Description(); !effect.IsZero() {
				line := m.Language.Say("wecom:button_effect", "label", b.Label(), "effect", effect)
				lines = append(lines, clipColumns(plain(line), limit))
			}
		}
		if body := strings.Join(lines, "\n"); clipColumns(body, bodyColumns) == body {
			return body
		}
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

// cardIsHopeless reports whether to continue without a card, because the files must still
// be sent. WeCom has dozens of codes for a rejected card, so
// only the codes that are known to be temporary are retried.
func cardIsHopeless(err error) bool {
	return isPermanent(err) || refused(err) && !refused(err, temporaryCodes...)
}

// insteadOfCard returns the message that lists the commands of a card that could not be sent.
func insteadOfCard(env chat.Env, m chat.Message, cause error) chat.Message {
	env.Log.Warn("a card could not be sent, so its buttons are sent as commands to type", "error", cause)
	onCard, _ := splitButtons(m)
	return chat.Message{Language: m.Language, Buttons: onCard}
}

// beforeCard returns the message without the buttons that its card will have, so that they are not
// also listed as commands.
func beforeCard(m chat.Message) chat.Message {
	_, m.Buttons = splitButtons(m)
	return m
}

// splitButtons returns the buttons that a card has room for, and the rest. It drops repeated commands.
func splitButtons(m chat.Message) (onCard, rest []chat.Button) {
	seen := map[string]bool{"": true}
	for _, b := range m.Buttons {
		command := b.Command()
		switch {
		case seen[command]:
		case len(command) > maxKeyBytes || len(onCard) == maxButtons:
			rest = append(rest, b)
		default:
			onCard = append(onCard, b)
		}
		seen[command] = true
	}
	return onCard, rest
}

func spentLabel(l locale.Language) string { return l.Say("wecom:card_done") }

func cardButtons(m chat.Message) []cardButton {
	var shown []cardButton
	onCard, _ := splitButtons(m)
	for _, b := range onCard {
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
	for _, line := range m.HeadingAndLines() {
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

// responder adds to chat.Responder what WeCom's cards need.
type responder struct {
	*chat.Responder
	env chat.Env
}

// handle runs a command. A tap on a closed card is not a command, and only gets an explanation.
func (s responder) handle(h chat.Handler, r chat.Request) (reply chat.Reply, stored bool) {
	if language, spent := strings.CutPrefix(r.Text, spentKey); spent && r.Button {
		l := locale.Language(language)
		return chat.Reply{Result: chat.Conflict, Message: chat.Message{Language: l, Lead: []string{l.Say("wecom:card_already_used")}}}, true
	}
	return s.Handle(h, r)
}

// answerWith sends an answer's text, in at most maxPieces messages, and then its card.
func (s responder) answerWith(ctx context.Context, m chat.Message, l layout, maxPieces int, taskID string, send func(payload) error) error {
	for _, piece := range l.pieces(beforeCard(m), maxPieces) {
		if err := s.Retry(ctx, func() error { return send(markdownPayload(piece)) }); err != nil {
			return err
		}
	}
	buttons := buttonCard(m, taskID)
	if buttons == nil {
		return nil
	}
	if err := s.Retry(ctx, func() error { return ignoreDuplicate(send(cardPayload(buttons))) }); err != nil {
		commands := l.one(insteadOfCard(s.env, m, err))
		return s.Retry(ctx, func() error { return send(markdownPayload(commands)) })
	}
	return nil
}
