package app

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs"
)

const shellJobsConfig = `
timezone: UTC
listen: 127.0.0.1:0
people: {lin: {slack: ULIN}, wei: {slack: UWEI}}
grants: [{who: [lin, wei], can: [all]}]
jobs:
  slow:  {shell: {run: "echo started >> starts; until [ -e finish ]; do sleep 0.05; done"}}
  after: {after: [slow], shell: {run: "true"}}
  quick: {shell: {run: "true"}}
  daily: {schedule: "0 23 * * *", shell: {run: "true"}}
  other: {shell: {run: "true"}}
`

// shellJobs is a service with jobs that have side effects.
type shellJobs struct {
	*Service
	t     *testing.T
	clock *testclock.Clock
	log   string // the path of its log
}

// serveShellJobs starts a service whose commands panic as their audit entry is written, if
// faulty picks their text. By then a command has made all its changes in memory.
func serveShellJobs(t *testing.T, faulty func(text string) bool) shellJobs {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	service, clock := serve(t, shellJobsConfig, NewLog(log, slog.LevelInfo, &configs.Secrets{}), func(s *Service) {
		s.Commands.Redact = func(text string) string {
			if faulty(text) {
				panic("a planted fault")
			}
			return text
		}
	})
	s := shellJobs{service, t, clock, log.Name()}
	t.Cleanup(s.finishSlow)
	return s
}

func (s shellJobs) path(name string) string { return filepath.Join(filepath.Dir(s.env.Path), name) }

func (s shellJobs) finishSlow() {
	if err := os.WriteFile(s.path("finish"), nil, 0o600); err != nil {
		s.t.Error(err)
	}
}

// chat sends a command through the responder that Slack and WeCom share.
func (s shellJobs) chat(user, text string) chat.Reply {
	responder := chat.NewResponder(chat.Env{Clock: s.clock, Log: s.env.Log})
	reply, _ := responder.Handle(s.Commands, chat.Request{User: user, Text: text, Origin: jobs.Origin{Platform: chat.Slack, Chat: user, Direct: true}})
	return reply
}

func (s shellJobs) api(text string) (int, string) {
	s.t.Helper()
	req, err := http.NewRequest(http.MethodPost, "http://"+s.socket.Addr().String()+"/api/v1/commands", strings.NewReader(fmt.Sprintf(`{"text": %q}`, text)))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(res.Body)
	return res.StatusCode, string(body)
}

// console sends a command from the console's box, and returns the page that shows its answer.
func (s shellJobs) console(text string) string {
	s.t.Helper()
	secret, err := s.Commands.SignIn.Sessions.Open("lin")
	if err != nil {
		s.t.Fatal(err)
	}
	form := url.Values{"command": {text}, "csrf": {session.Derive(secret, "form")}}
	console, page := s.router(s.t.Context()), httptest.NewRecorder()
	send := func(w http.ResponseWriter, req *http.Request) {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		req.AddCookie(&http.Cookie{Name: "sluice_session", Value: secret})
		console.ServeHTTP(w, req)
	}
	send(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/do", strings.NewReader(form.Encode())))
	send(page, httptest.NewRequest(http.MethodGet, "/", nil))
	return page.Body.String()
}

// runs returns the latest attempts of a job, newest first.
func (s shellJobs) runs(job string) []jobs.Run {
	s.t.Helper()
	admin := chat.Request{User: command.AdminUser, Origin: jobs.Origin{Platform: chat.API}}
	page, err := s.Commands.View(admin).Runs.List(jobs.Query{Job: job}, 0, 100)
	if err != nil {
		s.t.Fatal(err)
	}
	return page.Runs
}

func (s shellJobs) await(job string, state jobs.State) {
	s.t.Helper()
	eventually(s.t, job+" to be "+string(state), func() bool {
		runs := s.runs(job)
		return len(runs) > 0 && runs[0].State == state
	})
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}

func TestAPanicFailsOnlyItsCommand(t *testing.T) {
	s := serveShellJobs(t, func(text string) bool {
		return text == "cancel slow" || text == "run other" || text == "pause after" || strings.Contains(text, "misspelt")
	})
	s.chat("ULIN", "run slow")
	s.await("slow", jobs.Running)

	// The last of these only reads, so it runs outside the engine.
	for _, text := range []string{"cancel slow", "run other", "pause after", "status misspelt"} {
		wantText(t, s.chat("ULIN", text).Message.Plain(), "changed nothing")
		wantText(t, s.console(text), "changed nothing")
		status, body := s.api(text)
		wantText(t, fmt.Sprint(status, body), "500")
		wantText(t, body, "changed nothing")
	}

	// Commands that share a transaction with one that panics take effect, once each.
	var senders sync.WaitGroup
	for day := 1; day <= 20; day++ {
		senders.Go(func() { s.chat("ULIN", "cancel slow") })
		senders.Go(func() {
			wantText(t, s.chat("ULIN", fmt.Sprintf("run quick --date 2026-12-%02d", day)).Message.Plain(), "attempt 1")
		})
	}
	senders.Wait()

	s.finishSlow()
	s.await("slow", jobs.Passed)
	s.await("after", jobs.Passed)
	eventually(t, "every quick run to pass", func() bool {
		passed := 0
		for _, run := range s.runs("quick") {
			if run.State == jobs.Passed && run.Attempt == 1 {
				passed++
			}
		}
		return passed == 20
	})
	if starts, _ := os.ReadFile(s.path("starts")); string(starts) != "started\n" {
		t.Errorf("the job that was running wrote %q", starts)
	}
	if runs := s.runs("other"); len(runs) > 0 {
		t.Errorf("the failed command left %+v", runs)
	}
	if audit := s.chat("ULIN", "audit slow").Message.Plain(); strings.Contains(audit, "cancel") {
		t.Errorf("the failed command is in the audit log: %s", audit)
	}
	log, _ := os.ReadFile(s.log)
	wantText(t, string(log), "a planted fault")
	wantText(t, string(log), "panic_test.go")
}

func TestRunSentTwiceStartsAJobOnce(t *testing.T) {
	s := serveShellJobs(t, func(string) bool { return false })
	count := func(job string) (attempts int) {
		for _, run := range s.runs(job) {
			attempts += run.Attempt
		}
		return attempts
	}
	wantAttempts := func(job string, want int) {
		t.Helper()
		if got := count(job); got != want {
			t.Errorf("%s has %d attempts, want %d", job, got, want)
		}
	}

	s.chat("ULIN", "run slow")
	s.clock.Advance(time.Second)
	wantText(t, s.chat("UWEI", "run slow").Message.Plain(), "already under way")
	s.clock.Advance(time.Hour)
	_, body := s.api("run slow --date today")
	wantText(t, body, "already under way")
	wantText(t, body, `"attempts":[{"id":"1","attempt":1}]`)
	wantAttempts("slow", 1)
	s.chat("ULIN", "run slow --date 2027-01-01T00:30") // an exact time means a run of its own
	wantAttempts("slow", 2)

	for _, job := range []string{"quick", "daily"} {
		s.chat("ULIN", "run "+job)
		s.await(job, jobs.Passed)
		s.clock.Advance(time.Second)
		second := s.chat("ULIN", "run "+job)
		wantAttempts(job, 1)
		if len(second.Message.Buttons) != 1 {
			t.Fatalf("the second tap got %+v", second)
		}
		s.chat("ULIN", second.Message.Buttons[0].Command())
		wantAttempts(job, 2)
		s.await(job, jobs.Passed)

		s.clock.Advance(time.Minute)
		s.chat("ULIN", "run "+job)
		wantAttempts(job, 3)

		// A script means each of its calls.
		for want := 4; want <= 5; want++ {
			s.await(job, jobs.Passed)
			s.clock.Advance(time.Second)
			s.api("run " + job)
			wantAttempts(job, want)
		}
	}
}

// eventually waits for a condition. The harness, which has the same, imports this package.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
