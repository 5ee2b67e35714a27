package wecom

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	fake "github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestTypedCommand(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		answer := in.chat.Say(in.user, "/状态　订单").Answer()
		got := in.handled()[0]
		want := chat.Request{ID: got.ID, User: in.user, Text: in.mention + "/状态　订单", Public: in.chat == in.group,
			Origin: jobs.Origin{Platform: chat.WeComBot, Chat: in.chat.ID, Direct: in.chat != in.group}}
		if in.user == "LinWei" {
			want.Origin.Platform, want.Origin.Chat = chat.WeComApp, "linwei"
		}
		if got != want || got.ID == "" || answer.Text != "heard "+want.Text {
			t.Errorf("got %+v\nwant %+v\nanswered %v", got, want, answer)
		}
		in.wantNoRefusal()
	})
}

func TestOddMessagesAreRead(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		for i, c := range []struct {
			text, want string
			option     fake.Option
		}{
			{"approve x\r\nlate \x1b feed", "approve x late feed", fake.RawControls},
			{`approve x a\n ]]> <b> & "c"`, `approve x a\n ]]> <b> & "c"`, fake.RawControls},
			{"status", "status", fake.Quoting},
			{"why x", "why x", fake.Mixed},
			{"@张三 ＠DQ Bo /status@DQ Bot", "@张三 ＠DQ Bo /status@DQ Bot", fake.Verbatim},
		} {
			in.chat.Say(in.user, c.text, c.option).Answer()
			if got := strings.Join(strings.Fields(strings.TrimPrefix(in.handled()[i].Text, in.mention)), " "); got != c.want {
				t.Errorf("%q was read as %q", c.text, got)
			}
		}
	})
}

func TestAnswersFitAndStayText(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		in.replyWith(func(chat.Request) chat.Reply { return chat.Reply{Result: chat.Changed, Message: hostileMessage()} })
		asked := in.chat.Say(in.user, "status")
		tapped := in.chat.Tap(in.user, asked.WaitCard("＜＠all>"), "＜＠all>")
		in.chat.WaitCount(fake.Markdown, 2)
		wantInert(t, asked.Since())
		if in.user == "LinWei" {
			tapped.WaitCard("＜＠all>")
		}

		in.replyWith(func(chat.Request) chat.Reply { return chat.Reply{Message: manyRules()} })
		asked = in.chat.Say(in.user, "status")
		asked.WaitCard("Rerun")
		var text string
		for _, m := range asked.Since() {
			text += m.Text
		}
		wantTrueTotals(t, text)

		in.replyWith(func(chat.Request) chat.Reply { return saying(chat.Invalid, strings.Repeat("语法错误 ", 5000)) })
		in.chat.Say(in.user, "status").WaitText("语法错误")
		in.wantNoRefusal()
	})
}

func TestAppAnswersALongPageWhole(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	page := manyRules()
	page.Items = page.Items[:40]
	r.replyWith(func(chat.Request) chat.Reply { return chat.Reply{Message: page} })
	r.wecom.App("LinWei").Say("LinWei", "status").WaitCard("Rerun")
	if got := strings.Count(r.wecom.Transcript(), "• "); got != 40 {
		t.Errorf("%d of 40 items arrived", got)
	}
}

func TestRedeliveredCommandIsAnsweredOnce(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		first := in.chat.Say(in.user, "run x")
		first.Answer()
		first.Redeliver()
		in.chat.Say(in.user, "run x again").WaitText("again")
		got := in.handled()
		if len(got) != 3 || got[0].ID != got[1].ID || got[1].ID == got[2].ID || len(in.chat.Messages()) != 2 {
			t.Errorf("handled %+v\n%s", got, in.wecom.Transcript())
		}
	})
}

func TestRetryThatIsTheOnlyCopyIsAnswered(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		// An earlier process stored the command, and died before it answered.
		in.replyWith(func(chat.Request) chat.Reply {
			reply := saying(chat.Changed, "started")
			reply.Repeat = true
			return reply
		})
		if got := in.chat.Say(in.user, "run x", fake.Unsent).Redeliver().Answer(); got.Text != "started" {
			t.Error(got)
		}
	})
}

func TestCommandThatWasNotStored(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		in.handleWith(func(chat.Request) (chat.Reply, error) { return chat.Reply{}, errors.New("disk full") })
		complete := in.chat.Say(in.user, "run x")
		complete.WaitText("could not confirm", "未能确认")
		if in.user != "LinWei" {
			return
		}
		if complete.Status != http.StatusInternalServerError {
			t.Errorf("status %d does not make WeCom deliver again", complete.Status)
		}
		in.replyWith(func(chat.Request) chat.Reply { return saying(chat.Changed, "started") })
		complete.Redeliver().WaitText("started")
	})
}

