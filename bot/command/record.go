package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// trail is what a command leaves for the audit log.
type trail struct {
	outcome  locale.Text    // empty when nothing was done or refused
	subjects []jobs.Profile // one for each project in whose audit log a refusal belongs

	// A bulk action has an entry for each job that it touched.
	touched []jobs.Profile
	perJob  map[string]int // how much of each, by its name
	origin  jobs.Owned     // the job that the command's words point to, if they point to one
}

// about notes a job that the command is for.
func (c *call) about(subject jobs.Owned) {
	job := subject.Profile()
	if !slices.ContainsFunc(c.subjects, func(other jobs.Profile) bool { return other.Project == job.Project }) {
		c.subjects = append(c.subjects, job)
	}
}

// touch notes one run, alert or message of a job that a bulk action changes.
func (c *call) touch(subject jobs.Owned) {
	job := subject.Profile()
	if c.perJob == nil {
		c.perJob = map[string]int{}
	}
	if c.perJob[job.Name] == 0 {
		c.touched = append(c.touched, job)
	}
	c.perJob[job.Name]++
}

// auditAs words a bulk action for the audit log, in place of its answer. The text is followed
// by the jobs and the total that each reader may see, so it must name and count nothing itself.
func (c *call) auditAs(en, zh string, args ...any) { c.outcome = locale.Textf(en, zh, args...) }

// auditEntries returns the command's entries for the audit log.
func (c *call) auditEntries() (entries []jobs.AuditEntry) {
	if c.outcome.IsZero() {
		return nil // a preview
	}
	entry := jobs.AuditEntry{
		At: c.Now, Who: c.who(), Platform: c.req.Origin.Platform, Command: c.forAudit(c.parsed),
		Refused: c.reply.Result.Refused(), Result: c.outcome,
	}
	subjects := c.subjects
	if entry.Refused {
		entry.Result = c.refusalForAudit()
	} else if len(c.touched) > 0 {
		subjects = c.touched
	}
	if len(subjects) == 0 {
		return []jobs.AuditEntry{entry}
	}
	mention := c.originMention()
	for _, job := range subjects {
		part := entry
		part.Job, part.Project = job.Name, job.Project
		if !entry.Refused {
			part.Count = c.perJob[job.Name]
		}
		if mention != nil && job.Name != c.origin.Profile().Name {
			part.Mention = mention
		}
		entries = append(entries, part)
	}
	if len(c.touched) > 0 && !entry.Refused && len(c.subjects) > 0 && c.perJob[c.subjects[0].Name] == 0 {
		entry.Job, entry.Project = c.subjects[0].Name, c.subjects[0].Project
		entry.Result = locale.Textf("It changed only runs downstream of %s.", "仅更改了 %s 下游的运行。", entry.Job)
		entries = append(entries, entry)
	}
	return entries
}

func (c *call) forAudit(p parsed) string {
	return chat.Clip(chat.OneLine(c.redact(p.typed())), 2*maxReason)
}

// refusalForAudit returns the refusal as the auditors of its projects may read it. The sender's
// own answer may name another project, or suggest one of their jobs.
func (c *call) refusalForAudit() locale.Text {
	switch {
	case len(c.subjects) > 1 && c.reply.Result == chat.Forbidden:
		return locale.Textf("You lack the right in one of the projects that it reaches.", "你在该命令涉及的某个项目中没有权限。")
	case len(c.subjects) > 1:
		return locale.Textf("A job in one of the projects that it reaches does not allow it.", "该命令涉及的某个项目中有任务不允许此操作。")
	case len(c.subjects) == 1 && c.reply.Result != chat.Forbidden && !c.SeesName(c.subjects[0].Name) && c.Graph.Job(c.subjects[0].Name) != nil:
		return locale.Textf("There is no job %q that you may look at.", "没有你可查看的任务 %q。", c.subjects[0].Name)
	default:
		return c.outcome
	}
}

// originMention returns the command as it reads to someone who may not look at the job that it
// began at: without that job's name, project and source, or the reason given about it.
func (c *call) originMention() *jobs.Mention {
	if c.origin == nil {
		return nil
	}
	p := parsed{spec: c.spec, args: slices.Clone(c.args), flags: map[*flag]string{}}
	for f, value := range c.flags {
		if f != projectFlag && f != sourceFlag {
			p.flags[f] = value
		}
	}
	if p.arg(0) != "" {
		p.args[0] = word{raw: "…", text: "…"}
		if p.spec.args == anyText {
			p.args = p.args[:1]
		}
	}
	return &jobs.Mention{Jobs: []string{c.origin.Profile().Name}, Without: locale.Verbatim(c.forAudit(p))}
}
