package wecom

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/configs"
	fake "github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs/locale"
)

var _ chat.Listener = (*Platform)(nil)

const (
	rerun   = "rerun orders_quality --date 2027-01-02 --attempt 1"
	approve = "approve orders_quality --date 2027-01-02 --attempt 1"

	everyone = `{lin: {wecom: LinWei, wecom_bot: woLin}, zhao: {phone: "+86 138-0000-0000"}, qian: {wecom: Qian}}`
)

var (
	lin  = chat.Person{Name: "lin", IDs: map[string]string{chat.WeComApp: "LinWei", chat.WeComBot: "woLin"}, Phone: "13900000000"}
	zhao = chat.Person{Name: "zhao", Phone: "+86 138-0000-0000"}
)

func summary() chat.Message {
	return chat.Message{
		Tone: chat.Bad, Title: "orders_quality · 2027-01-02 01:00 (bizdate 2027-01-01)",
		Lead:     []string{"Not passed", "3 passed | 2 not passed | 0 failed"},
		Items:    []string{"ods.orders · customer_id is not null: 7 of 20000 bad", "ods.orders · id is unique: 2 of 20000 bad"},
		Mentions: []chat.Person{lin, zhao},
		Buttons:  []chat.Button{{Caption: locale.Verbatim("Rerun"), Typed: rerun, Primary: true}, {Caption: locale.Verbatim("Approve"), Typed: approve}},
	}
}

func saying(result chat.Result, text string, buttons ...chat.Button) chat.Reply {
	return chat.Reply{Result: result, Message: chat.Message{Lead: []string{text}, Buttons: buttons}}
}

// stillClock is a clock that does not move, and records whether anything has waited for it.
type stillClock struct {
	*testclock.Clock
	awaited atomic.Bool
}

func (c *stillClock) At(t time.Time) (<-chan struct{}, func()) {
	defer c.awaited.Store(true)
	return c.Clock.At(t)
}

// rig is a Platform on a fake WeCom, with a still clock and a handler that tests script.
type rig struct {
	*Platform
	t     *testing.T
	wecom *fake.Server
	group *fake.Chat
	clock *stillClock
	url   string
	stop  context.CancelFunc // ends Listen, as a signal or a reload does

	mu       sync.Mutex
	log      bytes.Buffer
	requests []chat.Request
	answer   func(chat.Request) (chat.Reply, error)
}

// newRig returns a rig that is listening. Its timeouts are long, so that a busy machine does not
// trigger them. A test of a timeout shortens it.
func newRig(t *testing.T, mode fake.Mode, tweaks ...func(*timing)) *rig {
	r := idleRig(t, mode, func(config string) string { return config })
	r.listen(tweaks...)
	if mode == fake.LongConnection {
		r.wecom.WaitSubscribed(1)
	}
	return r
}

func idleRig(t *testing.T, mode fake.Mode, edit func(config string) string) *rig {
	r := &rig{t: t, wecom: fake.New(t, mode), clock: &stillClock{Clock: testclock.New(time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC))}}
	r.wecom.SetClock(r.clock.Now)
	r.group = r.wecom.Group("wrData")
	r.replyWith(func(q chat.Request) chat.Reply { return saying(chat.Answered, "heard "+q.Text) })
	loader := configs.NewLoader(new(configs.Secrets))
	r.Platform = New(loader.Parse("sluice.yaml", []byte(edit(r.wecom.Config()))).Key("wecom"), chat.Env{Clock: r.clock, Log: slog.New(slog.NewTextHandler(r, nil))})
	if err := loader.Err(); err != nil {
		t.Fatal(err)
	}
	if r.callback != nil {
		r.callback.respondWithin = time.Hour
	}
	mux := http.NewServeMux()
	for path, handler := range r.Routes(r) {
		mux.Handle(path, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url = server.URL
	r.wecom.CallBack(server.URL)
	return r
}

func (r *rig) listen(tweaks ...func(*timing)) {
	if r.bot != nil {
		r.bot.link.timing = timing{ack: time.Minute, write: time.Minute, ping: time.Hour, redial: time.Millisecond, maxRedial: 20 * time.Millisecond, grace: time.Minute}
		for _, tweak := range tweaks {
			tweak(&r.bot.link.timing)
		}
	}
	r.linger = 0
	ctx, stop := context.WithCancel(r.t.Context())
	r.stop = stop
	var listening sync.WaitGroup
	listening.Go(func() {
		if err := r.Listen(ctx, r); err != nil {
			r.t.Error(err)
		}
	})
	r.t.Cleanup(listening.Wait)
}

func shortAck(t *timing) { t.ack = 2 * time.Second }

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) waitLog(text string, times int) {
	r.t.Helper()
	r.until("the log to say "+text, func() bool { return strings.Count(r.logged(), text) >= times })
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s\n%s%s", what, r.logged(), r.wecom.Transcript())
		}
	}
}

func (r *rig) Handle(_ context.Context, q chat.Request) (chat.Reply, error) {
	r.mu.Lock()
	r.requests = append(r.requests, q)
	answer := r.answer
	r.mu.Unlock()
	return answer(q)
}

