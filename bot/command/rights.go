package command

import (
	"cmp"
	"fmt"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// may reports whether the sender has the right to a command on a job.
func (c *call) may(s *spec, job jobs.Owned) bool {
	return s.who == viewers || s.who == owners && c.Owns(job) || c.Granted(s.name, job.Profile().Project)
}

// require refuses unless the sender has the right to a command on a job.
func (c *call) require(s *spec, job jobs.Owned) error {
	if c.may(s, job) {
		return nil
	}
	return c.forbid(s, job.Profile().Project)
}

// requireWithoutNaming is require for a job that the sender may not be allowed to look at, and
// whose project the refusal must then leave out.
func (c *call) requireWithoutNaming(s *spec, job jobs.Owned) error {
	if c.may(s, job) || c.Sees(job) || c.flags[projectFlag] == job.Profile().Project {
		return c.require(s, job)
	}
	return &refusal{chat.Forbidden, locale.Textf("You lack the %s right in a project that this concerns, and that you may not look at here.",
		"该操作涉及你在此无权查看的项目，而你没有该项目的 %s 权限。", s.name)}
}

// forbid says which grant is missing. The project may be empty.
func (c *call) forbid(s *spec, project string) error {
	grant := fmt.Sprintf("{who: [%s], can: [%s]", cmp.Or(c.Person, "NAME"), s.name)
	where := locale.Text{}
	if project != "" {
		grant, where = grant+", projects: ["+project+"]", locale.Textf(" in the project %s", "项目 %s 的 ", project)
	}
	text := locale.Textf("You lack the %[1]s right%[2]s. It needs this under `grants`: %[3]s}", "你没有%[2]s%[1]s 权限，需要在 grants 中添加：%[3]s}", s.name, where, grant)
	if c.Person == "" {
		text = locale.Textf("%s. You are not in `people` yet; `whoami` shows your id.", "%s。你还不在 people 中，输入 whoami 查看你的 ID。", text)
	}
	return &refusal{chat.Forbidden, text}
}

// requireAnywhere refuses a sender who has the command's right in no project.
func (c *call) requireAnywhere() error {
	if c.Admin || c.Grants.Anywhere(c.Person, c.spec.name) {
		return nil
	}
	return c.forbid(c.spec, "")
}

func (c *call) noteLeftAlone(left int) {
	if left > 0 {
		c.reply.Message.Lead = []string{c.say("Left alone, since you lack the right: %d.", "另有 %d 个因你没有权限而不处理。", left)}
	}
}
