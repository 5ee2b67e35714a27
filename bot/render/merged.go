package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Piece is a message that goes as one line of a merged one.
type Piece struct {
	chat.Message
	Severity jobs.Severity
	Label    string // what it is counted as, such as "failed"
	Decided  bool   // it was approved or rejected, which its first lines do not say
	Doubtful bool   // it was cut short, and may have done its work
}

func (p Piece) over() bool { return p.Tone == chat.Good || p.Decided }

func (p Piece) gist() string {
	const longest = 120
	if p.Decided {
		return p.Label
	}
	return chat.Clip(joined(" · ", slices.Concat(p.Lead[:min(len(p.Lead), 1)], p.Items[:min(len(p.Items), 1)])...), longest)
}

func (p Piece) trouble() bool { return p.Tone == chat.Bad || p.Tone == chat.Broken }

// Merged sums up many messages in one, critical first. It also returns all of them in full.
// name is what commands call the message, or empty if they cannot know it.
func Merged(pieces []Piece, name string, l locale.Language) (m chat.Message, full string) {
	pieces = slices.Clone(pieces)
	slices.SortStableFunc(pieces, func(a, b Piece) int {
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
	m.Buttons = mergedButtons(pieces, name, l)
	return m, all.String()
}

// mergedButtons are at most the six that a WeCom card takes.
func mergedButtons(pieces []Piece, name string, l locale.Language) (buttons []chat.Button) {
	offers := func(command string) bool {
		return slices.ContainsFunc(pieces, func(p Piece) bool {
			return slices.ContainsFunc(p.Buttons, func(b chat.Button) bool { return strings.HasPrefix(b.Command, command) })
		})
	}
	if offers("rerun ") && slices.ContainsFunc(pieces, Piece.trouble) {
		preview := slices.ContainsFunc(pieces, func(p Piece) bool { return p.Doubtful && !p.Decided })
		buttons = append(buttons, RerunListedButton(name, preview, l))
	}
	if offers("ack ") && name != "" {
		buttons = append(buttons, AckListedButton(name, l))
	}
	if offers("") {
		buttons = append(append(buttons, ownButtons(pieces)...), statusButton(l))
	}
	return buttons
}

// RerunListedButton reruns the failed attempts that a merged message lists: at one tap,
// or after a preview. Without the message's name it previews all that failed.
func RerunListedButton(name string, preview bool, l locale.Language) chat.Button {
	b := chat.Button{Label: l.Sprintf("Rerun all", "全部重跑"), Command: "rerun --message " + name, Primary: true}
	if name == "" {
		b.Command = "rerun --failed"
	} else if !preview {
		b.Command += " --yes"
	}
	return b
}

// AckListedButton stops the escalation of all that a message lists.
func AckListedButton(name string, l locale.Language) chat.Button {
	return chat.Button{Label: l.Sprintf("Ack all", "全部确认"), Command: "ack --message " + name}
}

// ownButtons returns each piece's first button, labelled with what it acts on. Of many,
// it keeps those of what is critical or waits for a person's leave.
func ownButtons(pieces []Piece) []chat.Button {
	const room = 3
	var all, pressing []chat.Button
	labels := map[string]bool{}
	for _, p := range pieces {
		if len(p.Buttons) == 0 || p.Buttons[0].Danger {
			continue
		}
		command, rest, _ := strings.Cut(p.Buttons[0].Command, " ")
		target, _, _ := strings.Cut(rest, " ")
		b := chat.Button{Label: joined(" ", p.Buttons[0].Label, Unword(target)), Command: p.Buttons[0].Command}
		if labels[b.Label] {
			continue
		}
		if labels[b.Label], all = true, append(all, b); p.Severity == jobs.Critical || command == "approve" {
			pressing = append(pressing, b)
		}
	}
	if len(all) <= room {
		return all
	}
	return pressing[:min(len(pressing), room)]
}

func worst(pieces []Piece) chat.Tone {
	order := []chat.Tone{chat.Good, chat.Neutral, chat.Warn, chat.Broken, chat.Bad}
	return slices.MaxFunc(pieces, func(a, b Piece) int { return cmp.Compare(slices.Index(order, a.Tone), slices.Index(order, b.Tone)) }).Tone
}

func totals(pieces []Piece, l locale.Language) string {
	line, critical := tally(pieces, func(p Piece) string { return p.Label }, l), 0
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
