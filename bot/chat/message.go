// Package chat holds the platform-neutral types that the bot and the platform
// adapters exchange.
package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Tone says whether a message is good or bad news. It chooses the icon.
type Tone string

// The tones of a message. Bad means that the data is wrong, and Broken that a job could not run.
const (
	Neutral Tone = ""
	Good    Tone = "good"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
	Broken  Tone = "broken"
)

var icons = map[Tone]string{Good: "✅", Warn: "⚠️", Bad: "❌", Broken: "🔌"}

// Icon is the symbol shown before a title of this tone.
func (t Tone) Icon() string { return icons[t] }

// Message is what the bot says. Every string in it is one line of plain, untrusted text.
// Adapters escape all of it, and ping nobody except the Mentions.
type Message struct {
	Language locale.Language
	Tone     Tone
	Title    string
	Lead     []string // the most important lines, which are always kept
	Items    []string // a list, cut from the end when a platform has no room
	Numbered bool     // the items have numbers, so they need no bullets
	Omitted  int      // how many items were left out
	Foot     []string
	Mentions []Person // shown as the owners
	Buttons  []Button
	Link     string // a page with more details; it comes from the config, so it may be a real link

	// Summary says in one line what happened, without relying on the title. It stands for
	// the message in an SMS or a merged message. If it is empty, the first line is used.
	Summary string
}

// Heading is the title with its tone's icon.
func (m Message) Heading() string { return strings.TrimSpace(m.Tone.Icon() + " " + m.Title) }

// Lines is the text below the heading, including a line that counts the omitted items.
func (m Message) Lines() []string {
	var omitted []string
	if m.Omitted > 0 {
		omitted = []string{m.Language.Say("chat:omitted", "count", m.Omitted)}
	}
	return slices.Concat(m.Lead, m.Items, omitted, m.Foot)
}

// HeadingAndLines is Lines after the heading, if the message has a title.
func (m Message) HeadingAndLines() []string {
	if m.Title == "" {
		return m.Lines()
	}
	return slices.Insert(m.Lines(), 0, m.Heading())
}

// OneLineSummary returns the Summary, or else the first line below the heading.
func (m Message) OneLineSummary() string {
	lines := slices.Concat([]string{m.Summary}, m.Lines())
	return strings.TrimSpace(OneLine(cmp.Or(lines...)))
}

// OwnersLine lists the Mentions, each as a platform writes it. It is empty if there are none.
func (m Message) OwnersLine(write func(Person) string) string {
	if len(m.Mentions) == 0 {
		return ""
	}
	names := make([]string, len(m.Mentions))
	for i, p := range m.Mentions {
		names[i] = write(p)
	}
	return m.Language.Say("chat:owners", "names", strings.Join(names, ", "))
}

// Plain is the message as text, without its buttons.
func (m Message) Plain() string {
	lines := m.HeadingAndLines()
	if len(m.Mentions) > 0 {
		lines = append(lines, m.OwnersLine(func(p Person) string { return p.Name }))
	}
	if m.Link != "" {
		lines = append(lines, m.Link)
	}
	return strings.Join(lines, "\n")
}

// Cleaned returns the message with OneLine applied to all its text.
func (m Message) Cleaned() Message { return m.mapLines(OneLine) }

func (m Message) mapLines(change func(string) string) Message {
	changeAll := func(lines []string) []string {
		changed := make([]string, len(lines))
		for i, line := range lines {
			changed[i] = change(line)
		}
		return changed
	}
	m.Title = change(m.Title)
	m.Lead = changeAll(m.Lead)
	m.Items = changeAll(m.Items)
	m.Foot = changeAll(m.Foot)
	return m
}
