package fakewecom

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const botSender = "bot"

type socket struct {
	conn    *websocket.Conn
	writing sync.Mutex

	// Under the server's lock.
	silent   bool
	requests map[string]*Action // the req_ids of its callbacks, which die with it
	used     map[string]bool
}

type headers struct {
	ReqID string `json:"req_id"`
}

type frame struct {
	Cmd     string          `json:"cmd"`
	Headers headers         `json:"headers"`
	Body    json.RawMessage `json:"body"`
}

type ack struct {
	Headers headers `json:"headers"`
	status
	Body result `json:"body,omitzero"`
}

func (k *socket) write(data []byte) {
	k.writing.Lock()
	defer k.writing.Unlock()
	_ = k.conn.WriteMessage(websocket.TextMessage, data) // its reader notices a broken link
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if s.mode != LongConnection || locked(s, func() bool { return s.down }) {
		http.Error(w, "unavailable", http.StatusServiceUnavailable)
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn: conn, requests: map[string]*Action{}, used: map[string]bool{}}
	s.change(func() {
		if s.sockets[k] = true; s.down {
			s.drop(k)
		}
	})
	defer s.change(func() { s.drop(k) })
	for {
		var f frame
		form, data, err := conn.ReadMessage()
		if err != nil || form != websocket.TextMessage || json.Unmarshal(data, &f) != nil {
			return
		}
		if !locked(s, func() bool { return k.silent || !s.sockets[k] }) {
			s.answer(k, f)
		}
	}
}

func (s *Server) drop(k *socket) {
	k.conn.Close()
	delete(s.sockets, k)
	if s.subscriber == k {
		s.subscriber = nil
	}
}

func (s *Server) answer(k *socket, f frame) {
	c := s.command(k, f)
	st, res, fault := s.carryOut(Socket, call{c.kind, func(res *result) *Refusal {
		id := f.Headers.ReqID
		reply := f.Cmd == "aibot_respond_msg" || f.Cmd == "aibot_respond_update_msg"
		switch {
		// A link that has lost its subscription still answers pings.
		case c.kind != Subscribe && s.subscriber != k && (c.kind != Ping || len(k.used) == 0):
			return refuse(NotSubscribed, "aibot websocket not subscribed")
		case id == "" || reply != (k.requests[id] != nil) || !reply && k.used[id]:
			return refuse(BadRequestID, "invalid req_id")
		}
		k.used[id] = true
		return c.do(res)
	}})
	data := marshal(ack{f.Headers, st, res})
	switch {
	case fault.Hangup || fault.Status != 0:
		s.change(func() { s.drop(k) })
	case fault.Hold != nil:
		go func() { s.hold(fault); k.write(data) }()
	case !fault.LoseAck:
		k.write(data)
	}
}

func (s *Server) command(k *socket, f frame) call {
	switch f.Cmd {
	case "aibot_subscribe":
		return call{Subscribe, func(*result) *Refusal { return s.subscribe(k, f.Body) }}
	case "ping":
		return call{Ping, func(*result) *Refusal { return nil }}
	case "aibot_send_msg":
		return withPayload(f.Body, func(p payload, _ *result) *Refusal { return s.push(p) })
	case "aibot_respond_msg":
		return withPayload(f.Body, func(p payload, _ *result) *Refusal { return s.respond(k.requests[f.Headers.ReqID], p) })
	case "aibot_respond_update_msg":
		return withPayload(f.Body, func(p payload, _ *result) *Refusal { return s.update(k.requests[f.Headers.ReqID], Socket, p) })
	default:
		return call{Upload, func(res *result) *Refusal { return s.uploadStep(f, res) }}
	}
}

func (s *Server) subscribe(k *socket, body []byte) *Refusal {
	var login struct {
		ID     string `json:"bot_id"`
		Secret string `json:"secret"`
	}
	if json.Unmarshal(body, &login) != nil || login.ID != BotID || login.Secret != BotSecret {
		return refuse(BadBotSecret, "invalid bot_id or secret")
	}
	if s.subscriber != k {
		s.evict()
	}
	s.subscriber = k
	s.subscribes++
	return nil
}

