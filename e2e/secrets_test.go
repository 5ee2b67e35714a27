package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/width"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

// leaky is a service with a marker in every secret, and all that it has shown.
type leaky struct {
	*harness.Sluice
	t       *testing.T
	parrots *parrots
	fill    func(config string) string
	shown   haystack
	ownJobs []string // if its config is not plantedJobs
}

func newLeaky(t *testing.T) *leaky {
	p := startParrots(t)
	addresses := strings.NewReplacer("WEB/", p.http+"/", "@FTP", "@"+p.ftp, "@SMTP", "@"+p.smtp, "PG/", p.postgres+"/", "SHUT", fmt.Sprint("127.0.0.1:", servers.FreePort(t)))
	l := &leaky{Sluice: harness.New(t, "").At("2027-01-01T00:00:00Z"), t: t, parrots: p, shown: haystack{}}
	l.fill = func(config string) string { return plant(addresses.Replace(config)) }
	l.WriteFile("ds.token", plainMarker("file")+"\n")
	l.WriteFile("id_broken", plainMarker("keyfile"))
	l.WriteFile("lite.db", "")
	l.Env = []string{
		"IN_VARS=" + oddMarker("vars"), "IN_PARAMS=" + oddMarker("params"), "IN_SQL=" + plainMarker("sql"), "GIVEN=" + oddMarker("given"),
		"WHOLE_URL=" + l.fill("postgres://dq:INURL(whole)@PG/dw?sslmode=disable"),
	}
	return l
}

func (l *leaky) cli(args ...string) harness.Result {
	result := l.CLI(args...)
	l.shown.add("sluice "+args[0], []byte(result.Stdout+result.Stderr))
	return result
}

func (l *leaky) do(command string) string {
	text := l.Do(command).Text
	l.shown.add("an answer", []byte(text))
	return text
}

func (l *leaky) jobs() []string {
	if l.ownJobs != nil {
		return l.ownJobs
	}
	jobs := strings.Fields("start_ds bad_sql rows script signal marker call call_env shell")
	for _, m := range regexp.MustCompile(`(\w+)\$\{\w+\}:\n\s+for_each: (.*)`).FindAllStringSubmatch(plantedJobs, -1) {
		for _, value := range regexp.MustCompile(`: (\w+)`).FindAllStringSubmatch(m[2], -1) {
			jobs = append(jobs, m[1]+value[1])
		}
	}
	return jobs
}

// until keeps the clock going, for backoffs.
func (l *leaky) until(what string, holds func() bool) {
	l.t.Helper()
	harness.Eventually(l.t, what, func() bool {
		l.Advance(31 * time.Second)
		return holds()
	})
}

func (l *leaky) failEverything() {
	for _, job := range l.jobs() {
		l.MustDo("run " + job)
	}
	l.until("every job to end", func() bool { return len(l.Runs("state=waiting,running")) == 0 })
}

// typeSecrets has people paste secrets where they do not belong.
func (l *leaky) typeSecrets() {
	secret := plainMarker("lin")
	for _, command := range []string{"", "status ", "run ", "rerun shell --date ", "rerun shell --", "help ", "resend ", "mute shell ", "ack shell ", "approve script the key is ", "reject signal "} {
		l.do(command + secret)
	}
	_, answer := l.Request(l.Token(), http.MethodPost, "/api/v1/alerts", fmt.Sprintf(`{"title": %[1]q, "text": %[1]q, "key": %[1]q}`, secret))
	l.shown.add("the API", answer)
}

var consoleLink = regexp.MustCompile(`href="\./([^"#]*)`)

// browse follows the console's links from its first page, with a few pages of each kind.
func (l *leaky) browse() {
	jar, _ := cookiejar.New(nil) // it has no options to get wrong
	browser := &http.Client{Jar: jar, Timeout: harness.Patience}
	read := func(res *http.Response, err error) []byte {
		if err != nil {
			l.t.Fatal(err)
		}
		defer res.Body.Close()
		page, _ := io.ReadAll(res.Body) // as far as it goes
		l.shown.add("the console", page)
		return page
	}
	read(browser.PostForm(l.URL+"/login", url.Values{"token": {plainMarker("wrong")}})) //nolint:bodyclose // read does
	read(browser.PostForm(l.URL+"/login", url.Values{"token": {plainMarker("lin")}}))   //nolint:bodyclose // read does
	paths := []string{"", "audit", "health", "lineage", "chat"}
	for _, job := range l.jobs() {
		paths = append(paths, "job?name="+job, "runs/"+l.Latest(job).ID)
	}
	for i := 0; i < min(len(paths), 200); i++ {
		for _, m := range consoleLink.FindAllSubmatch(read(browser.Get(l.URL+"/"+paths[i])), -1) { //nolint:bodyclose // read does
			if path := strings.ReplaceAll(string(m[1]), "&amp;", "&"); !slices.Contains(paths, path) && !strings.Contains(path, "date=") {
				paths = append(paths, path)
			}
		}
	}
}

