package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

// storyConfig is one night's pipeline. The partner's two markers come by FTP and by SFTP.
const storyConfig = `
timezone: Asia/Shanghai
routes:
  - {to: [data, group]}
grants:
  - {who: [mei], can: [approve], projects: [loans]}
jobs:
  orders_marker:
    project: loans
    SCHEDULE
    wait_file: {source: partner, path: "/out/orders_${yyyymmdd}.done", POLLING}
  customers_marker:
    project: loans
    after: [orders_marker]
    wait_file: {source: bank, path: "/out/customers_${yyyymmdd}.done", POLLING}
  orders_quality:
    project: loans
    after: [customers_marker]
    owners: [lin]
    check:
      source: dw
      tables:
        - table: ods.orders
          where: dt = '${yyyy-mm-dd}'
          rules:
            - not_null: customer_id
            - unique: id
            - {range: amount, min: 0}
            - {accepted: status, values: [paid, open]}
  build_mart:
    project: loans
    after: [orders_quality]
    sql: {source: dw, script: "insert into built values ('${yyyy-mm-dd}')"}
`

// storyRows are 2,000 orders of the night, two rules broken among them, and a bad row
// of the day before that must not be reported.
const storyRows = `
create schema ods;
create table ods.orders (id bigint, customer_id int, amount numeric(12,2), status text, phone text, dt date);
create table built (day text);
insert into ods.orders select 9007199254740000 + n, n, n * 1.5, 'paid', '13812345678', '2024-03-01' from generate_series(1, 2000) n;
update ods.orders set customer_id = null where customer_id in (17, 993, 1999);
update ods.orders set amount = -0.10 where customer_id in (5, 1200);
insert into ods.orders values (1, null, -1, 'lost', null, '2024-02-29')`

// storyPlanted is the ids in each broken rule's file. Two are too large for a float.
func storyPlanted() [][]string {
	return [][]string{{"9007199254740017", "9007199254740993", "9007199254741999"}, {"9007199254740005", "9007199254741200"}}
}

// storyWords is what the messages say in one language.
type storyWords struct{ language, totals, nulls, negatives, rerun, approve, passed, approved string }

var (
	storyEnglish = storyWords{"en", "2 not passed", "3 of 2,000", "2 of 2,000", "Rerun", "Approve", "4 passed", "Approved by mei"}
	storyChinese = storyWords{"zh", "不通过 2", "异常 3 行（共 2,000 行）", "异常 2 行（共 2,000 行）", "重跑", "放行", "通过 4", "已由 mei 放行"}
)

// story is the service among real servers, with a Slack channel and a WeCom group.
type story struct {
	*harness.Sluice
	t         *testing.T
	words     storyWords
	db        servers.Database
	ftp, sftp *servers.FileServer
	slack     *fakeslack.Server
	wecom     *fakewecom.Server
	group     *fakewecom.Chat
	now       atomic.Pointer[time.Time] // nil on the real clock
}

func newStory(t *testing.T, words storyWords) *story {
	s := &story{
		Sluice: harness.New(t, ""), t: t, words: words, db: servers.Postgres(t), ftp: servers.FTP(t), sftp: servers.SFTP(t),
		slack: fakeslack.New(t), wecom: fakewecom.New(t, fakewecom.LongConnection),
	}
	s.group = s.wecom.Group("wrData")
	s.wecom.CallBack(s.URL)
	s.db.Do(t, storyRows)
	s.ftp.Put(t, "out/orders_20240229.done", "")
	s.sftp.Put(t, "out/customers_20240229.done", "")
	t.Cleanup(func() {
		if t.Failed() || testing.Verbose() {
			for _, m := range s.slack.All() {
				t.Logf("Slack, to %q, in the thread %q: %s %q", m.To, m.Thread, m.Text, m.Labels())
			}
			t.Log(s.wecom.Transcript())
		}
	})
	return s
}

func (s *story) configure(schedule, polling string) {
	s.Configure(fmt.Sprintf("language: %s\nslack: %s\n%s", s.words.language, s.slack.HTTPConfig(), s.wecom.Config()) +
		fmt.Sprintf("sources:\n  dw: {url: %q}\n  partner: %s\n  bank: %s\n", s.db.URL, s.ftp.Source(), s.sftp.Source()) +
		fmt.Sprintf("channels:\n  data: {slack: %s}\n  group: %s\n", fakeslack.Channel, s.group.Channel()) +
		"people:\n" + theOwner.entry() + theApprover.entry() +
		strings.NewReplacer("SCHEDULE", schedule, "POLLING", polling).Replace(storyConfig))
}

