package wecom

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	fake "github.com/sluicebot/sluice/e2e/fakewecom"
)

const wholeByBot = "markdown/socket, template_card/socket, text/webhook, file/socket"

func (r *rig) alert(entry string) *delivery {
	return r.delivery(r.channel(entry), summary(), r.file("a.xlsx", []byte("some rows")))
}

func shortGrace(t *timing) { t.grace = 50 * time.Millisecond }

func TestRefusedCardLeavesTheTypedCommands(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	r.wecom.RefuseCards()
	r.finish(r.alert("{wecom: wrData}"))
	r.wantArrived(r.group, "markdown/socket, markdown/socket, file/socket")
	typed := r.group.Messages()[1].Commands()[1]
	r.replyWith(func(chat.Request) chat.Reply { return chat.Reply{Message: summary()} })
	r.group.Say("woLin", typed)
	if got := r.group.WaitCount(fake.Markdown, 4)[3].Commands(); r.handled()[0].Text != "@DQ Bot "+approve || len(got) != 2 {
		t.Errorf("handled %+v, and answered with the commands %q", r.handled(), got)
	}
}

func TestBriefReconnectKeepsTheButtons(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	r.wecom.SetDown(true)
	r.waitLog("connection is down", 1)
	time.AfterFunc(100*time.Millisecond, func() { r.wecom.SetDown(false) })
	r.finish(r.alert(r.group.Channel()))
	r.wantArrived(r.group, wholeByBot)
}

func TestBotThatStaysDownHoldsNothingBack(t *testing.T) {
	r := newRig(t, fake.LongConnection, shortGrace)
	r.wecom.SetDown(true)
	r.waitLog("connection is down", 1)
	r.finish(r.alert(r.group.Channel()))
	r.wantArrived(r.group, "markdown/webhook, text/webhook, file/webhook")
	if !slices.Equal(r.group.Pinged(), []string{"LinWei", "13800000000"}) || len(r.group.Messages()[0].Commands()) != 2 {
		t.Error(r.wecom.Transcript())
	}

	alone := r.alert("{wecom: wrData}")
	r.wantRetry(alone.try())
	// With the webhook gone too, the bot is still worth waiting for.
	r.wecom.Inject(fake.Fault{Via: fake.Webhook, Code: fake.BadWebhook})
	r.wantRetry(r.alert(r.group.Channel()).try())
	r.wecom.SetDown(false)
	r.until("the post to go by the bot", func() bool { return alone.try() == nil })
}

func TestConnectedBotThatKeepsFailingFallsBackToTheWebhook(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	r.wecom.Inject(fake.Fault{Via: fake.Socket, Always: true, Code: fake.Busy})
	d := r.alert(r.group.Channel())
	r.wantRetry(d.try())
	r.wantArrived(r.group, "")
	r.clock.Advance(fallbackDelay)
	r.finish(d)
	r.wantArrived(r.group, "markdown/webhook, text/webhook, file/webhook")
}

func TestChatWhereNobodyHasMessagedTheBot(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	fresh := r.wecom.NewGroup("wrFresh")
	r.finish(r.alert(fresh.Channel()))
	r.wantArrived(fresh, "markdown/webhook, text/webhook, file/webhook")
	d := r.alert("{wecom: wrFresh}")
	err := d.try()
	if r.wantRetry(err); !strings.Contains(err.Error(), "@ it once") {
		t.Errorf("no way out in %v", err)
	}
	fresh.Say("woLin", "whoami").Answer()
	r.finish(d)
}

func TestWrongBotSecretIsReportedAndNotHammered(t *testing.T) {
	r := idleRig(t, fake.LongConnection, func(config string) string { return strings.Replace(config, fake.BotSecret, "wrong-secret-1", 1) })
	r.listen()
	r.waitLog("check the bot's id and secret", 1)
	if err := r.alert("{wecom: wrData}").try(); !isPermanent(err) {
		t.Errorf("got %v", err)
	}
	r.finish(r.alert(r.group.Channel()))
	if len(r.wecom.Refusals()) != 1 || strings.Contains(r.logged(), "wrong-secret") {
		t.Error(r.wecom.Transcript(), r.logged())
	}
}