// gather reads all that there is to read, and stops the service.
func (l *leaky) gather() {
	for _, command := range []string{"status", "audit", "health", "digest", "whoami"} {
		l.do(command)
	}
	paths := []string{"/api/v1/runs?limit=1000", "/api/v1/tables"}
	for _, job := range l.jobs() {
		l.do("status " + job)
		l.do("why " + job)
		l.do("history " + job)
	}
	for _, run := range l.Runs("") {
		paths = append(paths, "/api/v1/runs/"+run.ID)
		for _, rule := range run.Rules {
			if rule.File != "" {
				paths = append(paths, rule.File)
			}
		}
	}
	for _, path := range paths {
		_, body := l.Request(l.Token(), http.MethodGet, path, "")
		l.shown.add("the API", body)
	}
	for _, path := range []string{"/metrics", "/healthz"} {
		_, body := l.Request("", http.MethodGet, path, "")
		l.shown.add(path, body)
	}
	l.browse()
	l.cli("do", "status", "shell", "--json")
	l.cli("backup", "backup.zip")
	l.Stop()
	l.shown.add("the log", []byte(l.Log()))
	l.addFiles("a backup", "backup.zip")
	l.addFiles("the data folder", "data")
}

func (l *leaky) addFiles(where, root string) {
	err := filepath.WalkDir(filepath.Join(l.Dir, root), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "admin.token" {
			return err
		}
		data, err := os.ReadFile(path)
		l.shown.add(where, data)
		return err
	})
	if err != nil {
		l.t.Fatal(err)
	}
}

// wantNoLeak also wants each of some places to show that a secret was on its way there.
func (l *leaky) wantNoLeak(places []string, secrets ...string) {
	l.t.Helper()
	for _, where := range places {
		if !strings.Contains(l.shown[where], "[secret]") {
			l.t.Errorf("no secret came near %s, so nothing is known of it: %.500s", where, l.shown[where])
		}
	}
	for _, leak := range l.shown.search(append(secrets, stem)...) {
		l.t.Errorf("%q", leak)
	}
}

var keptPlaces = []string{"the log", "the API", "the console", "an answer", "a backup", "the data folder"}

func TestNoSecretShowsWhenEveryServerQuotesItBack(t *testing.T) {
	t.Parallel()
	l := newLeaky(t)
	l.Configure(l.fill(plantedJobs + plantedPlatforms))
	l.Start()
	for i, refusal := range refusals {
		l.parrots.refuseBy(refusal)
		l.failEverything()
		l.cli("doctor", "--send", "--timeout", "2s")
		if l.do("resend"); i == 0 {
			l.until("a dead letter", func() bool { return strings.Contains(l.do("status"), "dead letter") })
		}
	}
	l.parrots.refuseBy(refusals[1])
	if !l.Reload(l.fill(plantedJobs + otherPlatforms)) {
		t.Fatal("the other platforms were refused")
	}
	l.cli("doctor", "--send", "--json", "--timeout", "2s")
	// The other secrets only sign, check or unlock, or are for servers that no parrot plays.
	for _, name := range strings.Fields("beat pgurl pgkey jdbc whole ch ftpurl ftpkey file afkey aftoken granted basic query header vars robot hook bearer ding bot socket wecom app smtp smtpurl") {
		l.until("a server to be sent the secret "+name, func() bool { return len(haystack{"": l.parrots.allHeard()}.search(stem+name)) > 0 })
	}
	l.typeSecrets()
	l.gather()
	l.wantNoLeak(append(keptPlaces, "sluice doctor"), l.Token())
}

