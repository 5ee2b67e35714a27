package fakewecom

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Option is a way for a message or a tap to differ from the usual.
type Option int

// The options of Say and Tap. The first three apply to callbacks over HTTP.
const (
	Forged      Option = iota + 1 // signed with another token
	Stale                         // signed correctly, an hour ago
	Unsent                        // its first delivery is lost, so that Redeliver brings the only copy
	RawControls                   // line breaks and ESC stand unescaped in the JSON
	Verbatim                      // no "@DQ Bot " is put before the text in a group
	Mixed                         // with a picture beside the text
	Quoting                       // it quotes a message that reads QuotedText
)

// QuotedText is the text of the message that Quoting quotes.
const QuotedText = "approve quoted_job"

// Action is one message or tap of a person's.
type Action struct {
	Status int // of the last delivery over HTTP; 0 if none was answered

	chat    *Chat
	user    string
	text    string // or the button's key
	taskID  string
	options []Option
	id      string
	code    string // of its response_url, or the app's ResponseCode
	from    int    // how many messages the chat held before
	created int64

	// Under the server's lock.
	at                        time.Time
	socket                    *socket
	updated, passive, replied bool
}

// Say types a message. In a group it mentions the bot first, or the bot would not get it.
// Over HTTP it returns once the callback has been answered.
func (c *Chat) Say(user, text string, options ...Option) *Action {
	c.s.t.Helper()
	if c.kind == groupChat && !slices.Contains(options, Verbatim) {
		text = "@" + BotName + " " + text
	}
	return c.act(&Action{user: user, text: text, options: options})
}

// Tap taps a button of a card as it is given, like a phone that has seen no later update.
func (c *Chat) Tap(user string, card Message, label string, options ...Option) *Action {
	c.s.t.Helper()
	button, ok := card.Button(label)
	if !ok {
		c.s.t.Fatalf("no button %q on the %v", label, card)
	}
	return c.act(&Action{user: user, text: button.Key, taskID: card.TaskID, options: options})
}

func (c *Chat) act(a *Action) *Action {
	c.s.t.Helper()
	c.s.change(func() {
		a.chat, a.from, a.created = c, len(c.messages), time.Now().Unix()
		a.id, a.code = c.s.newID("7300"), c.s.newID("response-code-")
		c.s.actions[a.code], c.active = a, true
	})
	if a.has(Unsent) {
		return a
	}
	return a.Redeliver()
}

func (a *Action) has(o Option) bool { return slices.Contains(a.options, o) }
func (a *Action) tapped() bool      { return a.taskID != "" }

// Redeliver hands the same message or tap to the service again.
func (a *Action) Redeliver() *Action {
	s := a.chat.s
	s.t.Helper()
	if a.chat.kind == appChat || s.mode == URLCallbacks {
		a.callBack()
		return a
	}
	var k *socket
	var reqID string
	s.wait("a subscribed bot", func() bool {
		if k = s.subscriber; k != nil {
			reqID = s.newID("req")
			k.requests[reqID], a.socket, a.at = a, k, s.now()
		}
		return k != nil
	})
	cmd := "aibot_msg_callback"
	if a.tapped() {
		cmd = "aibot_event_callback"
	}
	k.write(fmt.Appendf(nil, `{"cmd":%q,"headers":{"req_id":%q},"body":%s}`, cmd, reqID, a.botJSON()))
	return a
}

