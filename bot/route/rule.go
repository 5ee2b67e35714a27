package route

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// Event is a kind of message that a route can select.
type Event string

// The values of `events`.
const (
	NotPassed   Event = "not_passed"
	Failed      Event = "failed"
	Interrupted Event = "interrupted"
	Weak        Event = "weak"   // a pass with broken weak rules
	Passed      Event = "passed" // every clean pass; only a route that names it gets it
	Late        Event = "late"   // past its `due`, or waiting for a day
	Missed      Event = "missed"
	Approval    Event = "approval"
	Backfill    Event = "backfill"
	Post        Event = "post"  // a monitor's rows or a digest
	Alert       Event = "alert" // from another system
	Notice      Event = "notice"
	Unhealthy   Event = "unhealthy" // a watched table

	// Asked is a clean pass that a person asked for. A route cannot name it. It goes through
	// the routes that take passes, and those that list no events.
	Asked Event = "asked"
)

// Events lists what `events` may name.
var Events = []Event{NotPassed, Failed, Interrupted, Weak, Passed, Late, Missed, Approval, Backfill, Post, Alert, Notice, Unhealthy}

// escalating are the events that stay open until somebody acts. A weak rule holds
// no job, so it escalates only through a route that names it.
var escalating = []Event{NotPassed, Failed, Interrupted, Late, Approval, Alert, Unhealthy}

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *Event) UnmarshalText(text []byte) error { return configs.OneOf(e, text, Events...) }

// rule is an entry of `routes`. An empty list matches everything.
type rule struct {
	Severity []jobs.Severity `yaml:"severity"`
	Projects []string        `yaml:"projects"`
	Jobs     []string        `yaml:"jobs"`
	Events   []Event         `yaml:"events"`
	To       []string        `yaml:"to,required"`
	After    time.Duration   `yaml:"after"`
}

func (r *rule) covers(s jobs.Profile) bool {
	return (len(r.Projects) == 0 || slices.Contains(r.Projects, s.Project)) &&
		(len(r.Severity) == 0 || slices.Contains(r.Severity, s.Severity)) &&
		(len(r.Jobs) == 0 || s.ReportsToChannels() && slices.ContainsFunc(r.Jobs, func(pattern string) bool { return matches(pattern, s.Name) }))
}

func (r *rule) takes(e Event) bool {
	switch {
	case len(r.Events) > 0:
		return slices.Contains(r.Events, e) || e == Asked && slices.Contains(r.Events, Passed)
	case r.After > 0:
		return slices.Contains(escalating, e)
	default:
		return e != Passed
	}
}

// aboutJobs reports whether the route carries any messages about jobs.
func (r *rule) aboutJobs() bool {
	return len(r.Events) == 0 || slices.ContainsFunc(r.Events, func(e Event) bool { return e != Alert && e != Notice })
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

func matches(pattern, name string) bool {
	if !isPattern(pattern) {
		return pattern == name
	}
	matched, _ := path.Match(pattern, name) // checked at load
	return matched
}

// names holds the names that a route may use.
type names struct {
	channels       []string
	jobs, projects map[string]bool
}

func loadRule(n configs.Node, known names) *rule {
	r := &rule{}
	if !n.IsMap() {
		n.Errorf("a route must be a mapping, such as {to: [data]}")
		return r
	}
	n.Decode(r)
	for _, pair := range n.Pairs() {
		if pair.Value.IsList() && len(pair.Value.Items()) == 0 {
			pair.Value.Errorf("`%s` lists nothing; name at least one, or remove it", pair.Name)
		}
	}
	for _, to := range n.Key("to").Items() {
		if !slices.Contains(known.channels, to.Text()) {
			to.Unknown("channel", to.Text(), known.channels)
		}
	}
	for _, job := range n.Key("jobs").Items() {
		checkJob(job, known.jobs)
	}
	for _, project := range n.Key("projects").Items() {
		checkProject(project, known.projects)
	}
	for _, e := range r.Events {
		if r.After > 0 && e != Weak && !slices.Contains(escalating, e) {
			n.Key("after").Errorf("`after` waits for something to stay open, which %q never does; give that event a route of its own", e)
		}
	}
	return r
}

func checkJob(n configs.Node, known map[string]bool) {
	pattern := n.Text()
	if _, err := path.Match(pattern, ""); err != nil {
		n.Errorf("%q is not a pattern; use * for any text and ? for one character", pattern)
		return
	}
	if !isPattern(pattern) {
		if !known[pattern] {
			n.Unknown("job", pattern, slices.Collect(maps.Keys(known)))
		}
		return
	}
	for name := range known {
		if matches(pattern, name) {
			return
		}
	}
	n.Warnf("%q matches no job; correct it or remove it", pattern)
}

// checkProject only warns, since another system's alerts may name any project.
func checkProject(n configs.Node, known map[string]bool) {
	name := n.Text()
	if known[name] {
		return
	}
	hint := "only alerts from other systems can match it"
	if near, ok := configs.Nearest(name, slices.Collect(maps.Keys(known))); ok {
		hint = "did you mean \"" + near + "\"?"
	}
	n.Warnf("no job is in the project %q; %s", name, hint)
}
