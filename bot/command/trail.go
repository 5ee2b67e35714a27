package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// trail collects what a command adds to the audit log.
type trail struct {
	result   locale.Text    // empty if nothing was done or refused, as for a preview
	subjects []jobs.Profile // one for each project whose audit log gets the entry

	// A bulk action gets one entry for each job that it changed.
	changed []jobs.Profile
	counts  map[string]int // of the runs, alerts or messages that it changed, by the job's name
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

// count notes that a bulk action changes n runs, alerts or messages of a subject.
func (t *trail) count(subject jobs.Owned, n int) {
	p := subject.Profile()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	if t.counts[p.Name] == 0 {
		t.changed = append(t.changed, p)
	}
	t.counts[p.Name] += n
}

// bulkResult sets the result of a bulk action, in place of its answer. Each reader sees it followed
// by the jobs and the total that they may view, so the text itself must not name or count any.
func (t *trail) bulkResult(code locale.Code, args ...any) { t.result = locale.New(code, args...) }

// auditEntries returns the audit log's entries for a command that has finished.
func auditEntries(q *query) []jobs.AuditEntry {
	t := q.audit
	if t.result.IsZero() {
		return nil
	}
	text := func(line *syntax.Line) string { return chat.Clip(chat.OneLine(q.redact(line.Text())), 2*maxReason) }
	base := jobs.AuditEntry{
		At: q.view.Now, Who: q.sender(), Platform: q.req.Origin.Platform, Command: text(q.line),
		Refused: q.reply.Result.Refused(), Result: t.result,
	}
	subjects := t.subjects
	isBulk := !base.Refused && len(t.changed) > 0
	if isBulk {
		subjects = t.changed
	} else if base.Refused {
		base.Result = refusalForAuditors(q)
	}
	if len(subjects) == 0 {
		return []jobs.AuditEntry{base}
	}

	anonymous := q.line.Anonymous()
	anonymous.Unset(projectFlag, sourceFlag)
	mention := &jobs.Mention{Jobs: []string{t.named}, Without: locale.Verbatim(text(anonymous))}
	var entries []jobs.AuditEntry
	for _, subject := range subjects {
		entry := base
		entry.Job, entry.Project = subject.Name, subject.Project
		if isBulk {
			entry.Count = t.counts[subject.Name]
		}
		if t.named != "" && t.named != subject.Name {
			entry.Mention = mention
		}
		entries = append(entries, entry)
	}
	if isBulk && len(t.subjects) > 0 && t.counts[t.subjects[0].Name] == 0 {
		base.Job, base.Project = t.subjects[0].Name, t.subjects[0].Project
		base.Result = locale.New("cmd_action:audit_only_downstream", "job", base.Job)
		entries = append(entries, base)
	}
	return entries
}

// refusalForAuditors returns a refusal as the auditors of its projects may read it. The
// sender's own answer may name another project, or suggest one of the sender's jobs.
func refusalForAuditors(q *query) locale.Text {
	subjects := q.audit.subjects
	forbidden := q.reply.Result == chat.Forbidden
	switch {
	case len(subjects) > 1 && forbidden:
		return locale.New("cmd_target:no_right_in_one_project")
	case len(subjects) > 1:
		return locale.New("cmd_target:not_allowed_in_one_project")
	case len(subjects) == 1 && !forbidden && q.view.Graph.Job(subjects[0].Name) != nil && !q.view.SeesName(subjects[0].Name):
		return locale.New("cmd_target:no_job", "typed", subjects[0].Name)
	default:
		return q.audit.result
	}
}
