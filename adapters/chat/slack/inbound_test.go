package slack

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var inChannel = jobs.Origin{Platform: chat.Slack, Chat: fakeslack.Channel}

func TestSlashCommandIsAnsweredPrivately(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		d := s.user(lin).Command("状态 a&b <!channel>")
		if m := d.Answer(); m.To != lin || m.Text != "got 状态 a&b <!channel>" || len(m.Pings) > 0 {
			t.Errorf("got %+v", m)
		}
		d.Again()
		s.user(lin).Command("status")
		got := s.got()
		if want := (chat.Request{ID: got[1].ID, Origin: inChannel, User: lin, Text: "状态 a&b <!channel>"}); got[0] != want || got[2].ID == want.ID {
			t.Errorf("got %+v", got)
		}
	})
}

func TestLongAnswerFitsTheAcknowledgement(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		s.answerWith(func(chat.Request) (chat.Reply, error) {
			line := strings.Repeat("<字>", 100)
			return chat.Reply{Message: chat.Message{Title: line, Items: strings.Fields(strings.Repeat(line+" ", 500))}}, nil
		})
		if m := s.user(lin).Command("status").Answer(); !m.Has("more not shown") || s.slack.Calls(fakeslack.Respond) > 0 {
			t.Errorf("got %q", m.Text)
		}
	})
}

func TestMentionIsAnsweredInItsThread(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		card := s.post(chat.Post{Key: "k", Message: summary()})
		outside := s.user(lin).Mention("status")
		if m := outside.Answer(); m.Thread != outside.Event().TS || m.To != "" {
			t.Errorf("got %+v", m)
		}
		if m := s.user(lin).MentionIn(card, "approve 1 < 2").Answer(); m.Thread != card.TS || m.Text != "got approve 1 < 2" {
			t.Errorf("got %+v", m)
		}
		if got := s.got(); got[0].Origin != inChannel || got[1].Origin.Thread != card.TS || !got[0].Public || !got[1].Public {
			t.Errorf("got %+v", got)
		}
	})
}

func TestDirectMessages(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		alone := s.slack.User(s.app, lin, lin)
		if m := alone.Say("whoami").Answer(); m.Thread != "" || m.Text != "got whoami" {
			t.Errorf("got %+v", m)
		}
		alone.Command("status")
		for _, req := range s.got() {
			if req.Public || req.Origin != (jobs.Origin{Platform: chat.Slack, Chat: lin, Direct: true}) {
				t.Errorf("got %+v", req)
			}
		}
	})
}

func TestMentionDeliveredAgainHasOneIDAndOneAnswer(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		u := s.user(lin)
		u.Retry = 2 // the first two never came
		d := u.Mention("run a")
		if !d.Again().Acked() || !u.Event(d.Event()).Acked() {
			t.Error("a copy was not acknowledged")
		}
		s.quiet()
		if got := s.got(); got[0].ID != got[1].ID || got[0].ID != got[2].ID || len(s.slack.All()) != 1 {
			t.Errorf("%d answers to %+v", len(s.slack.All()), got)
		}
	})
}

func TestMentionAnsweredBeforeARestartIsNotAnsweredAgain(t *testing.T) {
	s := overHTTP(t)
	d := s.user(lin).Mention("run a")
	if s.quiet(); s.slack.Calls("conversations.replies") > 0 {
		t.Error("a thread was read back for a first answer")
	}
	s.platform.responder = chat.NewResponder(chat.Env{Clock: s.clock, Log: s.platform.log})
	d.Again()
	if s.quiet(); len(s.slack.All()) != 1 {
		t.Errorf("got %+v", s.slack.All())
	}
}

func TestWhatIsNoCommandIsAcknowledgedAndIgnored(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		for name, e := range map[string]fakeslack.Event{
			"an edit":            {Type: "app_mention", Edited: &fakeslack.Edited{User: lin}},
			"a bot":              {Type: "app_mention", BotID: "B1"},
			"our own answer":     {Type: "message", ChannelType: "im", BotID: "B1"},
			"an edit in private": {Type: "message", ChannelType: "im", Subtype: "message_changed"},
			"chatter":            {Type: "message", ChannelType: "channel"},
			"something new":      {Type: "yet_to_be_invented"},
		} {
			e.Text = "<@" + fakeslack.BotUser + "> run a"
			if !s.user(lin).Event(e).Acked() || len(s.got()) > 0 {
				t.Errorf("%s: got %+v", name, s.got())
			}
		}
	})
}

