// Package botrig runs the real store, engine, alerts and commands inside a test, with toy jobs
// and channels. It uses testing/synctest, so the clock starts at 2000-01-01 00:00 UTC and a wait
// costs no real time.
package botrig

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/alert/compose"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/storage"
)

// Secret is a value that the rig's config holds as a secret.
const Secret = "hunter2"

// BadValue is named in the broken rule of each toy job that does not pass.
const BadValue = "-350"

// team is the part of the config that every test shares. A person's Slack id is U and their name in capitals.
const team = `
people:
  lin: {slack: ULIN}
  chen: {slack: UCHEN}
  mei: {slack: UMEI}
  zhao: {slack: UZHAO}
  wu: {slack: UWU}
  guest: {slack: UGUEST}
groups: {oncall: [lin, chen]}
grants:
  - {who: [oncall], can: [approve, reject, rerun, ack, audit], projects: [loans]}
  - {who: [zhao], can: [all], projects: [hr]}
  - {who: [mei], can: [all]}
channels: {loans: {fake: loans}, hr: {fake: hr}, managers: {fake: managers, details: none}}
routes:
  - {projects: [loans], to: [loans]}
  - {projects: [hr], to: [hr]}
database: {url: "sqlite:unused.db"}
watch:
  - {source: dw, schema: ods, project: loans}
  - {source: dw, schema: pay, project: hr}
defaults: {project: loans, schedule: "0 1 * * *"}
jobs:
`

// Rig is a running service. The on-call group, lin and chen, has some grants in the project loans. zhao
// has every grant in hr, and mei has every grant everywhere. wu and guest have none.
type Rig struct {
	Commands *command.Handler

	t      *testing.T
	dir    string
	config string
	stop   func()
	sent   int // requests so far, for their ids

	mu       sync.Mutex
	outcomes map[string]jobs.State // by job, in place of the state in its config
	broken   bool                  // whether the channels refuse every message
	lastPost chat.Message
}

// Run starts a service with these entries under `jobs`, and calls the test at 02:00. A job runs at 01:00 in the project
// loans unless it says otherwise. Its kind is `toy: STATE`, `checks: TABLE`, which does not pass, or `marker: FILE`, which waits.
func Run(t *testing.T, jobsYAML string, test func(*Rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &Rig{t: t, dir: t.TempDir(), config: team + jobsYAML, outcomes: map[string]jobs.State{}}
		r.start()
		defer func() { r.stop() }()
		r.Wait(2 * time.Hour)
		test(r)
	})
}

func (r *Rig) load(secrets *configs.Secrets) (*view.Setup, *watch.Config) {
	loader := configs.NewLoader(secrets)
	root := loader.Parse("sluice.yaml", []byte(r.config))
	var file graph.File
	root.Without("people", "groups", "grants", "channels", "routes", "database", "watch").Decode(&file)
	names := func(n configs.Node) (list []string) {
		n.Decode(&list)
		return list
	}
	source := database.Open(root.Key("database"), jobs.SourceEnv{Name: "dw", Scheme: "sqlite", URL: "sqlite:unused.db", Zone: time.UTC, Clock: clock{}})
	env := jobs.Env{Zone: time.UTC, Sources: map[string]jobs.Source{"dw": source}}
	s := &view.Setup{People: people.Load(root.Key("people"), root.Key("groups"), chat.Account{Key: chat.Slack}), Pages: "https://sluice.example.com"}
	s.Graph = graph.Load([]graph.File{file}, graph.Options{Kinds: r.kinds(), Env: env, Owners: names, Notify: names, Template: configs.Node.Text})
	s.Grants = people.LoadGrants(root.Key("grants"), s.People, command.Rights(), []string{"loans", "hr"})
	s.Routes = route.Load(root.Key("channels"), root.Key("routes"), route.Env{
		Platforms: []route.Platform{{Platform: platform{rig: r}, ChannelKeys: []string{"fake"}}}, People: s.People, Subjects: jobs.Profiles(s.Graph.Jobs()),
	})
	watched := watch.Load(root.Key("watch"), root.Key("dbt"), watch.Env{Env: env, Graph: s.Graph, Owners: names, Notify: names})
	r.must(loader.Err())
	return s, watched
}

