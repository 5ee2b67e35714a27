package slack

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/fakeslack"
)

func TestSocketIsRemade(t *testing.T) {
	for name, lose := range map[string]func(*fakeslack.Server){
		"cut":       (*fakeslack.Server).DropSockets,
		"refreshed": func(s *fakeslack.Server) { s.Disconnect("refresh_requested") },
		"cut while Slack is unwell": func(s *fakeslack.Server) {
			s.Fail("apps.connections.open", fakeslack.Fault{Status: http.StatusBadGateway}, fakeslack.Fault{Error: "internal_error"})
			s.DropSockets()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := overSocket(t)
			s.slack.WaitConnections(1)
			lose(s.slack)
			s.slack.WaitConnections(2)
			if m := s.user(lin).Command("status").Answer(); m.Text != "got status" {
				t.Errorf("got %q", m.Text)
			}
		})
	}
}

func TestSilentOrLongOutageDoesNotLeaveTheBotDeaf(t *testing.T) {
	for name, faults := range map[string][]fakeslack.Fault{
		"no answer, ever": {{Hold: make(chan struct{})}},
		// After so many the library alone would have paused for minutes.
		"many failures":   slices.Repeat([]fakeslack.Fault{{Status: http.StatusBadGateway}}, 12),
		"a refused token": {{Error: "invalid_auth"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := overSocket(t, func(r *rig) {
				r.platform.openWithin, r.platform.maxRedial = time.Second, time.Millisecond
				r.slack.Fail("apps.connections.open", faults...)
			})
			if m := s.user(lin).Command("status").Answer(); m.Text != "got status" {
				t.Errorf("got %q", m.Text)
			}
		})
	}
}

func TestSocketGivesUpOnATokenThatStaysRefused(t *testing.T) {
	r := newRig(t)
	r.start(strings.Replace(r.slack.SocketConfig(), fakeslack.AppToken, "xapp-revoked", 1))
	r.platform.maxRedial = time.Millisecond
	err := r.platform.Listen(t.Context(), &handler{})
	if err == nil || !strings.Contains(err.Error(), "copy the token") || r.slack.Calls("apps.connections.open") != chat.MaxRefusals {
		t.Errorf("got %v after %d tries", err, r.slack.Calls("apps.connections.open"))
	}
}

func TestOpenSocketThatGetsNothingIsRemade(t *testing.T) {
	s := overSocket(t, func(r *rig) {
		r.platform.pingWithin = 500 * time.Millisecond
		r.slack.PingEvery(20 * time.Millisecond)
	})
	s.slack.WaitConnections(1)
	s.slack.Silence()
	s.slack.WaitConnections(2)
	d := s.user(lin).Mention("status")
	for !d.Acked() { // a busy machine can miss the short ping interval again
		d = d.Again()
	}
	if m := d.Answer(); m.Text != "got status" {
		t.Errorf("got %q", m.Text)
	}
}

func TestAnswerAfterTheLinkWasRemade(t *testing.T) {
	s := overSocket(t)
	remade := make(chan struct{})
	s.answerWith(func(req chat.Request) (chat.Reply, error) {
		if req.Text == "slow" {
			s.slack.DropSockets()
			<-remade
		}
		return replyOf(chat.Changed, "did "+req.Text), nil
	})
	d := s.user(lin).Command("slow")
	s.user(lin).Command("on the new link")
	close(remade)
	if m := d.Answer(); d.Acked() || m.Text != "did slow" || m.To != lin {
		t.Errorf("got %+v", m)
	}
}
