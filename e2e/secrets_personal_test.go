package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/e2e/servers"
)

// Two secrets that masking would take for personal data, and so would hide only in part.
const (
	mailSecret  = "Tr0ub4dor@vaultkeeper.example"
	phoneSecret = "13957218364"
)

// plantedValues maps each column to its value. Only `remark` and `sku` are not masked as a whole.
var plantedValues = [][2]string{
	{"sku", "K-204"},
	{"real_name", "欧阳锦程"},
	{"c01", "Near Quillfeather Wharf"}, // masked by its comment
	{"bonus", "98765432.17"},           // masked by `mask`
	{"password", "Zebrawood"},
	{"birthday", "1961-03-07"},
	{"remark", "call 13648209175 or wexford@example.com about " + mailSecret + " and " + phoneSecret},
}

// shapedText is what servers and scripts say. It has nothing that only its column would give away.
const shapedText = "13648209175 wexford@example.com password=Zebrawood " + mailSecret + " " + phoneSecret

// hiddenParts are the parts of the planted values and secrets of which no fragment may show.
var hiddenParts = []string{"阳锦程", "uillfeather", "98765432", "Zebrawood", "ZEBRAWOOD", "1961-03-07", "13648209175", "exford@",
	"Tr0ub4dor", "vaultkeeper", phoneSecret, "139****8364"}

// fragments returns every run of characters in a text that is too long to turn up by chance.
func fragments(text string) []string {
	size := 6
	if text[0] >= utf8.RuneSelf {
		size = 2
	} else if text[0] <= '9' {
		size = 8
	}
	var found []string
	for runes := []rune(text); len(runes) >= size; runes = runes[1:] {
		found = append(found, string(runes[:size]))
	}
	return found
}

const personalConfig = `
sources:
  dw: {url: "DATABASE"}
  af: {url: "airflow+http://TALKER/af", token: PLAIN(aftoken)}
  ds: {url: "dolphinscheduler+http://TALKER/ds", token: PLAIN(dstoken)}
  parrot: {url: "postgres://dq@PG/dw?sslmode=disable", password: "${env:MAIL_SECRET}"}
  ftp: {url: "ftp://dq@FTP", password: "${env:PHONE_SECRET}"}
watch: [{source: dw, schema: public}, {source: parrot, schema: ods}]
people: {lin: {token: PLAIN(lin)}}
grants: [{who: [lin], can: [all]}]
channels:
  room: {room: oncall}
  hook: {webhook: {url: "http://TALKER/hook"}}
jobs:
  loans:
    check:
      source: dw
      details: {mask: [bonus]}
      tables:
        - table: loans
          rules:
            - {expect: id < 0}
            - {metric: max(bonus), max: 1}
            - {metric: min(c01)}
            - {metric: max(remark)}
            - {freshness: birthday, max_age: 1d}
            - {reconcile: sum(bonus), by: [real_name], with: {table: loans, where: id < 0}}
            - {bad_rows: "select sku, upper(password) as u, row_to_json(l) as j, l::text as t, l as w from loans l"}
            - {bad_rows: "select * from loans x(a, b, c, d, e, f, g)"}
            - {scalar: select max(d) from renamed}
            - {expect: c01::int > 0}
            - {expect: remark::int > 0}
        - {table: renamed, details: {format: csv}, rules: [{expect: id < 0}]}
  rows:
    monitor: {source: dw, query: "select sku, n, d || '!' as e, remark from renamed, generate_series(1, 3)", max_rows: 1, message: "{{sku}} {{n}} {{e}} {{remark}}"}
  wording: {monitor: {source: dw, query: select remark from loans, message: "{{if gt (len .remark) 5}}{{range .remark}}{{end}}{{end}}"}}
  bad_monitor: {monitor: {source: dw, query: "select d::int from renamed"}}
  bad_secret: {monitor: {source: dw, query: "select remark::int from loans"}}
  script: {sql: {source: dw, script: "update loans set id = c01::int"}}
  script_secret: {sql: {source: dw, script: "update loans set id = remark::int"}}
  signal: {wait_sql: {source: dw, query: select real_name::int from loans, attempts: 1}}
  answer: {wait_sql: {source: dw, query: select c01 from loans, attempts: 1}}
  marker: {wait_file: {source: ftp, path: a.done, attempts: 1}}
  shell: {shell: {run: "cat said.txt; false"}}
  call: {http: {url: "http://TALKER/call"}}
  start_af: {trigger: {source: af, workflow: w}}
  start_ds: {trigger: {source: ds, project: p, workflow: w}}
  summary: {digest: {}}
`

var personalJobs = strings.Fields("loans rows wording bad_monitor bad_secret script script_secret signal answer marker shell call start_af start_ds summary")

// chatCommands has a use of each command, in an order that leaves nothing paused.
var chatCommands = []string{
	"help", "status loans", "history loans", "why loans", "details loans", "lineage loans", "health", "ack loans", "mute shell 1h", "unmute",
	"pause loans", "resume loans", "rerun rows", "run wording", "backfill loans 2026-12-30 2026-12-31", "confirm", "cancel wording",
	"reject script no", "approve loans fine", "watch on public.loans", "expected public.loans", "digest", "resend", "audit", "whoami", "login",
}

// notOnSources are the commands of the binary that read neither a source nor what came from one.
// The service's own output is gathered apart.
var notOnSources = strings.Fields("serve restore replay schema version demo help completion")

