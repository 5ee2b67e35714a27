package e2e

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakealiyun"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

var updateNight = flag.Bool("update", false, "rewrite the golden files in testdata/night")

const nightConfig = `
timezone: Asia/Shanghai
sources:
  dw: {url: "sqlite:dw.db"}
  core: {url: "file:inbox"}
people:
  chen: {slack: U00000CHEN, wecom: Chen, email: chen@example.com, phone: "13800000000", token: the-token-of-chen}
grants: [{who: [chen], can: all}]
routes:
  - {to: [slack, wecom, mail, sms]}
  - {jobs: [loans_quality], to: [slack, wecom, mail, sms], after: 30m}
watch: [{source: dw, schema: main, owners: [chen], exclude: [loans, rates]}]
jobs:
  loans_marker:
    owners: [chen]
    schedule: "0 1 * * *"
    due: "01:20"
    wait_file: {source: core, path: "loans_${yyyymmdd}.done", every: 60s, until: "06:00"}
  loans_quality:
    owners: [chen]
    description: DESCRIPTION
    after: [loans_marker]
    check:
      source: dw
      tables:
        - table: loans
          rules:
            - unique: id
            - not_null: customer_id
            - {format: id_no, is: cn_id_card}
            - {accepted: channel, values: [app, branch]}
            - {range: amount, min: 0, weak: true}
            - {name: RULE, metric: "avg(case when score is null then 1.0 else 0 end)", max: 0.05}
  dwd_loan: {owners: [chen], after: [loans_quality], due: "02:30", sql: {source: dw, script: select 1}}
  dws_branch: {owners: [chen], after: [dwd_loan], sql: {source: dw, script: select 1}}
  ads_daily: {owners: [chen], after: [dws_branch], reads: [repayments], sql: {source: dw, script: select 1}}
  send_report: {owners: [chen], schedule: "30 3 * * *", approval: true, sql: {source: dw, script: select 1}}
  load_rates: {owners: [chen], schedule: "0 4 * * *", sql: {source: dw, script: select * from rates}}
`

const nightRows = `
create table loans (id integer, customer_id integer, id_no text, channel text, amount numeric, score integer);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500)
insert into loans select i, i, iif(i <= 17, '110105194912310021', '11010519491231002X'), iif(i % 25 = 0, 'douyin', 'app'),
  iif(i <= 2, -350, 100 * i), iif(i % 12 = 0, null, 700) from n;
create table repayments (loaded_at timestamp);
with recursive n(i) as (select 0 union all select i + 1 from n where i < 1999)
insert into repayments select datetime('2027-01-02 00:01:00', '-' || (i / 100) || ' days') from n`

// TestOneNightsMessages keeps everything that four channels are sent during one night in golden
// files. After a change of wording, run it with -update and read the difference.
func TestOneNightsMessages(t *testing.T) {
	for language, words := range map[string][]string{
		"en": {"DESCRIPTION", "Ask the core banking team before 06:00", "RULE", "share of missing scores", "REASON", "douyin is a new channel"},
		"zh": {"DESCRIPTION", "06:00 前联系核心系统值班", "RULE", "评分空值率", "REASON", "抖音是新渠道"},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			translate := strings.NewReplacer(words...).Replace
			n := startNight(t, "language: "+language+translate(nightConfig))

			n.at("01:00", "")
			n.AwaitRun("loans_marker", "to wait for its file", func(run harness.Run) bool { return strings.Contains(run.Reason, ".done") })
			n.at("01:20", "loans_marker")
			n.WriteFile("inbox/loans_20270101.done", "")
			n.at("01:40", "douyin")
			n.at("02:12", "30m")
			n.at("02:30", "⚠️ dwd_loan")
			n.at("03:00", "")
			n.do("pause dwd_loan", "") // or its recovery and the approval could arrive in either order
			n.do(translate("approve loans_quality REASON"), translate("REASON"))
			n.at("03:10", "")
			n.do("resume dwd_loan", "✅ dwd_loan")
			n.Await("ads_daily", "passed")
			n.at("03:30", "send_report")
			n.at("04:00", "rates")
			n.exec("create table rates (n integer)")
			n.at("04:10", "")
			n.do("rerun load_rates", "✅ load_rates")
			n.exec("delete from repayments where rowid <= 1500")
			n.at("05:10", "")
			harness.Eventually(t, "a poll of the table", func() bool { return harness.Time(n.tables().Schemas[0].LastCheck).Equal(n.Now()) })
			n.at("08:10", "repayments")

			n.Stop()
			for channel, got := range map[string]string{"slack": n.slackText(), "wecom": n.wecomText(), "mail": n.mailText(), "sms": n.smsText()} {
				wantGolden(t, filepath.Join("testdata", "night", channel+"."+language+".txt"), got)
			}
		})
	}
}

func wantGolden(t *testing.T, path, got string) {
	t.Helper()
	if *updateNight {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); got != string(want) {
		t.Errorf("the messages differ from %s; -update rewrites it:\n%s", path, got)
	}
}

// night is a service that reports to Slack, WeCom, mail and SMS.
type night struct {
	*harness.Sluice
	t      *testing.T
	db     *sql.DB
	clock  atomic.Pointer[time.Time]
	slack  *fakeslack.Server
	group  *fakewecom.Chat
	mail   *servers.Mailpit
	aliyun *fakealiyun.Server

	posts []fakeslack.Message // as they first looked, before any edit
}