func TestTwoTapsAtOnceLeaveTheCardAlone(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		card := s.post(chat.Post{Key: "k", Message: summary()})
		var both sync.WaitGroup
		both.Add(2)
		s.answerWith(func(req chat.Request) (chat.Reply, error) {
			both.Done()
			both.Wait()
			if req.User == lin {
				return replyOf(chat.Changed, "approved"), nil
			}
			return replyOf(chat.Forbidden, "refused"), nil
		})
		other := make(chan *fakeslack.Delivery)
		go func() { other <- s.user("U0EVE00000").Tap(card, "Approve") }()
		if a, b := s.user(lin).Tap(card, "Approve").Answer(), (<-other).Answer(); a.Text != "approved" || a.To != lin || b.Text != "refused" || b.To == "" {
			t.Errorf("got %+v and %+v", a, b)
		}
		got := s.got()
		if s.slack.Current(card).Edits > 0 || got[0].ID == got[1].ID || !got[0].Button || got[0].Public || got[0].Text != card.Buttons[1].Value {
			t.Errorf("card %+v after %+v", s.slack.Current(card), got)
		}
	})
}

func TestConfirmingClosesAPrivatePreview(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		results := []chat.Result{chat.Answered, chat.Conflict, chat.Changed}
		s.answerWith(func(chat.Request) (chat.Reply, error) {
			result := results[len(s.got())-1]
			reply := replyOf(result, string(result))
			if result == chat.Answered {
				reply.Message.Buttons = []chat.Button{{Caption: locale.Verbatim("Confirm"), Typed: "rerun --failed --yes"}}
			}
			return reply, nil
		})
		preview := s.user(lin).Command("rerun --failed").Answer()
		if m := s.user(lin).Tap(preview, "Confirm").Answer(); m.TS == preview.TS {
			t.Error("a refusal replaced the preview")
		}
		if m := s.user(lin).Tap(preview, "Confirm").Answer(); m.TS != preview.TS || len(m.Buttons) > 0 {
			t.Errorf("got %+v", m)
		}
	})
}

func TestAnswerSurvivesItsResponseURL(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		card := s.post(chat.Post{Key: "k", Message: summary()})
		for _, fault := range []fakeslack.Fault{{Status: http.StatusNotFound, Body: "expired_url"}, {Error: "used_url"}, {Status: http.StatusBadGateway}} {
			s.slack.Fail(fakeslack.Respond, fault)
			if m := s.user(lin).Tap(card, "Rerun").Answer(); m.To != lin || !m.Has("got rerun") {
				t.Errorf("%+v: got %+v", fault, m)
			}
		}
	})
}

func TestAnswerToAMentionIsRetriedAndArrivesOnce(t *testing.T) {
	s := overHTTP(t)
	s.slack.Fail("chat.postMessage", fakeslack.Fault{Error: "internal_error"}, fakeslack.Fault{Done: true})
	s.user(lin).Mention("status")
	if s.quiet(); len(s.slack.All()) != 1 {
		t.Errorf("got %+v", s.slack.All())
	}
}

func TestAcknowledgementWaitsForNoCallToSlack(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		card, hold := s.post(chat.Post{Key: "k", Message: summary()}), make(chan struct{})
		s.slack.Fail("chat.postMessage", fakeslack.Fault{Hold: hold})
		s.slack.Fail(fakeslack.Respond, fakeslack.Fault{Hold: hold})
		mention, tap := s.user(lin).Mention("status"), s.user(lin).Tap(card, "Rerun")
		if !mention.Acked() || !tap.Acked() || len(s.slack.All()) != 1 {
			t.Errorf("got %d and %d, with %d messages", mention.Status, tap.Status, len(s.slack.All()))
		}
		close(hold)
		mention.Answer()
		tap.Answer()
	})
}

func TestSlowAnswerGoesByTheResponseURL(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		if m := s.user(lin).Command("status").Answer(); m.To != lin || s.slack.Calls(fakeslack.Respond) != 1 || len(s.slack.All()) != 1 {
			t.Errorf("got %+v", s.slack.All())
		}
	}, func(r *rig) { r.platform.ackWithin = -1 })
}

func TestWhatWasNotStoredIsDeliveredAgainOrSaid(t *testing.T) {
	eachWay(t, func(t *testing.T, s served) {
		card := s.post(chat.Post{Key: "k", Message: summary()})
		s.answerWith(func(chat.Request) (chat.Reply, error) { return chat.Reply{}, errors.New("disk full") })
		u := s.user(lin)
		last := u
		last.Retry = lastRetry
		for _, d := range []*fakeslack.Delivery{u.Command("run a"), u.Tap(card, "Rerun"), last.Mention("run a")} {
			if m := d.Answer(); !m.Has("could not confirm") {
				t.Errorf("got %q", m.Text)
			}
		}
		u.GiveUp = 200 * time.Millisecond
		d := u.Mention("run a")
		if d.Acked() {
			t.Error("acknowledged what was not stored")
		}
		s.answerWith(nil)
		if m := d.Again().Answer(); m.Text != "got run a" {
			t.Errorf("got %q", m.Text)
		}
	})
}
