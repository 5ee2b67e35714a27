package slack

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs/locale"
)

const lin = "U024BE7LH"

var _ chat.Listener = (*Platform)(nil)

func summary() chat.Message {
	return chat.Message{
		Tone: chat.Bad, Title: "orders_quality · 2027-01-02 01:00 (bizdate 2027-01-01)",
		Lead:     []string{"3 passed | 2 not passed | 0 failed"},
		Items:    []string{"ods.orders · customer_id is not null · 7 of 20000", "ods.orders · amount >= 0 · 3 of 20000"},
		Mentions: []chat.Person{{Name: "lin", IDs: map[string]string{chat.Slack: lin}}, {Name: "wei"}},
		Buttons: []chat.Button{
			{Caption: locale.Verbatim("Rerun"), Typed: "rerun orders_quality --date 2027-01-02 --attempt 1", Primary: true},
			{Caption: locale.Verbatim("Approve"), Typed: "approve orders_quality --date 2027-01-02 --attempt 1"},
		},
		Link: "https://sluice.example.com/runs/412?a=1&b=2",
	}
}

// load reads a config with a `slack` section and one `channel`.
func load(config string, clock *testclock.Clock) (*Platform, chat.Channel, *configs.Loader) {
	loader := configs.NewLoader(&configs.Secrets{})
	root := loader.Parse("sluice.yaml", []byte(config))
	p := New(root.Key("slack"), chat.Env{Clock: clock, Log: slog.New(slog.DiscardHandler)})
	return p, p.Channel(root.Key("channel"), nil), loader
}

// rig is the adapter against the fake, on one clock.
type rig struct {
	*testing.T
	slack    *fakeslack.Server
	clock    *testclock.Clock
	platform *Platform
	channel  chat.Channel
	doubted  map[string]bool // by a post's key
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, doubted: map[string]bool{}, slack: fakeslack.New(t), clock: testclock.New(time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC))}
	r.slack.SetClock(r.clock.Now)
	r.start(r.slack.HTTPConfig())
	return r
}

// start makes a new adapter, as a restart does.
func (r *rig) start(section string) {
	var loader *configs.Loader
	r.platform, r.channel, loader = load("slack: "+section+"\nchannel: {slack: "+fakeslack.Channel+"}", r.clock)
	if err := loader.Err(); err != nil {
		r.Fatal(err)
	}
	r.platform.ackWithin = time.Hour
}

// try sends a post's parts until one fails. Like the outbox, it then holds the post in doubt.
func (r *rig) try(post chat.Post) (ref string, err error) {
	post.InDoubt = r.doubted[post.Key]
	for _, part := range r.channel.Parts(post) {
		if ref, err = part.Send(r.Context(), ref); err != nil {
			r.doubted[post.Key] = post.InDoubt || mayHaveArrived(err)
			break
		}
	}
	return ref, err
}

// post delivers a post, which must break none of Slack's rules, and returns its message.
func (r *rig) post(post chat.Post) fakeslack.Message {
	r.Helper()
	before := len(r.slack.Rejected())
	ref, err := r.try(post)
	if rejected := r.slack.Rejected()[before:]; err != nil || len(rejected) > 0 {
		r.Fatalf("error %v; Slack rejected %q", err, rejected)
	}
	return r.slack.Current(fakeslack.Message{TS: ref})
}

func (r *rig) file(name, content string) chat.File {
	path := filepath.Join(r.TempDir(), "rows")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.Fatal(err)
	}
	return chat.File{Name: name, Path: path, Size: int64(len(content))}
}

// handler notes the requests, and answers as it is told to.
type handler struct {
	mu       sync.Mutex
	requests []chat.Request
	reply    func(chat.Request) (chat.Reply, error)
}

func (h *handler) Handle(_ context.Context, req chat.Request) (chat.Reply, error) {
	h.mu.Lock()
	h.requests = append(h.requests, req)
	reply := h.reply
	h.mu.Unlock()
	if reply != nil {
		return reply(req)
	}
	return replyOf(chat.Answered, "got "+req.Text), nil
}

func (h *handler) answerWith(reply func(chat.Request) (chat.Reply, error)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reply = reply
}

func (h *handler) got() []chat.Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

func replyOf(result chat.Result, text string) chat.Reply {
	return chat.Reply{Result: result, Message: chat.Message{Lead: []string{text}}}
}

// served is a rig that takes commands.
type served struct {
	*rig
	*handler
	app string // empty for Socket Mode
}

func (s served) user(id string) fakeslack.User { return s.slack.User(s.app, id, fakeslack.Channel) }

// quiet waits until no answer is on its way.
func (s served) quiet() { s.platform.responder.Wait(s.Context()) }

func overHTTP(t *testing.T, tune ...func(*rig)) served {
	s := served{rig: newRig(t), handler: &handler{}}
	for _, f := range tune {
		f(s.rig)
	}
	mux := http.NewServeMux()
	for path, h := range s.platform.Routes(s.handler) {
		mux.Handle(path, h)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.app = server.URL
	return s
}

func overSocket(t *testing.T, tune ...func(*rig)) served {
	s := served{rig: newRig(t), handler: &handler{}}
	s.start(s.slack.SocketConfig())
	for _, f := range tune {
		f(s.rig)
	}
	ended := make(chan error)
	go func() { ended <- s.platform.Listen(t.Context(), s.handler) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return s
}

func eachWay(t *testing.T, test func(*testing.T, served), tune ...func(*rig)) {
	t.Run("http", func(t *testing.T) { test(t, overHTTP(t, tune...)) })
	t.Run("socket", func(t *testing.T) { test(t, overSocket(t, tune...)) })
}
