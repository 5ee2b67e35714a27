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

// Doctor tries everything that a config names.
type Doctor struct {
	Env
	Config  *Config
	Timeout time.Duration // for each subject; all are tried at once
	Send    bool
	// Service has the running service try a subject. Its error wraps ErrNoService if there is none.
	Service func(ctx context.Context, subject string) ([]doctor.Finding, error)
}

// ErrNoService says that no service answers.
var ErrNoService = errors.New("the service is not running")

// subject is one thing to try.
type subject struct {
	name string
	try  func(context.Context) []doctor.Finding
}

// Run reports each subject's findings, in order, as soon as those before it are in.
func (d Doctor) Run(ctx context.Context, report func(doctor.Finding)) {
	subjects := d.subjects()
	results := make([]func() []doctor.Finding, len(subjects))
	for i, s := range subjects {
		results[i] = sync.OnceValue(func() []doctor.Finding { return d.try(ctx, s) })
		go results[i]()
	}
	for _, result := range results {
		for _, f := range result() {
			report(f)
		}
	}
}

// try gives up on a subject whose driver does not heed the deadline.
func (d Doctor) try(ctx context.Context, s subject) []doctor.Finding {
	const grace = 7 * time.Second // a database is given five to stop a statement
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	done := make(chan []doctor.Finding, 1)
	go func() { done <- s.try(ctx) }()
	found := []doctor.Finding{doctor.Failure(context.DeadlineExceeded, "")}
	select {
	case found = <-done:
	case <-time.After(d.Timeout + grace):
	}
	for i, f := range found {
		found[i].Subject, found[i].Text = s.name, chat.OneLine(mask.NewExit(d.Secrets.Redact).Text(f.Text))
	}
	return found
}

func (d Doctor) subjects() []subject {
	c := d.Config
	wanted := doctor.Gather(c.Graph.Jobs(), d.Clock.Now().In(c.Zone.Location))
	for _, need := range c.Watch.Requirements() {
		wanted[need.Source] = append(wanted[need.Source], doctor.JobRequirement{Requirement: need, By: "watch"})
	}
	all := []subject{
		{"clock", d.clock}, {"disk", c.examineDisk}, {"listen", c.examineListen},
		{"machine", func(ctx context.Context) []doctor.Finding { return doctor.Source(ctx, nil, wanted[""]) }},
	}
	for _, name := range slices.Sorted(maps.Keys(c.sources)) {
		all = append(all, subject{"source " + name, func(ctx context.Context) []doctor.Finding {
			return doctor.Source(ctx, c.sources[name].value, wanted[name])
		}})
	}
	for _, o := range c.outlets() {
		all = append(all, subject{o.name, func(ctx context.Context) []doctor.Finding { return d.outlet(ctx, o) }})
	}
	if len(c.Routes.Names()) == 0 {
		all = append(all, subject{"channels", func(context.Context) []doctor.Finding {
			return []doctor.Finding{doctor.Warning("there is no channel, so nobody would hear of trouble", "add one under `channels`")}
		}})
	}
	return all
}

// outlet is a platform or a channel.
type outlet struct {
	name    string
	value   any
	channel *route.Channel // nil for a platform
}

func (c *Config) outlets() (all []outlet) {
	for _, p := range platforms {
		if p.section != "" {
			all = append(all, outlet{name: "platform " + p.section, value: c.platforms[p.channelKeys[0]].value})
		}
	}
	for _, name := range c.Routes.Names() {
		channel := c.Routes.Channel(name)
		all = append(all, outlet{"channel " + name, channel.Channel, channel})
	}
	return all
}

func (d Doctor) outlet(ctx context.Context, o outlet) []doctor.Finding {
	if hosted, ok := o.value.(doctor.Hosted); !ok || !hosted.NeedsService() {
		return o.examine(ctx, d.Send)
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
	return append(o.examine(ctx, false), found...)
}

func (o outlet) examine(ctx context.Context, send bool) (found []doctor.Finding) {
	if examiner, ok := o.value.(doctor.Diagnoser); ok {
		found = examiner.Diagnose(ctx)
	}
	switch {
	case o.channel == nil || slices.ContainsFunc(found, func(f doctor.Finding) bool { return f.Level == doctor.Fail }):
	case send:
		found = append(found, sendTest(ctx, o.channel)...)
	case len(found) == 0:
		found = append(found, doctor.Good("configured; only --send can try it"))
	}
	return found
}

func sendTest(ctx context.Context, c *route.Channel) []doctor.Finding {
	l := c.Language
	parts := c.Parts(chat.Post{Key: rand.Text(), Job: "doctor", Project: "sluice", Severity: jobs.Info, Message: chat.Message{
		Language: l, Tone: chat.Good, Title: l.Sprintf("Test message from Sluice", "来自 Sluice 的测试消息"),
		Lead: []string{l.Sprintf("The channel %s works. Nothing needs doing.", "通道 %s 工作正常，无需处理。", c.Name)},
	}})
	if len(parts) == 0 {
		return []doctor.Finding{doctor.Warning("no test message was sent, since the channel reaches only a job's owners", "to try it, name a person in its list")}
	}
	return doctor.Outcome(sendNow(ctx, parts), "a test message was sent", "mend the channel's entry under `channels`")
}

// examine tries a platform or channel for a doctor outside the service.
func (s *Service) examine(ctx context.Context, name string, send bool) ([]doctor.Finding, bool) {
	for _, o := range s.config().outlets() {
		if o.name == name {
			d := Doctor{Env: s.env, Timeout: 45 * time.Second}
			return append([]doctor.Finding{}, d.try(ctx, subject{name, func(ctx context.Context) []doctor.Finding { return o.examine(ctx, send) }})...), true
		}
	}
	return nil, false
}
