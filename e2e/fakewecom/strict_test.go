package fakewecom

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sluicebot/sluice/e2e/testclock"
)

func TestOfficialVector(t *testing.T) {
	const sealed = "P9nAzCzyDtyTWESHep1vC5X9xho/qYX3Zpb4yKa9SKld1DsH3Iyt3tP3zNdtp+4RPcs8TgAE7OaBO+FZXvnaqQ=="
	k := keys{"QDG6eK", "jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C", "wx5823bf96d3bd56c7"}
	opened, err := k.open(sealed)
	if err != nil || string(opened) != "1616140317555161061" || k.seal("c41b64491c2468d0", opened) != sealed ||
		k.sign("1409659589", "263014780", sealed) != "5c45ff5e21c57e6ad56bac8758b79b1d9ac89fd3" {
		t.Errorf("opened %q, %v", opened, err)
	}
}

// rawClient writes frames by hand, to make the mistakes that the adapter does not.
type rawClient struct {
	t    *testing.T
	conn *websocket.Conn
	sent int
}

func dial(t *testing.T, s *Server) *rawClient {
	conn, resp, err := websocket.DefaultDialer.Dial(s.SocketURL(), nil)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	t.Cleanup(func() { conn.Close() })
	return &rawClient{t: t, conn: conn}
}

func (c *rawClient) read() (a ack) {
	c.t.Helper()
	if err := c.conn.ReadJSON(&a); err != nil {
		c.t.Fatal(err)
	}
	return a
}

func (c *rawClient) want(code int, cmd, reqID, body string) result {
	c.t.Helper()
	if c.sent++; reqID == "" {
		reqID = fmt.Sprint("own", c.sent)
	}
	if err := c.conn.WriteJSON(frame{cmd, headers{reqID}, json.RawMessage(body)}); err != nil {
		c.t.Fatal(err)
	}
	got := c.read()
	if got.Code != code {
		c.t.Errorf("%s %.100s: %+v, want %d", cmd, body, got.status, code)
	}
	return got.Body
}

func TestLongConnectionRefusesWhatWeComDoes(t *testing.T) {
	const (
		login = `{"bot_id":"` + BotID + `","secret":"` + BotSecret + `"}`
		card  = `"template_card":{"card_type":"button_interaction","task_id":"t1","main_title":{"title":"x"},"button_list":[{"text":"Go","key":"go"}]}`
	)
	say := func(chat, text string) string {
		return fmt.Sprintf(`{"chatid":%q,"msgtype":"markdown","markdown":{"content":%q}}`, chat, text)
	}
	s, clock := New(t, LongConnection), testclock.New(time.Now())
	s.SetClock(clock.Now)
	group, c := s.Group("wrData"), dial(t, s)
	c.want(NotSubscribed, "aibot_send_msg", "", say("wrData", "x"))
	c.want(BadBotSecret, "aibot_subscribe", "", `{"bot_id":"x"}`)
	c.want(0, "aibot_subscribe", "", login)
	c.want(BadChat, "aibot_send_msg", "", say("WRDATA", "x"))
	c.want(CannotPush, "aibot_send_msg", "", say(s.NewGroup("wrNew").ID, "x"))
	c.want(BadField, "aibot_send_msg", "", say("wrData", strings.Repeat("长", 6827)))
	c.want(BadField, "aibot_send_msg", "", `{"chatid":"wrData","chat_type":3,"msgtype":"markdown","markdown":{"content":"x"}}`)
	c.want(BadField, "aibot_send_msg", "", `{"chatid":"wrData","chattype":2,"msgtype":"markdown","markdown":{"content":"x"}}`)
	c.want(BadField, "aibot_upload_media_init", "", `{"type":"xlsx","filename":"e.xlsx","total_size":7,"total_chunks":1}`)
	c.want(0, "aibot_send_msg", "", `{"chatid":"wrData","msgtype":"template_card",`+card+`}`)
	c.want(TaskReused, "aibot_send_msg", "", `{"chatid":"wrData","msgtype":"template_card",`+card+`}`)

	id := c.want(0, "aibot_upload_media_init", "", `{"type":"file","filename":"e.csv","total_size":7,"total_chunks":1,"md5":"0"}`).UploadID
	c.want(BadField, "aibot_upload_media_chunk", "", `{"upload_id":"`+id+`","chunk_index":1,"base64_data":"aWQKMQoyCg=="}`)
	c.want(0, "aibot_upload_media_chunk", "", `{"upload_id":"`+id+`","chunk_index":0,"base64_data":"aWQKMQoyCg=="}`)
	c.want(BadField, "aibot_upload_media_finish", "", `{"upload_id":"`+id+`"}`)

	for range 29 {
		c.want(0, "aibot_send_msg", "", say("wrData", "x"))
	}
	c.want(CannotPush, "aibot_send_msg", "", say("wrData", "x"))

	group.Tap("woLin", group.WaitCard("Go"), "Go")
	tap := c.read().Headers.ReqID
	c.want(BadRequestID, "aibot_respond_msg", tap, say("", "x"))
	clock.Advance(time.Minute)
	c.want(RequestExpired, "aibot_respond_update_msg", tap, `{"response_type":"update_template_card",`+card+`}`)

	group.Say("woLin", "status")
	message := c.read().Headers.ReqID
	second := dial(t, s)
	second.want(0, "aibot_subscribe", "", login)
	second.want(BadRequestID, "aibot_respond_msg", message, say("", "x"))
	if _, data, _ := c.conn.ReadMessage(); !strings.Contains(string(data), "disconnected_event") {
		t.Errorf("the first subscriber got %s", data)
	}
}

func TestWebhookRefusesInsideHTTP200(t *testing.T) {
	s := New(t, LongConnection)
	s.SetClock(func() time.Time { return time.Unix(0, 0) })
	group := s.Group("wrData")
	want := func(code int, url, msgType, text string) {
		t.Helper()
		resp, err := http.Post(url, "application/json", strings.NewReader(fmt.Sprintf(`{"msgtype":%q,%[1]q:{"content":%q}}`, msgType, text)))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		var got status
		if err := json.NewDecoder(resp.Body).Decode(&got); err != nil || resp.StatusCode != http.StatusOK || got.Code != code {
			t.Errorf("%s of %d bytes: HTTP %d, %+v, want %d", msgType, len(text), resp.StatusCode, got, code)
		}
	}
	want(BadWebhook, group.WebhookURL()+"x", "text", "x")
	want(BadField, group.WebhookURL(), "text", strings.Repeat("长", 683))
	want(BadField, group.WebhookURL(), "markdown", strings.Repeat("长", 1366))
	want(0, group.WebhookURL(), "markdown", `<@LinWei> \[a](https://e.example) https://plain.example`)
	for range 19 {
		want(0, group.WebhookURL(), "markdown_v2", "<@Qian>")
	}
	want(RateLimited, group.WebhookURL(), "text", "x")
	first := group.Messages()[0]
	if !slices.Equal(group.Pinged(), []string{"LinWei"}) || !slices.Equal(first.Disguised(), []Link{{"a", "https://e.example"}}) ||
		!slices.Contains(first.Links(), Link{"https://plain.example", "https://plain.example"}) {
		t.Errorf("pinged %q, with the links %v", group.Pinged(), first.Links())
	}
}
