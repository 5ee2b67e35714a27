package fakewecom

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Via is a way that a message reaches WeCom.
type Via string

// The ways in to WeCom.
const (
	Socket      Via = "socket"
	Webhook     Via = "webhook"
	Passive     Via = "passive" // the HTTP response to a callback
	ResponseURL Via = "response_url"
	App         Via = "app"
)

// Kind is the kind of a message or of another call.
type Kind string

// The kinds of messages. A finished stream counts as Markdown.
const (
	Markdown Kind = "markdown"
	Text     Kind = "text"
	Card     Kind = "template_card"
	File     Kind = "file"
	Image    Kind = "image"
	Update   Kind = "update" // of a card
)

// The kinds of calls that show nothing in a chat.
const (
	Subscribe Kind = "subscribe"
	Ping      Kind = "ping"
	Upload    Kind = "upload"
	GetToken  Kind = "gettoken"
)

// Message is something that people in a chat can see.
type Message struct {
	Via     Via
	Kind    Kind
	Text    string   // the content as sent; for a card, its texts a line each
	Pinged  []string // user ids, phone numbers and "@all"
	Buttons []Button
	TaskID  string
	OnlyFor []string // who sees an Update; empty for everyone
	Name    string   // of a file
	Data    []byte   // of a file or image
	Raw     json.RawMessage
	At      time.Time // when it arrived, in real time

	answers *Action // the action that it was sent in reply to
	posted  bool    // it asked the app to drop repeats, which no answer to a person can afford
}

// Button is a button of a card.
type Button struct {
	Label string `json:"text"`
	Key   string `json:"key"`
	Style int    `json:"style"`
}

// Link is a link that a client would show.
type Link struct{ Label, URL string }

func (m Message) String() string {
	text := fmt.Sprintf("%s by %s\n%s%s", m.Kind, m.Via, m.Text, m.Name)
	for _, b := range m.Buttons {
		text += fmt.Sprintf("\n[%s → %s]", b.Label, b.Key)
	}
	if len(m.Pinged) > 0 {
		text += "\npings " + strings.Join(m.Pinged, ", ")
	}
	return text
}

// Button returns the button with this label.
func (m Message) Button(label string) (Button, bool) {
	for _, b := range m.Buttons {
		if b.Label == label {
			return b, true
		}
	}
	return Button{}, false
}

// A backslash escapes nothing in WeCom, and nobody has shown that a code span does.
var (
	mention    = regexp.MustCompile(`<@([^<>]+)>`)
	everyone   = regexp.MustCompile(`(?:^|\s)@(?:all\b|所有人)`)
	codeSpan   = regexp.MustCompile("`([^`\n]+)`")
	bareLink   = regexp.MustCompile(`https?://[^\s<>()\[\]]+`)
	inlineLink = regexp.MustCompile(`\[([^\]]*)\]\(\s*([^)\s]*)`)
	namedLink  = regexp.MustCompile(`\[([^\]]+)\]:\s*(\S+)`)
	anchor     = regexp.MustCompile(`(?i)<a\s[^>]*?href=["']?([^"'\s>]+)[^>]*>([^<]*)`)
)

// Commands are the code spans of a message, as a person would copy them.
func (m Message) Commands() []string { return captured(codeSpan, m.Text) }

// Disguised are the links that show something other than their address.
func (m Message) Disguised() []Link {
	var links []Link
	add := func(label, url string) {
		if label != url {
			links = append(links, Link{label, url})
		}
	}
	for _, form := range []*regexp.Regexp{inlineLink, namedLink} {
		for _, found := range form.FindAllStringSubmatch(m.Text, -1) {
			add(found[1], found[2])
		}
	}
	for _, found := range anchor.FindAllStringSubmatch(m.Text, -1) {
		add(found[2], found[1])
	}
	return links
}

// Links are all live links: the disguised ones, and the addresses written out.
func (m Message) Links() []Link {
	links := m.Disguised()
	for _, url := range bareLink.FindAllString(m.Text, -1) {
		links = append(links, Link{url, url})
	}
	return links
}

func pingsIn(content string) []string {
	pinged := captured(mention, content)
	if everyone.MatchString(content) {
		pinged = append(pinged, "@all")
	}
	return pinged
}

func captured(form *regexp.Regexp, text string) []string {
	var all []string
	for _, found := range form.FindAllStringSubmatch(text, -1) {
		all = append(all, found[1])
	}
	return all
}
