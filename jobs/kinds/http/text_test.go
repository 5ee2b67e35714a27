package http_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// FuzzTextStaysText has a real server read a text back from each place that data is sent in.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"", "a\r\nX-Evil: 1\r\n\r\nGET /", `", "admin": true, "x": "\`, "%0a %zz + & # <b>", "${yyyy} $[HH] ${env:HOME}", "订单\u2028", "null", "12"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 4000 || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		secret := "QZ" + text + "ZQ"
		t.Setenv("GIVEN", secret)
		a := attempt
		a.Job, a.Cause = text, &jobs.Run{Job: text, Slot: a.Slot, Reason: locale.Verbatim(text)}
		const own = `url: URL, body: {reason: "${env:GIVEN}"}`
		for keys, want := range map[string]string{`url: URL`: text, own: secret} {
			out, err := send(t, keys, a, func(_ http.ResponseWriter, r *http.Request) {
				var got struct{ Reason string }
				body, _ := io.ReadAll(r.Body)
				if err := json.Unmarshal(body, &got); err != nil || got.Reason != want {
					t.Errorf("the body is %s (%v)", body, err)
				}
				for _, name := range []string{"X-Sluice-Job", "X-Sluice-Cause-Job"} {
					if got, err := url.PathUnescape(r.Header.Get(name)); err != nil || got != text || r.Header.Get("X-Evil") != "" {
						t.Errorf("the headers are %v", r.Header)
					}
				}
			})
			if out.State != jobs.Passed || err != nil {
				t.Errorf("got %+v, %v", out, err)
			}
		}
		kind, _ := build(strings.Replace(own, "URL", "https://h", 1))
		if plan, err := kind.Plan(a); err != nil || plan[1].Text != `{"reason":"[secret]"}` {
			t.Errorf("the plan is %v (%v)", plan, err)
		}
	})
}

func TestPlanHidesASecretThatTheURLWouldEscape(t *testing.T) {
	t.Setenv("GIVEN", "QZ/密 钥")
	kind, err := build(`url: "https://h/${env:GIVEN}?k=${env:GIVEN}"`)
	if err != nil {
		t.Fatal(err)
	}
	if plan, _ := kind.Plan(attempt); strings.Contains(fmt.Sprint(plan), "QZ") {
		t.Errorf("got %v", plan)
	}
}