func TestTapThatChangesSomethingClosesTheCard(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		card := in.card()
		in.replyWith(func(chat.Request) chat.Reply { return saying(chat.Changed, "Approved by lin") })
		tap := in.chat.Tap(in.user, card, "Approve")
		tap.WaitText("Approved by lin")
		closed := in.chat.Seen("someone else", card)
		if got := in.handled()[1]; !got.Button || got.Text != approve || closed.Kind != fake.Update || slices.ContainsFunc(closed.Buttons, func(b fake.Button) bool { return b.Label != "Done" }) {
			t.Errorf("handled %+v, and the card is %v", got, closed)
		}
		if len(closed.Buttons) > 0 {
			in.chat.Tap(in.user, closed, "Done").WaitText("already acted on")
		}
		tap.Redeliver()
		in.until("the tap again", func() bool { return len(in.handled()) == 3 })
		if got := in.handled(); got[2].ID != got[1].ID {
			t.Errorf("handled %+v", got)
		}
		in.wantNoRefusal()
	})
}

func TestRefusedTapLeavesTheCard(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		card := in.card()
		for _, result := range []chat.Result{chat.Forbidden, chat.Conflict, chat.NotFound, chat.Invalid, chat.Answered} {
			in.replyWith(func(chat.Request) chat.Reply { return saying(result, "it is "+string(result)) })
			in.chat.Tap(in.user, card, "Approve").WaitText("it is " + string(result))
		}
		if updates := in.chat.Messages(fake.Update); len(updates) > 0 {
			t.Errorf("the card was overwritten: %v", updates)
		}
	})
}

func TestTwoPeopleTapAtOnce(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		card := in.card()
		var taps atomic.Int32
		var both, tappers sync.WaitGroup
		both.Add(2)
		in.replyWith(func(chat.Request) chat.Reply {
			both.Done()
			both.Wait()
			if taps.Add(1) == 1 {
				return saying(chat.Changed, "Approved")
			}
			return saying(chat.Conflict, "Too late")
		})
		other := in.chat
		if in.user == "LinWei" {
			other = in.wecom.App("Qian")
		} else if in.chat != in.group {
			other = in.wecom.Direct("Qian")
		}
		tappers.Go(func() { in.chat.Tap(in.user, card, "Approve") })
		tappers.Go(func() { other.Tap("Qian", card, "Approve") })
		tappers.Wait()
		in.until("both answers", func() bool {
			text := in.wecom.Transcript()
			return strings.Contains(text, "Approved") && strings.Contains(text, "Too late")
		})
		if text := in.wecom.Transcript(); strings.Count(text, ": update by") != 1 {
			t.Errorf("want one card update in\n%s", text)
		}
	})
}

func TestFailedCardUpdateLosesNothing(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		card := in.card()
		in.wecom.Inject(fake.Fault{Kind: fake.Update, Code: fake.RequestExpired})
		in.replyWith(func(chat.Request) chat.Reply {
			if in.callback != nil && in.user != "LinWei" {
				in.callback.respondWithin = -1 // only its own slowness tells this bot that the update is lost
			}
			return saying(chat.Changed, "Approved by lin")
		})
		if got := in.chat.Tap(in.user, card, "Approve").WaitText("Approved by lin"); got.Kind != fake.Markdown {
			t.Error(got)
		}
	})
}

func TestButtonsOfAnAnswerWork(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		var page atomic.Int32
		in.replyWith(func(chat.Request) chat.Reply {
			n := page.Add(1)
			return saying(chat.Answered, fmt.Sprint("items of page ", n), chat.Button{Caption: locale.Verbatim("Next"), Typed: fmt.Sprint("status --page ", n+1)})
		})
		first := in.chat.Say(in.user, "status").WaitCard("Next", "--page 2")
		second := in.chat.Tap(in.user, first, "Next").WaitCard("Next", "--page 3")
		in.chat.Tap(in.user, second, "Next").WaitCard("Next", "--page 4")
		in.chat.WaitCount(fake.Markdown, 3)
		if got := in.handled()[2]; got.Text != "status --page 3" || in.chat.Seen("someone else", first).Kind != fake.Card {
			t.Errorf("handled %+v\n%s", got, in.wecom.Transcript())
		}
		in.wantNoRefusal()
	})
}

