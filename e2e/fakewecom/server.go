// Package fakewecom is a strict stand-in for WeCom on loopback: the smart bot over its
// long connection or URL callbacks, group webhooks, and a self-built app. It keeps its
// own copies of the limits and its own cryptography, and refuses what WeCom refuses.
//
//	wecom := fakewecom.New(t, fakewecom.LongConnection)
//	group := wecom.Group("wrData")
//	// config: wecom.Config() + "channels: {dw: " + group.Channel() + "}"
//	wecom.CallBack(serviceURL) // only for URL callbacks and the app
//	answer := group.Say("woLin", "status").Answer()
//	group.Tap("woLin", group.WaitCard("Rerun"), "Rerun").WaitText("started")
//
// A chat takes 30 messages a minute, so a test that sends more moves the clock that it
// gave to both SetClock and the service, or spreads them over several chats.
package fakewecom

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// The credentials that the fake accepts.
const (
	BotID     = "aibFake01"
	BotName   = "DQ Bot"
	BotSecret = "bot-secret-7Hq2"
	BotToken  = "botToken4Kx9"
	BotAESKey = "b0tAesKey0123456789abcdefghijklmnopqrstuvwQ"
	CorpID    = "wwFakeCorp01"
	AgentID   = 1000002
	AppSecret = "app-secret-3Zp8"
	AppToken  = "appToken6Mw1"
	AppAESKey = "appAesKey0123456789ABCDEFGHIJKLMNOPQRSTUVWg"
)

// Mode is how the smart bot is set up. WeCom allows one of the two at a time.
type Mode int

// The modes of the smart bot. The app and the webhooks work in both.
const (
	LongConnection Mode = iota
	URLCallbacks
)

// patience is how long a test waits for what should happen, on a busy machine.
const patience = 90 * time.Second

// Server is one WeCom tenant with one smart bot and one app.
type Server struct {
	URL string // the base of the HTTP API

	t      testing.TB
	mode   Mode
	closed chan struct{}

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced on every change
	now      func() time.Time
	serial   int
	service  string
	chats    map[string]*Chat
	tasks    map[string][]*Chat // by sender and task_id
	media    map[string]media
	uploads  map[string]*upload
	uploaded window
	actions  map[string]*Action // by response code
	tokens   map[string]time.Time
	repeats  map[string]time.Time
	refusals []Refusal
	faults   []*Fault
	lost     []time.Time

	sockets    map[*socket]bool
	subscriber *socket
	subscribes int
	down       bool
}

// New starts a Server that stops with the test.
func New(t testing.TB, mode Mode) *Server {
	s := &Server{
		t: t, mode: mode, closed: make(chan struct{}), changed: make(chan struct{}), now: time.Now,
		chats: map[string]*Chat{}, tasks: map[string][]*Chat{}, media: map[string]media{}, uploads: map[string]*upload{},
		actions: map[string]*Action{}, tokens: map[string]time.Time{}, repeats: map[string]time.Time{}, sockets: map[*socket]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws", s.serveSocket)
	mux.Handle("POST /cgi-bin/webhook/send", s.api(Webhook, s.webhookSend))
	mux.Handle("POST /cgi-bin/webhook/upload_media", s.api(Webhook, s.webhookUpload))
	mux.Handle("POST /cgi-bin/aibot/response", s.api(ResponseURL, s.lateReply))
	mux.Handle("GET /cgi-bin/gettoken", s.api(App, s.getToken))
	mux.Handle("POST /cgi-bin/message/send", s.api(App, s.appSend))
	mux.Handle("POST /cgi-bin/message/update_template_card", s.api(App, s.appUpdate))
	mux.Handle("POST /cgi-bin/media/upload", s.api(App, s.appUpload))
	server := httptest.NewServer(mux)
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closed)
		s.SetDown(true)
		server.Close()
	})
	return s
}

// SocketURL is the address of the long connection.
func (s *Server) SocketURL() string { return "ws" + strings.TrimPrefix(s.URL, "http") + "/ws" }

// Config is the `wecom` section of a config file, with the bot and the app.
func (s *Server) Config() string {
	bot := fmt.Sprintf("secret: %s, ws_url: %q", BotSecret, s.SocketURL())
	if s.mode == URLCallbacks {
		bot = fmt.Sprintf("token: %s, aes_key: %s", BotToken, BotAESKey)
	}
	return fmt.Sprintf("wecom:\n  bot: {id: %s, %s}\n  app: {corp_id: %s, agent_id: %d, secret: %s, token: %s, aes_key: %s, api_url: %q}\n",
		BotID, bot, CorpID, AgentID, AppSecret, AppToken, AppAESKey, s.URL)
}

// CallBack gives the base URL of the service, under which /wecom/bot and /wecom/app are called.
func (s *Server) CallBack(serviceURL string) {
	s.change(func() { s.service = strings.TrimSuffix(serviceURL, "/") })
}

// SetClock sets the time of rate limits and expiry. Signatures carry the real time.
func (s *Server) SetClock(now func() time.Time) { s.change(func() { s.now = now }) }

// change runs f under the lock and wakes whoever waits.
func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	close(s.changed)
	s.changed = make(chan struct{})
}

func locked[T any](s *Server, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

// wait blocks until done, which runs under the lock, or fails the test.
func (s *Server) wait(what string, done func() bool) {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		s.mu.Lock()
		ok, changed := done(), s.changed
		s.mu.Unlock()
		if ok {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			s.t.Fatalf("WeCom never saw %s\n%s", what, s.Transcript())
		}
	}
}

// Transcript is everything that arrived or was refused, for a failing test to print.
func (s *Server) Transcript() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	for _, chat := range s.chats {
		for _, m := range chat.messages {
			fmt.Fprintf(&text, "--- %s: %v\n", chat.ID, m)
		}
	}
	for _, r := range s.refusals {
		fmt.Fprintf(&text, "--- refused: %+v\n", r)
	}
	return text.String()
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}

// window counts calls against a limit a minute and a limit an hour.
type window []time.Time

func (w *window) admit(now time.Time, perMinute, perHour int) bool {
	minute, hour := 0, 0
	for _, at := range *w {
		if now.Sub(at) < time.Minute {
			minute++
		}
		if now.Sub(at) < time.Hour {
			hour++
		}
	}
	if minute >= perMinute || hour >= perHour {
		return false
	}
	*w = append(*w, now)
	return true
}
