package runner

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/mask"
)

// exit passes every text that a kind returned through the one exit for data. It is the
// only way out of Step and Cancel, so no kind can skip it.
func (r Runner) exit(out jobs.Outcome) jobs.Outcome {
	exit := mask.NewExit(r.Redact)
	out.Reason = out.Reason.Map(exit.Text)
	out.Log = slices.Clone(out.Log)
	for i, line := range out.Log {
		out.Log[i] = exit.Text(line)
	}
	out.Rules = slices.Clone(out.Rules)
	for i, rule := range out.Rules {
		out.Rules[i] = exitRule(exit, rule)
	}
	if out.Post != nil {
		out.Post = exitPost(exit, *out.Post)
	}
	return out
}

func passFor(exit mask.Exit, cleared bool) func(string) string {
	if cleared {
		return exit.Cleared
	}
	return exit.Text
}

func exitRule(exit mask.Exit, rule jobs.RuleResult) jobs.RuleResult {
	pass := passFor(exit, rule.Cleared)
	for _, text := range []*string{&rule.Name, &rule.Table, &rule.Target, &rule.Value} {
		*text = pass(*text)
	}
	rule.Note = rule.Note.Map(pass)
	rule.Cluster = rule.Cluster.Map(pass)
	rule.Error = exit.Text(rule.Error)
	rule.Cleared = false
	return rule
}

func exitPost(exit mask.Exit, post jobs.Post) *jobs.Post {
	pass := passFor(exit, post.Cleared)
	post.Title = post.Title.Map(pass)
	post.Lines = slices.Clone(post.Lines)
	for i, line := range post.Lines {
		post.Lines[i] = line.Map(pass)
	}
	post.Cleared = false
	return &post
}