func TestBotGivesUpOnASecretThatStaysWrong(t *testing.T) {
	r := idleRig(t, fake.LongConnection, func(config string) string { return strings.Replace(config, fake.BotSecret, "wrong-secret-1", 1) })
	ended := make(chan error)
	go func() { ended <- r.Listen(t.Context(), r) }()
	for i := 1; i < chat.MaxRefusals; i++ {
		r.waitLog("check the bot's id and secret", i)
		r.clock.Advance(maxCooldown)
	}
	if err := <-ended; !isPermanent(err) || len(r.wecom.Refusals()) != chat.MaxRefusals {
		t.Errorf("got %v after %+v", err, r.wecom.Refusals())
	}
	r.finish(r.alert(r.group.Channel()))
	r.wantArrived(r.group, "markdown/webhook, text/webhook, file/webhook")
}

func TestOnlyListenSubscribes(t *testing.T) {
	r := idleRig(t, fake.LongConnection, func(config string) string { return config })
	shortGrace(&r.bot.link.timing)
	if err := r.alert("{wecom: wrData}").try(); !errors.Is(err, errDown) || r.wecom.Subscribes() != 0 {
		t.Errorf("%v, after %d subscriptions", err, r.wecom.Subscribes())
	}
}

func TestEvictedBotWaitsLongerEachTimeAndReconnects(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	for i, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		r.waitLog("the bot is connected", i+1)
		r.wecom.Evict()
		r.waitLog("another program subscribed as this bot, and WeCom keeps only the newest; stop it, or give each its own bot\" retry_in="+wait.String(), 1)
		r.clock.Advance(wait - time.Second)
		r.finish(r.alert(r.group.Channel()))
		if got := r.wecom.Subscribes(); got != i+1 || len(r.group.Messages(fake.Card)) > 0 {
			t.Fatalf("%d subscriptions before %v had passed", got, wait)
		}
		r.clock.Advance(time.Second)
		r.wecom.WaitSubscribed(i + 2)
	}
	r.group.Say("woLin", "status").WaitText("heard")
}

func TestOpenSocketThatIsNoLongerSubscribed(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	r.wecom.Unsubscribe()
	r.finish(r.alert(r.group.Channel()))
	r.wantArrived(r.group, wholeByBot)
	r.group.Say("woLin", "status").WaitText("heard")
}

func TestHeartbeatReplacesASilentSocket(t *testing.T) {
	t.Parallel()
	r := newRig(t, fake.LongConnection, func(t *timing) { t.ping, t.ack = 50*time.Millisecond, time.Second })
	r.wecom.Silence()
	r.wecom.WaitSubscribed(2)
	r.waitLog("stopped answering pings", 1)
}

func TestLostAckDoesNotRepeatTheCard(t *testing.T) {
	t.Parallel()
	for _, fault := range []fake.Fault{{Kind: fake.Card, LoseAck: true}, {Kind: fake.Card, Hangup: true}} {
		r := newRig(t, fake.LongConnection, shortAck)
		r.wecom.Inject(fault)
		d := r.alert(r.group.Channel())
		r.wantRetry(d.try())
		r.until("the rest", func() bool { return d.try() == nil })
		r.wantArrived(r.group, wholeByBot)
	}
}

func TestLateAckPreventsTheRetry(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	release := make(chan struct{})
	r.wecom.Inject(fake.Fault{Kind: fake.Markdown, Hold: release})
	d := r.alert(r.group.Channel())
	impatient, giveUp := context.WithCancel(t.Context())
	failure := make(chan error)
	go func() { _, err := d.parts[0].Send(impatient, ""); failure <- err }()
	r.group.WaitText("orders_quality")
	// Acks that overtake the held one reach their own calls.
	r.wecom.Direct("woLin").Say("woLin", "status").WaitText("heard")
	giveUp()
	r.wantRetry(<-failure)
	close(release)
	r.until("the late ack", func() bool { return len(r.bot.unconfirmed.Values()[0]) > 0 })
	r.finish(d)
	r.wantArrived(r.group, wholeByBot)
}