// beginAtNight starts the service just before the slot, on a clock that the test moves.
func (s *story) beginAtNight() *story {
	s.configure(`schedule: "0 1 * * *"`, `every: 60s, until: "06:00:00"`)
	s.now.Store(new(s.At("2024-03-02T00:59:00+08:00").Now()))
	clock := func() time.Time { return *s.now.Load() }
	s.slack.SetClock(clock)
	s.wecom.SetClock(clock)
	s.Start()
	s.pass(time.Minute)
	return s.polling("orders_marker", "orders_20240301.done")
}

// beginByHand has the released binary, on the real clock, run the same night.
func (s *story) beginByHand() *story {
	s.configure("", "every: 1s, attempts: 3600")
	s.slack.LiftRateLimits()
	// WeCom's clock stands still, so that a busy machine cannot miss a card's five seconds.
	s.wecom.SetClock(func() time.Time { return time.Time{} })
	s.Start().MustDo("run orders_marker --date 2024-03-02T01:00")
	return s.polling("orders_marker", "orders_20240301.done")
}

func (s *story) pass(d time.Duration) {
	if s.now.Load() != nil {
		s.now.Store(new(s.Now().Add(d)))
		s.Advance(d)
	}
}

// until lets a second pass now and then, since a message may wait for others to go with it.
func (s *story) until(what string, holds func() bool) {
	s.t.Helper()
	harness.Eventually(s.t, what, func() bool {
		done := holds()
		if !done {
			s.pass(time.Second)
		}
		return done
	})
}

// polling waits until a job has looked for its marker in vain.
func (s *story) polling(job, marker string) *story {
	s.t.Helper()
	s.AwaitRun(job, "to look for "+marker, func(run harness.Run) bool { return run.State == "waiting" && strings.Contains(run.Reason, marker) })
	return s
}

func (s *story) arrives(job string, server *servers.FileServer, marker string) {
	s.t.Helper()
	s.polling(job, marker)
	server.Put(s.t, "out/"+marker, "")
	s.pass(time.Minute)
	s.until(job+" to pass", func() bool { return s.Latest(job).State == "passed" })
}

// verdict drops both markers, and waits for the check to find the planted rows.
func (s *story) verdict() {
	s.t.Helper()
	s.arrives("orders_marker", s.ftp, "orders_20240301.done")
	s.arrives("customers_marker", s.sftp, "customers_20240301.done")
	s.AwaitAttempt("orders_quality", 1, "not_passed")
}

func (s *story) inSlack(texts ...string) []fakeslack.Message {
	return slices.DeleteFunc(s.slack.Messages(fakeslack.Channel), func(m fakeslack.Message) bool { return m.File != nil || !m.Has(texts...) })
}

func (s *story) inWeCom(texts ...string) []fakewecom.Message {
	return slices.DeleteFunc(s.group.Messages(fakewecom.Markdown), func(m fakewecom.Message) bool { return !shownInWeCom(m).has(texts...) })
}

func (s *story) bothHear(texts ...string) {
	s.t.Helper()
	s.until(fmt.Sprintf("both chats to hear %q", texts), func() bool { return len(s.inSlack(texts...)) > 0 && len(s.inWeCom(texts...)) > 0 })
}

// alerted checks that each chat got one summary, the owner's ping and the planted rows,
// while the job below waits. It returns what carries the buttons in each.
func (s *story) alerted() (fakeslack.Message, fakewecom.Message) {
	s.t.Helper()
	texts := []string{"orders_quality", "2024-03-02", "2024-03-01", s.words.totals, "ods.orders", "customer_id", s.words.nulls, "amount", s.words.negatives}
	s.bothHear(texts...)
	summary := s.inSlack(texts...)[0]
	s.until("the files", func() bool { return len(s.slack.Thread(summary)) >= 2 && len(s.group.Messages(fakewecom.File)) >= 1 })

	var slackFiles, wecomFiles [][]byte
	for _, f := range s.slack.WaitFiles(summary, 2) {
		slackFiles = append(slackFiles, f.Data)
	}
	for _, f := range s.group.Messages(fakewecom.File) {
		wecomFiles = append(wecomFiles, f.Data)
	}
	s.wantPlanted("Slack", slackFiles)
	s.wantPlanted("WeCom", wecomFiles)
	if len(wecomFiles) != 1 {
		s.t.Errorf("WeCom got %d files, want one workbook", len(wecomFiles))
	}
	if got := s.inSlack("orders_quality"); len(got) != 1 || !slices.Equal(summary.Pings, []string{theOwner.slack()}) {
		s.t.Errorf("Slack has %d messages, and pinged %q", len(got), summary.Pings)
	}
	if got := s.inWeCom("orders_quality"); len(got) != 1 || !strings.Contains(got[0].Text, string(theOwner)) || !slices.Equal(s.group.Pinged(), []string{theOwner.wecom()}) {
		s.t.Errorf("WeCom has %d messages, and pinged %q", len(got), s.group.Pinged())
	}
	s.held(1)
	return summary, s.group.WaitCard(s.words.approve)
}