func TestResultReachesTheChatThatAsked(t *testing.T) {
	eachInlet(t, func(t *testing.T, in inlet) {
		complete := in.chat.Say(in.user, "run x")
		complete.Answer()
		origin := in.handled()[0].Origin
		c, ok := in.Chat(origin)
		if !ok || c.Abilities().Platform != origin.Platform || c.Abilities().Chat != origin.Chat {
			t.Fatalf("no channel for %+v", origin)
		}
		in.post(c, summary())
		complete.WaitText("customer_id")
		if all := in.wecom.Transcript(); !strings.Contains(all, rerun) {
			t.Errorf("there is neither a Rerun button nor its command in:\n%s", all)
		}
		if _, ok := in.Chat(jobs.Origin{Platform: chat.Slack, Chat: "C1"}); ok {
			t.Error("it claims a chat of Slack's")
		}
	})
}

func TestLateRepliesRunOut(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	complete := r.group.Say("woLin", "run x")
	c, _ := r.Chat(r.handled()[0].Origin)
	r.wecom.Inject(fake.Fault{Via: fake.ResponseURL, Status: http.StatusBadGateway})
	d := r.delivery(c, summary())
	r.wantRetry(d.try())
	r.finish(d)
	complete.Redeliver()
	if err := r.delivery(c, summary()).try(); !isPermanent(err) || !strings.Contains(err.Error(), "wecom_webhook") {
		t.Errorf("after the one reply: %v", err)
	}
	r.group.Say("woLin", "run y")
	r.clock.Advance(time.Hour)
	if err := r.delivery(c, summary()).try(); !isPermanent(err) || len(r.wecom.Refusals()) != 1 {
		t.Errorf("after an hour: %v", err)
	}
}

func TestForgedAndStaleCallbacksAreRefused(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	for _, c := range []*fake.Chat{r.group, r.wecom.App("LinWei")} {
		for _, option := range []fake.Option{fake.Forged, fake.Stale} {
			if status := c.Say("LinWei", "approve x", option).Status; status != http.StatusUnauthorized {
				t.Errorf("%s, option %d: status %d", c.ID, option, status)
			}
		}
	}
	for _, path := range []string{"/wecom/bot", "/wecom/app"} {
		if !r.wecom.VerifyURL(path) {
			t.Errorf("%s failed WeCom's check of the URL", path)
		}
		for _, c := range []struct {
			method, body string
			want         int
		}{
			{http.MethodGet, "", http.StatusUnauthorized},
			{http.MethodPut, "", http.StatusMethodNotAllowed},
			{http.MethodPost, "not a callback", http.StatusBadRequest},
			{http.MethodPost, strings.Repeat("x", maxCallbackBytes+1), http.StatusRequestEntityTooLarge},
		} {
			req, _ := http.NewRequest(c.method, r.url+path, strings.NewReader(c.body))
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			if resp.Body.Close(); resp.StatusCode != c.want {
				t.Errorf("%s %s: status %d, want %d", c.method, path, resp.StatusCode, c.want)
			}
		}
	}
	if got := r.handled(); len(got) > 0 {
		t.Errorf("handled %+v", got)
	}
}

func TestSlowAnswerToACallbackComesOnce(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	r.callback.respondWithin = -1
	r.group.Say("woLin", "run x")
	r.responder.Wait(t.Context())
	r.wantArrived(r.group, "markdown/response_url")
}

func TestCheckOfTheURLEchoesWeComsExampleButNoCallback(t *testing.T) {
	s := crypter{exampleKeys, "wx5823bf96d3bd56c7"}
	e := &endpoint{crypter: s, responder: newRig(t, fake.URLCallbacks).responder}
	for text, want := range map[string]int{
		"1616140317555161061":                http.StatusOK,
		`{"msgid":"1","msgtype":"text"}`:     http.StatusUnauthorized,
		"<xml><MsgType>text</MsgType></xml>": http.StatusUnauthorized,
	} {
		encrypted, _ := s.encrypt([16]byte([]byte("c41b64491c2468d0")), []byte(text))
		query := url.Values{"msg_signature": {s.sign("1409659589", "263014780", encrypted)}, "timestamp": {"1409659589"}, "nonce": {"263014780"}, "echostr": {encrypted}}
		res := httptest.NewRecorder()
		e.ServeHTTP(res, httptest.NewRequest(http.MethodGet, "/wecom/app?"+query.Encode(), nil))
		if res.Code != want || (res.Body.String() == text) != (want == http.StatusOK) {
			t.Errorf("%s: HTTP %d, %q", text, res.Code, res.Body)
		}
	}
}

func TestCallbackForAnotherCorpIsRefused(t *testing.T) {
	r := idleRig(t, fake.URLCallbacks, func(config string) string { return strings.Replace(config, fake.CorpID, "wwOther", 1) })
	if complete := r.wecom.App("LinWei").Say("LinWei", "approve x"); complete.Status != http.StatusUnauthorized || len(r.handled()) > 0 {
		t.Errorf("status %d", complete.Status)
	}
}