func startNight(t *testing.T, config string) *night {
	wecom := fakewecom.New(t, fakewecom.LongConnection)
	n := &night{t: t, slack: fakeslack.New(t), group: wecom.Group("wrData"), mail: servers.StartMailpit(t), aliyun: fakealiyun.New(t)}
	n.Sluice = harness.New(t, fmt.Sprintf(`%s
slack: %s
smtp: {url: "smtp://%s", from: dq@example.com}
aliyun: %s
channels:
  slack: {slack: %s}
  wecom: %s
  mail: {email: [chen]}
  sms: {aliyun_sms: {to: [chen], sign_name: %s, template_code: %s}}
%s`, wecom.Config(), n.slack.HTTPConfig(), n.mail.SMTP, n.aliyun.Config(), fakeslack.Channel, n.group.Channel(),
		fakealiyun.SignName, fakealiyun.TemplateCode, config)).At("2027-01-02T00:02:00+08:00")
	n.clock.Store(new(n.Now()))
	now := func() time.Time { return *n.clock.Load() }
	n.slack.SetClock(now)
	wecom.SetClock(now)
	n.WriteFile("inbox/readme", "")
	var err error
	if n.db, err = sql.Open("sqlite", filepath.Join(n.Dir, "dw.db")+"?_pragma=busy_timeout(60000)"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { n.db.Close() })
	n.exec(nightRows)
	n.Start()
	harness.Eventually(t, "the table's baseline", func() bool { return strings.Contains(fmt.Sprint(n.tables().Tables), " healthy") })
	return n
}

func (n *night) tables() (all watchedTables) {
	n.Get("/api/v1/tables", &all)
	return all
}

func (n *night) exec(statement string) {
	n.t.Helper()
	if _, err := n.db.Exec(statement); err != nil {
		n.t.Fatal(err)
	}
}

func (n *night) setClock(now time.Time) {
	n.clock.Store(&now)
	n.SetClock(now)
}

// at sets the clock, and waits for a message with the text, if there is one.
func (n *night) at(timeOfDay, text string) {
	n.t.Helper()
	n.expect(text, func() { n.setClock(harness.Time("2027-01-02T" + timeOfDay + ":00+08:00")) })
}

func (n *night) do(command, text string) {
	n.t.Helper()
	n.expect(text, func() {
		if answer := n.DoAs("the-token-of-chen", command); answer.Status != http.StatusOK {
			n.t.Fatalf("%s: %+v", command, answer)
		}
	})
}

// expect does something, and waits until every channel has the message that follows from it.
func (n *night) expect(text string, do func()) {
	n.t.Helper()
	posts, sent, mails := len(n.posts), len(n.group.Messages(fakewecom.Markdown)), len(n.mail.Mails())
	do()
	if text == "" {
		return
	}
	// Messages show minutes, so the seconds that they wait for each other do not change them.
	latest := n.Now().Add(40 * time.Second)
	harness.Eventually(n.t, "every channel to be sent "+text, func() bool {
		all := slices.DeleteFunc(n.slack.Messages(fakeslack.Channel), func(m fakeslack.Message) bool { return m.File != nil })
		n.posts = append(n.posts, all[len(n.posts):]...)
		arrived := slices.ContainsFunc(n.posts[posts:], func(m fakeslack.Message) bool { return m.Has(text) }) &&
			slices.ContainsFunc(n.group.Messages(fakewecom.Markdown)[sent:], func(m fakewecom.Message) bool { return strings.Contains(m.Text, text) }) &&
			slices.ContainsFunc(n.mail.Mails()[mails:], func(m servers.Mail) bool { return strings.Contains(m.Text, text) }) &&
			len(n.aliyun.Sent()) >= len(n.posts) && n.allDelivered()
		if !arrived && n.Now().Before(latest) {
			n.setClock(n.Now().Add(time.Second))
		}
		return arrived
	})
}

// allDelivered reports whether the cards, pings and files that follow a message have been sent too.
func (n *night) allDelivered() bool {
	_, metrics := n.Request("", http.MethodGet, "/metrics", "")
	return strings.Contains(string(metrics), "sluice_outbox_messages 0")
}

func (n *night) slackText() string {
	var text strings.Builder
	for _, m := range n.posts {
		place := "channel"
		if m.Thread != "" {
			place = "thread"
		}
		fmt.Fprintf(&text, "--- %s\n%s\n%s", place, m.Text, n.slackButtons(m))
		for _, reply := range n.slack.Thread(m) {
			if reply.File != nil {
				fmt.Fprintf(&text, "file in thread: %s\n", reply.File.Name)
			}
		}
	}
	return text.String()
}

func (n *night) slackButtons(m fakeslack.Message) (text string) {
	type label struct{ Text string }
	var blocks []struct {
		Elements []struct {
			Text    label
			Value   string
			Confirm *struct{ Title, Text label }
		}
	}
	if err := json.Unmarshal(m.Blocks, &blocks); err != nil {
		n.t.Fatal(err)
	}
	for _, block := range blocks {
		for _, b := range block.Elements {
			text += fmt.Sprintf("[%s → %s]\n", b.Text.Text, b.Value)
			if b.Confirm != nil {
				text += fmt.Sprintf("asks first: %s %s\n", b.Confirm.Title.Text, b.Confirm.Text.Text)
			}
		}
	}
	return text
}

func (n *night) wecomText() (text string) {
	for _, m := range n.group.Messages() {
		text += fmt.Sprintf("--- %s\n", m)
	}
	return text
}

func (n *night) mailText() (text string) {
	for _, m := range n.mail.Mails() {
		text += fmt.Sprintf("--- %s\n%s", m.Subject, strings.ReplaceAll(m.Text, "\r", ""))
		for _, file := range m.Attachments {
			text += fmt.Sprintf("file: %s\n", file.FileName)
		}
	}
	return text
}

func (n *night) smsText() (text string) {
	for _, sms := range n.aliyun.Sent() {
		text += fmt.Sprintf("--- job: %s\n%s\n", sms.Params["job"], sms.Params["summary"])
	}
	return text
}
