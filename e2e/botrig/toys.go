package botrig

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// clock is the time of the synctest bubble.
type clock struct{}

func (clock) Now() time.Time { return time.Now().UTC() }

func (clock) At(t time.Time) (<-chan struct{}, func()) {
	reached := make(chan struct{})
	timer := time.AfterFunc(time.Until(t), func() { close(reached) })
	return reached, func() { timer.Stop() }
}

func (r *Rig) kinds() map[string]func(configs.Node, jobs.Env) jobs.Kind {
	return map[string]func(configs.Node, jobs.Env) jobs.Kind{
		"toy":    func(n configs.Node, _ jobs.Env) jobs.Kind { return toy{r, jobs.State(n.Text())} },
		"marker": func(configs.Node, jobs.Env) jobs.Kind { return toy{r, jobs.Waiting} },
		"checks": func(n configs.Node, _ jobs.Env) jobs.Kind { return check{toy{r, jobs.NotPassed}, n.Text()} },
	}
}

// Fix makes a job's next attempts pass.
func (r *Rig) Fix(job string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes[job] = jobs.Passed
}

// toy is a job that ends in a given state. One that does not pass writes a file of bad rows.
type toy struct {
	rig   *Rig
	state jobs.State
}

func (toy) Plan(jobs.Attempt) (jobs.Plan, error) { return nil, nil }

func (k toy) Traits() jobs.Traits {
	return jobs.Traits{Pool: "dw", Limit: 16, Signal: k.state == jobs.Waiting}
}

func (k toy) Step(_ context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	k.rig.mu.Lock()
	state, fixed := k.rig.outcomes[a.Job]
	k.rig.mu.Unlock()
	if !fixed {
		state = k.state
	}
	switch state {
	case jobs.Waiting:
		return jobs.Outcome{State: state, WakeAt: a.Now.Add(time.Hour), Reason: locale.Verbatim("waiting for its file")}, nil
	case jobs.Failed:
		return jobs.Outcome{}, &jobs.Unreachable{Source: "dw", Err: os.ErrDeadlineExceeded}
	case jobs.NotPassed:
		rule := jobs.RuleResult{Table: "ods.orders", Target: "amount", State: jobs.RuleNotPass, Checked: 200, Bad: 7, File: "amount.csv", FileRows: 7}
		rule.Problem = locale.New("rules:with_values", "problem", locale.New("rules:not_unique", "target", "amount"), "values", BadValue)
		if err := os.MkdirAll(a.Dir, 0o700); err != nil {
			return jobs.Outcome{}, err
		}
		return jobs.Outcome{State: state, Rules: []jobs.RuleResult{rule}}, os.WriteFile(filepath.Join(a.Dir, rule.File), []byte("id\n1\n"), 0o600)
	default:
		return jobs.Outcome{State: state}, nil
	}
}

type check struct {
	toy
	table string
}

func (c check) Checked() []lineage.Checked { return []lineage.Checked{{Source: "dw", Table: c.table}} }

// withTables gives each watched schema two tables: orders, which is late, and rates, which is healthy.
func (r *Rig) withTables(board *watch.Board) *watch.Board {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range board.Schemas {
		if !s.On || s.Tables != nil {
			continue
		}
		table := func(name string, state watch.State) watch.Table {
			return watch.Table{Name: s.Name + "." + name, Schema: s.Name, ID: lineage.In(s.Source, []string{s.Schema[0], name}), State: state}
		}
		late := table("orders", watch.Unhealthy)
		late.Incident = 2
		late.Cause = jobs.RootCause{Name: late.Name}
		late.Anomalies = []watch.Anomaly{{Text: locale.Verbatim("no load since yesterday")}}
		s.Tables = []watch.Table{late, table("rates", watch.Healthy)}
	}
	return board
}

// AlertTable reports that dw.ods.orders is late because of a job, as the watcher would. It returns the alert's message.
func (r *Rig) AlertTable(cause string) chat.Reply {
	r.t.Helper()
	health := jobs.TableHealth{Incident: 2, Findings: []locale.Text{locale.Verbatim("late")}, Cause: jobs.RootCause{Name: cause, Job: true}}
	_, _, err := r.Commands.Engine.Do(r.t.Context(), "", func(state *flow.State) engine.Result {
		state.Emit(jobs.Event{Kind: jobs.EventTable, Subject: jobs.TableSubject{Schema: "dw.ods", Table: "dw.ods.orders"}, Payload: health})
		return engine.Result{}
	})
	r.must(err)
	r.Wait(5 * time.Minute)
	return chat.Reply{Message: r.LastPost()}
}

// LastPost returns the latest message that was sent to any chat.
func (r *Rig) LastPost() chat.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastPost
}

// BreakChannels makes every channel refuse its messages for good, or accept them again.
func (r *Rig) BreakChannels(broken bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.broken = broken
}

// platform has channels with threads. The thread under a job's message has the job's name as its reference.
type platform struct {
	chat.Listener
	rig *Rig
}

func (p platform) Channel(n configs.Node, _ chat.People) chat.Channel {
	return channel{p.rig, n.Key("fake").Text()}
}

func (p platform) Chat(origin jobs.Origin) (chat.Channel, bool) {
	return channel{p.rig, origin.Chat}, true
}

type channel struct {
	rig  *Rig
	name string
}

func (c channel) Abilities() chat.Abilities {
	return chat.Abilities{Platform: chat.Slack, Chat: c.name, Threads: true, Edits: true}
}

func (c channel) Parts(post chat.Post) []chat.Part {
	return []chat.Part{{Name: "message", Send: func(context.Context, string) (string, error) {
		c.rig.mu.Lock()
		defer c.rig.mu.Unlock()
		if c.rig.broken {
			return "", chat.Permanent("the token was revoked")
		}
		c.rig.lastPost = post.Message
		return post.Job, nil
	}}}
}
