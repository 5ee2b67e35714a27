package revision

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// comparison builds one Revision.
type comparison struct {
	Recorder
	trigger     Trigger
	firstRecord bool

	revision Revision
	totals   totals
	notices  map[string][]jobs.Text // by channel
	orphaned map[string]bool        // what the rules of removed jobs measured
}

// finding is one difference between two definitions.
type finding struct {
	text    jobs.Text
	loosens bool
}

func (c *comparison) removed(key Key) error {
	before, _, err := c.Store.Definition(key)
	if err != nil {
		return err
	}
	c.revision.Removed = append(c.revision.Removed, key)
	if key.Part != Job {
		c.totals.others++
		c.report(before, diffDefinitions(before, Definition{}, nil))
		return nil
	}
	c.totals.removed++
	for _, rule := range before.Rules {
		c.orphaned[rule.Measures] = true
	}
	gone := finding{text: jobs.Textf("the job was removed", "任务已删除")}
	if len(before.Rules) > 0 {
		gone = finding{jobs.Textf("the job was removed or renamed, with all its rules", "任务连同其全部规则已被删除或改名"), true}
	}
	c.report(before, []finding{gone})
	return nil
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
		findings = []finding{{text: jobs.Textf("the job was added", "新增任务")}}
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
	c.report(reported, append(findings, lost...))
	return nil
}

func diffDefinitions(before, after Definition, pairs []rulePair) []finding {
	var findings []finding
	for _, e := range append(diffSettings(before.Settings, after.Settings, false), diffSettings(before.Opaque, after.Opaque, true)...) {
		findings = append(findings, finding{e.text(), after.Part == Job && loosensJob(e)})
	}
	for _, pair := range pairs {
		switch {
		case pair.before == nil:
			findings = append(findings, finding{text: jobs.Textf("%s was added", "新增了%s", pair.after.label())})
		case pair.after == nil:
			findings = append(findings, finding{jobs.Textf("%s was removed", "删除了%s", pair.before.label()), true})
		default:
			for _, e := range diffSettings(pair.before.Settings, pair.after.Settings, false) {
				findings = append(findings, finding{jobs.Textf("in %s, %s", "%s中，%s", pair.before.label(), e.text()), loosensRule(e, pair)})
			}
		}
	}
	return findings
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
	var findings []finding
	for _, m := range missing {
		pair := pairs[slices.IndexFunc(pairs, func(p rulePair) bool { return p.after != nil && p.after.ID == m.Rule })]
		if ran && !sameBaseline(pair) || !existed && c.orphaned[pair.after.Measures] {
			findings = append(findings, finding{baselineText(pair, m), true})
		}
	}
	return findings, err
}

// sameBaseline reports whether a rule looks for the baseline that it looked for before.
func sameBaseline(pair rulePair) bool {
	const against = "change.against"
	return pair.before != nil && pair.before.ID == pair.after.ID && pair.before.Measures == pair.after.Measures &&
		pair.before.setting(against) == pair.after.setting(against)
}

// report adds a definition's findings to the audit log, and to its channels' notices.
func (c *comparison) report(d Definition, findings []finding) {
	const perEntry = 5 // an entry is one line of a chat message
	for chunk := range slices.Chunk(findings, perEntry) {
		var texts []jobs.Text
		for _, f := range chunk {
			texts = append(texts, f.text)
			if !f.loosens {
				continue
			}
			for _, channel := range d.Channels {
				c.notices[channel] = append(c.notices[channel], jobs.Textf("%s: %s", "%s：%s", d.Name, f.text))
			}
		}
		entry := c.entry(jobs.Textf("%s: %s", "%s：%s", d.title(), join(texts, "; ", "；")))
		entry.Project = d.Project
		if d.Part == Job {
			entry.Job = d.Name
		}
		c.revision.Audit = append(c.revision.Audit, entry)
	}
}

func (c *comparison) entry(result jobs.Text) jobs.AuditEntry {
	return jobs.AuditEntry{At: c.Now, Who: "sluice", Platform: "config", Command: string(c.trigger), Result: result}
}

func (c *comparison) finish() Revision {
	c.revision.Audit = append(c.revision.Audit, c.entry(c.totals.text(c.firstRecord)))
	for _, channel := range slices.Sorted(maps.Keys(c.notices)) {
		c.revision.Events = append(c.revision.Events, jobs.Event{Kind: jobs.EventNotice, At: c.Now, Channel: channel, Text: noticeText(c.notices[channel])})
	}
	return c.revision
}
