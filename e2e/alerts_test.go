package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

// alerting is a service on a clock that stands a minute before 01:00, with a Slack
// channel named data and a WeCom group named dw.
type alerting struct {
	*harness.Sluice
	slack *fakeslack.Server
	wecom *fakewecom.Server
	group *fakewecom.Chat
}

// startAlerting takes more entries for `channels`, and the rest of the config.
func startAlerting(t *testing.T, moreChannels, rest string) alerting {
	a := alerting{slack: fakeslack.New(t), wecom: fakewecom.New(t, fakewecom.LongConnection)}
	a.slack.LiftRateLimits()
	a.group = a.wecom.Group("wrData")
	a.Sluice = harness.New(t, fmt.Sprintf(`
timezone: UTC
slack: %s
%s
channels:
  data: {slack: %s}
  dw: %s
  %s
people:
  lin: {slack: U0000LIN1, wecom_bot: woLin, email: lin@example.com, token: lin-token-1}
  ops: {token: ops-token-1}
grants: [{who: [ops], can: [alert], projects: [infra, dw]}]
%s`, a.slack.HTTPConfig(), a.wecom.Config(), fakeslack.Channel, a.group.Channel(), moreChannels, rest))
	a.At("2027-01-04T00:59:00Z").Start()
	a.wecom.WaitSubscribed(1)
	return a
}

func (a alerting) awaitCount(t *testing.T, state string, n int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(n, " runs to be ", state), func() bool {
		return strings.Contains(strings.ReplaceAll(a.Do("status").Text, ",", ""), fmt.Sprint(n, " ", state))
	})
}

func failingSQL(name, keys string) string {
	return fmt.Sprintf("  %s: {sql: {source: db, script: SELECT * FROM no_%[1]s}, %s}\n", name, keys)
}

const emptySource = "sources: {db: {url: \"sqlite:empty.db\"}}\n"

func TestAThousandFailuresReachAWeComGroupAsAFewMessages(t *testing.T) {
	t.Parallel()
	var list strings.Builder
	for i := range 999 {
		list.WriteString(failingSQL(fmt.Sprintf("job%03d", i), `schedule: "0 1 * * *", owners: [lin]`))
	}
	// Its priority has it fail early on any machine; the alert package tests a late one.
	list.WriteString(failingSQL("payments", `schedule: "0 1 * * *", severity: critical, priority: 1, owners: [lin]`))
	wecom := fakewecom.New(t, fakewecom.LongConnection)
	group := wecom.Group("wrData")
	a := alerting{Sluice: harness.New(t, "timezone: UTC\n"+emptySource+wecom.Config()+
		"\npeople: {lin: {wecom: LinWei}}\nchannels: {dw: "+group.Channel()+"}\njobs:\n"+list.String())}
	a.WriteFile("empty.db", "")
	a.At("2027-01-04T00:59:00Z").Start()
	wecom.WaitSubscribed(1)
	a.Advance(time.Minute)
	a.awaitCount(t, "failed", 1000)
	missing := func() (names []string) {
		var all strings.Builder
		for _, m := range group.Messages() {
			all.WriteString(m.Text + string(m.Data))
		}
		for i := range 999 {
			if name := fmt.Sprintf("job%03d", i); !strings.Contains(all.String(), name) {
				names = append(names, name)
			}
		}
		return names
	}
	seen := -1
	harness.Eventually(t, "every failure to be announced", func() bool {
		if n := len(group.Messages()); n != seen { // merged messages are spaced by the clock
			seen = n
			a.Advance(time.Minute)
		}
		return len(missing()) == 0
	})
	got := group.Messages()
	critical := slices.IndexFunc(got, func(m fakewecom.Message) bool { return strings.Contains(m.Text, "payments") })
	t.Log(len(got), "sends")
	if len(got) > 10 || critical < 0 || critical > 4 || len(wecom.Refusals()) > 0 {
		t.Errorf("%d messages, the critical one at %d:\n%s", len(got), critical, wecom.Transcript())
	}
	group.Tap("LinWei", group.WaitCard("Rerun all"), "Rerun all")
	harness.Eventually(t, "the tap to rerun them", func() bool { return strings.Contains(a.Do("audit").Text, "rerun --message") })
}

