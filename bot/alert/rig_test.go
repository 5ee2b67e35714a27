package alert_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/alert/compose"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/storage"
)

// rig is the real engine, store, commands and alerts inside a synctest bubble, whose
// day starts at 2000-01-01 00:00 UTC. Jobs of the kind `toy` end as the test says, and
// channels with `threads` or `plain` keep what they are sent.
type rig struct {
	watched        func() *watch.Board // nil unless a test sets it before a start
	backfillsPanic bool                // set before a start, it makes the alert service panic when it reads a backfill

	t        *testing.T
	dir      string
	text     string
	commands *command.Handler
	stop     func()
	writes   atomic.Int32 // transactions of the alerts and the outbox

	mu       sync.Mutex
	outcomes map[string]step // by job; "*" for the others
	messages []*message
	faults   map[string]func(part string) error // by channel
}

type step func(jobs.Attempt) (jobs.Outcome, error)

// message is one as people see it, after any edits.
type message struct {
	chat.Post
	to, ref string
	at      time.Time
	edits   int
	files   map[string]string
}

// String returns the message's text, followed by a line "label: command" for each button.
func (m message) String() string {
	text := m.Message.Plain()
	for _, b := range m.Message.Buttons {
		text += "\n" + locale.Join(locale.Colon, b.Label(), locale.Verbatim(b.Command())).In(m.Message.Language)
	}
	return text
}

const team = `
people: {lin: {slack: ULIN}, mei: {slack: UMEI}, guest: {slack: UGUEST}}
grants: [{who: [mei], can: all}]
`

func scenario(t *testing.T, config string, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, dir: t.TempDir(), text: team + config, outcomes: map[string]step{}, faults: map[string]func(string) error{}}
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

// clock is the bubble's, without SystemClock's periodic looks at the wall.
type clock struct{}

func (clock) Now() time.Time { return time.Now().UTC() }

func (clock) At(t time.Time) (<-chan struct{}, func()) {
	reached := make(chan struct{})
	timer := time.AfterFunc(time.Until(t), func() { close(reached) })
	return reached, func() { timer.Stop() }
}

func (r *rig) load(secrets *configs.Secrets) (*view.Setup, render.Templates) {
	l := configs.NewLoader(secrets)
	root := l.Parse("sluice.yaml", []byte(r.text))
	var file graph.File
	root.Without("people", "grants", "channels", "routes", "templates").Decode(&file)
	list := func(n configs.Node) (names []string) {
		n.Decode(&names)
		return names
	}
	s := &view.Setup{People: people.Load(root.Key("people"), root.Key("groups"), chat.Account{Key: chat.Slack})}
	s.Graph = graph.Load([]graph.File{file}, graph.Options{
		Kinds: map[string]func(configs.Node, jobs.Env) jobs.Kind{"toy": func(configs.Node, jobs.Env) jobs.Kind { return toy{r} }, "digest": digest.New,
			"marker": func(configs.Node, jobs.Env) jobs.Kind { return marker{toy{r}} }},
		Env: jobs.Env{Zone: time.UTC}, Calendars: schedule.LoadCalendars(root.Key("calendars")), Owners: list, Notify: list, Template: configs.Node.Text,
	})
	s.Grants = people.LoadGrants(root.Key("grants"), s.People, command.Rights(), nil)
	s.Routes = route.Load(root.Key("channels"), root.Key("routes"), route.Env{
		Platforms: []route.Platform{{Platform: platform{r: r}, ChannelKeys: []string{"threads", "plain"}}},
		People:    s.People, Subjects: jobs.Profiles(s.Graph.Jobs()), PublicURL: "https://sluice.example.com",
	})
	var templates render.Templates
	root.Key("templates").Decode(&templates)
	if err := l.Err(); err != nil {
		r.t.Fatal(err)
	}
	return s, templates
}

