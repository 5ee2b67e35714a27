package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// rights decides whether the sender may use one command. It notes the subject of a refusal for the audit log.
type rights struct {
	*view.Access
	spec  *spec
	audit *trail
}

// to returns the sender's rights to another command.
func (r rights) to(other *spec) rights {
	r.spec = other
	return r
}

// may reports whether the sender may use the command on a job, a schema or an alert.
func (r rights) may(subject jobs.Owned) bool {
	return r.spec.who == viewers || r.spec.who == owners && r.Owns(subject) || r.Granted(r.spec.Name, subject.Profile().Project)
}

// require notes the command's subject for the audit log, and refuses unless the sender may use the command on it.
func (r rights) require(subject jobs.Owned) error {
	r.audit.about(subject)
	if r.may(subject) {
		return nil
	}
	return r.refuse(subject)
}

// check is for a job or schema that the command reaches without naming it. If the sender
// lacks the right and may not view it either, the refusal does not name its project.
func (r rights) check(subject jobs.Owned) error {
	switch {
	case r.may(subject):
		return nil
	case r.Sees(subject):
		return r.refuse(subject)
	}
	r.audit.about(subject)
	return forbidden("cmd_target:no_right_in_hidden_project", "command", r.spec.Name)
}

// requireAnywhere refuses a sender who has the command's right in no project.
func (r rights) requireAnywhere() error {
	if r.Admin || r.Grants.Anywhere(r.Person, r.spec.Name) {
		return nil
	}
	return r.refusal(jobs.Profile{}, r.Person != "")
}

// refuse returns the refusal for a subject on which the sender lacks the right.
func (r rights) refuse(subject jobs.Owned) error {
	r.audit.about(subject)
	return r.refusal(subject.Profile(), r.Sees(subject))
}

// refusal tells the sender whom to ask, with the owners first. Only the audit log gets the line of config that would grant the right.
func (r rights) refusal(subject jobs.Profile, nameHolders bool) error {
	command := r.spec.Name
	holders := r.Grants.Holders(command, subject.Project)
	if r.spec.who == owners {
		holders = slices.Concat(subject.Owners, slices.DeleteFunc(holders, func(name string) bool { return slices.Contains(subject.Owners, name) }))
	}
	if !nameHolders {
		holders = nil
	}
	return &refusal{
		result:   chat.Forbidden,
		text:     locale.New("cmd_target:no_right", "command", command, "project", subject.Project, "person", r.Person, "holders", render.FirstNames(holders)),
		forAudit: locale.New("cmd_target:missing_grant", "command", command, "project", subject.Project, "person", r.Person),
	}
}
