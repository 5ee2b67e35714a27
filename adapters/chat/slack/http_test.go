package slack

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/fakeslack"
)

func TestOfficialSignatureVector(t *testing.T) {
	const (
		secret    = "8f742231b10e8888abcd99yyyzzz85a5"
		signature = "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"
		body      = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar" +
			"&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com" +
			"%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
	)
	at, header := time.Unix(1531420618, 0), http.Header{}
	if fakeslack.Sign(header, secret, at, body); header.Get("X-Slack-Signature") != signature {
		t.Fatalf("the fake signs %s", header.Get("X-Slack-Signature"))
	}
	if err := verify(secret, header, []byte(body), at.Add(5*time.Minute)); err != nil {
		t.Error(err)
	}
	if verify(secret, header, []byte(body+"&"), at) == nil || verify(secret, header, []byte(body), at.Add(301*time.Second)) == nil {
		t.Error("took a changed body, or an old request")
	}
}

func TestForgedAndReplayedRequestsAreRefused(t *testing.T) {
	s := overHTTP(t)
	card := s.post(chat.Post{Key: "k", Message: summary()})
	forger, late, early := s.user(lin), s.user(lin), s.user(lin)
	forger.Secret, late.Age, early.Age = "a guess", 6*time.Minute, -time.Hour
	for _, u := range []fakeslack.User{forger, late, early} {
		for _, d := range []*fakeslack.Delivery{u.Command("run a"), u.Mention("run a"), u.Tap(card, "Approve")} {
			if d.Status != http.StatusUnauthorized || len(s.got()) > 0 {
				t.Errorf("secret %q, age %v: HTTP %d, handled %+v", u.Secret, u.Age, d.Status, s.got())
			}
		}
	}
}

func TestRequestsThatAreNoCommand(t *testing.T) {
	h := &handler{}
	routes := newRig(t).platform.Routes(h)
	for name, c := range map[string]struct {
		method, target, body string
		unsigned             bool
		status               int
		says                 string
	}{
		"the address check":     {target: "/slack/events", body: `{"type":"url_verification","challenge":"x"}`, status: 200, says: `{"challenge":"x"}`},
		"an unsigned one":       {target: "/slack/events", body: `{"type":"url_verification","challenge":"x"}`, unsigned: true, status: 401},
		"the certificate check": {target: "/slack/commands", body: "ssl_check=1&user_id=U1&text=run+a", unsigned: true, status: 200},
		"fields in the URL":     {target: "/slack/commands?user_id=U1&text=run+a", status: 400},
		"another interaction":   {target: "/slack/interactions", body: `payload={"type":"shortcut"}`, status: 200},
		"a swapped URL":         {target: "/slack/interactions", body: "user_id=U1", status: 400, says: "request URLs"},
		"broken JSON":           {target: "/slack/events", body: "{", status: 400},
		"a huge body":           {target: "/slack/events", body: strings.Repeat(" ", maxBody+1), status: 413},
		"a browser":             {method: http.MethodGet, target: "/slack/events", status: 405},
	} {
		if c.method == "" {
			c.method = http.MethodPost
		}
		req, res := httptest.NewRequest(c.method, c.target, strings.NewReader(c.body)), httptest.NewRecorder()
		if !c.unsigned {
			fakeslack.Sign(req.Header, fakeslack.SigningSecret, time.Now(), c.body)
		}
		routes[req.URL.Path].ServeHTTP(res, req)
		if res.Code != c.status || !strings.Contains(res.Body.String(), c.says) || len(h.got()) > 0 {
			t.Errorf("%s: HTTP %d %q, handled %+v", name, res.Code, res.Body, h.got())
		}
	}
}

// The addresses are only parsed; nothing is sent to them.
func TestOnlySlacksResponseURLsAreUsed(t *testing.T) {
	p, _, _ := load(goodSection+"channel: {slack: C024BE91L}", nil)
	for address, want := range map[string]bool{
		"https://hooks.slack.com/actions/T1/2/x": true,
		"https://acme.slack.com/x":               true,
		"http://hooks.slack.com/x":               false,
		"https://hooks.slack.com.example/x":      false,
		"https://hooks.slack.com@e.example/x":    false,
		"":                                       false,
	} {
		if p.isSlackURL(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}
