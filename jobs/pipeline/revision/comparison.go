package revision

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// comparison builds one Revision.
type comparison struct {
	Recorder
	trigger     Trigger
	firstRecord bool

	revision Revision
	totals   totals
	notices  map[string][]locale.Text // by channel
	orphaned map[string]bool          // what the rules of removed jobs measured
}

// finding is one difference between two definitions.
type finding struct {
	text    locale.Text
	loosens bool
	mention *jobs.Mention // set if the text names an upstream job
}

func (c *comparison) removed(key Key) error {
	before, _, err := c.Store.Definition(key)
	if err != nil {
		return err
	}
	c.revision.Removed = append(c.revision.Removed, key)
	if key.Part != Job {
		c.totals.others++
		return c.report(before, diffDefinitions(before, Definition{}, nil))
	}
	c.totals.removed++
	for _, rule := range before.Rules {
		c.orphaned[rule.Measures] = true
	}
	gone := finding{text: locale.Textf("the job was removed", "任务已删除")}
	if len(before.Rules) > 0 {
		gone = finding{text: locale.Textf("the job was removed or renamed, with all its rules", "任务连同其全部规则已被删除或改名"), loosens: true}
	}
	return c.report(before, []finding{gone})
}

func (c *comparison) changed(after Subject) error {
	before, existed, err := c.Store.Definition(after.Key)
	if err != nil {
		return err
	}
	c.revision.Saved = append(c.revision.Saved, after.Definition)
	pairs := pairRules(before.Rules, after.Rules)
	var findings []finding
	switch {
	case c.firstRecord:
	case after.Part != Job:
		findings = diffDefinitions(before, after.Definition, nil)
		c.totals.others += len(findings)
	case existed:
		findings = diffDefinitions(before, after.Definition, pairs)
		c.totals.changed += min(len(findings), 1)
	default:
		findings = []finding{{text: locale.Textf("the job was added", "新增任务")}}
		c.totals.added++
	}
	lost, err := c.lostBaselines(after.Job, pairs, existed)
	if err != nil {
		return err
	}
	reported := after.Definition
	if len(reported.Channels) == 0 {
		reported.Channels = before.Channels // taking a job off every channel must not hide the rest of the edit
	}
	findings = append(findings, lost...)
	if slices.ContainsFunc(findings, func(f finding) bool { return f.loosens }) {
		c.notifyFormerChannels(after.Name, without(before.Channels, reported.Channels))
	}
	return c.report(reported, findings)
}

// notifyFormerChannels gives no details, since those channels may not look at the job any more.
func (c *comparison) notifyFormerChannels(job string, channels []string) {
	text := locale.Textf("%s: the job was loosened, and no longer reports to this channel", "%s：任务的检查已放宽，且不再向本渠道发送告警", job)
	for _, channel := range channels {
		c.notices[channel] = append(c.notices[channel], text)
	}
}

func diffDefinitions(before, after Definition, pairs []rulePair) []finding {
	var findings []finding
	for _, e := range append(diffSettings(before.Settings, after.Settings, false), diffSettings(before.Opaque, after.Opaque, true)...) {
		f := finding{text: e.text(), loosens: after.Part == Job && loosensJob(e)}
		if upstream := e.upstream(); upstream != "" && after.Part == Job {
			f.text = e.upstreamText(locale.Verbatim(upstream))
			f.mention = &jobs.Mention{Jobs: []string{upstream}, Without: e.upstreamText(unnamedUpstream)}
		}
		findings = append(findings, f)
	}
	return append(findings, diffRules(pairs)...)
}

// lostBaselines finds the strong rules that this revision leaves with nothing to compare with.
func (c *comparison) lostBaselines(job *jobs.Job, pairs []rulePair, existed bool) ([]finding, error) {
	if job == nil {
		return nil, nil
	}
	check, ok := job.Kind.(Check)
	if !ok {
		return nil, nil
	}
	slot := c.Now
	if job.Schedule != nil {
		slot = job.Schedule.Next(c.Now)
	}
	missing, err := check.WithoutBaseline(c.Store, job.Name, slot)
	if err != nil || len(missing) == 0 {
		return nil, err
	}
	// A job that never ran had no baseline to lose, unless it had another name.
	_, ran, err := c.Store.Last(job.Name, time.Time{}, time.Time{})
	if err != nil {
		return nil, err
	}
	var findings []finding
	for _, m := range missing {
		pair := pairs[slices.IndexFunc(pairs, func(p rulePair) bool { return p.after != nil && p.after.ID == m.Rule })]
		if ran && !sameBaseline(pair) || !existed && c.orphaned[pair.after.Measures] {
			findings = append(findings, finding{text: baselineText(pair, m), loosens: true})
		}
	}
	return findings, nil
}

// sameBaseline reports whether a rule looks for the baseline that it looked for before.
func sameBaseline(pair rulePair) bool {
	const against = "change.against"
	return pair.before != nil && pair.before.ID == pair.after.ID && pair.before.Measures == pair.after.Measures &&
		pair.before.setting(against) == pair.after.setting(against)
}

// report adds a definition's findings to the audit log, and to its channels' notices.
func (c *comparison) report(d Definition, findings []finding) error {
	const perEntry = 5 // an entry is one line of a chat message
	for chunk := range slices.Chunk(findings, perEntry) {
		c.audit(d, chunk)
	}
	for _, f := range findings {
		if !f.loosens {
			continue
		}
		if err := c.notify(d, f); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) audit(d Definition, findings []finding) {
	var named, unnamed []locale.Text
	var upstreams []string
	for _, f := range findings {
		named = append(named, f.text)
		if f.mention == nil {
			unnamed = append(unnamed, f.text)
			continue
		}
		unnamed = append(unnamed, f.mention.Without)
		upstreams = append(upstreams, f.mention.Jobs...)
	}
	line := func(texts []locale.Text) locale.Text {
		return locale.Textf("%s: %s", "%s：%s", d.title(), join(texts, "; ", "；"))
	}
	entry := c.entry(line(named))
	entry.Project = d.Project
	if d.Part == Job {
		entry.Job = d.Name
	}
	if len(upstreams) > 0 {
		entry.ResultMention = &jobs.Mention{Jobs: upstreams, Without: line(unnamed)}
	}
	c.revision.Audit = append(c.revision.Audit, entry)
}

// notify names an upstream job only to the channels that it reported to.
func (c *comparison) notify(d Definition, f finding) error {
	var upstream Definition
	if f.mention != nil {
		var err error
		if upstream, _, err = c.Store.Definition(Key{Job, f.mention.Jobs[0]}); err != nil {
			return err
		}
	}
	for _, channel := range d.Channels {
		text := f.text
		if f.mention != nil && !slices.Contains(upstream.Channels, channel) {
			text = f.mention.Without
		}
		c.notices[channel] = append(c.notices[channel], locale.Textf("%s: %s", "%s：%s", d.Name, text))
	}
	return nil
}

func (c *comparison) entry(result locale.Text) jobs.AuditEntry {
	return jobs.AuditEntry{At: c.Now, Who: "sluice", Platform: "config", Command: string(c.trigger), Result: result}
}

func (c *comparison) finish() Revision {
	c.revision.Audit = append(c.revision.Audit, c.entry(c.totals.text(c.firstRecord)))
	for _, channel := range slices.Sorted(maps.Keys(c.notices)) {
		c.revision.Events = append(c.revision.Events, jobs.Event{Kind: jobs.EventNotice, At: c.Now, Subject: jobs.ServiceSubject{},
			Payload: jobs.Notice{Channel: channel, Text: noticeText(c.notices[channel])}})
	}
	return c.revision
}
