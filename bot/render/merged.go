package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Entry is a message that becomes one line of a merged message.
type Entry struct {
	chat.Message
	Severity    jobs.Severity
	Label       string // what it is counted as, such as "failed"
	Decided     bool   // it was approved or rejected, which its first lines do not say
	Interrupted bool   // it was cut short, and may have done its work
}

func (e Entry) resolved() bool { return e.Tone == chat.Good || e.Decided }

func (e Entry) isFailure() bool { return e.Tone == chat.Bad || e.Tone == chat.Broken }

func (e Entry) row() row {
	const longest = 120
	gist := e.Label
	if !e.Decided {
		firstLines := slices.Concat(e.Lead[:min(len(e.Lead), 1)], e.Items[:min(len(e.Items), 1)])
		gist = chat.Clip(cmp.Or(e.Summary, joined(" · ", firstLines...)), longest)
	}
	return row{text: withColon(e.Language, e.Heading(), gist), severity: e.Severity, resolved: e.resolved()}
}

// Merged sums up many messages in one, with the critical ones first. It also returns the full text of
// them all. name is how commands refer to the merged message, and is empty if they cannot.
func Merged(entries []Entry, name string, l locale.Language) (m chat.Message, full string) {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Compare(urgency(b.Severity, b.resolved()), urgency(a.Severity, a.resolved()))
	})
	m = chat.Message{Language: l, Tone: worstTone(entries), Title: l.Say("msg_group:merged_alerts", "alerts", len(entries))}
	if m.Tone == chat.Good || m.Tone == chat.Neutral {
		m.Title = l.Say("msg_group:merged_updates", "updates", len(entries))
	}
	var all strings.Builder
	var rows []row
	critical := 0
	for _, e := range entries {
		e.Mentions = nil
		all.WriteString(e.WithTypedButtons("").Cleaned().Plain() + "\n\n")
		rows = append(rows, e.row())
		if e.Severity == jobs.Critical && !e.resolved() {
			critical++
		}
	}
	counts := tally(entries, func(e Entry) string { return e.Label }, l)
	if critical > 0 {
		counts = l.Say("msg_group:with_critical", "counts", counts, "critical", critical)
	}
	m.Lead = []string{counts}
	listRows(&m, rows)
	m.Buttons = mergedButtons(entries, name)
	return m, all.String()
}

// mergedButtons returns at most six buttons, which is as many as a WeCom card can have.
func mergedButtons(entries []Entry, name string) []chat.Button {
	offered := map[chat.Verb]bool{}
	for _, e := range entries {
		for _, b := range e.Buttons {
			offered[b.Verb] = true
		}
	}
	if len(offered) == 0 {
		return nil
	}
	var buttons []chat.Button
	if offered[chat.Rerun] && slices.ContainsFunc(entries, Entry.isFailure) {
		preview := slices.ContainsFunc(entries, func(e Entry) bool { return e.Interrupted && !e.Decided })
		buttons = append(buttons, RerunListedButton(name, preview))
	}
	if offered[chat.Ack] && name != "" {
		buttons = append(buttons, chat.NewButton(chat.Ack, chat.OnMessage.Named(name)))
	}
	buttons = append(buttons, ownButtons(entries)...)
	return append(buttons, statusButton)
}

// ownButtons returns each entry's first button, labelled with its target. If there are
// too many, it keeps those that are critical or wait for an approval.
func ownButtons(entries []Entry) []chat.Button {
	const room = 3
	type action struct {
		verb chat.Verb
		name string
	}
	var all, urgent []chat.Button
	seen := map[action]bool{}
	for _, e := range entries {
		if len(e.Buttons) == 0 || e.Buttons[0].Danger {
			continue
		}
		b := e.Buttons[0]
		if seen[action{b.Verb, b.Target.Name}] {
			continue
		}
		seen[action{b.Verb, b.Target.Name}] = true
		b.Primary = false
		if b.Target.Name != "" {
			b.Caption = locale.New("button:with_target", "label", b.Label(), "target", b.Target.Name)
		}
		all = append(all, b)
		if e.Severity == jobs.Critical || b.Verb == chat.Approve {
			urgent = append(urgent, b)
		}
	}
	if len(all) <= room {
		return all
	}
	return urgent[:min(len(urgent), room)]
}

func worstTone(entries []Entry) chat.Tone {
	order := []chat.Tone{chat.Good, chat.Neutral, chat.Warn, chat.Broken, chat.Bad}
	return slices.MaxFunc(entries, func(a, b Entry) int { return cmp.Compare(slices.Index(order, a.Tone), slices.Index(order, b.Tone)) }).Tone
}