func (a *Action) botJSON() []byte {
	text := marshal(a.text)
	if a.has(RawControls) {
		text = []byte(strings.NewReplacer(`\\`, `\\`, `\n`, "\n", `\r`, "\r", `\u001b`, "\x1b").Replace(string(text)))
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, `{"msgid":%q,"aibotid":%q,"chattype":%q,"from":{"userid":%q},"response_url":%q,`,
		a.id, BotID, a.chat.kind, a.user, a.chat.s.URL+"/cgi-bin/aibot/response?response_code="+a.code)
	if a.chat.kind == groupChat {
		fmt.Fprintf(&b, `"chatid":%q,`, a.chat.ID)
	}
	if a.has(Quoting) {
		fmt.Fprintf(&b, `"quote":{"msgtype":"text","text":{"content":%q}},`, QuotedText)
	}
	switch {
	case a.tapped():
		fmt.Fprintf(&b, `"create_time":%d,"msgtype":"event","event":{"eventtype":"template_card_event","template_card_event":`+
			`{"card_type":"button_interaction","event_key":%s,"task_id":%q}}}`, a.created, text, a.taskID)
	case a.has(Mixed):
		fmt.Fprintf(&b, `"msgtype":"mixed","mixed":{"msg_item":[{"msgtype":"image","image":{"url":%q}},`+
			`{"msgtype":"text","text":{"content":%s}}]}}`, a.chat.s.URL+"/picture", text)
	default:
		fmt.Fprintf(&b, `"msgtype":"text","text":{"content":%s}}`, text)
	}
	return b.Bytes()
}

func (a *Action) appXML() []byte {
	text := "<![CDATA[" + strings.ReplaceAll(a.text, "]]>", "]]]]><![CDATA[>") + "]]>"
	rest := fmt.Sprintf("<MsgType><![CDATA[text]]></MsgType>\n<Content>%s</Content>\n<MsgId>%s</MsgId>", text, a.id)
	if a.tapped() {
		rest = fmt.Sprintf("<MsgType><![CDATA[event]]></MsgType>\n<Event><![CDATA[template_card_event]]></Event>\n<EventKey>%s</EventKey>\n"+
			"<TaskId><![CDATA[%s]]></TaskId>\n<CardType><![CDATA[button_interaction]]></CardType>\n<ResponseCode><![CDATA[%s]]></ResponseCode>",
			text, a.taskID, a.code)
	}
	return fmt.Appendf(nil, "<xml><ToUserName><![CDATA[%s]]></ToUserName>\n<FromUserName><![CDATA[%s]]></FromUserName>\n"+
		"<CreateTime>%d</CreateTime>\n%s\n<AgentID>%d</AgentID></xml>", CorpID, a.user, a.created, rest, AgentID)
}

// Answer waits for the first words in answer: a text, or the card as updated. Where WeCom
// ties no reply to an action (a tap on the long connection, the app, a link that was remade)
// it is the next text to arrive, so use WaitText if a post may arrive meanwhile.
func (a *Action) Answer() Message {
	a.chat.s.t.Helper()
	return a.wait(fmt.Sprintf("an answer to %q", a.text), func(m Message) bool {
		if m.answers != nil {
			return m.answers == a && m.Kind != Card
		}
		untied := a.chat.kind == appChat || a.socket != nil && (a.tapped() || !a.chat.s.sockets[a.socket])
		return untied && m.Kind == Markdown && m.Via != Webhook && !m.posted
	})
}

// Answered reports whether a reply or a card update that WeCom ties to the action has come.
func (a *Action) Answered() bool {
	return locked(a.chat.s, func() bool {
		return slices.ContainsFunc(a.chat.messages[a.from:], func(m Message) bool { return m.answers == a })
	})
}

// WaitText waits for a message or card update, later than the action, that holds all these texts.
func (a *Action) WaitText(texts ...string) Message {
	a.chat.s.t.Helper()
	return a.wait(fmt.Sprintf("a message with %q after %q", texts, a.text), holding(texts))
}

// WaitCard is Chat.WaitCard for a card or update later than the action.
func (a *Action) WaitCard(label string, inKey ...string) Message {
	a.chat.s.t.Helper()
	return a.wait(fmt.Sprintf("the button %q %q after %q", label, inKey, a.text), withButton(label, inKey))
}

// Since returns what has arrived in the chat since the action.
func (a *Action) Since() []Message { return a.chat.Messages()[a.from:] }

func (a *Action) wait(what string, match func(Message) bool) Message {
	a.chat.s.t.Helper()
	return a.chat.waitFor(what, a.from, 1, match)[0]
}
