package webhook

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	token        = "0123456789abcdef-token"
	dingTalkPath = "/robot/send?access_token=" + token
	feishuPath   = "/open-apis/bot/v2/hook/" + token
)

func load(hook string) (chat.Channel, *configs.Secrets, error) {
	secrets := &configs.Secrets{}
	loader := configs.NewLoader(secrets)
	root := loader.Parse("sluice.yaml", []byte("channel: {webhook: "+hook+"}\npeople: {wei: {phone: 139-0000-0000}}"))
	p := New(root.Key("webhook"), chat.Env{Clock: testclock.New(time.Now())})
	channel := p.Channel(root.Key("channel"), people.Load(root.Key("people"), root.Key("groups")))
	return channel, secrets, loader.Err()
}

// hook is a channel and the server behind it.
type hook struct {
	chat.Channel
	server  *httptest.Server
	status  int
	answer  string
	refuses string // as DingTalk does a link that it finds unsafe
	got     *http.Request
	body    []byte
}

func newHook(t *testing.T, path, more string) *hook {
	t.Helper()
	h := &hook{status: http.StatusOK}
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.got = r
		h.body, _ = io.ReadAll(r.Body)
		if h.refuses != "" && strings.Contains(string(h.body), h.refuses) {
			_, _ = io.WriteString(w, `{"errcode":430101}`)
			return
		}
		w.Header().Set("Retry-After", "7")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(h.status)
		_, _ = io.WriteString(w, h.answer)
	}))
	t.Cleanup(h.server.Close)
	var err error
	if h.Channel, _, err = load(fmt.Sprintf("{url: %q, %s}", h.server.URL+path, more)); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h *hook) send(t *testing.T, m chat.Message) error {
	post := chat.Post{Key: "k", Message: m, Job: "orders", Project: "loans", Severity: "critical", Owners: []chat.Person{{Name: "lin", Phone: "138 0000 0000"}, {Name: "mute"}}}
	_, err := h.Parts(post)[0].Send(t.Context(), "")
	return err
}

func TestBodiesAsPeopleWriteThem(t *testing.T) {
	m := chat.Message{Title: `a "b"`, Lead: []string{`c\d & <e>`}}
	for body, want := range map[string]string{
		`{"to": {{json .Phones}}, "text": {{json .Text}}}`:                                                              `{"to": ["13800000000","13900000000"], "text": "a \"b\"\nc\\d & <e>"}`,
		`{"to": {{.Phones}}, "t": {{.Title}}}`:                                                                          `{"to": ["13800000000","13900000000"], "t": "a \"b\""}`,
		`{"to": "{{.Phones}}", "t": "\"{{.Title}}\\"}`:                                                                  `{"to": "13800000000,13900000000", "t": "\"a \"b\"\\"}`,
		`{"t": "{{json .Title}}", "o": "{{json .Owners}}"}`:                                                             `{"t": "a \"b\"", "o": "[\"lin\",\"mute\"]"}`,
		`{"t": "[{{upper .Severity}}] {{.Project}}.{{clip 3 .Job}}{{range .Lines}} {{.}}{{end}}", "n": {{len .Lines}}}`: `{"t": "[CRITICAL] loans.or… c\\d & <e>", "n": 1}`,
		`{{define "x"}}{{.Title}}{{end}}{{$o := join "; " .Owners}}["{{template "x" .}}", {{$o}}]`:                      `["a \"b\"", "lin; mute"]`,
	} {
		h := newHook(t, "/", "to: [owners, wei], headers: {X-Key: k}, body: '"+body+"'")
		if err := h.send(t, m); err != nil || string(h.body) != want || h.got.Header.Get("X-Key") != "k" {
			t.Errorf("%s\ngot %s, %v", body, h.body, err)
		}
	}
}

