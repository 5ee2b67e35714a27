package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

// emptyFolder is where a new user starts.
func emptyFolder(t *testing.T) *harness.Sluice {
	t.Helper()
	s := harness.New(t, "")
	if err := os.Remove(filepath.Join(s.Dir, "sluice.yaml")); err != nil {
		t.Fatal(err)
	}
	return s
}

func contentOf(t *testing.T, s *harness.Sluice, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(s.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func lacks(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(got, text) {
			t.Errorf("found %q in:\n%s", text, got)
		}
	}
}

// shopInPostgres has 3 orders without a customer and 2 with a negative amount.
func shopInPostgres(t *testing.T) servers.Database {
	t.Helper()
	db := servers.Postgres(t)
	db.Do(t, `create schema ods;
		create table ods.customers as select g id, 'u' || g || '@example.com' email, (array['13812345678', '13912345678'])[1 + g % 2] contact,
			(array['Ada Lovelace', 'Alan Turing'])[1 + g % 2] full_name, (array['no', 'a: b, #c', '${x}', '007'])[1 + g % 4] "Odd Tier"
			from generate_series(1, 200) g;
		create table ods.orders as select g id, case when g > 3 then 1 + g % 200 end customer_id, case when g in (10, 11) then -5 else g * 1.5 end amount,
			(array['paid', 'shipped', 'refunded'])[1 + g % 3] status, case when g % 2 = 0 then 'x' || g end coupon, now() - interval '1 hour' updated_at
			from generate_series(1, 1000) g;
		create table ods.stock as select g sku_id, current_date - d dt, g % 7 quantity, to_char(current_date - d, 'yyyymmdd') counted from generate_series(1, 100) g, generate_series(0, 3) d;
		create table ods.unused (id int)`)
	return db
}

func TestANewUserGetsBadRowsInTheGroup(t *testing.T) {
	t.Parallel()
	db, wecom, s := shopInPostgres(t), fakewecom.New(t, fakewecom.LongConnection), emptyFolder(t)
	group := wecom.Group("team")
	wantExit(t, s.CLI("init", strings.Replace(db.URL, "postgres@", "postgres:p@ss#$1@", 1), group.WebhookURL(), "--check", "ods.orders"), 0, "sluice do run orders_quality")
	s.Configure(contentOf(t, s, "sluice.yaml")) // only for a port of its own
	wantExit(t, s.CLI("doctor"), 0, "reachable (PostgreSQL)", "WeCom accepts the webhook", "the account can write", "0 failures")
	wantExit(t, s.CLI("run", "orders_quality"), 0, "WEAK_NOT_PASS")
	if posted := group.Messages(); len(posted) > 0 {
		t.Errorf("posted before the service ran: %v", posted)
	}
	wantExit(t, s.Start().CLI("do", "run", "orders_quality"), 0)
	group.WaitText("orders_quality", "customer_id is NULL")
	var ids []string
	book, err := excelize.OpenReader(bytes.NewReader(group.WaitCount(fakewecom.File, 1)[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	for _, sheet := range book.GetSheetList() {
		rows, _ := book.GetRows(sheet)
		for _, row := range rows[1:] {
			ids = append(ids, row[0])
		}
	}
	if slices.Sort(ids); !slices.Equal(ids, []string{"1", "10", "11", "2", "3"}) {
		t.Errorf("the files hold the orders %v", ids)
	}
}

func TestInitKeepsSecretsPrivateAndReplacesNothing(t *testing.T) {
	t.Parallel()
	closed := fmt.Sprintf("127.0.0.1:%d", servers.FreePort(t))
	for _, url := range []string{
		"postgres://dq:hunter@#$${2@" + closed + "/dw",
		"jdbc:mysql://" + closed + "/dw?user=dq&password=hunter@#$2",
		"jdbc:sqlserver://" + closed + ";databaseName=dw;user=dq;password=hunter@#$2",
		"jdbc:oracle:thin:dq/hunter@#$2@//" + closed + "/orcl",
	} {
		s, hook := emptyFolder(t), "http://"+closed+"/cgi-bin/webhook/send?key=hookkey-0123456789"
		got := s.CLI("init", url, hook)
		wantExit(t, got, 0, "FAIL  source dw", "nothing listens there", "sluice suggest dw")
		lacks(t, got.Stdout+got.Stderr, "hunter", "hookkey")
		before := contentOf(t, s, "sluice.yaml")
		_ = fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, entry fs.DirEntry, _ error) error {
			if info, _ := entry.Info(); !entry.IsDir() && info.Mode().Perm()&0o077 != 0 {
				lacks(t, contentOf(t, s, path), "hunter", "hookkey")
			}
			return nil
		})
		if valid := s.CLI("validate"); valid.Code != 0 || valid.Stderr != "" {
			t.Errorf("%s: %+v", url, valid)
		}
		wantExit(t, s.CLI("init", "sqlite:other.db"), 3, "never replaced")
		if contentOf(t, s, "sluice.yaml") != before {
			t.Error("the config was replaced")
		}
	}
}

func TestInitLeavesNothingBehindWhenItFails(t *testing.T) {
	t.Parallel()
	s := emptyFolder(t)
	wantExit(t, s.CLI("init", "dq:hunter2@db/dw"), 3, "postgres:")
	wantExit(t, s.CLI("init", "mysql://dq:hunter2@/dw"), 3, "name the server")
	wantExit(t, s.CLI("init", "sqlite:a.db", "not-a-hook"), 3, "whole address")
	wantExit(t, s.CLI("init", "sqlite:a.db", "--timezone", "Mars"), 3, "not a time zone")
	wantExit(t, s.CLI("init", "sqlite:a.db", "--check", "orders"), 2, "there is no file")
	if left, _ := os.ReadDir(s.Dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestSuggestedRulesHoldAndShowNoPersonalData(t *testing.T) {
	t.Parallel()
	db, s := shopInPostgres(t), emptyFolder(t)
	wantExit(t, s.CLI("init", db.URL), 0)
	got := s.CLI("suggest", "dw", "ods")
	wantExit(t, got, 0, "[4/4]", "ods.unused: skipped",
		"  - {unique: id} # never repeated in 1000 rows", "  - {accepted: status, values: [paid, refunded, shipped]}",
		"  - {references: customer_id, to: {table: ods.customers, columns: id}}", "  - {format: email, is: email}", "  - {freshness: updated_at",
		"# - {not_null: customer_id, weak: true} # broken today by 3 of 1000 rows", "# - {range: amount, min: 0, weak: true}",
		`  - {accepted: Odd Tier, values: ['$${x}', '007', 'a: b, #c', no]}`,
		`"dt" = DATE '${yyyy-mm-dd}'`, "  - {unique: sku_id} # never repeated in the day's 100 rows")
	lacks(t, got.Stdout+got.Stderr, "example.com", "12345678", "Lovelace", "coupon", "accepted: counted")
	s.WriteFile("jobs/ods.yaml", got.Stdout)
	ran := s.CLI("run", "customers_quality", "orders_quality", "stock_quality")
	wantExit(t, ran, 0)
	lacks(t, ran.Stdout, "NOT_PASS", "FAILED")

	wantExit(t, s.CLI("suggest", "dw", "ods.orders", "--weak", "--schedule", "0 9 * * *"), 0, "orders_quality_2:", "schedule: 0 9 * * *", "  - {not_null: customer_id, weak: true}", "!# - ")
	wantExit(t, s.CLI("suggest", "dw", "ods.order"), 2, "neither a table nor a schema")
	wantExit(t, s.CLI("suggest", "wd", "ods"), 3, "it has: dw")
}

func TestSuggestIsBoundedOnATableWithoutEnd(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create view events as select generate_series(1, 1000000000000) id")
	s := harness.New(t, fmt.Sprintf("sources: {dw: {url: %q}}", db.URL))
	wantExit(t, s.CLI("suggest", "dw", "events", "--timeout", "5s"), 0, "{not_null: id, weak: true} # suggested by a sample")
}

func TestSuggestAndDoctorOnMariaDBWithAnAccountThatOnlyReads(t *testing.T) {
	t.Parallel()
	db, s := servers.MariaDB(t), emptyFolder(t)
	address := db.URL[strings.IndexByte(db.URL, '@')+1:]
	name := address[strings.IndexByte(address, '/')+1:]
	db.Do(t, "create table orders as select seq id, seq % 3 status, date_format(curdate() - interval 1 day, '%Y%m%d') ds from seq_1_to_300",
		"create user setup_reader@localhost identified by 'p@ss#$1'", "grant select on "+name+".* to setup_reader@localhost")
	wantExit(t, s.CLI("init", "jdbc:mysql://setup_reader:p@ss#$1@"+address+"?useUnicode=true&characterEncoding=UTF-8", "--check", name), 0)
	s.Configure(contentOf(t, s, "sluice.yaml"))
	holds(t, contentOf(t, s, "jobs/"+name+".yaml"), "`ds` = '${yyyymmdd}'", "{accepted: status, values: [0, 1, 2]}")
	wantExit(t, s.CLI("run", "orders_quality"), 0)
	wantExit(t, s.CLI("doctor"), 0, "the account cannot write", "its clock agrees")
	s.WriteFile("secrets/dw.password", "wrong-one")
	wantExit(t, s.CLI("doctor"), 2, "Access denied", "its `password`")
	s.Configure(fmt.Sprintf("sources: {dw: {url: %q}}", db.URL))
	wantExit(t, s.CLI("doctor"), 0, "the account can write")
}

// silentServer takes connections and never answers.
func silentServer(t *testing.T) string {
	t.Helper()
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	return socket.Addr().String()
}

func TestDoctorGivesUpOnServersThatNeverAnswer(t *testing.T) {
	t.Parallel()
	s := harness.New(t, strings.ReplaceAll(`
sources:
  pg: {url: "postgres://dq@SILENT/dw"}
  my: {url: "mysql://dq@SILENT/dw"}
  ftp: {url: "ftp://dq@SILENT"}
  ds: {url: "dolphinscheduler+http://SILENT", token: a-token}
slack: {bot_token: xoxb-1234, signing_secret: a-secret, api_url: "http://SILENT"}
smtp: {url: "smtp://SILENT", from: dq@example.com}
channels: {robot: {wecom_webhook: "http://SILENT/cgi-bin/webhook/send?key=a-key"}}`, "SILENT", silentServer(t)))
	wantExit(t, s.CLI("doctor", "--timeout", "1s"), 2, "FAIL  source pg: no answer", "FAIL  source my", "FAIL  source ftp", "FAIL  source ds",
		"FAIL  platform slack", "FAIL  platform smtp", "FAIL  channel robot", "firewall")
}

func TestDoctorNamesEachFaultWithItsRemedy(t *testing.T) {
	t.Parallel()
	db, slack, wecom := shopInPostgres(t), fakeslack.New(t), fakewecom.New(t, fakewecom.LongConnection)
	s := harness.New(t, fmt.Sprintf(`
sources:
  dw: {url: %q}
  same: {url: %[1]q}
  gone: {url: "postgres://dq:hunter2@127.0.0.1:%d/dw"}
  drop: {url: "file:no-such-folder"}
slack: {bot_token: xoxb-wrong-token, signing_secret: a-secret, api_url: %[3]q}
smtp: {url: "smtp://127.0.0.1:%[2]d", from: dq@example.com}
channels:
  robot: {wecom_webhook: "%[4]s/cgi-bin/webhook/send?key=hookkey-removed"}
  hook: {webhook: "http://127.0.0.1:%[2]d/"}
watch: [{source: dw, schema: osd}]
jobs:
  many:
    for_each: [{n: 1}, {n: 2}, {n: 3}, {n: 4}, {n: 5}]
    check: {source: dw, tables: [{table: ods.orders, rules: [{not_null: [id, amonut]}, {length: id, max: 3}]}]}
  sql: {check: {source: dw, tables: [{table: ods.orders, where: dy = 1}], rules: [{scalar: select 1 from nowhere}]}}
  far: {check: {source: dw, tables: [{table: ods.orders, rules: [{references: customer_id, to: {source: same, table: ods.customers, columns: idd}}]}]}}
  lost: {check: {source: dw, tables: [{table: ods.lost}, {table: "ods.day_${yyyymmdd}"}]}}
  slow: {check: {source: dw, tables: [{table: ods.orders, where: "pg_sleep(600) is null"}], rules: [{scalar: select pg_sleep(600)}]}}
  watcher: {monitor: {source: dw, query: select statsu from ods.orders}}
  script: {shell: {run: "true", dir: missing}}
`, db.URL, servers.FreePort(t), slack.APIURL(), wecom.URL))
	got := s.CLI("doctor", "--json", "--timeout", "100s")
	lacks(t, got.Stdout+got.Stderr, "hunter2", "hookkey", "xoxb-wrong", "(slow)")
	var report struct {
		Findings []struct{ Level, Subject, Text, Remedy string }
	}
	if err := json.Unmarshal([]byte(got.Stdout), &report); err != nil || got.Code != 2 {
		t.Fatalf("%v: %+v", err, got)
	}
	var lines []string
	for _, f := range report.Findings {
		if lines = append(lines, f.Level+" "+f.Subject+": "+f.Text); f.Level != "ok" && f.Remedy == "" {
			t.Errorf("no remedy for %+v", f)
		}
	}
	holds(t, strings.Join(lines, "\n"),
		`fail source dw: table ods.orders: the table has no column "amonut"; did you mean "amount"? (many_1, many_2, many_3 and 2 more)`,
		"the column id is integer, and this rule needs text", `column "dy" does not exist`, `relation "nowhere" does not exist`,
		`fail source same: table ods.customers: `, "fail source dw: table ods.lost", "warn source dw: table ods.day_", `column "statsu" does not exist`,
		"fail source dw: schema osd", "fail source gone: ", "fail source drop: ",
		"fail machine: the job's folder", "fail platform slack: try bot_token", "fail platform smtp: ", "fail channel robot: ", "93000",
		"fail channel hook: ", " disk: ", " clock: ", "ok listen: ")
}

func TestDoctorLeavesTheBotsConnectionToTheService(t *testing.T) {
	t.Parallel()
	slack, wecom := fakeslack.New(t), fakewecom.New(t, fakewecom.LongConnection)
	group, robot := wecom.Group("wrTeam"), wecom.Group("wrRobot")
	s := harness.New(t, fmt.Sprintf("%s\nslack: %s\nchannels: {bot: {wecom: wrTeam}, robot: {wecom_webhook: %q, language: zh}, data: {slack: %s}, here: {room: ops}}",
		wecom.Config(), slack.SocketConfig(), robot.WebhookURL(), fakeslack.Channel))
	wantExit(t, s.CLI("doctor", "--send"), 0, "the bot was not tried", "only the service can post there", "Slack accepts app_token", "the app's secret is accepted")
	robot.WaitText("测试消息")
	slack.WaitText(fakeslack.Channel, "Test message")

	s.Start()
	wecom.WaitSubscribed(1)
	wantExit(t, s.CLI("doctor", "--send"), 0, "the service is running", "the service's bot is connected", "channel bot: a test message was sent", "channel here: a test message was sent")
	if m := group.WaitText("Test message"); m.Via != fakewecom.Socket || len(group.Messages()) != 1 {
		t.Errorf("the group has %v", group.Messages())
	}
	if log := s.Log(); strings.Count(log, "the bot is connected") != 1 || strings.Contains(log, "another program") {
		t.Errorf("the service lost its connection:\n%s", log)
	}
}

func TestTheShellCompletesJobsWithoutTheSecrets(t *testing.T) {
	t.Parallel()
	s := harness.New(t, `
sources: {dw: {url: "postgres://dq@db/dw", password: "${env:SLUICE_NOT_SET}"}}
jobs: {orders_a: {digest: }, orders_b: {digest: }, stock: {digest: }}`)
	for typed, want := range map[string]string{
		"run ord": "orders_a\norders_b\n:4\n", "plan orders_a o": "orders_b\n:4\n", "do rer": "rerun\n:4\n",
		"do -c sluice.yaml rerun s": "stock\n:4\n", "suggest d": "dw\n:4\n", "run -c missing.yaml o": ":4\n",
	} {
		if got := s.CLI(append([]string{"__complete"}, strings.Fields(typed)...)...); got.Stdout != want {
			t.Errorf("%s: got %+v", typed, got)
		}
	}
}

func TestEveryCommandsHelpHasExamples(t *testing.T) {
	t.Parallel()
	s := emptyFolder(t)
	listed := strings.Split(s.CLI("__complete", "").Stdout, "\n")
	for _, line := range listed {
		if name, _, found := strings.Cut(line, "\t"); found && name != "help" && name != "completion" {
			wantExit(t, s.CLI(name, "--help"), 0, "Examples:\n  sluice "+name)
		}
	}
	if len(listed) < 12 {
		t.Errorf("the commands are %q", listed)
	}
	wantExit(t, s.CLI("schema"), 0, `"not_null"`, `"wecom_webhook"`)
}

func TestConfigFaultsAreNamedAndHideNoOthers(t *testing.T) {
	t.Parallel()
	bomb := "x-0: &a0 [a, a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	const login = "sources:\n  dw:\n    url: jdbc:postgresql://db:5432/dw\n    user: dq\n    password: "
	for config, want := range map[string][]string{
		bomb + `jobs: {j: {http: {url: "http://h/", body: *a11}}}`: {"anchors expand the config past"},
		"x-a: " + strings.Repeat("[", 20_000):                      {"nest less"},
		login + "!hunter2":                                         {"as a tag"},
		login + "&hunter2":                                         {"as an anchor"},
		login + "#hunter2":                                         {"as a comment"},
		"language:\u00a0zh\ntimezone: UTC":                         {"non-breaking space on line 1"},
		"```yaml\nlanguage: zh\n```":                               {"remove the ```"},
		`smtp: {url: "smtps://dq:p@ss#hunter2@mail.example.com", from: dq@example.com}`: {"put the password in `password`"},
		`sources: {af: {url: "airflow+https://dq:p@ss#hunter2@af.example.com"}}`:        {"no password in it"},
		"slack: {bot_token: xapp-1, typo: 1}\njobs: {j: {http: {url: x, other: 1}}}":    {`key "typo"`, "app-level token", `key "other"`, "the url must be"},
	} {
		got := harness.New(t, config).CLI("validate")
		wantExit(t, got, 3, want...)
		lacks(t, got.Stderr, "hunter2")
	}
}

func TestDoctorAsksOnceWhatManyJobsNeed(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table orders (id int, shop int)")
	var sets []string
	for i := range 15_000 {
		sets = append(sets, fmt.Sprintf("{n: %d}", i))
	}
	s := harness.New(t, fmt.Sprintf("sources: {dw: {url: %q}}\njobs: {j: {for_each: [%s], check: {source: dw, tables: [{table: orders, rules: [{unique: id}, {range: shop, min: 0}]}]}}}",
		db.URL, strings.Join(sets, ", ")))
	wantExit(t, s.CLI("doctor", "--timeout", "100s"), 0, "15000 of 15000")
}

func TestDoctorFindsTheWorkflowsThatJobsStart(t *testing.T) {
	t.Parallel()
	ds, airflow := fakescheduler.Dolphin(t, "3.2"), fakescheduler.Airflow(t, 3)
	config := fmt.Sprintf("sources: {ds: %s, af: %s}\njobs:\n  a: {trigger: {source: ds, %s}}\n  b: {trigger: {source: af, %s}}\n", ds.Source, airflow.Source, ds.Workflow, airflow.Workflow)
	s := harness.New(t, config)
	wantExit(t, s.CLI("doctor"), 0, "ok    source ds", "ok    source af", "0 failures")
	s.Configure(config + "  c: {trigger: {source: ds, project: dw, workflow: build_mrat}}\n  d: {trigger: {source: af, workflow: build_mrat}}")
	wantExit(t, s.CLI("doctor"), 2, "FAIL  source ds: workflow dw/build_mrat", "FAIL  source af: workflow build_mrat", "correct `project` and `workflow`", "2 failures")
	if len(ds.Runs())+len(airflow.Runs()) > 0 {
		t.Error("it started a run")
	}
}
