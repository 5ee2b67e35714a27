// Package chat holds the platform-neutral types that the bot and the platform
// adapters exchange.
package chat

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Tone is what a glance at a message should tell.
type Tone string

// The tones of a message. Bad is wrong data; Broken is a job that could not run.
const (
	Neutral Tone = ""
	Good    Tone = "good"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
	Broken  Tone = "broken"
)

// Icon is the symbol that stands before a title of this tone.
func (t Tone) Icon() string {
	return map[Tone]string{Good: "✅", Warn: "⚠️", Bad: "❌", Broken: "🔌"}[t]
}

// Message is what the bot says. Every string in it is plain, untrusted text of one
// line: adapters escape all of it, and ping nobody but the Mentions.
type Message struct {
	Language locale.Language
	Tone     Tone
	Title    string
	Lead     []string // what matters most, such as the totals
	Items    []string // a list, cut from the end when a platform has no room
	Omitted  int      // how many items were left out
	Foot     []string
	Mentions []Person // shown as the owners
	Buttons  []Button
	Link     string // a page with more; from the config, so it may be a real link
}

// Heading is the title with its tone's icon.
func (m Message) Heading() string { return strings.TrimSpace(m.Tone.Icon() + " " + m.Title) }

// Lines is the text below the heading, with a line for the items left out.
func (m Message) Lines() []string {
	var omitted []string
	if m.Omitted > 0 {
		omitted = []string{m.Language.Sprintf("… and %d more not shown", "… 另有 %d 条未显示", m.Omitted)}
	}
	return slices.Concat(m.Lead, m.Items, omitted, m.Foot)
}

// OwnersLabel stands before the mentions.
func (m Message) OwnersLabel() string { return m.Language.Sprintf("Owners: ", "负责人：") }

// Plain is the message as text, without its buttons.
func (m Message) Plain() string {
	lines := m.Lines()
	if m.Title != "" {
		lines = slices.Insert(lines, 0, m.Heading())
	}
	if len(m.Mentions) > 0 {
		names := make([]string, len(m.Mentions))
		for i, p := range m.Mentions {
			names[i] = p.Name
		}
		lines = append(lines, m.OwnersLabel()+strings.Join(names, ", "))
	}
	if m.Link != "" {
		lines = append(lines, m.Link)
	}
	return strings.Join(lines, "\n")
}

// Fit returns as much of the message as a platform accepts. It shortens long lines
// and leaves items out from the end, counting them, until fits says yes.
func (m Message) Fit(fits func(Message) bool) Message {
	if fits(m) {
		return m
	}
	var cut Message
	for _, width := range []int{600, 300, 150, 60} {
		cut = m.clipped(width)
		tooMany := sort.Search(len(cut.Items)+1, func(n int) bool { return !fits(cut.keeping(n)) })
		if tooMany > min(len(cut.Items), 1) {
			return cut.keeping(tooMany - 1)
		}
	}
	// Only a template of many lines, or a crowd of owners, comes this far.
	cut.Items, cut.Lead, cut.Foot = slices.Concat(cut.Lead, cut.Items, cut.Foot), nil, nil
	for len(cut.Mentions) > 0 && !fits(cut.keeping(1)) {
		cut.Mentions = cut.Mentions[:len(cut.Mentions)/2]
	}
	return cut.keeping(max(sort.Search(len(cut.Items)+1, func(n int) bool { return !fits(cut.keeping(n)) })-1, 0))
}

func (m Message) keeping(items int) Message {
	items = min(items, len(m.Items))
	m.Omitted += len(m.Items) - items
	m.Items = m.Items[:items]
	return m
}

func (m Message) clipped(width int) Message {
	clip := func(lines []string) []string {
		clipped := make([]string, len(lines))
		for i, line := range lines {
			clipped[i] = Clip(line, width)
		}
		return clipped
	}
	m.Title, m.Lead, m.Items, m.Foot = Clip(m.Title, width), clip(m.Lead), clip(m.Items), clip(m.Foot)
	return m
}

// Clip shortens text to at most so many characters, ending it with … if it was cut.
func Clip(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:max(characters-1, 0)]) + "…"
}
