package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// trail collects what a command adds to the audit log.
type trail struct {
	result   locale.Text    // empty if nothing was done or refused, as for a preview
	subjects []jobs.Profile // one for each project whose audit log gets the entry

	// A bulk action gets one entry for each job that it changed.
	changed []jobs.Profile
	counts  map[string]int // of the runs, alerts or messages that it changed, by the job's name
	// bulkResult replaces result in those entries. Each reader sees it followed by the jobs
	// and the total that they may view, so the text itself must not name or count any.
	bulkResult locale.Text
	// named is the job or schema that the command's words identify. Readers who may not view it get the command without them.
	named string
}

// about notes a job, schema or alert that the command is for.
func (t *trail) about(subject jobs.Owned) {
	p := subject.Profile()
	if !slices.ContainsFunc(t.subjects, func(other jobs.Profile) bool { return other.Project == p.Project }) {
		t.subjects = append(t.subjects, p)
	}
}

// count notes that a bulk action has changed n runs, alerts or messages of a subject.
func (t *trail) count(subject jobs.Owned, n int) {
	p := subject.Profile()
	if t.counts[p.Name] == 0 {
		t.changed = append(t.changed, p)
	}
	t.counts[p.Name] += n
}

func (t *trail) countRuns(targets []flow.Target) {
	for _, target := range targets {
		t.count(target.Job, 1)
	}
}

// auditEntries returns the audit log's entries for a command that has finished.
func auditEntries(q *query) (entries []jobs.AuditEntry) {
	t := q.audit
	if t.result.IsZero() {
		return nil
	}
	clean := func(command string) string { return chat.Clip(chat.OneLine(q.reply.redact(command)), 2*maxReason) }
	base := jobs.AuditEntry{
		At: q.view.Now, Who: q.sender, Platform: q.req.Origin.Platform, Command: clean(q.line.Text()),
		Refused: q.reply.Result.Refused(), Result: t.result,
	}
	mention := &jobs.Mention{Jobs: []string{t.named}, Without: locale.Verbatim(clean(q.line.Anonymous().Text(projectFlag, sourceFlag)))}
	add := func(result locale.Text, subjects ...jobs.Profile) {
		for _, subject := range subjects {
			entry := base
			entry.Job, entry.Project = subject.Name, subject.Project
			entry.Result = result
			entry.Count = t.counts[subject.Name]
			if t.named != "" && t.named != subject.Name {
				entry.Mention = mention
			}
			entries = append(entries, entry)
		}
	}
	switch {
	case t.changed != nil:
		add(t.bulkResult, t.changed...)
		if t.subjects != nil && t.counts[t.subjects[0].Name] == 0 {
			add(locale.New("cmd_action:audit_only_downstream", "job", t.subjects[0].Name), t.subjects[0])
		}
	case t.subjects == nil:
		return []jobs.AuditEntry{base}
	case base.Refused:
		add(refusalForAuditors(q), t.subjects...)
	default:
		add(t.result, t.subjects...)
	}
	return entries
}

// refusalForAuditors returns a refusal as the auditors of its projects may read it. The
// sender's own answer may name another project, or suggest one of the sender's jobs.
func refusalForAuditors(q *query) locale.Text {
	several := len(q.audit.subjects) > 1
	name := q.audit.subjects[0].Name
	lacksRight := q.reply.Result == chat.Forbidden
	switch {
	case several && lacksRight:
		return locale.New("cmd_target:no_right_in_one_project")
	case several:
		return locale.New("cmd_target:not_allowed_in_one_project")
	case !lacksRight && q.view.Graph.Job(name) != nil && !q.view.SeesName(name):
		return locale.New("cmd_target:no_job", "typed", name)
	default:
		return q.audit.result
	}
}