func TestStopWaitsForTheAckOfAPostUnderWay(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	release, sent := make(chan struct{}), make(chan error)
	r.wecom.Inject(fake.Fault{Kind: fake.Markdown, Hold: release})
	go func() { sent <- r.delivery(r.channel(r.group.Channel()), chat.Message{Title: "news"}).try() }()
	r.group.WaitText("news")
	r.linger = time.Minute
	r.stop()
	time.AfterFunc(100*time.Millisecond, func() { close(release) })
	if err := <-sent; err != nil {
		t.Fatalf("the next start would send it again: %v", err)
	}
	// What comes too late is left for the next start, whose bot can give it buttons.
	r.waitLog("the bot has disconnected", 1)
	r.wantRetry(r.alert(r.group.Channel()).try())
	r.wantArrived(r.group, "markdown/socket")
}

func TestStopAnswersTheCommandUnderWay(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	r.replyWith(func(chat.Request) chat.Reply {
		r.linger = time.Minute
		r.stop()
		time.Sleep(100 * time.Millisecond)
		return saying(chat.Changed, "started")
	})
	r.group.Say("woLin", "run x").WaitText("started")
}

func TestSessionThatWorkedReconnectsAtOnce(t *testing.T) {
	r := newRig(t, fake.LongConnection, func(t *timing) { t.maxRedial = time.Hour })
	for i := range 12 {
		r.group.Say("woLin", "status").Answer()
		r.wecom.Disconnect()
		r.wecom.WaitSubscribed(i + 2)
	}
	if strings.Count(r.logged(), "retry_in=1ms") != 12 {
		t.Errorf("the pauses grew:\n%s", r.logged())
	}
}

func TestUploadOutlivesALostSubscription(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	r.wecom.Inject(fake.Fault{Kind: fake.Upload, Code: fake.NotSubscribed})
	r.finish(r.alert(r.group.Channel()))
	r.wantArrived(r.group, wholeByBot)
}

func TestAnswerAfterAReconnect(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	remade := make(chan struct{})
	r.replyWith(func(chat.Request) chat.Reply { <-remade; return saying(chat.Answered, "all is well") })
	r.wecom.Direct("woLin").Say("woLin", "status")
	r.until("the command", func() bool { return len(r.handled()) == 1 })
	r.wecom.Disconnect()
	r.wecom.WaitSubscribed(2)
	close(remade)
	r.wecom.Direct("woLin").WaitText("all is well")
	r.wantNoRefusal()
}

func TestAnswerWithALostAckIsNotSentTwice(t *testing.T) {
	t.Parallel()
	r := newRig(t, fake.LongConnection, shortAck)
	r.wecom.Inject(fake.Fault{Kind: fake.Markdown, LoseAck: true})
	inlet{rig: r, chat: r.group, user: "woLin"}.card()
	r.wantArrived(r.group, "markdown/socket, template_card/socket")
}

func TestPostsLeaveRoomForAnswers(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	c := r.channel(r.group.Channel())
	var err error
	for err == nil {
		err = r.delivery(c, chat.Message{Title: "news"}).try()
	}
	for range 6 {
		r.group.Say("woLin", "status").Answer()
	}
	// An answer past the limit waits for room, and is not lost.
	last := r.group.Say("woLin", "last")
	r.until("the answer to wait", r.clock.awaited.Load)
	r.clock.Advance(time.Minute + windowMargin)
	last.WaitText("heard @DQ Bot last")
	r.wantNoRefusal()
}

func TestOnePersonsCommandsKeepTheirOrder(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	release := make(chan struct{})
	r.replyWith(func(q chat.Request) chat.Reply {
		if q.Text == "pause" {
			<-release
		}
		return saying(chat.Answered, "did "+q.Text)
	})
	direct := r.wecom.Direct("woLin")
	direct.Say("woLin", "pause")
	second := direct.Say("woLin", "resume")
	r.group.Say("woZhao", "status").Answer()
	if slices.ContainsFunc(r.handled(), func(q chat.Request) bool { return q.Text == "resume" }) {
		t.Error("resume overtook pause")
	}
	close(release)
	second.WaitText("did resume")
}
