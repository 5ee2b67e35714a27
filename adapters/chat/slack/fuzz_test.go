package slack

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/testclock"
)

// FuzzMention holds that what a person wrote comes out as written, wherever the bot is
// mentioned in it. Backticks and stars are left out, since they are meant to be dropped.
func FuzzMention(f *testing.F) {
	f.Add("approve a 1 < 2", "&lt; <@U2> <!here>")
	f.Add("", "状态　订单 <https://e.example|x>")
	f.Add("&am", "p;")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.ContainsAny(before+after, "`*") {
			return
		}
		want := strings.TrimSpace(before + " " + after)
		for _, bot := range []string{"UBOT", ""} {
			if got := messageText(escape(before)+"<@UBOT>"+escape(after), bot); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

// obliging stands in for Slack where only what comes in is of interest.
type obliging struct{}

func (obliging) RoundTrip(*http.Request) (*http.Response, error) {
	res := httptest.NewRecorder()
	_, _ = res.WriteString(`{"ok":true,"ts":"1.000100"}`)
	return res.Result(), nil
}

// FuzzPayload sends any body to each address. Unsigned, it runs nothing. Signed, it runs at
// most one command, from someone, under an id that a second delivery has too.
func FuzzPayload(f *testing.F) {
	f.Add("channel_id=C1&user_id=U1&text=run+a&trigger_id=1.2.a&response_url=https%3A%2F%2Fhooks.slack.com%2Fx")
	f.Add(`{"type":"block_actions","user":{"id":"U1"},"trigger_id":"1","container":{"channel_id":"C1"},"actions":[{"value":"rerun a"}]}`)
	f.Add(`{"type":"block_actions","actions":[{"value":"rerun a"}]}`)
	f.Add(`{"type":"event_callback","event":{"type":"app_mention","user":"U1","channel":"C1","text":"<@UBOT> run a","ts":"3.000100"}}`)
	f.Add(`{"type":"event_callback","event":{"type":"message","channel_type":"im","user":"U1","text":"status"}}`)
	f.Add(`{"type":"url_verification","challenge":"<x>"}`)
	f.Add("ssl_check=1&user_id=U1")
	p, _, _ := load(goodSection+"channel: {slack: C024BE91L}", testclock.New(time.Now()))
	p.http.Transport, p.ackWithin = obliging{}, time.Hour
	f.Fuzz(func(t *testing.T, payload string) {
		for path, body := range map[string]string{"/slack/commands": payload, "/slack/events": payload, "/slack/interactions": "payload=" + url.QueryEscape(payload)} {
			h := &handler{}
			deliver := func(secret string) *httptest.ResponseRecorder {
				req, res := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
				fakeslack.Sign(req.Header, secret, time.Now(), body)
				p.Routes(h)[path].ServeHTTP(res, req)
				return res
			}
			if deliver("another"); len(h.got()) > 0 {
				t.Fatalf("%s ran %+v unsigned", path, h.got())
			}
			res := deliver("hush-hush")
			deliver("hush-hush")
			if res.Code >= http.StatusInternalServerError || res.Code == http.StatusOK && res.Body.Len() > 0 && !json.Valid(res.Body.Bytes()) {
				t.Errorf("%s: HTTP %d, %q", path, res.Code, res.Body)
			}
			if got := h.got(); len(got) > 0 && (len(got) != 2 || !sound(got[0]) || got[0] != got[1] || res.Code != http.StatusOK) {
				t.Errorf("%s: HTTP %d, and ran %+v", path, res.Code, got)
			}
		}
		p.responder.Wait(context.Background())
	})
}

func sound(r chat.Request) bool {
	return r.User != "" && r.Origin.Platform == chat.Slack && (!r.Public || !r.Origin.Direct) && (!r.Button || utf8.ValidString(r.Text))
}