func TestAnOutageUnder300JobsIsOneMessageWhoseButtonRerunsAll(t *testing.T) {
	t.Parallel()
	server := servers.OwnPostgres(t)
	db := server.Database(t)
	db.Do(t, "CREATE TABLE orders (id int)", "INSERT INTO orders VALUES (1)")
	var list strings.Builder
	for i := range 300 {
		fmt.Fprintf(&list, "  q%03d: {schedule: \"0 1 * * *\", owners: [lin], check: {source: dw, tables: [{table: orders, rules: [{not_null: id}]}]}}\n", i)
	}
	a := startAlerting(t, "", fmt.Sprintf("sources: {dw: {url: %q}}\njobs:\n%s", db.URL, list.String()))
	server.Stop()
	a.Advance(time.Minute)
	a.awaitCount(t, "failed", 300)
	outage := a.slack.WaitText(fakeslack.Channel, "Cannot reach dw", "runs failed")
	a.group.WaitCard("Rerun all")

	server.Start(t)
	holds(t, a.slack.User(a.URL, "U0000LIN1", fakeslack.Channel).Tap(outage, "Rerun all").Answer().Text, "300 runs")
	a.awaitCount(t, "passed", 300)
	a.slack.WaitText(fakeslack.Channel, "updates in one message", "passed")
	alerts := slices.DeleteFunc(a.slack.Messages(fakeslack.Channel), func(m fakeslack.Message) bool { return !m.Has("failed") })
	if len(alerts) != 1 || !slices.Contains(outage.Pings, "U0000LIN1") {
		t.Errorf("the outage made %d messages: %+v", len(alerts), alerts)
	}
}

func TestADeadChannelDelaysNoOtherAndGetsWhatItIsOwed(t *testing.T) {
	t.Parallel()
	names := []string{"early", "middle", "last"}
	list := ""
	for i, name := range names {
		list += failingSQL(name, fmt.Sprintf(`schedule: "%d 1 * * *"`, 20*i))
	}
	a := startAlerting(t, "", emptySource+"jobs:\n"+list)
	a.WriteFile("empty.db", "")
	a.slack.SetDead(true)
	a.Advance(time.Minute)
	for _, name := range names {
		a.group.WaitText(name, "Failed")
		a.Advance(20 * time.Minute)
	}
	a.MustDo("approve early it can wait")
	a.group.WaitText("early", "it can wait")
	a.Kill()

	a.slack.SetDead(false)
	a.Start().Advance(time.Minute)
	a.slack.WaitText(fakeslack.Channel, "verdict stays")
	for _, name := range names {
		a.slack.WaitText(fakeslack.Channel, name, "Failed")
	}
	got := a.slack.Messages(fakeslack.Channel)
	decision := slices.IndexFunc(got, func(m fakeslack.Message) bool { return m.Has("verdict stays") })
	if len(got) != 4 || !got[0].Has("early") || got[decision].Thread != got[0].TS {
		t.Errorf("got %+v", got)
	}
}

func TestMailArrivesWithItsChineseAttachment(t *testing.T) {
	t.Parallel()
	mailpit, db := servers.StartMailpit(t), servers.Postgres(t)
	db.Do(t, "CREATE TABLE orders (id int, customer text)", "INSERT INTO orders VALUES (1, '甲'), (4711, NULL)")
	a := startAlerting(t, "mail: {email: [owners], language: zh}", fmt.Sprintf(`
smtp: {url: "smtp://%s", from: dq@example.com}
sources: {dw: {url: %q}}
jobs:
  订单质量:
    schedule: "0 1 * * *"
    owners: [lin]
    check: {source: dw, tables: [{table: orders, rules: [{not_null: customer, name: 客户非空}]}]}`, mailpit.SMTP, db.URL))
	a.Advance(time.Minute)
	mails := mailpit.Wait(2)
	holds(t, mails[0].Subject+mails[0].Text, "订单质量", "不通过 1", "异常 1 行（共 2 行）")
	holds(t, mails[1].Text, "订单质量", "orders", "客户非空")
	if mails[1].Subject != "【异常明细附件】客户非空检测不通过" || len(mails[1].Attachments) != 1 || mails[1].To[0].Address != "lin@example.com" {
		t.Fatalf("got %+v", mails[1])
	}
	file := mails[1].Attachments[0]
	holds(t, file.FileName, "客户非空", ".xlsx")
	book, err := excelize.OpenReader(bytes.NewReader(file.Data))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := book.GetRows(book.GetSheetName(0))
	holds(t, fmt.Sprint(rows, err), "4711", "!甲")
}

