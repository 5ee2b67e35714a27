package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/mask"
)

// Doctor checks every source, platform and channel in a config, and the machine itself.
type Doctor struct {
	Env
	Config  *Config
	Timeout time.Duration // for each subject; all are checked concurrently
	Send    bool
	// Service asks the running service to check a subject. Its error wraps ErrNoService if no
	// service is running.
	Service func(ctx context.Context, subject string) ([]doctor.Finding, error)
}

// ErrNoService says that no service answers.
var ErrNoService = errors.New("the service is not running")

// subject is one thing to check.
type subject struct {
	name  string
	check func(context.Context) []doctor.Finding
}

// single returns a subject whose check has exactly one finding.
func single(name string, check func(context.Context) doctor.Finding) subject {
	return subject{name, func(ctx context.Context) []doctor.Finding { return []doctor.Finding{check(ctx)} }}
}

// Run reports each subject's findings in order, as soon as the subjects before it have finished.
func (d Doctor) Run(ctx context.Context, report func(doctor.Finding)) {
	subjects := d.subjects()
	results := make([]func() []doctor.Finding, len(subjects))
	for i, s := range subjects {
		results[i] = sync.OnceValue(func() []doctor.Finding { return d.check(ctx, s) })
		go results[i]()
	}
	for _, result := range results {
		for _, f := range result() {
			report(f)
		}
	}
}

// check stops waiting for a subject whose driver ignores the deadline.
func (d Doctor) check(ctx context.Context, s subject) []doctor.Finding {
	const grace = 7 * time.Second // a database gets five seconds to cancel a statement
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	done := make(chan []doctor.Finding, 1)
	go func() { done <- s.check(ctx) }()
	found := []doctor.Finding{doctor.Failure(context.DeadlineExceeded, "")}
	select {
	case found = <-done:
	case <-time.After(d.Timeout + grace):
	}
	for i, f := range found {
		found[i].Subject = s.name
		found[i].Text = chat.OneLine(mask.NewExit(d.Secrets.Redact).Text(f.Text))
	}
	return found
}

func (d Doctor) subjects() []subject {
	c := d.Config
	required := doctor.Gather(c.Graph.Jobs(), d.Clock.Now().In(c.Zone.Location))
	for _, requirement := range c.Watch.Requirements() {
		required[requirement.Source] = append(required[requirement.Source], doctor.JobRequirement{Requirement: requirement, By: "watch"})
	}
	all := []subject{
		single("clock", d.checkClock), single("disk", c.checkDisk), single("listen", c.checkListen),
		{"machine", func(ctx context.Context) []doctor.Finding { return doctor.Source(ctx, nil, required[""]) }},
	}
	for _, name := range slices.Sorted(maps.Keys(c.sources)) {
		all = append(all, subject{"source " + name, func(ctx context.Context) []doctor.Finding {
			return doctor.Source(ctx, c.sources[name].value, required[name])
		}})
	}
	for _, o := range c.chatSubjects() {
		all = append(all, subject{o.name, func(ctx context.Context) []doctor.Finding { return d.checkChat(ctx, o) }})
	}
	if len(c.Routes.Names()) == 0 {
		all = append(all, single("channels", func(context.Context) doctor.Finding {
			return doctor.Warning("there is no channel, so nobody would be notified of a failure", "add one under `channels`")
		}))
	}
	return all
}

// chatSubject is a platform or a channel.
type chatSubject struct {
	name    string
	value   any
	channel *route.Channel // nil for a platform
}

func (c *Config) chatSubjects() (all []chatSubject) {
	for _, p := range platforms {
		if p.section != "" {
			all = append(all, chatSubject{name: "platform " + p.section, value: c.platforms[p.channelKeys[0]].value})
		}
	}
	for _, name := range c.Routes.Names() {
		channel := c.Routes.Channel(name)
		all = append(all, chatSubject{"channel " + name, channel.Channel, channel})
	}
	return all
}

func (d Doctor) checkChat(ctx context.Context, o chatSubject) []doctor.Finding {
	if hosted, ok := o.value.(doctor.Hosted); !ok || !hosted.NeedsService() {
		return o.diagnose(ctx, d.Send)
	}
	found, err := d.Service(ctx, o.name)
	switch {
	case err == nil:
		return found
	case !errors.Is(err, ErrNoService):
		return []doctor.Finding{doctor.Failure(fmt.Errorf("ask the running service: %w", err), "")}
	case d.Send && o.channel != nil:
		found = []doctor.Finding{doctor.Warning("no test message was sent, since only the service can post there", "start `sluice serve`, and run this again")}
	}
	return append(o.diagnose(ctx, false), found...)
}

func (o chatSubject) diagnose(ctx context.Context, send bool) (found []doctor.Finding) {
	if diagnoser, ok := o.value.(doctor.Diagnoser); ok {
		found = diagnoser.Diagnose(ctx)
	}
	switch {
	case o.channel == nil || slices.ContainsFunc(found, func(f doctor.Finding) bool { return f.Level == doctor.Fail }):
	case send:
		found = append(found, sendTest(ctx, o.channel)...)
	case len(found) == 0:
		found = append(found, doctor.Good("configured; use --send to test it"))
	}
	return found
}

func sendTest(ctx context.Context, c *route.Channel) []doctor.Finding {
	l := c.Language
	parts := c.Parts(chat.Post{Key: rand.Text(), Job: "doctor", Project: "sluice", Severity: jobs.Info, Message: chat.Message{
		Language: l, Tone: chat.Good, Title: l.Say("service:test_title"),
		Lead: []string{l.Say("service:test_text", "channel", c.Name)},
	}})
	if len(parts) == 0 {
		return []doctor.Finding{doctor.Warning("no test message was sent, since the channel reaches only a job's owners", "to test it, add a person to its list")}
	}
	return doctor.Outcome(sendNow(ctx, parts), "a test message was sent", "fix the channel's entry under `channels`")
}

// diagnose checks a platform or channel for `sluice doctor`, which runs outside the service.
func (s *Service) diagnose(ctx context.Context, name string, send bool) ([]doctor.Finding, bool) {
	for _, o := range s.config().chatSubjects() {
		if o.name == name {
			d := Doctor{Env: s.env, Timeout: 45 * time.Second}
			found := d.check(ctx, subject{name, func(ctx context.Context) []doctor.Finding { return o.diagnose(ctx, send) }})
			return append([]doctor.Finding{}, found...), true
		}
	}
	return nil, false
}