func (r *Rig) start() {
	secrets := &configs.Secrets{}
	secrets.Add(Secret)
	log := slog.New(slog.DiscardHandler)
	setup, watched := r.load(secrets)
	store, err := storage.Open(r.dir, time.UTC)
	r.must(err)

	// The watcher never runs, so it reads no database. It provides the board and the stored switches.
	watcher, err := watch.New(watch.Options{Store: store, Config: func() *watch.Config { return watched }, Clock: clock{}, Log: log})
	r.must(err)
	setup.Watched = func() *watch.Board { return r.withTables(watcher.Board()) }

	alertConfig := &alert.Config{
		Graph: setup.Graph, Routes: setup.Routes, People: setup.People, Grants: setup.Grants,
		DataDir: r.dir, Secrets: secrets, Listeners: []chat.Listener{platform{rig: r}}, Watched: setup.Watched,
	}
	current := func() *alert.Config { return alertConfig }
	alerts := alert.New(store, compose.New(store, clock{}, log, current), clock{}, log, current)
	pipeline, err := engine.New(engine.Options{
		Store: store, Graph: setup.Graph, DataDir: r.dir, OnEvents: alerts.Wake, Runner: runner.Runner{Clock: clock{}, Log: log, Redact: secrets.Redact},
	})
	r.must(err)
	r.Commands = &command.Handler{
		Store: store, Engine: pipeline, Setup: func() *view.Setup { return setup }, Clock: clock{}, Redact: secrets.Redact, Log: log,
		SignIn: command.SignIn{Sessions: &session.Manager{Store: store, Clock: clock{}, Credentials: setup.People.Credentials}},
	}

	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	for _, run := range []func(context.Context) error{pipeline.Run, alerts.Run} {
		running.Go(func() {
			if err := run(ctx); err != nil {
				r.t.Error(err)
			}
		})
	}
	r.stop = func() {
		cancel()
		running.Wait()
		store.Close()
	}
}

func (r *Rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Restart stops the service, and starts it again after a time.
func (r *Rig) Restart(downtime time.Duration) {
	r.stop()
	time.Sleep(downtime)
	r.start()
	r.Wait(time.Minute)
}

// Wait moves the clock on, and returns when the service is idle.
func (r *Rig) Wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// Sender is a person in one chat.
type Sender struct {
	rig     *Rig
	Request chat.Request
}

// As returns a person in a direct chat with the bot.
func (r *Rig) As(name string) Sender {
	origin := jobs.Origin{Platform: chat.Slack, Chat: "direct-" + name, Direct: true}
	return Sender{r, chat.Request{Origin: origin, User: "U" + strings.ToUpper(name)}}
}

// In moves the sender to a channel, where everyone sees the answer.
func (s Sender) In(channel string) Sender {
	s.Request.Origin = jobs.Origin{Platform: chat.Slack, Chat: channel}
	s.Request.Public = true
	return s
}

// Under moves the sender to the thread under a job's message in the channel.
func (s Sender) Under(job string) Sender {
	s.Request.Origin.Thread = job
	return s
}

// View returns what the sender may view.
func (s Sender) View() *view.View { return s.rig.Commands.View(s.Request) }

// Send sends a command, and gives the jobs that it starts a minute to finish. The answer must
// have the result, and must contain each of the texts. It must not contain those that start with "!".
func (s Sender) Send(text string, want chat.Result, texts ...string) chat.Reply {
	t := s.rig.t
	t.Helper()
	req := s.Request
	req.Text = text
	if req.ID == "" {
		s.rig.sent++
		req.ID = fmt.Sprint(s.rig.sent)
	}
	reply, err := s.rig.Commands.Handle(t.Context(), req)
	answer := reply.Message.Plain()
	for _, b := range reply.Message.ShownButtons() {
		answer += fmt.Sprintf("\n[%s: %s]", b.Label, b.Command)
	}
	if err != nil || reply.Result != want {
		t.Fatalf("%q: got %s, %v; want %s\n%s", text, reply.Result, err, want, answer)
	}
	for _, part := range texts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(answer, part) == unwanted {
			t.Errorf("%q: %q (unwanted: %t) in:\n%s", text, part, unwanted, answer)
		}
	}
	s.rig.Wait(time.Minute)
	return reply
}

// Tap is Send for the button with this English label on an earlier answer.
func (s Sender) Tap(on chat.Reply, label string, want chat.Result, texts ...string) chat.Reply {
	s.rig.t.Helper()
	s.Request.Button = true
	for _, b := range on.Message.Buttons {
		if b.Label().String() == label {
			return s.Send(b.Command(), want, texts...)
		}
	}
	s.rig.t.Fatalf("there is no button %q among %v", label, on.Message.ShownButtons())
	return chat.Reply{}
}

// Raise reports another system's alerts.
func (s Sender) Raise(alerts ...jobs.Alert) chat.Reply {
	s.rig.t.Helper()
	reply, err := s.rig.Commands.Raise(s.rig.t.Context(), s.Request, alerts)
	s.rig.must(err)
	s.rig.Wait(time.Minute)
	return reply
}