func (s *story) wantPlanted(platform string, files [][]byte) {
	s.t.Helper()
	var got [][]string
	for _, data := range files {
		got = append(got, s.idsIn(data)...)
	}
	if !slices.EqualFunc(got, storyPlanted(), slices.Equal) {
		s.t.Errorf("the files in %s hold the ids %q, want %q", platform, got, storyPlanted())
	}
}

// idsIn returns the ids on each sheet of a workbook.
func (s *story) idsIn(spreadsheet []byte) (sheets [][]string) {
	s.t.Helper()
	book, err := excelize.OpenReader(bytes.NewReader(spreadsheet))
	if err != nil {
		s.t.Fatal(err)
	}
	defer book.Close()
	for _, sheet := range book.GetSheetList() {
		sheets = append(sheets, s.idsOn(book, sheet))
	}
	return sheets
}

func (s *story) idsOn(book *excelize.File, sheet string) (ids []string) {
	s.t.Helper()
	rows, err := book.GetRows(sheet)
	if err != nil || len(rows) == 0 || !slices.Equal(rows[0], []string{"id", "customer_id", "amount", "status", "phone", "dt"}) {
		s.t.Fatalf("the sheet holds %q: %v", rows, err)
	}
	for _, row := range rows[1:] {
		if ids = append(ids, row[0]); slices.Contains(row, "13812345678") {
			s.t.Errorf("a phone number is not masked in %q", row)
		}
	}
	return slices.Sorted(slices.Values(ids))
}

func (s *story) fixData() {
	s.db.Do(s.t, "update ods.orders set customer_id = coalesce(customer_id, 1), amount = abs(amount) where dt = '2024-03-01'")
}

func (s *story) built() (days string) {
	s.t.Helper()
	if err := s.db.QueryRow("select coalesce(string_agg(day, ' '), '') from built").Scan(&days); err != nil {
		s.t.Fatal(err)
	}
	return days
}

// held checks that this attempt stands, unapproved, and that nothing below it has run.
func (s *story) held(attempt int) {
	s.t.Helper()
	check, mart := s.Latest("orders_quality"), s.Latest("build_mart")
	if check.Attempt != attempt || check.State != "not_passed" || check.ApprovedBy != "" || mart.State != "waiting" || s.built() != "" {
		s.t.Fatalf("the data is not held back at attempt %d: %+v\n%+v", attempt, check, mart)
	}
}

// ended checks that the mart was built once, and that every job has one run.
func (s *story) ended(attempts int, state string, approvedBy teammate) {
	s.t.Helper()
	s.Await("build_mart", "passed")
	var got []string
	for _, run := range s.Runs("") {
		got = append(got, fmt.Sprint(run.Job, " ", run.BizDate, " ", run.State, " ", run.ApprovedBy))
	}
	want := []string{"build_mart 2024-03-01 passed ", "customers_marker 2024-03-01 passed ", "orders_marker 2024-03-01 passed ",
		fmt.Sprint("orders_quality 2024-03-01 ", state, " ", approvedBy)}
	if slices.Sort(got); !slices.Equal(got, want) || s.Latest("orders_quality").Attempt != attempts || s.built() != "2024-03-01" {
		s.t.Errorf("runs %q, want %q; %d attempts; built %q", got, want, s.Latest("orders_quality").Attempt, s.built())
	}
	if rejected := s.slack.Rejected(); len(rejected) > 0 {
		s.t.Errorf("Slack refused %q", rejected)
	}
}

func (s *story) slackUser(who teammate) fakeslack.User {
	return s.slack.User(s.URL, who.slack(), fakeslack.Channel)
}

// storyTap taps a button of the first summary, as it first looked, and returns what the person is told.
type storyTap func(who teammate, label string) string

// taps returns how to tap on each platform.
func (s *story) taps(summary fakeslack.Message, card fakewecom.Message) map[string]storyTap {
	return map[string]storyTap{
		"slack": func(who teammate, label string) string {
			s.pass(10 * time.Second)
			return s.slackUser(who).Tap(summary, label).Answer().Text
		},
		"wecom": func(who teammate, label string) string {
			s.pass(10 * time.Second)
			return s.group.Tap(who.wecomBot(), card, label).Answer().Text
		},
	}
}