func TestAnEscalationSurvivesAKillAndStopsOnAck(t *testing.T) {
	t.Parallel()
	const keys = `schedule: "0 1 * * *", severity: critical, owners: [lin]`
	a := startAlerting(t, "", emptySource+"routes: [{to: [data]}, {severity: critical, to: [dw], after: 15m}]\njobs:\n"+
		failingSQL("acked", keys)+failingSQL("ignored", keys))
	a.WriteFile("empty.db", "")
	a.Advance(time.Minute)
	summary := a.slack.WaitText(fakeslack.Channel, "acked", "Failed")
	a.slack.WaitText(fakeslack.Channel, "ignored", "Failed")
	holds(t, a.slack.User(a.URL, "U0000LIN1", fakeslack.Channel).Tap(summary, "Ack").Answer().Text, "will not escalate")
	a.Kill()
	a.Start()
	a.wecom.WaitSubscribed(2)
	a.Advance(15 * time.Minute)
	a.group.WaitText("ignored", "Escalated") // those of one moment go in the order of their names
	holds(t, a.wecom.Transcript(), "!acked")
}

func TestOtherSystemsAlertsTakeTheSameRoutes(t *testing.T) {
	t.Parallel()
	a := startAlerting(t, "", "routes: [{projects: [infra], to: [data]}, {severity: critical, to: [dw]}]")
	post := func(token, query, body string, want int, texts ...string) {
		t.Helper()
		status, answer := a.Request(token, http.MethodPost, "/api/v1/alerts"+query, body)
		if status != want {
			t.Fatalf("got %d, want %d: %s", status, want, answer)
		}
		holds(t, string(answer), texts...)
	}
	const plain = `{"title": "Disk <!channel> full", "text": "91% of /data", "project": "infra", "key": "disk"}`
	post("", "", plain, http.StatusUnauthorized)
	post("lin-token-1", "", plain, http.StatusForbidden, "You lack the alert right in the project infra")
	post("ops-token-1", "", `{"title": "x", "severity": "urgent"}`, http.StatusBadRequest, "info, warning, critical")
	post("ops-token-1", "", `{"title": "unheard", "project": "dw"}`, http.StatusOK, "no route takes")
	post("ops-token-1", "", plain, http.StatusOK, `"channels":["data"]`)
	post("ops-token-1", "", plain, http.StatusOK)
	if m := a.slack.WaitText(fakeslack.Channel, "Disk", "91% of /data"); len(m.Pings) > 0 {
		t.Errorf("it pinged %v", m.Pings)
	}

	const managed = `{"version": "4", "alerts": [{"status": "%s", "fingerprint": "f1", "labels": {"alertname": "NodeDown", "severity": "critical"}}]}`
	post("ops-token-1", "?project=dw", fmt.Sprintf(managed, "firing"), http.StatusOK)
	post("ops-token-1", "?project=dw", fmt.Sprintf(managed, "resolved"), http.StatusOK)
	a.group.WaitText("NodeDown", "Resolved")
	post("ops-token-1", "", `{"msg": "[{\"projectName\":\"infra\",\"processName\":\"load-1\",\"taskName\":\"copy\",\"taskState\":\"FAILURE\"}]"}`, http.StatusOK)
	a.slack.WaitText(fakeslack.Channel, "DolphinScheduler: load-1 FAILURE", "copy")
	if got := a.slack.Messages(fakeslack.Channel); len(got) != 2 {
		t.Errorf("got %+v", got)
	}
	holds(t, a.MustDo("status").Text, "Disk", "unheard", "!NodeDown")
	holds(t, a.MustDo("audit").Text, "lin", "alert")
}