func TestNoSecretReachesChatOrMail(t *testing.T) {
	t.Parallel()
	l, slack, wecom := newLeaky(t), fakeslack.New(t), fakewecom.New(t, fakewecom.LongConnection)
	mailpit := servers.StartMailpit(t, "--smtp-auth-accept-any", "--smtp-auth-allow-insecure")
	group := wecom.Group("wrData")
	wecom.App("lin")
	slack.LiftRateLimits()
	wecom.SetClock(fastClock())
	config := l.fill(plantedJobs + "  group: " + group.Channel() + "\nslack: " + slack.HTTPConfig() + "\n" + wecom.Config() +
		`smtp: {url: "smtp://dq@` + mailpit.SMTP + `", password: ODD(smtp), from: dq@example.com}`)
	l.Configure(config)
	l.Start()
	l.failEverything()
	l.typeSecrets()
	l.do("approve shell all said")
	if l.Reload(strings.ReplaceAll(config, "://", "x://")) {
		t.Fatal("a bad config was taken")
	}
	for _, job := range l.jobs() {
		slack.User(l.URL, "U0LIN00001", fakeslack.Channel).Command("status " + job)
	}
	group.Say("woLin", "status shell").Answer()
	places := []string{"Slack", "WeCom", "mail"}
	l.until("word of the jobs, of a dead letter, of the approval and of the reload", func() bool {
		l.readChats(slack, append(group.Messages(), wecom.App("lin").Messages()...), mailpit)
		return !slices.ContainsFunc(places, func(where string) bool {
			return !holdsAll(l.shown[where], "shell", "script", "could not be delivered", "all said", "refused")
		})
	})
	l.gather()
	l.wantNoLeak(append(places, keptPlaces...), l.Token(), fakeslack.BotToken, fakeslack.SigningSecret,
		fakewecom.BotSecret, fakewecom.AppSecret, fakewecom.AppToken, fakewecom.AppAESKey, group.WebhookURL())
}

// fastClock runs so far ahead of the service's that WeCom's rate limits never apply.
func fastClock() func() time.Time {
	now := time.Now()
	return func() time.Time { now = now.Add(3 * time.Second); return now }
}

func holdsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func (l *leaky) readChats(slack *fakeslack.Server, wecom []fakewecom.Message, mailpit *servers.Mailpit) {
	l.shown["Slack"], l.shown["WeCom"] = "", ""
	for _, m := range slack.All() {
		if l.shown.add("Slack", []byte(m.Text+m.Notification+string(m.Blocks))); m.File != nil {
			l.shown.add("Slack", []byte(m.File.Name+m.File.Title))
			l.shown.add("Slack", m.File.Data)
		}
	}
	for _, m := range wecom {
		// WeCom's markdown gets brackets in their full-width forms.
		l.shown.add("WeCom", []byte(width.Fold.String(m.Text)+m.Name+string(m.Raw)))
		l.shown.add("WeCom", m.Data)
	}
	for _, mail := range mailpit.Take() {
		l.shown.add("mail", []byte(mail.Subject+mail.Text+mail.Raw))
		for _, file := range mail.Attachments {
			l.shown.add("mail", file.Data)
		}
	}
}

func TestNoSecretShowsOnTheCommandLine(t *testing.T) {
	t.Parallel()
	l := newLeaky(t)
	config := l.fill(plantedJobs + plantedPlatforms)
	l.Configure(config)
	if result := l.cli("validate"); result.Code != 0 {
		t.Fatal(result)
	}
	for _, args := range [][]string{{"plan"}, {"plan", "--json"}, {"run", "--out", "out"}, {"run", "--json"}} {
		l.cli(append(args, l.jobs()...)...)
	}
	l.addFiles("the files of sluice run", "out")
	l.cli("suggest", "pg", "orders")
	l.cli("import", "dolphinscheduler", "ds")
	l.cli("-c", "new.yaml", "init", l.fill("postgres://dq:INURL(init)@PG/dw?sslmode=disable"), l.fill("http://WEB/cgi-bin/webhook/send?key=PLAIN(initrobot)"))
	l.Env = append(l.Env, "SLUICE_TOKEN="+plainMarker("token"))
	l.cli("do", "status", "--server", "http://"+l.parrots.http)
	for _, slip := range slips {
		l.Configure(regexp.MustCompile(slip[0]).ReplaceAllString(config, slip[1]))
		result := l.CLI("validate")
		if l.shown.add(fmt.Sprintf("sluice validate after %q", slip), []byte(result.Stdout+result.Stderr)); result.Code != 3 {
			t.Errorf("%q is no error: %+v", slip, result)
		}
	}
	l.wantNoLeak([]string{"sluice plan", "sluice run"})
}
