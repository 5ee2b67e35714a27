package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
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
	m := chat.Message{Language: l, Tone: ToneOf(run), Title: Title(run.Job, run.Slot, l), Buttons: Buttons(job, run, l)}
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
		m.Items = append(m.Items, Posted(run, l).Items...)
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

// Posted is the message that a job made itself, such as a monitor's rows.
func Posted(run jobs.Run, l locale.Language) chat.Message {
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
		return Capital(StateWord(run.State, l))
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

func ruleLine(r jobs.RuleResult, reason string, l locale.Language) string {
	const maxTarget = 80 // a target may be a whole query
	name, target := r.Name, chat.Clip(squeezed(r.Target), maxTarget)
	if r.Target == r.Name {
		target = ""
	}
	if r.Weak || r.State == jobs.RuleWeakNotPass {
		name += l.Sprintf(" (weak)", "（弱规则）")
	}
	var finished string
	if !r.Finished.IsZero() {
		finished = r.Finished.Format(time.TimeOnly)
	}
	return chat.OneLine(joined(" · ", r.Table, target, name+Colon(l)+finding(r, reason, l), finished))
}

// Finding says what a rule that did not pass found.
func Finding(r jobs.RuleResult, l locale.Language) string { return finding(r, "", l) }

// finding says what a broken rule found. An error that the run's reason gives is not repeated.
func finding(r jobs.RuleResult, reason string, l locale.Language) string {
	problem := chat.Clip(squeezed(jobs.WithCause(r.Note, r.Error).In(l)), maxLine)
	if strings.Contains(reason, r.Error) {
		problem = ""
	}
	switch r.State {
	case jobs.RuleFailed:
		return joined(Colon(l), l.Sprintf("could not be checked", "未能检测"), problem)
	case jobs.RuleInterrupt:
		return joined(Colon(l), StateWord(jobs.Interrupted, l), problem)
	}
	var counts, value, cut string
	switch {
	case r.Bad > 0 && r.Checked >= r.Bad && (r.Value == "" || r.Checked > 1):
		counts = l.Sprintf("%d of %d bad", "异常 %d / 共 %d", r.Bad, r.Checked)
	case r.Bad > 0 && r.Value == "":
		counts = l.Sprintf("%d bad", "异常 %d", r.Bad)
	}
	if r.Value != "" && !strings.Contains(r.Note.In(l), r.Value) {
		value = l.Sprintf("value %s", "值为 %s", chat.Clip(r.Value, maxLine))
	}
	if r.File != "" && 0 < r.FileRows && r.FileRows < r.Bad {
		cut = l.Sprintf("the file holds the first %d", "文件仅含前 %d 行", r.FileRows)
	}
	return cmp.Or(joined(l.Sprintf("; ", "；"), counts, value, r.Note.In(l), r.Cluster.In(l), cut, problem), StateWord(jobs.NotPassed, l))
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
