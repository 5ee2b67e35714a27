package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Entry is a message that goes as one line of a merged one.
type Entry struct {
	chat.Message
	Severity    jobs.Severity
	Label       string // what it is counted as, such as "failed"
	Decided     bool   // it was approved or rejected, which its first lines do not say
	Interrupted bool   // it was cut short, and may have done its work
}

func (p Entry) over() bool { return p.Tone == chat.Good || p.Decided }

func (p Entry) gist() string {
	const longest = 120
	if p.Decided {
		return p.Label
	}
	return chat.Clip(joined(" · ", slices.Concat(p.Lead[:min(len(p.Lead), 1)], p.Items[:min(len(p.Items), 1)])...), longest)
}

func (p Entry) trouble() bool { return p.Tone == chat.Bad || p.Tone == chat.Broken }

// Merged sums up many messages in one, critical first. It also returns all of them in full.
// name is what commands call the message, or empty if they cannot know it.
func Merged(pieces []Entry, name string, l locale.Language) (m chat.Message, full string) {
	pieces = slices.Clone(pieces)
	slices.SortStableFunc(pieces, func(a, b Entry) int {
		return cmp.Compare(urgency(b.Severity, b.over()), urgency(a.Severity, a.over()))
	})
	m = chat.Message{Language: l, Tone: worst(pieces), Title: l.Sprintf("%d alerts in one message", "%d 条告警已合并", len(pieces)), Lead: []string{totals(pieces, l)}}
	if m.Tone == chat.Good || m.Tone == chat.Neutral {
		m.Title = l.Sprintf("%d updates in one message", "%d 条消息已合并", len(pieces))
	}
	var all strings.Builder
	for i, p := range pieces {
		p.Mentions = nil
		all.WriteString(p.WithTypedButtons("").Cleaned().Plain() + "\n\n")
		if i < maxListed {
			m.Items = append(m.Items, joined(Colon(l), criticalMark(p.Severity, l)+p.Heading(), p.gist()))
		}
	}
	m.Omitted = len(pieces) - len(m.Items)
	m.Buttons = mergedButtons(pieces, name)
	return m, all.String()
}

// mergedButtons returns at most six buttons, which is as many as a WeCom card can have.
func mergedButtons(pieces []Entry, name string) []chat.Button {
	offered := map[chat.Verb]bool{}
	for _, p := range pieces {
		for _, b := range p.Buttons {
			offered[b.Verb] = true
		}
	}
	if len(offered) == 0 {
		return nil
	}
	var buttons []chat.Button
	if offered[chat.Rerun] && slices.ContainsFunc(pieces, Entry.trouble) {
		preview := slices.ContainsFunc(pieces, func(p Entry) bool { return p.Interrupted && !p.Decided })
		buttons = append(buttons, RerunListedButton(name, preview))
	}
	if offered[chat.Ack] && name != "" {
		buttons = append(buttons, chat.NewButton(chat.Ack, chat.OnMessage.Named(name)))
	}
	buttons = append(buttons, ownButtons(pieces)...)
	return append(buttons, statusButton)
}

// ownButtons returns each entry's first button, labelled with its target. If there are
// too many, it keeps those that are critical or wait for an approval.
func ownButtons(pieces []Entry) []chat.Button {
	const room = 3
	type action struct {
		verb chat.Verb
		name string
	}
	var all, urgent []chat.Button
	seen := map[action]bool{}
	for _, p := range pieces {
		if len(p.Buttons) == 0 || p.Buttons[0].Danger {
			continue
		}
		b := p.Buttons[0]
		if seen[action{b.Verb, b.Target.Name}] {
			continue
		}
		seen[action{b.Verb, b.Target.Name}] = true
		b.Primary = false
		if b.Target.Name != "" {
			b.Caption = locale.New("button:with_target", "label", b.Label(), "target", b.Target.Name)
		}
		all = append(all, b)
		if p.Severity == jobs.Critical || b.Verb == chat.Approve {
			urgent = append(urgent, b)
		}
	}
	if len(all) <= room {
		return all
	}
	return urgent[:min(len(urgent), room)]
}

func worst(pieces []Entry) chat.Tone {
	order := []chat.Tone{chat.Good, chat.Neutral, chat.Warn, chat.Broken, chat.Bad}
	return slices.MaxFunc(pieces, func(a, b Entry) int { return cmp.Compare(slices.Index(order, a.Tone), slices.Index(order, b.Tone)) }).Tone
}

func totals(pieces []Entry, l locale.Language) string {
	line, critical := tally(pieces, func(p Entry) string { return p.Label }, l), 0
	for _, p := range pieces {
		if p.Severity == jobs.Critical && !p.over() {
			critical++
		}
	}
	if critical > 0 {
		line += l.Sprintf(" (critical: %d)", "（其中严重 %d）", critical)
	}
	return line
}

// tally counts things by their labels: "3 failed | 1 passed".
func tally[T any](things []T, labelOf func(T) string, l locale.Language) string {
	var labels []string
	counts := map[string]int{}
	for _, thing := range things {
		label := labelOf(thing)
		if counts[label]++; counts[label] == 1 {
			labels = append(labels, label)
		}
	}
	for i, label := range labels {
		labels[i] = counted(counts[label], label, l)
	}
	return strings.Join(labels, " | ")
}

func counted(n int, label string, l locale.Language) string {
	return l.Sprintf("%[1]d %[2]s", "%[2]s %[1]d", n, label)
}
