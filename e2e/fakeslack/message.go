package fakeslack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Message is something that the bot said, as people see it.
type Message struct {
	Channel string
	TS      string
	Thread  string // its parent's ts
	To      string // the one user who sees it, if it is ephemeral

	Text         string // what is shown, a block a line; a mention reads @ID
	Notification string // the `text` as it was sent
	Blocks       json.RawMessage
	Buttons      []Button
	Pings        []string // user ids, and such as !channel and !here
	Links        []string // where its live links lead
	File         *File
	Edits        int
	At           time.Time // when it arrived, in real time

	via string // the response URL or acknowledgement that it came by
}

// Button is one that can be tapped.
type Button struct {
	Label, Value, Style string
	actionID, blockID   string
}

// Has reports whether the message shows all the texts.
func (m Message) Has(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
}

// Labels lists the buttons' labels.
func (m Message) Labels() (labels []string) {
	for _, b := range m.Buttons {
		labels = append(labels, b.Label)
	}
	return labels
}

func (m *Message) replace(with Message) {
	with.Channel, with.TS, with.Thread, with.To, with.Edits = m.Channel, m.TS, m.Thread, m.To, m.Edits+1
	with.At = m.At
	*m = with
}

// content is a message as any of the ways to post one carries it.
type content struct {
	Text      string          `json:"text"`
	Blocks    json.RawMessage `json:"blocks"`
	Parse     string          `json:"parse"`
	LinkNames bool            `json:"link_names"`
}

// render returns what people would see, or Slack's refusal.
func (c content) render() (Message, *result) {
	m := Message{Notification: c.Text}
	lines, problem := m.readBlocks(c.Blocks)
	if problem != nil {
		return m, problem
	}
	if len(lines) == 0 && len(m.Buttons) == 0 && strings.TrimSpace(c.Text) == "" {
		res := refuse("no_text")
		return m, &res
	}
	// Behind blocks the text is only the notification: it can ping, but is not shown.
	shown := len(m.Blocks) == 0
	text := m.parse(c.Text, shown && c.Parse != "none", c.LinkNames || c.Parse == "full")
	if m.Text = strings.Join(lines, "\n"); shown {
		m.Text = text
	}
	return m, nil
}

var (
	control  = regexp.MustCompile(`<([^<>|]*)(?:\|([^<>]*))?>`)
	bareLink = regexp.MustCompile(`\b(?:https?://|www\.)[^\s<>)]+`)
	bareName = regexp.MustCompile(`(?:^|\W)@(here|channel|everyone)\b`)
	decode   = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// parse notes the pings and links in marked-up text and returns it as shown.
func (m *Message) parse(text string, bareLinks, bareNames bool) string {
	rest := control.ReplaceAllString(text, " ")
	if bareLinks {
		m.Links = append(m.Links, bareLink.FindAllString(rest, -1)...)
	}
	for _, name := range bareName.FindAllStringSubmatch(rest, -1) {
		if bareNames {
			m.ping("!" + name[1])
		}
	}
	return decode.Replace(control.ReplaceAllStringFunc(text, func(sequence string) string {
		parts := control.FindStringSubmatch(sequence)
		switch target := parts[1]; {
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "!"):
			m.ping(strings.TrimPrefix(target, "@"))
			return "@" + target[1:]
		default:
			m.Links = append(m.Links, decode.Replace(target))
			return cmp.Or(parts[2], target)
		}
	}))
}

func (m *Message) ping(who string) {
	if !slices.Contains(m.Pings, who) {
		m.Pings = append(m.Pings, who)
	}
}