func (r *rig) handleWith(answer func(chat.Request) (chat.Reply, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *rig) replyWith(answer func(chat.Request) chat.Reply) {
	r.handleWith(func(q chat.Request) (chat.Reply, error) { return answer(q), nil })
}

func (r *rig) handled() []chat.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

func (r *rig) channel(entry string) chat.Channel {
	r.t.Helper()
	loader := configs.NewLoader(new(configs.Secrets))
	root := loader.Parse("sluice.yaml", fmt.Appendf(nil, "people: %s\nchannel: %s", everyone, entry))
	channel := r.Channel(root.Key("channel"), people.Load(root.Key("people"), root.Key("groups"), Accounts...))
	if err := loader.Err(); err != nil {
		r.t.Fatal(err)
	}
	return channel
}

func (r *rig) file(name string, data []byte) chat.File {
	path := filepath.Join(r.t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		r.t.Fatal(err)
	}
	return chat.File{Name: name, Path: path, Size: int64(len(data))}
}

// delivery sends a post as the outbox does: a part that has arrived is not tried again.
type delivery struct {
	ctx   context.Context
	parts []chat.Part
	ref   string
}

func (r *rig) delivery(c chat.Channel, m chat.Message, files ...chat.File) *delivery {
	return &delivery{ctx: r.t.Context(), parts: c.Parts(chat.Post{Key: rand.Text(), Message: m, Files: files, Owners: m.Mentions})}
}

func (d *delivery) try() error {
	for ; len(d.parts) > 0; d.parts = d.parts[1:] {
		ref, err := d.parts[0].Send(d.ctx, d.ref)
		if err != nil {
			return err
		}
		if d.ref == "" {
			d.ref = ref
		}
	}
	return nil
}

func (r *rig) finish(d *delivery) {
	r.t.Helper()
	if err := d.try(); err != nil {
		r.t.Fatalf("%v\n%s", err, r.wecom.Transcript())
	}
}

func (r *rig) post(c chat.Channel, m chat.Message, files ...chat.File) {
	r.t.Helper()
	r.finish(r.delivery(c, m, files...))
}

func (r *rig) wantRetry(err error) {
	r.t.Helper()
	if err == nil || isPermanent(err) {
		r.t.Fatalf("got %v, want an error that is retried", err)
	}
}

// wantArrived compares a chat with a list such as "markdown/socket, file/webhook".
func (r *rig) wantArrived(c *fake.Chat, want string) {
	r.t.Helper()
	var got []string
	for _, m := range c.Messages() {
		got = append(got, fmt.Sprintf("%s/%s", m.Kind, m.Via))
	}
	if strings.Join(got, ", ") != want {
		r.t.Fatalf("arrived: %s\nwant:    %s\n%s", strings.Join(got, ", "), want, r.wecom.Transcript())
	}
}

func (r *rig) wantNoRefusal() {
	r.t.Helper()
	if refusals := r.wecom.Refusals(); len(refusals) > 0 {
		r.t.Fatalf("WeCom refused %+v", refusals)
	}
}

// outlet is a way to send a post.
type outlet struct {
	*rig
	via  fake.Via
	to   chat.Channel
	chat *fake.Chat
}

func eachOutlet(t *testing.T, test func(*testing.T, outlet)) {
	for _, via := range []fake.Via{fake.Socket, fake.Webhook, fake.App} {
		t.Run(string(via), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, fake.LongConnection)
			switch via {
			case fake.Socket:
				test(t, outlet{r, via, r.channel("{wecom: wrData}"), r.group})
			case fake.Webhook:
				test(t, outlet{r, via, r.channel(fmt.Sprintf("{wecom_webhook: %q}", r.group.WebhookURL())), r.group})
			default:
				test(t, outlet{r, via, r.channel("{wecom_app: [lin]}"), r.wecom.App("LinWei")})
			}
		})
	}
}

// inlet is a way to receive a command.
type inlet struct {
	*rig
	chat    *fake.Chat
	user    string
	mention string // what WeCom puts before the text
	http    bool
}

func eachInlet(t *testing.T, test func(*testing.T, inlet)) {
	for name, mode := range map[string]fake.Mode{"socket": fake.LongConnection, "callback": fake.URLCallbacks} {
		t.Run(name+" group", func(t *testing.T) {
			t.Parallel()
			r := newRig(t, mode)
			test(t, inlet{r, r.group, "woLin", "@DQ Bot ", mode == fake.URLCallbacks})
		})
		t.Run(name+" direct", func(t *testing.T) {
			t.Parallel()
			r := newRig(t, mode)
			test(t, inlet{r, r.wecom.Direct("woLin"), "woLin", "", mode == fake.URLCallbacks})
		})
	}
	t.Run("app", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, fake.URLCallbacks)
		test(t, inlet{r, r.wecom.App("LinWei"), "LinWei", "", true})
	})
}

// card brings the summary's card into the chat, as the answer to a command.
func (in inlet) card() fake.Message {
	in.replyWith(func(chat.Request) chat.Reply { return chat.Reply{Result: chat.Answered, Message: summary()} })
	return in.chat.Say(in.user, "status").WaitCard("Rerun")
}
