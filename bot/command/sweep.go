package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// sweep works out what the command reaches, and refuses if that is nothing.
func (c *call) sweep(roots []flow.Target, create bool) (flow.Sweep, error) {
	sweep, err := c.Flow.Sweep(roots, flow.Reach{
		Downstream: c.has(downstreamFlag), Create: create, Missed: c.has(missedFlag), IgnoreUpstream: c.has(ignoreUpstreamFlag), Now: c.Now,
		May: func(job *jobs.Job) bool { return c.may(c.spec, job) },
	})
	if err != nil || len(sweep.Again) > 0 {
		return sweep, err
	}
	for _, stale := range sweep.Stale {
		if stale.Cause == flow.ByRights && c.Sees(stale.Job) {
			c.about(stale.Job)
			return sweep, c.forbid(c.spec, stale.Job.Project)
		} else if stale.Cause == flow.ByPolicy && c.Sees(stale.Job) {
			c.about(stale.Job)
			return sweep, flow.MayRerun(stale.Target)
		}
	}
	return sweep, conflict("There is nothing to start: those runs are already under way.", "没有可启动的运行：它们已在进行中。")
}

// confirmed reports whether to go ahead with these runs rather than show them.
func (c *call) confirmed(targets []flow.Target) (bool, error) {
	if c.has(confirmFlag) && c.flags[confirmFlag] != flow.Token(targets) {
		return false, conflict("Nothing was done: these runs have changed since that preview, or it was already confirmed. This is how it stands now.",
			"未执行：预览之后这些运行已有变化，或该预览已被确认。以下是当前情况。")
	}
	confirmed := c.has(confirmFlag) || c.has(yesFlag)
	if confirmed {
		for _, t := range targets {
			c.touch(t.Job)
		}
	}
	return confirmed, nil
}

// preview lists what a sweep would do, with the button that does it. It returns the
// refusal that led to it, if there was one.
func (c *call) preview(sweep flow.Sweep, missing []flow.Target, refused error) error {
	type row struct {
		flow.Target
		note locale.Text
	}
	var rows []row
	hidden := 0
	add := func(t flow.Target, note locale.Text) {
		if c.Sees(t.Job) {
			rows = append(rows, row{t, note})
		} else {
			hidden++
		}
	}
	// What will not be mended comes first, or a long list would hide it.
	for _, t := range missing {
		add(t, locale.Pair("missing upstream run", "缺少上游运行"))
	}
	for _, stale := range sweep.Stale {
		add(stale.Target, staleNote(stale))
	}
	for _, t := range sweep.Again {
		if t.Run != nil && !t.Run.State.Done() {
			add(t, locale.Pair("is stopped, then run again", "先停止，再重跑"))
		} else {
			add(t, locale.Text{})
		}
	}
	for _, t := range sweep.Pending {
		add(t, locale.Pair("already open", "已在等待或运行"))
	}

	m := &c.reply.Message
	m.Lead = append(m.Lead, c.say("Nothing happens until you confirm.", "确认后才会执行。"))
	c.noteStale(sweep)
	if hidden > 0 {
		m.Foot = append(m.Foot, c.say("Not listed, since you may not look at them here: %d", "另有 %d 个你在此无权查看，未列出", hidden))
	}
	m.Buttons = []chat.Button{{Caption: locale.Pair("Confirm", "确认"), Typed: c.confirmation(sweep.Again), Primary: true}}
	delete(c.flags, confirmFlag)
	return cmp.Or(refused, c.listPage(len(rows), func(i int) string {
		if rows[i].note.IsZero() {
			return c.name(rows[i].Target)
		}
		return c.name(rows[i].Target) + render.Colon(c.language) + rows[i].note.In(c.language)
	}))
}

func (c *call) confirmation(targets []flow.Target) string {
	return c.kept(confirmFlag, pageFlag, yesFlag) + " --confirm " + flow.Token(targets)
}

func staleNote(stale flow.Stale) locale.Text {
	switch stale.Cause {
	case flow.ByPolicy:
		return locale.Textf("stale, left alone (rerun: %s)", "将过时，不重跑（rerun: %s）", stale.Job.Rerun)
	case flow.ByRights:
		return locale.Textf("stale, left alone (you lack the right in %s)", "将过时，不重跑（你没有项目 %s 的权限）", stale.Job.Project)
	default:
		return locale.Textf("stale, being below one that is left alone", "将过时（位于不重跑的运行之下）")
	}
}

func (c *call) noteStale(sweep flow.Sweep) {
	if m := &c.reply.Message; len(sweep.Stale) > 0 {
		m.Tone, m.Lead = chat.Warn, append(m.Lead, c.say("Left stale: %s.", "将保持过时：%s。", render.Plural(len(sweep.Stale), "run", "%d 个运行")))
	}
}