// talker refuses every request with personal data, except for the webhook, whose messages it keeps.
type talker struct {
	mu     sync.Mutex
	posted []byte
}

func (s *talker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/hook" {
		inJSON(http.StatusBadRequest)(w, r, shapedText)
		return
	}
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posted = append(s.posted, body...)
}

func (s *talker) messages() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posted)
}

func plantPersonalValues(t *testing.T) servers.Database {
	db := servers.Postgres(t)
	var values []string
	for _, planted := range plantedValues {
		values = append(values, "'"+planted[1]+"'")
	}
	db.Do(t, "create table loans (id int, sku text, real_name text, c01 text, bonus numeric, password text, birthday date, remark text, c02 text)",
		"comment on column loans.c01 is '家庭住址'",
		"insert into loans values (1, "+strings.Join(values, ", ")+", null)",
		"create view renamed as select id, sku, real_name as n, c01 as d, remark from loans")
	return db
}

func TestNoPersonalValueOrPartOfASecretLeaves(t *testing.T) {
	t.Parallel()
	l, db, web := newLeaky(t), plantPersonalValues(t), &talker{}
	server := httptest.NewServer(web)
	t.Cleanup(server.Close)
	l.ownJobs = personalJobs
	l.Env = append(l.Env, "MAIL_SECRET="+mailSecret, "PHONE_SECRET="+phoneSecret)
	l.WriteFile("said.txt", shapedText)
	l.Configure(l.fill(strings.NewReplacer("DATABASE", db.URL, "TALKER", strings.TrimPrefix(server.URL, "http://")).Replace(personalConfig)))
	for _, kind := range app.Kinds() {
		if !strings.Contains(personalConfig, " "+kind+":") && !strings.Contains(personalConfig, "{"+kind+":") {
			t.Errorf("the job kind %s is new: give it personal data to read in personalConfig", kind)
		}
	}

	if result := l.cli("validate"); result.Code != 0 {
		t.Fatal(result)
	}
	l.cli(append([]string{"plan"}, personalJobs...)...)
	l.cli(append([]string{"run", "--json", "--out", "out"}, personalJobs[:len(personalJobs)-1]...)...)
	l.addFiles("the files of sluice run", "out")
	l.cli("doctor", "--timeout", "10s")
	l.cli("suggest", "dw", "public")
	l.cli("suggest", "parrot")
	l.cli("import", "dolphinscheduler", "ds")
	l.cli("-c", "new.yaml", "init", db.URL)
	l.addFiles("the config that init wrote", "new.yaml")

	l.Start()
	l.failEverything()
	l.until("a monitor's rows and a script's error to be posted", func() bool { return holdsAll(string(web.messages()), "K-204", "script") })
	for _, text := range chatCommands {
		l.do(text)
	}
	l.gather()
	l.shown.add("the webhook", web.messages())

	for _, name := range command.Names() {
		if !slices.ContainsFunc(chatCommands, func(text string) bool { return strings.Fields(text)[0] == name }) {
			t.Errorf("the command %s is new: add a use of it to chatCommands", name)
		}
	}
	for line := range strings.Lines(l.CLI("__complete", "").Stdout) {
		if name, _, ok := strings.Cut(line, "\t"); ok && l.shown["sluice "+name] == "" && name != "init" && !slices.Contains(notOnSources, name) {
			t.Errorf("sluice %s is new: run it here, or list it in notOnSources", name)
		}
	}
	for _, where := range []string{"the files of sluice run", "the webhook", "the API", "the console", "the data folder"} {
		if !holdsAll(l.shown[where], "K-204", "136****9175", "[secret]") {
			t.Errorf("no row came near %s, so nothing is known of it: %.500s", where, l.shown[where])
		}
	}
	for _, part := range hiddenParts {
		for where, text := range l.shown {
			if i := slices.IndexFunc(fragments(part), func(fragment string) bool { return strings.Contains(text, fragment) }); i >= 0 {
				at := strings.Index(text, fragments(part)[i])
				t.Errorf("%s shows part of %s: %q", where, part, text[max(at-100, 0):min(at+60, len(text))])
			}
		}
	}
	l.wantNoLeak(nil, mailSecret, phoneSecret)
}

func TestDoctorListsWhatIsMaskedAndWhatMayNeedIt(t *testing.T) {
	t.Parallel()
	l, db := newLeaky(t), plantPersonalValues(t)
	db.Do(t, "update loans set c02 = '王小明'")
	l.Configure(fmt.Sprintf(`
sources: {dw: {url: %q}}
jobs:
  loans: {check: {source: dw, details: {mask: [bonus], unmask: [birthday]}, tables: [{table: loans}, {table: renamed}]}}
  no_files: {check: {source: dw, details: none, tables: [{table: public.loans}]}}
`, db.URL))
	said := l.CLI("doctor").Stdout
	if !holdsAll(said,
		"table loans: files mask real_name (by its name), c01 (by its comment), bonus (listed in `mask`), password (by its name); `unmask` leaves birthday in clear",
		"table loans: files do not mask c02 (its values look like people's names)",
		"table renamed: files mask n (made from real_name), d (made from c01)",
	) || strings.Contains(said, "王") || strings.Contains(said, "public.loans") {
		t.Error(said)
	}
}
