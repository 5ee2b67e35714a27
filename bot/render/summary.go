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

// Summary describes an attempt, with the buttons that apply to it. The job is nil once it has been
// removed from the config. The caller adds the mentions.
func Summary(job *jobs.Job, run jobs.Run, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: ToneOf(run), Title: Title(run.Job, run.Slot, l), Buttons: Buttons(job, run)}
	broken, reason := Broken(run.Rules), run.Reason
	if len(broken) > 0 && !broken[0].Problem.IsZero() && (run.State == jobs.NotPassed || run.State == jobs.Passed) {
		reason = locale.Text{} // it only counts the broken rules, as the totals do
		m.Summary = withColon(l, verdict(job, run, l), chat.OneLine(RuleProblem(broken[0]).In(l)))
	}
	cause, output := splitReason(reason.In(l))
	m.Lead = []string{withColon(l, verdict(job, run, l), cause)}
	if run.State == jobs.Waiting && run.Wait != jobs.ForSignal && cause != "" {
		m.Lead[0] = Capital(cause) // the pipeline's own reasons already say that the run waits
	}
	switch {
	case run.Stale == nil:
	case run.Stale.Job == "":
		m.Lead = append(m.Lead, l.Say("msg_run:stale_hidden"))
	default:
		m.Lead = append(m.Lead, l.Say("msg_run:stale", "run", RunTitle(run.Stale.Job, run.Stale.Slot)))
	}
	if len(run.Rules) > 0 {
		m.Lead = append(m.Lead, Count(run.Rules).In(l))
	}
	for i, rule := range broken {
		m.Items = append(m.Items, fmt.Sprintf("%d. %s", i+1, ruleLine(rule, reason.String(), l)))
		m.Numbered = true
	}
	m.Items = append(m.Items, output...)
	if run.Post != nil {
		m.Items = append(m.Items, JobPost(run, l).Items...)
	}
	m.Foot = Decisions(run, l)
	return m
}

// JobPost returns the message that a job made itself, such as a monitor's rows.
func JobPost(run jobs.Run, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Title: cmp.Or(chat.OneLine(run.Post.Title.In(l)), Title(run.Job, run.Slot, l))}
	for _, line := range run.Post.Lines {
		m.Items = append(m.Items, chat.OneLine(line.In(l)))
	}
	return m
}

// verdict distinguishes bad data from a check that could not run.
func verdict(job *jobs.Job, run jobs.Run, l locale.Language) string {
	checks := len(run.Rules) > 0 || job != nil && job.KindName == "check"
	switch {
	case run.State == jobs.Failed && checks:
		return l.Say("msg_run:could_not_check_failed")
	case run.State == jobs.Interrupted && checks:
		return l.Say("msg_run:could_not_check_interrupted")
	case run.State == jobs.Passed && len(Broken(run.Rules)) > 0:
		return l.Say("msg_run:passed_with_warnings")
	default:
		return Capital(StateName(run.State, l))
	}
}

// splitReason returns a reason's first line, and its last few lines, because a
// program says what went wrong at the end of its output.
func splitReason(reason string) (cause string, output []string) {
	lines := Lines(reason)
	if len(lines) == 0 {
		return "", nil
	}
	output = lines[1:]
	if len(output) > maxReasonLines {
		output = slices.Concat([]string{"…"}, output[len(output)-maxReasonLines:])
	}
	return lines[0], output
}

// Lines splits text from outside into clean lines of a bounded length, without the empty ones.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if clean := strings.TrimSpace(chat.OneLine(line)); clean != "" {
			lines = append(lines, chat.Clip(clean, maxLine))
		}
	}
	return lines
}

// Totals counts an attempt's rules. NotPassed includes the weak rules, and Failed includes the
// interrupted ones.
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

// In returns the totals as one line.
func (t Totals) In(l locale.Language) string {
	if t.Weak > 0 {
		return l.Say("msg_run:totals_with_weak", "passed", t.Passed, "not_passed", t.NotPassed, "weak", t.Weak, "failed", t.Failed)
	}
	return l.Say("msg_run:totals", "passed", t.Passed, "not_passed", t.NotPassed, "failed", t.Failed)
}

// Broken returns the rules that did not pass, with those that hold downstream jobs first,
// because a long list is cut from its end.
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

// Decisions lists who did what to the attempt.
func Decisions(run jobs.Run, l locale.Language) []string {
	var lines []string
	switch {
	case run.Asked != nil:
		lines = append(lines, chat.OneLine(l.Say("msg_run:attempt_asked", "attempt", run.Attempt, "who", run.Asked.By)))
	case run.Attempt > 1:
		lines = append(lines, l.Say("msg_run:attempt", "attempt", run.Attempt))
	}
	if d := run.StartApproved; d != nil {
		lines = append(lines, withReason(l.Say("msg_run:cleared_by", "who", d.By), d, l))
	}
	if d := run.Approved; d != nil {
		lines = append(lines, withReason(l.Say("msg_run:approved_by", "who", d.By), d, l))
	}
	if d := run.Rejected; d != nil {
		lines = append(lines, withReason(l.Say("msg_run:rejected_by", "who", d.By), d, l))
	}
	return lines
}

// withReason adds the reason that a person gave to the line about their decision.
func withReason(line string, d *jobs.Decision, l locale.Language) string {
	return chat.OneLine(withColon(l, line, chat.Clip(d.Reason, maxLine)))
}

// withColon joins a subject and what is said about it. Either may be empty.
func withColon(l locale.Language, subject, detail string) string {
	return joined(l.Say(locale.Colon), subject, detail)
}

// Capital returns the words with their first letter in upper case.
func Capital(words string) string {
	first, size := utf8.DecodeRuneInString(words)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + words[size:]
}

// joined is strings.Join without the empty parts.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }
