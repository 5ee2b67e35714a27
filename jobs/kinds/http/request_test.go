package http_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	httpjob "github.com/sluicebot/sluice/jobs/kinds/http"
	"github.com/sluicebot/sluice/jobs/locale"
)

var attempt = jobs.Attempt{Job: "通知", Run: 7, Number: 1, Slot: time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)}

func build(keys string) (jobs.Kind, error) {
	secrets := &configs.Secrets{}
	loader := configs.NewLoader(secrets)
	return httpjob.New(loader.Parse("sluice.yaml", []byte("{"+keys+"}")), jobs.Env{Secrets: secrets}), loader.Err()
}

// send runs a job whose keys name the handler's address as URL.
func send(t *testing.T, keys string, a jobs.Attempt, handler http.HandlerFunc) (jobs.Outcome, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	kind, err := build(strings.ReplaceAll(keys, "URL", server.URL))
	if err != nil {
		t.Fatal(err)
	}
	return kind.Step(t.Context(), a)
}

func TestWhatIsSent(t *testing.T) {
	caused := attempt
	caused.Cause = &jobs.Run{Job: "orders", State: jobs.NotPassed, Slot: attempt.Slot, Reason: locale.Verbatim("a \"b\"\r\nX: ${yyyy}")}
	cause, _ := json.Marshal(caused.Cause.JSON("", nil))
	for _, c := range []struct {
		keys    string
		attempt jobs.Attempt
		want    string
	}{
		{`url: "URL/日 报?at=$[yyyy-MM-dd HH]&q=单"`, attempt, "GET /%E6%97%A5%20%E6%8A%A5?at=2027-01-02%2001&q=%E5%8D%95   "},
		{`url: URL, body: 'a=${yyyymmdd}', method: put, headers: {content-type: x/y}`, attempt, "PUT / x/y  a=20270101"},
		{`url: URL, body: {day: "${yyyymmdd}", n: 1.50, s: "1", z: 007, ok: true, l: ['<a "b">', null]}`, attempt,
			`POST / application/json  {"day":"20270101","l":["<a \"b\">",null],"n":1.50,"ok":true,"s":"1","z":"007"}`},
		{`url: URL`, caused, "POST / application/json orders " + string(cause)},
		{`url: URL, body: '{}'`, caused, "POST / application/json orders {}"},
		{`url: URL, method: GET`, caused, "GET /  orders "},
	} {
		out, err := send(t, c.keys, c.attempt, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got := fmt.Sprintf("%s %s %s %s %s", r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("X-Sluice-Cause-Job"), body)
			if got != c.want || r.Header.Get("X-Sluice-Bizdate") != "2027-01-01" {
				t.Errorf("%s:\n got %s\nwant %s", c.keys, got, c.want)
			}
		})
		if out.State != jobs.Passed || err != nil {
			t.Errorf("%s: %+v, %v", c.keys, out, err)
		}
	}
}

func TestVerdictByStatus(t *testing.T) {
	for code, want := range map[int]jobs.State{202: jobs.Passed, 302: jobs.Failed, 404: jobs.Failed, 502: jobs.Interrupted, 503: jobs.Failed, 504: jobs.Interrupted} {
		var calls atomic.Int32
		out, err := send(t, `url: "URL/?key=k-1234-abcdef", headers: {Authorization: Bearer t-5678-abcdef}`, attempt, func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.Header().Set("Location", "/login")
			w.WriteHeader(code)
			fmt.Fprint(w, "k-1234-abcdef t-5678-abcdef\n13812345678 ", strings.Repeat("x", 1<<20))
		})
		said := out.Reason.String() + locale.Join(locale.Lines, out.Log...).String()
		if err != nil || out.State != want || calls.Load() != 1 || len(said) > 600 ||
			!strings.Contains(said, strconv.Itoa(code)) || !strings.Contains(said, "[secret] [secret] 138****5678") {
			t.Errorf("%d: got %s (%.700s), %v, after %d calls", code, out.State, said, err, calls.Load())
		}
	}
}

func TestOnlyARequestThatLeftHasAnUnknownOutcome(t *testing.T) {
	_, err := send(t, `url: URL/hook/abcdef`, attempt, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if !errors.Is(err, jobs.ErrUnknownOutcome) || strings.Contains(err.Error(), "abcdef") {
		t.Errorf("dropped: %v", err)
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	kind, _ := build("url: " + closed.URL + "/hook/abcdef")
	if _, err = kind.Step(t.Context(), attempt); err == nil || errors.Is(err, jobs.ErrUnknownOutcome) || strings.Contains(err.Error(), "abcdef") {
		t.Errorf("refused: %v", err)
	}
}

func TestConfig(t *testing.T) {
	for keys, want := range map[string]string{
		`url: example.com/a`:                          "https://host",
		`url: "https://h/50%"`:                        "%25",
		`url: "https://h", method: SEND`:              "GET, POST",
		`url: "https://h", headers: {"A B": c}`:       "without spaces",
		`url: "https://h", headers: {A: "b\r\nC: d"}`: "one line",
		`url: "https://h", body: {a: "${nope}"}`:      "$${nope}",
	} {
		if _, err := build(keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
	kind, _ := build(`url: "https://u:p-1234@h/a?access_token=t-5678-abcdef&key=orders&day=${yyyymmdd}"`)
	if plan, _ := kind.Plan(attempt); plan[0].Text != "https://u:xxxxx@h/a?access_token=[secret]&key=orders&day=20270101" {
		t.Errorf("got %v", plan)
	}
}
