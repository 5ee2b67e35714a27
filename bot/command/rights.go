package command

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// rights decides whether the sender may use one command. It notes the subject of a refusal for the audit log.
type rights struct {
	access *view.Access
	spec   *spec
	audit  *trail
}

// to returns the sender's rights to another command.
func (r rights) to(other *spec) rights {
	r.spec = other
	return r
}

// may reports whether the sender may use the command on a job, a schema or an alert.
func (r rights) may(subject jobs.Owned) bool {
	if r.spec.who == viewers || r.spec.who == owners && r.access.Owns(subject) {
		return true
	}
	return r.access.Granted(r.spec.Name, subject.Profile().Project)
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
	case r.access.Sees(subject):
		return r.refuse(subject)
	}
	r.audit.about(subject)
	return reply.Forbidden("cmd_target:no_right_in_hidden_project", "command", r.spec.Name)
}

// requireAnywhere refuses a sender who has the command's right in no project.
func (r rights) requireAnywhere() error {
	if r.access.Admin || r.access.Grants.Anywhere(r.access.Person, r.spec.Name) {
		return nil
	}
	return r.refusal(jobs.Profile{}, r.access.Person != "")
}

// refuse returns the refusal for a subject on which the sender lacks the right.
func (r rights) refuse(subject jobs.Owned) error {
	r.audit.about(subject)
	return r.refusal(subject.Profile(), r.access.Sees(subject))
}

// refusal tells the sender whom to ask. Only the audit log gets the line of config that would grant the right.
func (r rights) refusal(subject jobs.Profile, nameHolders bool) error {
	command := r.spec.Name
	lack := locale.New("cmd_target:no_right", "command", command)
	grant := fmt.Sprintf("who: [%s], can: [%s]", cmp.Or(r.access.Person, "NAME"), command)
	if subject.Project != "" {
		lack = locale.New("cmd_target:no_right_in_project", "command", command, "project", subject.Project)
		grant += ", projects: [" + subject.Project + "]"
	}

	advice := locale.New("cmd_target:ask_admin")
	if holders := r.holders(subject); nameHolders && len(holders) > 0 {
		advice = locale.New("cmd_target:ask_holders", "people", someNames(holders))
	}
	var unknown locale.Text
	if r.access.Person == "" {
		unknown = locale.New("cmd_target:unknown_sender")
	}
	return &reply.Refusal{
		Result:   chat.Forbidden,
		Text:     locale.Join(locale.Sentences, lack, advice, unknown),
		ForAudit: locale.New("cmd_target:missing_grant", "refusal", lack, "grant", "{"+grant+"}"),
	}
}

// holders returns the people who may use the command on a subject, with its owners first.
func (r rights) holders(subject jobs.Profile) []string {
	granted := r.access.Grants.Holders(r.spec.Name, subject.Project)
	if r.spec.who != owners {
		return granted
	}
	return slices.Concat(subject.Owners, slices.DeleteFunc(granted, func(name string) bool { return slices.Contains(subject.Owners, name) }))
}
