package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	maxLine        = 600 // characters of one error or line of output
	maxReasonLines = 15
)

// Summary says how an attempt stands, with the buttons that fit. The job is nil once
// it has left the config. Mentions are the caller's to add.
func Summary(job *jobs.Job, run jobs.Run, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: ToneOf(run), Title: Title(run.Job, run.Slot, l), Buttons: Buttons(job, run)}
	cause, output := splitReason(run.Reason.In(l))
	m.Lead = []string{joined(Colon(l), verdict(job, run, l), cause)}
	if run.State == jobs.Waiting && strings.HasPrefix(run.Reason.String(), "waiting ") {
		m.Lead[0] = Capital(cause)
	}
	if run.Stale != nil {
		m.Lead = append(m.Lead, staleLine(*run.Stale, l))
	}
	if len(run.Rules) > 0 {
		m.Lead = append(m.Lead, Count(run.Rules).In(l))
	}
	for _, rule := range Broken(run.Rules) {
		m.Items = append(m.Items, ruleLine(rule, run.Reason.String(), l))
	}
	m.Items = append(m.Items, output...)
	if run.Post != nil {
		m.Items = append(m.Items, JobPost(run, l).Items...)
	}
	m.Foot = decisions(run, l)
	return m
}

func staleLine(stale jobs.Staleness, l locale.Language) string {
	if stale.Job == "" {
		return l.Sprintf("Stale: an upstream run was run again afterwards, and is not released.", "已过时：某个上游运行此后被重跑，且尚未放行。")
	}
	return l.Sprintf("Stale: %s was run again afterwards, and is not released.", "已过时：上游 %s 此后被重跑，且尚未放行。", Title(stale.Job, stale.Slot, l))
}

// JobPost is the message that a job made itself, such as a monitor's rows.
func JobPost(run jobs.Run, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Title: cmp.Or(chat.OneLine(run.Post.Title.In(l)), Title(run.Job, run.Slot, l))}
	for _, line := range run.Post.Lines {
		m.Items = append(m.Items, chat.OneLine(line.In(l)))
	}
	return m
}

// verdict keeps bad data apart from a job that could not tell.
func verdict(job *jobs.Job, run jobs.Run, l locale.Language) string {
	checks := len(run.Rules) > 0 || job != nil && job.KindName == "check"
	switch {
	case run.State == jobs.Failed && checks:
		return l.Sprintf("Failed, could not check", "执行失败，未能完成检测")
	case run.State == jobs.Interrupted && checks:
		return l.Sprintf("Interrupted, could not check", "已中断，未能完成检测")
	case run.State == jobs.Passed && len(Broken(run.Rules)) > 0:
		return l.Sprintf("Passed with warnings, nothing is held back", "通过，但有警告，不阻塞下游")
	default:
		return Capital(StateName(run.State, l))
	}
}

// splitReason returns a reason's first line, and the last of its others: a
// program says what went wrong at the end of its output.
func splitReason(reason string) (cause string, output []string) {
	lines := Lines(reason)
	if len(lines) == 0 {
		return "", nil
	}
	if output = lines[1:]; len(output) > maxReasonLines {
		output = slices.Concat([]string{"…"}, output[len(output)-maxReasonLines:])
	}
	return lines[0], output
}

// Lines splits text from outside into clean lines of a bounded length, without the empty ones.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(chat.OneLine(line)); line != "" {
			lines = append(lines, chat.Clip(line, maxLine))
		}
	}
	return lines
}

// Totals counts an attempt's rules. NotPassed includes the Weak, and Failed the interrupted.
type Totals struct{ Passed, NotPassed, Failed, Weak int }

// Count totals the rules.
func Count(rules []jobs.RuleResult) Totals {
	var t Totals
	for _, rule := range rules {
		switch rule.State {
		case jobs.RulePass:
			t.Passed++
		case jobs.RuleWeakNotPass:
			t.Weak++
			t.NotPassed++
		case jobs.RuleNotPass:
			t.NotPassed++
		default:
			t.Failed++
		}
	}
	return t
}

// In words the totals.
func (t Totals) In(l locale.Language) string {
	line := l.Sprintf("%d passed | %d not passed | %d failed", "通过 %d | 不通过 %d | 失败 %d", t.Passed, t.NotPassed, t.Failed)
	if t.Weak > 0 {
		line += l.Sprintf(" (weak: %d)", "（其中弱规则 %d）", t.Weak)
	}
	return line
}

// Broken returns the rules that did not pass, those that hold the data back first,
// since a long list is cut from its end.
func Broken(rules []jobs.RuleResult) []jobs.RuleResult {
	rank := func(r jobs.RuleResult) int {
		switch {
		case r.State == jobs.RuleNotPass:
			return 0
		case r.State == jobs.RuleWeakNotPass || r.Weak:
			return 2
		default:
			return 1
		}
	}
	var broken []jobs.RuleResult
	for _, rule := range rules {
		if rule.State != jobs.RulePass {
			broken = append(broken, rule)
		}
	}
	slices.SortStableFunc(broken, func(a, b jobs.RuleResult) int { return cmp.Compare(rank(a), rank(b)) })
	return broken
}

// decisions says who did what to the attempt.
func decisions(run jobs.Run, l locale.Language) []string {
	var lines []string
	switch {
	case run.Asked != nil:
		lines = append(lines, chat.OneLine(l.Sprintf("Attempt %d, asked for by %s", "第 %d 次尝试，由 %s 发起", run.Attempt, run.Asked.By)))
	case run.Attempt > 1:
		lines = append(lines, l.Sprintf("Attempt %d", "第 %d 次尝试", run.Attempt))
	}
	if run.Cleared != nil {
		lines = append(lines, decided(l.Sprintf("Allowed to start by %s", "已由 %s 批准执行", run.Cleared.By), run.Cleared, l))
	}
	if run.Approved != nil {
		lines = append(lines, decided(l.Sprintf("Approved by %s", "已由 %s 放行", run.Approved.By), run.Approved, l))
	}
	if run.Rejected != nil {
		lines = append(lines, decided(l.Sprintf("Rejected by %s", "已由 %s 驳回", run.Rejected.By), run.Rejected, l))
	}
	return lines
}

// decided adds a decision's reason to the words that say what it was.
func decided(what string, d *jobs.Decision, l locale.Language) string {
	return chat.OneLine(joined(Colon(l), what, chat.Clip(d.Reason, maxLine)))
}

// Colon stands between a thing and what is said of it.
func Colon(l locale.Language) string { return l.Sprintf(": ", "：") }

// Capital makes words fit to start a line.
func Capital(words string) string {
	first, size := utf8.DecodeRuneInString(words)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + words[size:]
}

// Plural counts things: "1 run", "2 runs", or the Chinese wording, which takes a %d.
func Plural(n int, noun, zh string) locale.Text {
	if n != 1 {
		noun += "s"
	}
	return locale.Pair(fmt.Sprint(n, " ", noun), fmt.Sprintf(zh, n))
}

// joined is strings.Join without the empty parts.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }
