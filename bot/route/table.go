// Package route reads `channels` and `routes`, and says which channels get each message.
package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Env is what Load needs besides its two sections of the config.
type Env struct {
	Platforms []Platform
	People    chat.People
	Language  locale.Language // for channels that set none
	PublicURL string
	Subjects  []jobs.Profile // the jobs and the watched schemas
}

// Table holds the valid channels and routes. It never changes once loaded.
type Table struct {
	language locale.Language
	names    []string // in config order
	channels map[string]*Channel
	places   map[place][]*Channel
	rules    []*rule
}

// Load reads `channels` and `routes`. With no routes and no job's `notify`, every
// job reports to every channel.
func Load(channels, routes configs.Node, env Env) *Table {
	t := &Table{language: env.Language, channels: map[string]*Channel{}, places: map[place][]*Channel{}}
	for _, entry := range channels.Pairs() {
		c := loadChannel(entry, env)
		t.names = append(t.names, c.Name)
		t.channels[c.Name] = c
		if c.place.chat != "" {
			t.places[c.place] = append(t.places[c.place], c)
		}
	}
	known := names{channels: t.names, jobs: make(map[string]bool, len(env.Subjects)), projects: map[string]bool{"default": true}}
	notifies := false
	for _, job := range env.Subjects {
		known.jobs[job.Name] = true
		known.projects[job.Project] = true
		notifies = notifies || len(job.Notify) > 0
	}
	for _, item := range routes.Items() {
		t.add(loadRule(item, known))
	}
	if len(t.rules) == 0 && !notifies {
		t.add(&rule{To: t.names})
	}
	t.warnOfUnroutedJobs(routes, env.Subjects)
	return t
}

func (t *Table) add(r *rule) {
	t.rules = append(t.rules, r)
	for _, name := range r.To {
		if c := t.channels[name]; c != nil {
			c.routes = append(c.routes, r)
		}
	}
}

func (t *Table) warnOfUnroutedJobs(routes configs.Node, all []jobs.Profile) {
	const shown = 5
	var unrouted []string
	for _, job := range all {
		if len(job.Notify) == 0 && !reportsThrough(t.rules, job) {
			unrouted = append(unrouted, job.Name)
		}
	}
	if len(unrouted) == 0 {
		return
	}
	slices.Sort(unrouted)
	list := strings.Join(unrouted[:min(len(unrouted), shown)], ", ")
	if len(unrouted) > shown {
		list += fmt.Sprintf(" and %d more jobs", len(unrouted)-shown)
	}
	routes.Warnf("no channel would get the alerts of %s; add a route that matches, or set `notify`", list)
}

// Names lists the channels in config order.
func (t *Table) Names() []string { return t.names }

// Channel returns the channel of this name, or nil.
func (t *Table) Channel(name string) *Channel { return t.channels[name] }

// At returns the first channel that is the chat a command came from, or nil.
func (t *Table) At(origin jobs.Origin) *Channel { return cmp.Or(t.places[placeOf(origin)]...) }

// Configured reports whether a command came from one of the channels.
func (t *Table) Configured(origin jobs.Origin) bool { return t.At(origin) != nil }

// Language returns the language in which to answer a command.
func (t *Table) Language(origin jobs.Origin) locale.Language {
	if c := t.At(origin); c != nil {
		return c.Language
	}
	return t.language
}

// ReportsTo reports whether a job or schema reports to the chat that a command came from.
func (t *Table) ReportsTo(origin jobs.Origin, subject jobs.Owned) bool {
	return t.ReportingChannel(origin, subject) != nil
}

// ReportingChannel returns the channel in a command's chat that a job or schema reports to, or nil.
func (t *Table) ReportingChannel(origin jobs.Origin, subject jobs.Owned) *Channel {
	for _, c := range t.places[placeOf(origin)] {
		if c.receives(subject) {
			return c
		}
	}
	return nil
}