func TestDataBreaksNoBody(t *testing.T) {
	render := func(t *rapid.T, text, contentType string, f fields) []byte {
		b, err := parseBody(text, contentType)
		if err != nil {
			t.Fatal(err)
		}
		out, err := b.render(f)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, `\`, `", "x": "`, "&x=1", "</a>", "{{.ID}}"})))
		text := strings.Join(pieces.Draw(t, "text"), "")
		var got []string
		out := render(t, `["{{.Text}}", {{.Text}}, {{json .Text}}, "{{json .Text}}", "{{printf "%s" .Text}}"]`, "application/json", fields{Text: text})
		if err := json.Unmarshal(out, &got); err != nil || !slices.Equal(got, slices.Repeat([]string{text}, 5)) {
			t.Fatalf("got %s", out)
		}
		form, _ := url.ParseQuery(string(render(t, "a={{.Text}}&b={{urlquery .Text}}", formType, fields{Text: text})))
		if len(form) != 2 || form.Get("a") != text || form.Get("b") != text {
			t.Fatalf("got %v", form)
		}
	})
}

func TestXMLBody(t *testing.T) {
	h := newHook(t, "/", `headers: {content-type: text/xml}, body: "<a>{{.Title}}</a>"`)
	var got string
	if err := errors.Join(h.send(t, chat.Message{Title: "</a>&\x00"}), xml.Unmarshal(h.body, &got)); err != nil || got != "</a>& " {
		t.Errorf("got %s, %v", h.body, err)
	}
}

func TestLongMessageKeepsItsTotals(t *testing.T) {
	m := chat.Message{Title: "orders", Lead: []string{"200 not passed"}, Buttons: []chat.Button{{Caption: locale.Verbatim("Rerun"), Typed: "rerun orders"}}}
	m.Items = slices.Repeat([]string{strings.Repeat("规", 20)}, 200)
	for _, limit := range []int{defaultMaxText, 100} {
		h := newHook(t, "/", fmt.Sprint("max_text: ", limit))
		var got struct{ Text string }
		if err := errors.Join(h.send(t, m), json.Unmarshal(h.body, &got)); err != nil {
			t.Fatal(err)
		}
		left := fmt.Sprintf("%d more", 200-strings.Count(got.Text, m.Items[0]))
		if utf8.RuneCountInString(got.Text) > limit || !strings.Contains(got.Text, "200 not passed") || !strings.Contains(got.Text, left) ||
			strings.Contains(got.Text, "rerun orders") != (limit == defaultMaxText) {
			t.Errorf("got %q", got.Text)
		}
	}
}

func TestAnswersAreJudged(t *testing.T) {
	const sent, retry, permanent = "sent", "retry", "permanent"
	for _, c := range []struct {
		path, more   string
		status       int
		answer, want string
	}{
		{"/", "", 204, "", sent},
		{"/", "", 200, `{"code": 200}`, sent},
		{"/", "", 200, `{"code": "OK", "errcode": 40001}`, retry},
		{"/", "", 200, `{"success": false}`, retry},
		{"/", `success: '"code":200'`, 200, `{"code": 200}`, sent},
		{"/", `success: '"code":200'`, 200, `{"code": 500}`, retry},
		{"/", "", 503, "", retry},
		{"/", "", 429, "", "7s"},
		{"/", "", 302, "", permanent},
		{"/" + token, "", 404, "no hook " + token, permanent},
		{dingTalkPath, "", 200, `{"errcode":0,"errmsg":"ok"}`, sent},
		{dingTalkPath, "", 200, `{"errcode":310000,"errmsg":"keywords not in content ` + token + `"}`, permanent},
		{dingTalkPath, "", 200, `{"errcode":-1}`, retry},
		{dingTalkPath, "", 200, `{"errcode":130101}`, "10m0s"},
		{dingTalkPath, "", 200, `<html>`, retry},
		{feishuPath, "", 200, `{"code":0,"msg":"success"}`, sent},
		{feishuPath, "", 200, `{"code":19021,"msg":"sign match fail"}`, permanent},
		{feishuPath, "", 400, `{"code":9499,"msg":"too many request","data":{}}`, "5s"},
		{feishuPath, "", 400, `{"code":9499,"msg":"Bad Request","data":{}}`, permanent},
		{feishuPath, "", 400, `{"code":99991400,"msg":"request trigger frequency limit"}`, "1m0s"},
		{feishuPath, "", 200, `{"code":2200,"msg":"Internal Error"}`, retry},
		{"/relay", "robot: feishu", 200, `{"code":11232}`, "1m0s"},
	} {
		h := newHook(t, c.path, c.more)
		h.status, h.answer = c.status, c.answer
		err, got := h.send(t, chat.Message{Title: "a"}), retry
		if limited, ok := errors.AsType[*chat.RetryAfter](err); ok {
			got = limited.Wait.String()
		} else if err == nil {
			got = sent
		} else if errors.Is(err, chat.ErrPermanent) {
			got = permanent
		}
		if got != c.want || strings.Contains(fmt.Sprint(err), token) {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestTheURLIsASecret(t *testing.T) {
	h := newHook(t, dingTalkPath, "")
	h.server.Close()
	if err := h.send(t, chat.Message{Title: "a"}); err == nil || errors.Is(err, chat.ErrPermanent) || strings.Contains(err.Error(), "robot/send") {
		t.Errorf("got %v", err)
	}
	_, secrets, err := load(`"https://oapi.example.com` + dingTalkPath + `"`)
	if got := secrets.Redact("send " + token); err != nil || got != "send "+configs.Redacted {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRobots(t *testing.T) {
	m := chat.Message{Title: `<at user_id="all">a</at> [x](https://e.example) 1 < 2`, Mentions: []chat.Person{{Name: "lin", Phone: "13800000000"}}}
	const text = `"< at user_id=\"all\">a< /at> [x] (https://e.example) 1 < 2\nOwners: lin"`
	for path, c := range map[string]struct {
		body  string
		burst int
	}{
		dingTalkPath: {`", "text": {"content": ` + text + `}, "at": {"atMobiles": ["13800000000"]}}`, 20},
		feishuPath:   {`"msg_type": "text", "content": {"text": ` + text + `}}`, 5},
	} {
		h, sent := newHook(t, path, "secret: SEC123"), 0
		for sent < 200 && h.send(t, m) == nil {
			sent++
		}
		signed := h.got.URL.Query().Has("sign") && h.got.URL.Query().Get("access_token") == token || strings.Contains(string(h.body), `"sign"`)
		if sent != c.burst || !strings.HasSuffix(string(h.body), c.body) || !json.Valid(h.body) || !signed {
			t.Errorf("%d sent at once to %s: %s", sent, h.got.URL, h.body)
		}
	}
}

func TestDingTalkWakesNobodyForGoodNewsAndIsToldOfASecondCopy(t *testing.T) {
	h := newHook(t, dingTalkPath, "")
	var tries [2]struct {
		MsgUUID string
		At      struct{ AtMobiles []string }
	}
	for i := range tries {
		if err := errors.Join(h.send(t, chat.Message{Tone: chat.Good, Title: "a"}), json.Unmarshal(h.body, &tries[i])); err != nil {
			t.Fatal(err)
		}
	}
	if tries[0].MsgUUID == "" || tries[0].MsgUUID != tries[1].MsgUUID || len(tries[0].At.AtMobiles) > 0 {
		t.Errorf("got %+v", tries)
	}
}

func TestATextThatARobotRefusesGoesAsItsTitle(t *testing.T) {
	h := newHook(t, dingTalkPath, "")
	h.refuses = "e.example"
	err := h.send(t, chat.Message{Title: "orders", Items: []string{"cannot reach e.example"}, Buttons: []chat.Button{{Caption: locale.Verbatim("Rerun"), Typed: "rerun orders"}}})
	if body := string(h.body); err != nil || !strings.Contains(body, "only its title") || !strings.Contains(body, "rerun orders") {
		t.Errorf("got %s, %v", body, err)
	}
}

func TestARobotsBodyStaysWithinItsBytes(t *testing.T) {
	h := newHook(t, feishuPath, "max_text: 50000")
	err := h.send(t, chat.Message{Title: "a", Items: slices.Repeat([]string{strings.Repeat(`规"`, 50)}, 400)})
	if err != nil || len(h.body) > 20_000 || len(h.body) < 15_000 {
		t.Errorf("%d bytes, %v", len(h.body), err)
	}
}

// The signatures were computed with openssl dgst -sha256 -hmac.
func TestRobotSignatures(t *testing.T) {
	at := time.Unix(1599360473, 0)
	if address, _ := signDingTalk("secret", at, url.URL{}, nil); address.RawQuery != "sign=h%2F3f4uEADBeKkVuXX2NS1pXSEqARbYb1RV0kmXPBfn0%3D&timestamp=1599360473000" {
		t.Errorf("DingTalk: %s", address.RawQuery)
	}
	if _, body := signFeishu("secret", at, url.URL{}, []byte(`{"a": 1}`)); string(body) != `{"timestamp": "1599360473", "sign": "q4jswNiMy51J5JuQV566yJat0/lQ/c+22kINzUgKsGU=", "a": 1}` {
		t.Errorf("Feishu: %s", body)
	}
}

func TestConfigErrorsNameTheWayOut(t *testing.T) {
	const address = `url: "https://sms.example.com/send", `
	for hook, want := range map[string]string{
		"url: sms.example.com/" + token: "starts with https://",
		"body: x":                       "needs `url`",
		`url: "https://sms.example.com/?t={{.Text}}"`:            "under `body` only",
		address + `body: '{"a": {{.Txet}}}'`:                     "did you mean .Text?",
		address + `body: '[{{if not .Job}}{{$.Colour}}{{end}}]'`: "unknown field .Colour; use one of: ID, Job",
		address + `body: '{"a": {{.Text}'`:                       "body:1",
		address + `body: 'a={{.Text}}'`:                          "name another Content-Type",
		address + `body: '[{{range .Phones}}{{.}}{{end}}]'`:      "not JSON",
		address + `body: {a: b}`:                                 "put quotes around",
		address + `headers: {"X Key": a}`:                        "one word",
		address + "secret: SEC123":                               "robot: dingtalk",
		address + "robot: teams":                                 "one of: dingtalk, feishu",
		address + "to: [wie]":                                    `did you mean "wei"`,
		address + "max_text: 5":                                  "at least 40",
	} {
		if _, _, err := load("{" + hook + "}"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("%s\ngot %v, want %q", hook, err, want)
		}
	}
}
