package runner

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
)

// mask removes secrets and personal data from every text that a kind returned. Step and Cancel
// always call it, so no kind can skip it.
func (r Runner) mask(out jobs.Outcome) jobs.Outcome {
	exit := mask.NewExit(r.Redact)
	out.Reason = out.Reason.Map(exit.Text)
	out.Fault = jobs.Fault(exit.Text(string(out.Fault)))
	out.Log = maskAll(out.Log, exit.Text)
	maskData := exit.Text
	if out.MaskedByColumn {
		maskData = exit.RedactOnly
	}
	out.Rules = slices.Clone(out.Rules)
	for i := range out.Rules {
		rule := &out.Rules[i]
		rule.Error = exit.Text(rule.Error)
		rule.Fault = jobs.Fault(exit.Text(string(rule.Fault)))
		for _, text := range []*string{&rule.Table, &rule.Target, &rule.Value} {
			*text = maskData(*text)
		}
		for _, text := range []*locale.Text{&rule.Name, &rule.Problem, &rule.Note, &rule.Cluster} {
			*text = text.Map(maskData)
		}
	}
	if post := out.Post; post != nil {
		out.Post = &jobs.Post{Title: post.Title.Map(maskData), Lines: maskAll(post.Lines, maskData), Files: post.Files}
	}
	return out
}

func maskAll(texts []locale.Text, mask func(string) string) []locale.Text {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = text.Map(mask)
	}
	return texts
}
