//go:build bench

package features

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

const (
	// People take turns, which keeps each under WeCom's limit for a chat.
	people    = 200
	tableRows = 40
)

// team is a running service with its jobs, warehouse and chat platforms.
type team struct {
	*harness.Sluice
	shape
	b     *testing.B
	size  int
	now   time.Time // when it was set up
	found *results

	config  string
	serving bool
	starts  int
	slack   *fakeslack.Server
	wecom   *fakewecom.Server
	turns   int // how many commands people have given
}

func newTeam(b *testing.B, size int, found *results) *team {
	harness.Binary(b)
	t := &team{b: b, size: size, found: found, slack: fakeslack.New(b), wecom: fakewecom.New(b, fakewecom.LongConnection)}
	t.slack.LiftRateLimits()
	t.now = t.aroundNoon()
	t.shape = newShape(size, t.now.Minute(), t.day(-1))
	t.config = t.settings(t.warehouse())
	t.Sluice = harness.New(b, t.config)
	t.WriteFile("dw.db", "")
	t.WriteFile("in/.keep", "")
	for project, file := range t.files() {
		t.WriteFile("jobs/"+project+".yaml", file.String())
	}
	t.storePast()
	t.start()
	t.raiseAlerts()
	t.slack.WaitText(fakeslack.Channel, "Disk full")
	t.settle()
	return t
}

// start returns once both platforms are connected.
func (t *team) start() {
	t.Start()
	t.serving, t.starts = true, t.starts+1
	t.slack.WaitConnections(t.starts)
	t.wecom.WaitSubscribed(t.starts)
}

func (t *team) stop() {
	t.serving = false
	t.Stop()
}

// aroundNoon returns the time in the zone where it is past twelve. The service runs on
// the real clock, and so the night's slots have come and no other comes for an hour.
func (t *team) aroundNoon() time.Time {
	now := time.Now().UTC()
	zone, err := time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", now.Hour()-12))
	t.must(err)
	return now.In(zone)
}

func (t *team) day(offset int) string { return t.now.AddDate(0, 0, offset).Format(time.DateOnly) }

// warehouse makes the tables, in batches that the server has locks for, and returns its URL.
func (t *team) warehouse() string {
	db := servers.Postgres(t.b)
	table := fmt.Sprintf(`create table t%%s as select i as id, i %%%% 7 + 1 as customer_id, (array[''new'', ''paid''])[i %%%% 2 + 1] as status,
		i::numeric(10, 2) as amount from generate_series(1, %d) i`, tableRows)
	for from := 0; from < t.tables; from += 500 {
		db.Do(t.b, fmt.Sprintf("do $$ begin for i in %d..%d loop execute format('%s', i); end loop; end $$; select pg_stat_force_next_flush()",
			from, min(from+500, t.tables)-1, table))
	}
	return db.URL
}

func personName(i int) string { return fmt.Sprint("person", i) }
func slackID(i int) string    { return fmt.Sprintf("U%010d", i) }
func wecomID(i int) string    { return fmt.Sprint("wo", i) }
func token(i int) string      { return fmt.Sprintf("the-token-of-%d.", i) }

func slackChannel(probe int) string { return fmt.Sprintf("C%010d", probe) }

func (t *team) wecomGroup(probe int) *fakewecom.Chat {
	return t.wecom.Group(fmt.Sprint("wrProbe", probe))
}

func (t *team) settings(lake string) string {
	var config strings.Builder
	fmt.Fprintf(&config, `timezone: %s
public_url: https://sluice.example.com
include: [jobs/*.yaml]
sources: {dw: {url: 'sqlite:dw.db'}, in: {url: 'file:in'}, lake: {url: %q}}
watch: [{source: lake, schema: public, project: feeds}]
routes: [{to: [data, room]}, {projects: [core, feeds], to: [group]}]
slack: %s
%s
channels:
  data: {slack: %s}
  room: {room: oncall}
  group: %s
`, t.now.Location(), lake, t.slack.SocketConfig(), t.wecom.Config(), fakeslack.Channel, t.wecom.Group("wrData").Channel())
	for i := range probes {
		fmt.Fprintf(&config, "  slack%d: {slack: %s}\n  wecom%[1]d: %[3]s\n", i, slackChannel(i), t.wecomGroup(i).Channel())
	}
	config.WriteString("people:\n")
	var names []string
	for i := range people {
		names = append(names, personName(i))
		fmt.Fprintf(&config, "  %s: {slack: %s, wecom_bot: %s, token: %s}\n", names[i], slackID(i), wecomID(i), token(i))
	}
	fmt.Fprintf(&config, "groups: {oncall: [%s]}\ngrants: [{who: [oncall], can: [all]}]\n", strings.Join(names, ", "))
	return config.String()
}

func (t *team) must(err error) {
	if t.b.Helper(); err != nil {
		t.b.Fatal(err)
	}
}

// expect fails unless an answer matches a regexp.
func (t *team) expect(asked, answer, want string) {
	t.b.Helper()
	if !regexp.MustCompile("(?is)" + want).MatchString(thousands.ReplaceAllString(answer, "$1")) {
		t.b.Fatalf("%s: want %q in:\n%.3000s", asked, want, answer)
	}
}

// thousands matches the separator in a count such as 1,500. The expected answers are written without it.
var thousands = regexp.MustCompile(`\b,(\d{3})\b`)

// request calls the API as a person, and checks the answer.
func (t *team) request(method, path, body, want string) string {
	t.b.Helper()
	status, answer := t.Request(token(0), method, path, body)
	if status != http.StatusOK {
		t.b.Fatalf("%s got %d: %s", path, status, answer)
	}
	t.expect(path, string(answer), want)
	return string(answer)
}

// ended returns how many attempts have ended in a state since the service started.
func (t *team) ended(state string) int {
	_, rest, _ := strings.Cut(t.request("GET", "/metrics", "", "sluice_engine_up 1"), fmt.Sprintf("sluice_attempts_total{state=%q} ", state))
	number, _, _ := strings.Cut(rest, "\n")
	n, err := strconv.Atoi(number)
	t.must(err)
	return n
}

// expectEnded returns a function that waits until exactly n more attempts have ended in a state.
func (t *team) expectEnded(n int, state string) (await func()) {
	want := t.ended(state) + n
	return func() {
		t.b.Helper()
		for started := time.Now(); ; time.Sleep(time.Since(started) / 20) {
			if got := t.ended(state); got == want {
				return
			} else if got > want || time.Since(started) > 5*harness.Patience {
				t.b.Fatalf("%d attempts ended as %s, not %d", got-want+n, state, n)
			}
		}
	}
}