// Shows reports whether a message to the channel may name a job or schema.
func (t *Table) Shows(c *Channel, subject jobs.Owned) bool {
	return c.receives(subject) || t.ReportsTo(jobs.Origin{Platform: c.place.platform, Chat: c.place.chat}, subject)
}

// GetsPostsByName reports whether the config sends a job's posts to the channel by naming the
// job: in the job's `notify`, or in a route's `jobs` without a pattern.
func (c *Channel) GetsPostsByName(job *jobs.Job) bool {
	return slices.Contains(job.Notify, c.Name) || slices.ContainsFunc(c.routes, func(r *rule) bool {
		return slices.Contains(r.Jobs, job.Name) && r.covers(job.Profile()) && r.takes(Post)
	})
}

// receives reports whether a job or schema reports to the channel. The subject may be nil.
func (c *Channel) receives(subject jobs.Owned) bool {
	if subject == nil {
		return false
	}
	profile := subject.Profile()
	return profile.ReportsToChannels() && reportsThrough(c.routes, profile) || slices.Contains(profile.Notify, c.Name)
}

// reportsThrough reports whether any of the routes carries messages about a job or schema.
func reportsThrough(routes []*rule, profile jobs.Profile) bool {
	return slices.ContainsFunc(routes, func(r *rule) bool { return r.covers(profile) && r.aboutJobs() })
}

// ByName returns the channels that a job reports to through routes that select it by name.
func (t *Table) ByName(job *jobs.Job) []string {
	var channels []string
	for _, r := range t.rules {
		if len(r.Jobs) > 0 && r.aboutJobs() && r.covers(job.Profile()) {
			channels = append(channels, r.To...)
		}
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

// NoticeChannels returns the channels that a route sends the service's own notices to.
func (t *Table) NoticeChannels() []string { return t.Now(jobs.ServiceSubject{}.Profile(), Notice) }

// Now returns the channels that get an event immediately.
func (t *Table) Now(s jobs.Profile, e Event) []string {
	var to []string
	for _, r := range t.rules {
		if r.After == 0 && r.takes(e) && r.covers(s) {
			to = append(to, r.To...)
		}
	}
	if e != Passed {
		to = append(to, s.Notify...)
	}
	return t.Distinct(to)
}

// Escalation is a channel that is notified only if a problem stays open for a while.
type Escalation struct {
	Channel string
	After   time.Duration
}

// Later returns the channels that get an event if it stays open and unacknowledged.
func (t *Table) Later(s jobs.Profile, e Event) []Escalation {
	var later []Escalation
	for _, r := range t.rules {
		if r.After == 0 || !r.takes(e) || !r.covers(s) {
			continue
		}
		for _, name := range t.Distinct(r.To) {
			if step := (Escalation{name, r.After}); !slices.Contains(later, step) {
				later = append(later, step)
			}
		}
	}
	return later
}

// Operators returns the channels for the service's own notices, except the one
// that a notice is about. If no route takes notices, they go to every channel that is not only for escalation.
func (t *Table) Operators(except string) []string {
	isExcepted := func(name string) bool { return name == except }
	if to := slices.DeleteFunc(t.NoticeChannels(), isExcepted); len(to) > 0 {
		return to
	}
	return t.Distinct(slices.DeleteFunc(slices.Clone(t.names), func(name string) bool {
		routes := t.channels[name].routes
		return isExcepted(name) || len(routes) > 0 && !slices.ContainsFunc(routes, func(r *rule) bool { return r.After == 0 })
	}))
}

// Distinct returns the names that are channels. If several are the same chat, it keeps
// only the first, so that nobody gets a message twice.
func (t *Table) Distinct(names []string) []string {
	var kept []string
	for _, name := range names {
		c := t.channels[name]
		if c != nil && !slices.ContainsFunc(kept, func(other string) bool {
			return other == name || c.place.chat != "" && t.channels[other].place == c.place
		}) {
			kept = append(kept, name)
		}
	}
	return kept
}
