package webhook

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/sluicebot/sluice/bot/chat"
)

// fields is what a body's template can use.
type fields struct {
	ID       string // the same on every try
	Title    string
	Summary  string // what happened, in one line
	Text     string // the whole message
	Lines    []string
	Link     string
	Severity string
	Tone     string
	Job      string
	Project  string
	Owners   []string
	Phones   []string
}

func (c *channel) fieldsOf(post chat.Post, phones []string) fields {
	data := func(text string) string { return c.robot.neutralize(chat.OneLine(text)) }
	text := func(m chat.Message) string { return c.robot.neutralize(m.Plain()) }
	m := post.Message.Cleaned()
	fits := func(m chat.Message) bool {
		whole := text(m)
		return utf8.RuneCountInString(whole) <= c.MaxText && (!c.robot.exists() || len(asJSON(whole)) <= maxRobotText)
	}
	// In a text as short as an SMS, what went wrong matters more than what to type.
	if typed := m.WithTypedButtons(""); c.MaxText >= defaultMaxText/4 || fits(typed) {
		m = typed
	}
	m = m.Fit(fits)
	sum := sha256.Sum256([]byte(post.Key))
	f := fields{
		ID: hex.EncodeToString(sum[:16]), Title: data(m.Title), Summary: data(m.OneLineSummary()),
		Text: chat.Clip(text(m), c.MaxText), Link: m.Link,
		Severity: string(post.Severity), Tone: cmp.Or(string(m.Tone), "neutral"), Job: data(post.Job), Project: data(post.Project), Phones: phones,
	}
	for _, line := range m.Lines() {
		f.Lines = append(f.Lines, data(line))
	}
	for _, owner := range post.Owners {
		f.Owners = append(f.Owners, data(owner.Name))
	}
	return f
}

// sample is what a body is tried on when the config is loaded.
func sample() fields {
	return fields{
		ID: strings.Repeat("0", 32), Title: "orders", Summary: "Not passed", Text: "orders\n\"Not passed\"", Lines: []string{"Not passed", "7 bad"},
		Link: "https://sluice.example.com", Severity: "critical", Tone: "bad", Job: "orders", Project: "loans",
		Owners: []string{"lin", "wei"}, Phones: []string{"13800000000", "13900000000"},
	}
}