func (r *rig) start() {
	secrets, log := &configs.Secrets{}, slog.New(slog.DiscardHandler)
	secrets.Add("hunter2")
	setup, templates := r.load(secrets)
	store, err := storage.Open(r.dir, time.UTC)
	if err != nil {
		r.t.Fatal(err)
	}
	config := &alert.Config{
		Graph: setup.Graph, Routes: setup.Routes, People: setup.People, Grants: setup.Grants, Templates: templates,
		PublicURL: "https://sluice.example.com", DataDir: r.dir, Secrets: secrets, Listeners: []chat.Listener{platform{r: r}},
		Watched: r.watched,
	}
	current := func() *alert.Config { return config }
	alerts := alert.New(countingStore{store, r}, compose.New(store, clock{}, log, current), clock{}, log, current)
	e, err := engine.New(engine.Options{
		Store: store, Graph: setup.Graph, DataDir: r.dir, OnEvents: alerts.Wake, Runner: runner.Runner{Clock: clock{}, Log: log, Redact: secrets.Redact},
	})
	if err != nil {
		r.t.Fatal(err)
	}
	r.commands = &command.Handler{Store: store, Engine: e, Setup: func() *view.Setup { return setup }, Clock: clock{}, Redact: secrets.Redact}
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	for _, run := range []func(context.Context) error{e.Run, alerts.Run} {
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

// restart has the service down for a while.
func (r *rig) restart(down time.Duration) {
	r.stop()
	time.Sleep(down)
	r.start()
}

type countingStore struct {
	*storage.Store
	r *rig
}

func (s countingStore) CommitAlerts(c alert.Change) error {
	s.r.writes.Add(1)
	return s.Store.CommitAlerts(c)
}

func (s countingStore) SaveDeliveries(c outbox.Change) error {
	s.r.writes.Add(1)
	return s.Store.SaveDeliveries(c)
}

func (s countingStore) Backfill(id jobs.BackfillID) (jobs.Backfill, bool, error) {
	if s.r.backfillsPanic {
		panic("a bug in reading a backfill")
	}
	return s.Store.Backfill(id)
}

func (r *rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// until waits for a time of the first day, or with 24 hours or more, of a later one.
func (r *rig) until(sinceStart string) {
	d, err := time.ParseDuration(sinceStart)
	if err != nil {
		r.t.Fatal(err)
	}
	r.wait(time.Until(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(d)))
}

// as sends a command from a chat, expects a result, and lets its messages go out.
func (r *rig) as(user string, origin jobs.Origin, text string, want chat.Result) string {
	r.t.Helper()
	origin.Platform = chat.Slack
	reply, err := r.commands.Handle(r.t.Context(), chat.Request{Origin: origin, User: "U" + strings.ToUpper(user), Text: text})
	if err != nil || reply.Result != want {
		r.t.Fatalf("%q: %s, %v; want %s\n%s", text, reply.Result, err, want, reply.Message.Plain())
	}
	r.wait(10 * time.Second)
	return reply.Message.WithTypedButtons("").Plain()
}

// do changes something as mei, who may do anything, from a chat that is no channel.
func (r *rig) do(text string) string {
	r.t.Helper()
	return r.as("mei", jobs.Origin{Chat: "elsewhere"}, text, chat.Changed)
}

func (r *rig) ask(text string) string {
	r.t.Helper()
	return r.as("mei", jobs.Origin{Chat: "elsewhere"}, text, chat.Answered)
}

func (r *rig) raise(alerts ...jobs.Alert) {
	r.t.Helper()
	if reply, err := r.commands.Raise(r.t.Context(), chat.Request{Origin: jobs.Origin{Platform: chat.API}, User: "mei"}, alerts); err != nil || reply.Result.Refused() {
		r.t.Fatal(reply, err)
	}
}

func (r *rig) set(job string, s step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes[job] = s
}

func (r *rig) fault(channel string, f func(part string) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults[channel] = f
}

// expect checks all that a channel has, a message for each pattern. A pattern is texts
// that it must hold, parted by " & ", or with a leading ! must not.
func (r *rig) expect(channel string, patterns ...string) []message {
	r.t.Helper()
	got := r.in(channel)
	if len(got) != len(patterns) {
		r.t.Fatalf("%s has %d messages, want %d:\n%s", channel, len(got), len(patterns), transcript(got))
	}
	for i, pattern := range patterns {
		r.holds(got[i].String(), pattern)
	}
	return got
}

func (r *rig) holds(text, pattern string) {
	r.t.Helper()
	for part := range strings.SplitSeq(pattern, " & ") {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			r.t.Errorf("%q (unwanted: %t) in:\n%s", part, unwanted, text)
		}
	}
}

func (r *rig) in(channel string) (got []message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.messages {
		if m.to == channel {
			got = append(got, *m)
		}
	}
	return got
}

func transcript(messages []message) (text string) {
	for _, m := range messages {
		text += fmt.Sprintf("--- %s, thread %q, %d edits, %d files\n%s\n", m.at.Format(time.Stamp), m.Thread, m.edits, len(m.files), m)
	}
	return text
}

type toy struct{ r *rig }

func (toy) Plan(jobs.Attempt) (jobs.Plan, error) { return nil, nil }
func (toy) Traits() jobs.Traits                  { return jobs.Traits{Pool: "dw", Limit: 16} }

// marker is a toy that waits for a signal, so that a person may approve it while it waits.
type marker struct{ toy }

func (marker) Traits() jobs.Traits { return jobs.Traits{Pool: "ftp", Limit: 16, Signal: true} }

func (k toy) Step(_ context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	k.r.mu.Lock()
	own, others := k.r.outcomes[a.Job], k.r.outcomes["*"]
	k.r.mu.Unlock()
	for _, s := range []step{own, others} {
		if s != nil {
			return s(a)
		}
	}
	return passes(a)
}

func passes(jobs.Attempt) (jobs.Outcome, error) { return jobs.Outcome{State: jobs.Passed}, nil }

func fails(cause string) step {
	return func(a jobs.Attempt) (jobs.Outcome, error) {
		return jobs.Outcome{}, &jobs.Caused{Code: cause, Err: fmt.Errorf("%s at %s", cause, a.Now.Format(time.TimeOnly))}
	}
}

func sourceDown(jobs.Attempt) (jobs.Outcome, error) {
	return jobs.Outcome{}, &jobs.Unreachable{Source: "dw", Err: errors.New("connection refused")}
}

// breaks ends with one rule passed and one in the given state, with a file.
func breaks(state jobs.RuleState) step {
	return func(a jobs.Attempt) (jobs.Outcome, error) {
		out := jobs.Outcome{State: jobs.NotPassed, Rules: []jobs.RuleResult{
			{Name: locale.Verbatim("id is unique"), Table: "ods.orders", State: jobs.RulePass},
			{Name: locale.Verbatim("amount in range"), Table: "ods.orders", Target: "amount", State: state, Checked: 200, Bad: 7, File: "amount.csv", FileRows: 7},
		}}
		if state == jobs.RuleWeakNotPass {
			out.State = jobs.Passed
		}
		return out, errors.Join(os.MkdirAll(a.Dir, 0o700), os.WriteFile(filepath.Join(a.Dir, "amount.csv"), []byte("id\n1\n"), 0o600))
	}
}

func after(d time.Duration, s step) step {
	return func(a jobs.Attempt) (jobs.Outcome, error) {
		if end := a.Started.Add(d); a.Now.Before(end) {
			return jobs.Outcome{State: jobs.Waiting, WakeAt: end, Reason: locale.Verbatim("waiting for its file")}, nil
		}
		return s(a)
	}
}

// platform makes channels like Slack's (threads) or like WeCom's (plain).
type platform struct {
	chat.Listener
	r *rig
}

func (p platform) Channel(n configs.Node, _ chat.People) chat.Channel {
	return channel{p.r, n.Key("threads").Text() + n.Key("plain").Text(), n.Has("threads")}
}

func (p platform) Chat(origin jobs.Origin) (chat.Channel, bool) {
	return channel{p.r, origin.Chat, true}, true
}

type channel struct {
	r    *rig
	name string
	rich bool
}

func (c channel) Abilities() chat.Abilities {
	return chat.Abilities{Platform: chat.Slack, Chat: c.name, Threads: c.rich, Edits: c.rich, Images: c.rich, MaxFile: 1 << 20}
}

func (c channel) Parts(post chat.Post) []chat.Part {
	if c.name == "owners" && len(post.Owners) == 0 { // like mail to them alone
		return nil
	}
	parts := []chat.Part{c.part("message", func(string) (string, error) {
		if post.Edit != "" {
			m := c.find(post.Edit)
			m.Message, m.edits = post.Message, m.edits+1
			return m.ref, nil
		}
		m := &message{Post: post, to: c.name, ref: fmt.Sprint("ts", len(c.r.messages)), at: time.Now().UTC(), files: map[string]string{}}
		c.r.messages = append(c.r.messages, m)
		return m.ref, nil
	})}
	for _, file := range post.Files {
		parts = append(parts, c.part(file.Name, func(ref string) (string, error) {
			data, err := os.ReadFile(file.Path)
			c.find(ref).files[file.Name] = string(data)
			return ref, err
		}))
	}
	return parts
}

func (c channel) find(ref string) *message {
	return c.r.messages[slices.IndexFunc(c.r.messages, func(m *message) bool { return m.ref == ref })]
}

func (c channel) part(name string, send func(ref string) (string, error)) chat.Part {
	return chat.Part{Name: name, Send: func(_ context.Context, ref string) (string, error) {
		c.r.mu.Lock()
		defer c.r.mu.Unlock()
		if fault := c.r.faults[c.name]; fault != nil {
			if err := fault(name); err != nil {
				return "", err
			}
		}
		return send(ref)
	}}
}

// manyJobs writes n entries of `jobs`, named j0000 and on.
func manyJobs(n int, keys string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "  j%04d: {toy: {}, %s}\n", i, keys)
	}
	return text.String()
}