func (s *Server) evict() {
	if k := s.subscriber; k != nil {
		k.write(fmt.Appendf(nil, `{"cmd":"aibot_event_callback","headers":{"req_id":%q},"body":{"msgid":%q,"aibotid":%q,`+
			`"msgtype":"event","event":{"eventtype":"disconnected_event"}}}`, s.newID("req"), s.newID("msg"), BotID))
		s.drop(k)
	}
}

func (s *Server) push(p payload) *Refusal {
	group, single := s.chats[chatKey(groupChat, p.ChatID)], s.chats[chatKey(singleChat, p.ChatID)]
	c := group
	if p.ChatType == 1 || p.ChatType == 0 && group == nil {
		c = single
	}
	switch {
	case p.ChatType < 0 || p.ChatType > 2:
		return refuse(BadField, "invalid chat_type")
	case c == nil:
		return refuse(BadChat, "invalid chatid")
	case !c.active:
		return refuse(CannotPush, "aibot send msg frequency limit exceeded")
	}
	return s.botSays(c, nil, p, accepts{"markdown": botTextBytes, "template_card": 0, "file": 0, "image": 0})
}

func (s *Server) respond(a *Action, p payload) *Refusal {
	switch {
	case a.tapped():
		return refuse(BadRequestID, "a click takes only a card update")
	case s.now().Sub(a.at) > 24*time.Hour:
		return refuse(RequestExpired, "websocket request expired")
	case p.MsgType == "stream" && !p.Stream.Finish:
		return nil // shown once it is finished
	}
	return s.botSays(a.chat, a, p, accepts{"markdown": botTextBytes, "stream": botTextBytes, "template_card": 0, "file": 0, "image": 0})
}

func (s *Server) botSays(c *Chat, answers *Action, p payload, types accepts) *Refusal {
	m, refusal := s.read(p, Socket, botSender, types)
	if refusal != nil {
		return refusal
	}
	if !c.sent.admit(s.now(), 30, 1000) {
		return refuse(CannotPush, "aibot send msg frequency limit exceeded")
	}
	m.answers = answers
	s.show(c, botSender, m)
	return nil
}

func (s *Server) update(a *Action, via Via, p payload) *Refusal {
	m := Message{Via: via, Kind: Update, OnlyFor: p.UserIDs, Raw: p.raw, answers: a}
	switch {
	case !a.tapped():
		return refuse(BadRequestID, "only a click takes a card update")
	case s.now().Sub(a.at) > 5*time.Second || a.updated:
		return refuse(RequestExpired, "websocket request expired")
	case p.ResponseType != "update_template_card" || p.Card.TaskID != a.taskID:
		return refuse(BadField, "invalid response_type, or not the click's task_id")
	}
	if refusal := p.Card.show(&m); refusal != nil {
		return refusal
	}
	a.updated = true
	s.show(a.chat, botSender, m)
	return nil
}

// Subscribes is how often a client has subscribed.
func (s *Server) Subscribes() int { return locked(s, func() int { return s.subscribes }) }

// WaitSubscribed waits until the bot is subscribed, for at least the nth time.
func (s *Server) WaitSubscribed(nth int) {
	s.t.Helper()
	s.wait(fmt.Sprintf("subscription number %d", nth), func() bool { return s.subscriber != nil && s.subscribes >= nth })
}

// Disconnect cuts the long connection without a word.
func (s *Server) Disconnect() {
	s.change(func() {
		for k := range s.sockets {
			s.drop(k)
		}
	})
}

// SetDown cuts the long connection and refuses new ones, or takes them again.
func (s *Server) SetDown(down bool) {
	s.change(func() { s.down = down })
	if down {
		s.Disconnect()
	}
}

// Evict does to the subscriber what a second subscriber would.
func (s *Server) Evict() { s.change(s.evict) }

// Unsubscribe forgets the subscription and leaves its socket open.
func (s *Server) Unsubscribe() { s.change(func() { s.subscriber = nil }) }

// Silence leaves the subscriber's socket open, and lets nothing through it any more.
func (s *Server) Silence() {
	s.change(func() {
		if s.subscriber != nil {
			s.subscriber.silent, s.subscriber = true, nil
		}
	})
}

func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
