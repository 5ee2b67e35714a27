package wecom

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	fake "github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/jobs/locale"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGoldenPayloads(t *testing.T) {
	chinese := chat.Message{
		Language: locale.Chinese, Tone: chat.Broken, Title: "订单质量 · 2027-01-02 01:00（业务日期 2027-01-01）",
		Lead: []string{"执行失败，未能完成检测"}, Items: []string{`ods.orders · 金额非负：column "amount" does not exist`},
		Mentions: []chat.Person{lin}, Link: "https://sluice.example.com/runs/412",
		Buttons: []chat.Button{{Caption: locale.Verbatim("取消"), Typed: "cancel 订单质量 --date 2027-01-02 --attempt 1", Danger: true}},
	}
	eachOutlet(t, func(t *testing.T, o outlet) {
		for i, m := range []chat.Message{summary(), chinese} {
			post := chat.Post{Key: strconv.Itoa(i), Message: m, Files: []chat.File{o.file("rows.xlsx", []byte("some rows"))}}
			o.finish(&delivery{ctx: t.Context(), parts: o.to.Parts(post)})
		}
		var got bytes.Buffer
		for _, m := range o.chat.Messages() {
			if err := json.Indent(&got, regexp.MustCompile(`media\d+`).ReplaceAll(bytes.TrimSpace(m.Raw), []byte("MEDIA")), "", "  "); err != nil {
				t.Fatal(err)
			}
			got.WriteByte('\n')
		}
		path := filepath.Join("testdata", string(o.via)+".golden")
		if *update {
			if err := os.WriteFile(path, got.Bytes(), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got.String() != string(want) {
			t.Errorf("the payloads differ from %s; -update rewrites it:\n%s", path, &got)
		}
	})
}

func TestGroupGetsOneSummaryThenCardPingAndFiles(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	r.post(r.channel(r.group.Channel()), summary(), r.file("a.xlsx", []byte("first rows")), r.file("b.xlsx", []byte("other rows")))
	r.wantArrived(r.group, "markdown/socket, template_card/socket, text/webhook, file/socket, file/socket")
	got := r.group.Messages()
	if !strings.Contains(got[0].Text, "Owners: lin, zhao") || len(got[0].Commands()) > 0 {
		t.Errorf("the summary lacks the owners, or repeats the buttons as commands: %v", got[0])
	}
	if strings.Contains(got[1].Text+got[2].Text, "customer_id") {
		t.Errorf("the card or the ping repeats the summary: %v\n%v", got[1], got[2])
	}
	if pinged := r.group.Pinged(); !slices.Equal(pinged, []string{"LinWei", "13800000000"}) {
		t.Errorf("pinged %q", pinged)
	}
}

func TestATersePostLeavesOutOnlyACardThatWouldBeAFourthSend(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	c := r.channel(r.group.Channel())
	files := []chat.File{r.file("all.txt", []byte("every message"))}
	for i, post := range []chat.Post{{Files: files}, {}, {Files: files, Job: "orders_quality"}} {
		post.Key, post.Message, post.Terse = strconv.Itoa(i), summary(), true
		r.finish(&delivery{ctx: t.Context(), parts: c.Parts(post)})
	}
	r.wantArrived(r.group, "markdown/socket, text/webhook, file/socket, markdown/socket, template_card/socket, text/webhook, "+wholeByBot)
	if got := r.group.Messages()[0]; !slices.Equal(got.Commands(), []string{rerun, approve}) {
		t.Errorf("summary: %v", got)
	}
}

func TestATersePostPingsInItsSummaryAndKeepsItsCard(t *testing.T) {
	r := newRig(t, fake.LongConnection)
	m := summary()
	m.Mentions = m.Mentions[:1]
	for i := range 2 {
		post := chat.Post{Key: strconv.Itoa(i), Message: m, Files: []chat.File{r.file("all.txt", []byte("every message"))}, Terse: true}
		r.finish(&delivery{ctx: t.Context(), parts: r.channel(r.group.Channel()).Parts(post)})
		r.wecom.Inject(fake.Fault{Via: fake.Webhook, Code: fake.Busy})
	}
	r.wantArrived(r.group, "markdown/webhook, template_card/socket, file/socket, "+wholeByBot)
	if pinged := r.group.Pinged(); !slices.Equal(pinged, []string{"LinWei", "LinWei"}) {
		t.Errorf("pinged %q", pinged)
	}
}

func TestCardRefusedWithAnUnknownCodeHoldsNoFileBack(t *testing.T) {
	eachOutlet(t, func(t *testing.T, o outlet) {
		o.wecom.Inject(fake.Fault{Kind: fake.Card, Always: true, Code: 42099})
		o.post(o.to, summary(), o.file("a.xlsx", []byte("some rows")))
		if len(o.chat.Messages(fake.File)) != 1 {
			t.Error(o.wecom.Transcript())
		}
	})
}

func TestCardSaysWhatEachButtonDoes(t *testing.T) {
	target := chat.Target{Kind: chat.OnAttempt, Name: "orders", Slot: "2027-01-02", Attempt: 1}
	wordy := chat.NewButton(chat.Approve, target).Described(locale.Verbatim("Release " + strings.Repeat("dwd_orders, ", 40)))
	m := chat.Message{Title: "orders", Buttons: []chat.Button{chat.NewButton(chat.Rerun, target), wordy, chat.NewButton(chat.Ack, target)}}
	body := buttonCard(m, "task").Body
	lines := strings.Split(body, "\n")
	if len(lines) != 3 || lines[0] != "[Rerun] Run orders again" || lines[2] != "[Ack] Take this alert and stop its escalation" {
		t.Fatalf("a long description cut the others short:\n%s", body)
	}
	if !strings.HasPrefix(lines[1], "[Approve] Release dwd_orders") || len([]rune(body)) > 224 {
		t.Errorf("the long description is wrong, or too long for a card:\n%s", body)
	}
}

func TestWebhookPingsEachOwnerOnce(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	c := r.channel(r.group.Channel())
	if a := c.Abilities(); a.Platform != chat.WeComBot || a.Chat != "wrData" {
		t.Errorf("abilities %+v", a)
	}
	m := summary()
	r.post(c, m)
	m.Mentions = m.Mentions[:1]
	r.post(c, m)
	r.wantArrived(r.group, "markdown/webhook, text/webhook, markdown/webhook")
	if pinged := r.group.Pinged(); !slices.Equal(pinged, []string{"LinWei", "13800000000", "LinWei"}) {
		t.Errorf("pinged %q", pinged)
	}
}

func manyRules() chat.Message {
	m := summary()
	m.Language, m.Lead, m.Items = locale.Chinese, []string{"通过 0 | 不通过 200 | 失败 0"}, nil
	for i := range 200 {
		m.Items = append(m.Items, fmt.Sprintf("ods.orders · %s%03d：异常 7 / 共 20000 · 01:00:03 · 订单明细表的客户编号", strings.Repeat("规", 20), i))
	}
	return m
}

func wantTrueTotals(t *testing.T, text string) {
	t.Helper()
	shown := strings.Count(text, "• ")
	if shown < 5 || !strings.Contains(text, "不通过 200") || !strings.Contains(text, fmt.Sprintf("另有 %d 条未显示", 200-shown)) {
		t.Errorf("%d rules are shown, and the totals are wrong in\n%s", shown, text)
	}
}

func TestOversizedAndEmptyMessagesArrive(t *testing.T) {
	longError, crowd, longNames := summary(), summary(), summary()
	longError.Items = []string{"could not be checked: " + strings.Repeat("语法错误<$>", 5000/7)}
	longNames.Link = "https://sluice.example.com/" + strings.Repeat("x", 30000)
	for i := range 600 {
		crowd.Mentions = append(crowd.Mentions, chat.Person{Name: fmt.Sprint("负责人", i), IDs: map[string]string{chat.WeComApp: fmt.Sprint("user", i)}})
		longNames.Buttons = append(longNames.Buttons, chat.Button{Caption: locale.Verbatim("重跑"), Typed: fmt.Sprint("rerun ", strings.Repeat("表", 128*(1+i%3)), i)})
	}
	eachOutlet(t, func(t *testing.T, o outlet) {
		for _, m := range []chat.Message{manyRules(), longError, crowd, longNames, {Tone: chat.Good, Title: "orders", Items: []string{}}, {Lead: []string{"\n"}}} {
			o.post(o.to, m)
		}
		o.wantNoRefusal()
		got := o.chat.Messages(fake.Markdown)
		if len(got) != 6 {
			t.Fatalf("%d of 6 arrived", len(got))
		}
		wantTrueTotals(t, got[0].Text)
		for _, m := range got[1:4] {
			if !strings.Contains(m.Text, "orders_quality") || !strings.Contains(m.Text, "Not passed") {
				t.Errorf("the news is missing from %v", m)
			}
		}
		if all := o.wecom.Transcript(); strings.Count(all, rerun) < 4 {
			t.Errorf("a message lost its Rerun button:\n%s", all)
		}
	})
}

const hostile = "<!channel> <@all> @all @所有人 @here <@LinWei> [x](https://e.example) ![x](https://e.example/p.png)\r\n[y]: https://e.example \x1b[31m\x00\u202e" +
	`<a href="https://e.example">z</a> <font color="info">ok</font> ` + "\xff"

func hostileMessage() chat.Message {
	return chat.Message{
		Title: hostile, Lead: []string{hostile}, Items: []string{hostile}, Foot: []string{hostile},
		Mentions: []chat.Person{{Name: hostile, Phone: "@all"}}, Buttons: []chat.Button{{Caption: locale.Verbatim("<@all>"), Typed: "approve x [x](https://e.example) <@all>"}},
	}
}

func wantInert(t *testing.T, messages []fake.Message) {
	t.Helper()
	if len(messages) == 0 {
		t.Error("nothing arrived")
	}
	for _, m := range messages {
		if len(m.Pinged) > 0 || len(m.Disguised()) > 0 || strings.ContainsAny(m.Text, "\r\x1b\x00\u202e") || strings.Contains(m.Text, "<@") || strings.Contains(m.Text, `<font color="info"`) {
			t.Errorf("live markup, with the links %v, in %v", m.Disguised(), m)
		}
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	eachOutlet(t, func(t *testing.T, o outlet) {
		o.post(o.to, hostileMessage())
		wantInert(t, o.chat.Messages())
	})
	r := newRig(t, fake.LongConnection)
	r.post(r.channel(r.group.Channel()), chat.Message{Title: hostile, Mentions: []chat.Person{lin}})
	if pinged := r.group.Pinged(); !slices.Equal(pinged, []string{"LinWei"}) {
		t.Errorf("the ping reached %q", pinged)
	}
}

func TestFilesArriveWhole(t *testing.T) {
	large := make([]byte, 2*chunkBytes+1)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(large)
	picture := append([]byte("\x89PNG\r\n\x1a\n"), "chart"...)
	eachOutlet(t, func(t *testing.T, o outlet) {
		chart := o.file("chart.png", picture)
		chart.Image = true
		o.post(o.to, summary(), o.file("订单\"a\\b/c\r\n.xlsx", large), o.file(strings.Repeat("规", 100)+".xlsx", large[:chunkBytes]), o.file("tiny.csv", []byte("a\n1")), chart)
		files, images := o.chat.Messages(fake.File), o.chat.Messages(fake.Image)
		if len(files) != 3 || len(images) != 1 || !bytes.Equal(images[0].Data, picture) {
			t.Fatal(o.wecom.Transcript())
		}
		if !bytes.Equal(files[0].Data, large) || !bytes.Equal(files[1].Data, large[:chunkBytes]) || strings.TrimSpace(string(files[2].Data)) != "a\n1" {
			t.Error("a file's bytes changed")
		}
		if files[0].Name != "订单_a_b_c  .xlsx" || !strings.HasSuffix(files[1].Name, "规.xlsx") {
			t.Errorf("names %q and %q", files[0].Name, files[1].Name)
		}
	})
}

func TestFileThatCannotGoIsPermanent(t *testing.T) {
	eachOutlet(t, func(t *testing.T, o outlet) {
		huge := o.file("huge.xlsx", nil)
		if err := os.Truncate(huge.Path, o.to.Abilities().MaxFile+1); err != nil {
			t.Fatal(err)
		}
		for _, f := range []chat.File{huge, {Name: "gone.xlsx", Path: huge.Path + "-gone"}} {
			if err := o.delivery(o.to, summary(), f).try(); !isPermanent(err) || !strings.Contains(err.Error(), f.Name) {
				t.Errorf("%s: %v", f.Name, err)
			}
		}
	})
}

func TestErrorsInsideSuccessAreClassified(t *testing.T) {
	eachOutlet(t, func(t *testing.T, o outlet) {
		for code, want := range map[int]string{fake.Busy: "retry", 45033: "retry", 123456: "retry", fake.RateLimited: "wait", fake.BadField: "permanent", fake.BadWebhook: "permanent"} {
			o.wecom.Inject(fake.Fault{Code: code})
			err := o.delivery(o.to, summary()).try()
			got := "retry"
			if _, limited := chat.RateLimitWait(err); limited {
				got = "wait"
			} else if isPermanent(err) {
				got = "permanent"
			}
			if err == nil || got != want || !strings.Contains(err.Error(), strconv.Itoa(code)) {
				t.Errorf("code %d: %s (%v), want %s", code, got, err, want)
			}
		}
		o.wantArrived(o.chat, "")
	})
}

func TestFailuresKeepSecretsAndAreRetried(t *testing.T) {
	eachOutlet(t, func(t *testing.T, o outlet) {
		for _, fault := range []fake.Fault{{Status: http.StatusBadGateway}, {Hangup: true}} {
			o.wecom.Inject(fault)
			d := o.delivery(o.to, summary())
			err := d.try()
			o.wantRetry(err)
			if text := err.Error() + o.logged(); regexp.MustCompile(`hook-|access-token|-secret-`).MatchString(text) {
				t.Errorf("a credential is in %s", text)
			}
			o.finish(d)
		}
	})
}

func TestRetriedFileIsUploadedOnceUnlessItExpired(t *testing.T) {
	eachOutlet(t, func(t *testing.T, o outlet) {
		o.wecom.Inject(fake.Fault{Kind: fake.File, Always: true, Code: fake.Busy})
		d := o.delivery(o.to, summary(), o.file("a.xlsx", []byte("some rows")))
		o.wantRetry(d.try())
		o.wecom.Inject(fake.Fault{Kind: fake.Upload, Always: true, Code: fake.BadField})
		o.wantRetry(d.try())
		o.wecom.ClearFaults()
		o.clock.Advance(73 * time.Hour)
		o.wantRetry(d.try())
		o.finish(d)
		if len(o.chat.Messages(fake.File)) != 1 || len(o.chat.Messages(fake.Markdown)) != 1 {
			t.Error(o.wecom.Transcript())
		}
	})
}

func TestFloodKeepsInsideTheLimits(t *testing.T) {
	eachOutlet(t, func(t *testing.T, o outlet) {
		waits := 0
		for i := range 70 {
			d := o.delivery(o.to, chat.Message{Title: strconv.Itoa(i)}, o.file("a.csv", []byte("some rows")))
			for err := d.try(); err != nil; err = d.try() {
				wait, limited := chat.RateLimitWait(err)
				if waits++; !limited || waits > 10 {
					t.Fatal(err)
				}
				o.clock.Advance(wait)
			}
		}
		o.wantNoRefusal()
		if got := len(o.chat.Messages()); got != 140 || waits == 0 {
			t.Errorf("%d of 140 arrived, after %d waits", got, waits)
		}
	})
}

func TestChannelsShareAWebhooksLimit(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	for range 20 {
		r.post(r.channel(r.group.Channel()), chat.Message{Title: "news"})
	}
	if _, limited := chat.RateLimitWait(r.delivery(r.channel(r.group.Channel()), summary()).try()); !limited {
		t.Error("the 21st message of a minute was not held")
	}
	r.wantNoRefusal()
}

func TestAppWritesToOwnersAndNamesTogether(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	first, second := r.wecom.App("LinWei"), r.wecom.App("Qian")
	r.post(r.channel("{wecom_app: [owners, qian, lin]}"), summary())
	r.wantArrived(first, "markdown/app, template_card/app")
	r.replyWith(func(chat.Request) chat.Reply { return saying(chat.Changed, "Approved by lin") })
	first.Tap("LinWei", first.WaitCard("Approve"), "Approve").WaitText("Approved by lin")
	r.wantArrived(second, "markdown/app, template_card/app, update/app")

	owners := r.channel("{wecom_app: owners}")
	if err := r.delivery(owners, chat.Message{Title: "news", Mentions: []chat.Person{zhao}}).try(); !isPermanent(err) || !strings.Contains(err.Error(), "zhao") {
		t.Errorf("an owner without an id: %v", err)
	}
	if err := r.delivery(owners, chat.Message{Title: "news", Mentions: []chat.Person{{IDs: map[string]string{chat.WeComApp: "Left"}}}}).try(); !isPermanent(err) {
		t.Errorf("an owner whom WeCom does not know: %v", err)
	}
}

func TestAppRepeatsNothingAfterALostAck(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	person, c := r.wecom.App("LinWei"), r.channel("{wecom_app: lin}")
	d := r.delivery(c, summary(), r.file("a.xlsx", []byte("some rows")))
	for _, kind := range []fake.Kind{fake.Markdown, fake.Card, fake.File} {
		r.wecom.Inject(fake.Fault{Kind: kind, LoseAck: true})
		r.wantRetry(d.try())
	}
	r.finish(d)
	r.post(c, summary()) // the same words, but another post
	r.wantArrived(person, "markdown/app, template_card/app, file/app, markdown/app, template_card/app")
}

func TestAppRenewsItsToken(t *testing.T) {
	r := newRig(t, fake.URLCallbacks)
	person, c := r.wecom.App("LinWei"), r.channel("{wecom_app: lin}")
	r.post(c, chat.Message{Title: "first"})
	r.clock.Advance(2 * time.Hour)
	r.post(c, chat.Message{Title: "in time"})
	r.wantNoRefusal()
	r.wecom.ExpireTokens()
	r.post(c, chat.Message{Title: "early"})
	r.wantArrived(person, "markdown/app, markdown/app, markdown/app")
}

func TestAppDoesNotHammerWithAWrongSecret(t *testing.T) {
	r := idleRig(t, fake.URLCallbacks, func(config string) string { return strings.Replace(config, fake.AppSecret, "wrong-secret-1", 1) })
	for range 5 {
		if err := r.delivery(r.channel("{wecom_app: lin}"), summary()).try(); !isPermanent(err) || strings.Contains(err.Error(), "wrong-secret") {
			t.Fatal(err)
		}
	}
	if refusals := r.wecom.Refusals(); len(refusals) != 1 {
		t.Errorf("WeCom was asked %d times", len(refusals))
	}
}
