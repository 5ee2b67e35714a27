package command

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// maxMissedReruns is how many missed slots one `rerun --missed` starts. It is well below
// flow.MaxSweep, to leave room for what --downstream adds.
const maxMissedReruns = 10_000

// selectUnstored adds to a selection the missed slots that have no runs.
func (c *call) selectUnstored(s *selection, q jobs.Query, keep func(*jobs.Job) bool) {
	for _, job := range c.Graph.Jobs() {
		if q.Job != "" && job.Name != q.Job || !keep(job) {
			continue
		}
		for _, u := range c.Flow.Unstored(job, q.From, q.To) {
			if c.may(c.spec, job) {
				s.unstored = append(s.unstored, u)
				continue
			}
			for _, first := range c.Flow.Oldest(u, 1) {
				s.forbid(first, u.Count)
			}
		}
	}
}

// rerunUnresolved takes the oldest first, so that a job's slots stay in order from one command to the next.
func (c *call) rerunUnresolved() error {
	s, err := c.selectUnresolved()
	if err != nil {
		return err
	}
	limit := flow.MaxSweep
	if c.has(missedFlag) {
		limit = maxMissedReruns
	}
	total := len(s.allowed) + s.beyond
	var roots []flow.Target
	for _, u := range s.unstored {
		total += u.Count
		roots = append(roots, c.Flow.Oldest(u, limit-len(roots))...)
	}
	roots = append(roots, s.allowed[:min(len(s.allowed), limit-len(roots))]...)
	left := total - len(roots)
	// The preview lists these as left alone.
	roots = append(roots, s.forbidden[:min(len(s.forbidden), limit-len(roots))]...)
	if err := c.rerunAll(roots); err != nil {
		return err
	}
	c.noteMore(left)
	return nil
}

func (c *call) approveMissed() error {
	s, err := c.selectAllowed()
	if err != nil {
		return err
	}
	total := len(s.allowed)
	var ranges []flow.Target // each range of unstored slots is listed by its first
	for _, u := range s.unstored {
		total += u.Count
		ranges = append(ranges, c.Flow.Oldest(u, 1)...)
	}
	listed := slices.Concat(ranges, s.allowed)
	count := render.Plural(total, "missed slot", "%d 个错过的调度")
	if confirmed, err := c.confirmed(listed); err != nil || !confirmed {
		m := &c.reply.Message
		m.Title = c.say("Approve %s without running them?", "不运行而直接放行 %s？", count)
		if unlisted := total - len(listed); unlisted > 0 {
			m.Foot = append(m.Foot, c.say("Of a long stretch only the first slot is listed; %d are not.", "连续错过的调度仅列出第一个，另有 %d 个未列出。", unlisted))
		}
		c.noteMore(s.beyond)
		return c.preview(flow.Sweep{Again: listed}, nil, err)
	}
	for _, u := range s.unstored {
		c.perJob[u.Job.Name] += u.Count - 1 // its first slot is counted already
	}
	c.state.ApproveUnstored(s.unstored, c.decision())
	for _, t := range s.allowed {
		if _, err := c.state.Approve(t, c.decision()); err != nil {
			return err
		}
	}
	c.changed("%s approved %s.", "%s 已放行 %s。", c.who(), count)
	c.auditAs("%s approved missed slots of these jobs", "%s 已放行以下任务错过的调度", c.who())
	c.noteMore(s.beyond)
	return nil
}

// noteUnstored adds to a job's status the missed slots that its history does not show.
func (c *call) noteUnstored(job *jobs.Job) {
	count := 0
	for _, u := range c.Flow.Unstored(job, time.Time{}, time.Time{}) {
		count += u.Count
	}
	if m := &c.reply.Message; count > 0 {
		m.Foot = append(m.Foot, c.say("Missed slots that have no run: %[1]d. To deal with them: rerun %[2]s --missed, or approve %[2]s --missed",
			"另有 %[1]d 次错过的调度没有运行记录；处理请输入 rerun %[2]s --missed 或 approve %[2]s --missed", count, job.Name))
	}
}
