package runner

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
)

// exit passes every text that a kind returned through the one exit for data. It is the
// only way out of Step and Cancel, so no kind can skip it.
func (r Runner) exit(out jobs.Outcome) jobs.Outcome {
	exit := mask.NewExit(r.Redact)
	out.Reason = out.Reason.Map(exit.Text)
	out.Fault = jobs.Fault(exit.Text(string(out.Fault)))
	out.Log = slices.Clone(out.Log)
	for i, line := range out.Log {
		out.Log[i] = line.Map(exit.Text)
	}
	pass := exit.Text
	if out.MaskedByColumn {
		pass = exit.RedactOnly
	}
	out.Rules = slices.Clone(out.Rules)
	for i, rule := range out.Rules {
		rule.Error = exit.Text(rule.Error)
		rule.Fault = jobs.Fault(exit.Text(string(rule.Fault)))
		out.Rules[i] = exitRule(pass, rule)
	}
	if out.Post != nil {
		out.Post = exitPost(pass, *out.Post)
	}
	return out
}

func exitRule(pass func(string) string, rule jobs.RuleResult) jobs.RuleResult {
	for _, text := range []*string{&rule.Table, &rule.Target, &rule.Value} {
		*text = pass(*text)
	}
	for _, text := range []*locale.Text{&rule.Name, &rule.Problem, &rule.Note, &rule.Cluster} {
		*text = text.Map(pass)
	}
	return rule
}

func exitPost(pass func(string) string, post jobs.Post) *jobs.Post {
	post.Title = post.Title.Map(pass)
	post.Lines = slices.Clone(post.Lines)
	for i, line := range post.Lines {
		post.Lines[i] = line.Map(pass)
	}
	return &post
}
