package revision

import (
	"cmp"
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
	err      error                    // of the first read of the store that failed
}

// finding is one difference between two definitions.
type finding struct {
	text    locale.Text
	loosens bool
}

// stored returns a definition of the previous config.
func (c *comparison) stored(key Key) (Definition, bool) {
	d, found, err := c.Store.Definition(key)
	c.err = cmp.Or(c.err, err)
	return d, found
}

func (c *comparison) removed(key Key) {
	before, _ := c.stored(key)
	c.revision.Removed = append(c.revision.Removed, key)
	if key.Part != Job {
		c.totals.others++
		c.report(before, diffDefinitions(before, Definition{}, nil))
		return
	}
	c.totals.removed++
	gone := finding{text: locale.New("revision:job_removed")}
	for _, rule := range before.Rules {
		c.orphaned[rule.Measures] = true
		gone = finding{locale.New("revision:check_removed"), true}
	}
	c.report(before, []finding{gone})
}

func (c *comparison) changed(after Subject) {
	before, existed := c.stored(after.Key)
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
		findings = []finding{{text: locale.New("revision:job_added")}}
		c.totals.added++
	}
	if after.Job != nil {
		findings = append(findings, c.lostBaselines(after.Job, pairs, existed)...)
	}
	if len(after.Channels) == 0 {
		after.Channels = before.Channels // taking a job off every channel must not hide the rest of the edit
	}
	if slices.ContainsFunc(findings, func(f finding) bool { return f.loosens }) {
		// The job's former channels get no details, because they may have lost the right to see it.
		for _, channel := range without(before.Channels, after.Channels) {
			c.notices[channel] = append(c.notices[channel], locale.New("revision:left_channel", "job", after.Name))
		}
	}
	c.report(after.Definition, findings)
}

func diffDefinitions(before, after Definition, pairs []rulePair) []finding {
	var findings []finding
	for _, e := range append(diffSettings(before.Settings, after.Settings, false), diffSettings(before.Opaque, after.Opaque, true)...) {
		if after.Part == Job {
			findings = append(findings, finding{e.jobText(), loosensJob(e)})
		} else {
			findings = append(findings, finding{text: e.text()})
		}
	}
	return append(findings, diffRules(pairs)...)
}

// lostBaselines finds the strong rules that this revision leaves with nothing to compare with.
func (c *comparison) lostBaselines(job *jobs.Job, pairs []rulePair, existed bool) []finding {
	check, ok := job.Kind.(Check)
	if !ok {
		return nil
	}
	slot := c.Now
	if job.Schedule != nil {
		slot = job.Schedule.Next(c.Now)
	}
	missing, err := check.WithoutBaseline(c.Store, job.Name, slot)
	c.err = cmp.Or(c.err, err)
	if len(missing) == 0 {
		return nil
	}
	// A job that never ran had no baseline to lose, unless it had another name.
	_, ran, err := c.Store.Last(job.Name, time.Time{}, time.Time{})
	c.err = cmp.Or(c.err, err)
	var findings []finding
	for _, m := range missing {
		pair := pairs[slices.IndexFunc(pairs, func(p rulePair) bool { return p.after != nil && p.after.ID == m.Rule })]
		if ran && !sameBaseline(pair) || !existed && c.orphaned[pair.after.Measures] {
			findings = append(findings, finding{baselineText(pair, m), true})
		}
	}
	return findings
}

// sameBaseline reports whether a rule looks for the baseline that it looked for before.
func sameBaseline(pair rulePair) bool {
	const against = "change.against"
	return pair.before != nil && pair.before.ID == pair.after.ID && pair.before.Measures == pair.after.Measures &&
		pair.before.setting(against) == pair.after.setting(against)
}

// report adds a definition's findings to the audit log, and to its channels' notices.
func (c *comparison) report(d Definition, findings []finding) {
	var texts []locale.Text
	for _, f := range findings {
		texts = append(texts, f.text)
		if f.loosens {
			c.notify(d, f.text)
		}
	}
	const perEntry = 5 // an entry is one line of a chat message
	for chunk := range slices.Chunk(texts, perEntry) {
		entry := c.entry(locale.Join(locale.Colon, d.title(), locale.Join(locale.Semicolon, chunk...)))
		entry.Project = d.Project
		if d.Part == Job {
			entry.Job = d.Name
		}
		c.revision.Audit = append(c.revision.Audit, entry)
	}
}

// notify names an upstream job only to the channels that the upstream job reported to.
func (c *comparison) notify(d Definition, text locale.Text) {
	for _, channel := range d.Channels {
		shown := jobs.HideUpstreams(text, func(job string) bool {
			upstream, _ := c.stored(Key{Job, job})
			return !slices.Contains(upstream.Channels, channel)
		})
		c.notices[channel] = append(c.notices[channel], locale.Join(locale.Colon, d.title(), shown))
	}
}

func (c *comparison) entry(result locale.Text) jobs.AuditEntry {
	return jobs.AuditEntry{At: c.Now, Who: "sluice", Platform: "config", Command: string(c.trigger), Result: result}
}

// save adds the totals and the notices to the revision, and stores it.
func (c *comparison) save() error {
	if c.err != nil {
		return c.err
	}
	c.revision.Audit = append(c.revision.Audit, c.entry(c.totals.text(c.firstRecord)))
	for _, channel := range slices.Sorted(maps.Keys(c.notices)) {
		notice := jobs.Notice{Channel: channel, Text: noticeText(c.notices[channel], c.firstRecord)}
		c.revision.Events = append(c.revision.Events, jobs.Event{Kind: jobs.EventNotice, At: c.Now, Subject: jobs.ServiceSubject{}, Payload: notice})
	}
	return c.Store.SaveRevision(c.revision)
}
