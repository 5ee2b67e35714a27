package fakeslack

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets = 10
	maxAck     = 20 * 1024 // an acknowledgement of this many bytes is lost
)

type sockets struct {
	tickets   map[string]bool
	open      []*socket // those that are given payloads
	all       []*socket
	envelopes map[string]envelope // sent, and not yet acknowledged
	pingEvery time.Duration
}

type socket struct {
	conn    *websocket.Conn
	closed  chan struct{}
	writing sync.Mutex
}

type envelope struct {
	on    *socket
	acked chan []byte

	takesPayload bool
}

// WaitConnections waits until the app has opened its nth socket, and has one open.
func (s *Server) WaitConnections(n int) {
	s.t.Helper()
	s.await("a Socket Mode connection", func() bool { return len(s.all) >= n && len(s.open) > 0 })
}

// PingEvery sets how often the sockets opened from now on are pinged.
func (s *Server) PingEvery(d time.Duration) { s.update(func() { s.pingEvery = d }) }

// DropSockets cuts every socket without a word.
func (s *Server) DropSockets() {
	s.update(func() {
		for _, socket := range s.all {
			_ = socket.conn.Close()
		}
		s.open = nil
	})
}

// Disconnect asks the app to connect anew, for a reason such as refresh_requested.
func (s *Server) Disconnect(reason string) {
	for _, socket := range s.unsubscribe() {
		socket.send(answer{"type": "disconnect", "reason": reason})
	}
}

// Silence leaves the sockets open but sends them nothing more, not even pings.
func (s *Server) Silence() { s.unsubscribe() }

func (s *Server) unsubscribe() (were []*socket) {
	s.update(func() { were, s.open = s.open, nil })
	return were
}

func (s *Server) openConnection(url.Values) result {
	ticket := s.nextID("ticket")
	s.tickets[ticket] = true
	return ok(answer{"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/link/" + ticket})
}

func (s *Server) link(w http.ResponseWriter, r *http.Request) {
	var admitted bool
	s.update(func() {
		admitted = s.tickets[r.PathValue("ticket")] && !s.dead && len(s.open) < maxSockets
		delete(s.tickets, r.PathValue("ticket"))
	})
	if !admitted {
		http.Error(w, "no such ticket", http.StatusUnauthorized)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	sock := &socket{conn: conn, closed: make(chan struct{})}
	sock.send(answer{"type": "hello", "num_connections": 1})
	s.update(func() {
		s.open, s.all = append(s.open, sock), append(s.all, sock)
		go s.ping(sock, s.pingEvery)
	})
	s.readAcks(sock)
	_ = conn.Close()
	s.update(func() { s.open = slices.DeleteFunc(s.open, func(other *socket) bool { return other == sock }) })
	close(sock.closed)
}

func (s *Server) ping(sock *socket, every time.Duration) {
	for {
		var subscribed bool
		s.read(func() { subscribed = slices.Contains(s.open, sock) })
		if !subscribed {
			return
		}
		_ = sock.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(patience))
		select {
		case <-time.After(every):
		case <-sock.closed:
		}
	}
}

func (s *Server) readAcks(sock *socket) {
	for {
		_, frame, err := sock.conn.ReadMessage()
		if err != nil {
			return
		}
		var ack struct {
			EnvelopeID string `json:"envelope_id"`
			Payload    json.RawMessage
		}
		if len(frame) >= maxAck || json.Unmarshal(frame, &ack) != nil {
			s.update(func() { s.rejected = append(s.rejected, "socket: an acknowledgement too large or not JSON") })
			continue
		}
		s.read(func() {
			// An envelope is known only to the socket that carried it.
			if e := s.envelopes[ack.EnvelopeID]; e.on == sock {
				delete(s.envelopes, ack.EnvelopeID)
				if len(ack.Payload) > 0 && !e.takesPayload {
					s.rejected = append(s.rejected, "socket: a payload for an envelope that accepts none")
				}
				e.acked <- ack.Payload
			}
		})
	}
}

func (sock *socket) send(frame answer) {
	sock.writing.Lock()
	defer sock.writing.Unlock()
	_ = sock.conn.WriteJSON(frame) // the reader notices a socket that is gone
}

// overSocket delivers a payload and waits for its acknowledgement.
func (s *Server) overSocket(p payload, retry int, wait time.Duration) (status int, ack []byte) {
	var id string
	e := envelope{acked: make(chan []byte, 1), takesPayload: p.kind == command}
	s.await("a Socket Mode connection", func() bool {
		if len(s.open) > 0 {
			id, e.on = s.nextID("envelope"), s.open[s.serial%len(s.open)]
			s.envelopes[id] = e
		}
		return e.on != nil
	})
	e.on.send(answer{
		"type": p.kind.frame, "envelope_id": id, "payload": p.fields,
		"accepts_response_payload": e.takesPayload, "retry_attempt": retry,
	})
	select {
	case ack = <-e.acked:
		return http.StatusOK, ack
	case <-e.on.closed:
	case <-time.After(wait):
	}
	return 0, nil
}
