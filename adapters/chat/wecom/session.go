package wecom

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/sluicebot/sluice/bot/chat"
)

const maxFrameBytes = 4 << 20

var (
	errNotSent = errors.New("the connection had ended")
	errNoAck   = errors.New("WeCom did not confirm it, though the connection is up")
	errNoPong  = errors.New("WeCom stopped answering pings")
)

type headers struct {
	RequestID string `json:"req_id"`
}

// frame is a callback if it has a Command, and otherwise an ack.
type frame struct {
	Command string          `json:"cmd"`
	Headers headers         `json:"headers"`
	Body    json.RawMessage `json:"body"`
	status
}

type request struct {
	Command string  `json:"cmd"`
	Headers headers `json:"headers"`
	Body    any     `json:"body,omitempty"`
}

func newRequest(command string, body any) request {
	return request{command, headers{command + "_" + rand.Text()}, body}
}

// session is one WebSocket connection.
type session struct {
	conn     *websocket.Conn
	timing   timing
	life     context.Context // ends with the connection, and its cause says why
	end      context.CancelCauseFunc
	writing  sync.Mutex
	received atomic.Int64             // the number of frames received
	pending  *chat.Recent[chan frame] // entries stay after a timeout, so that a late ack is still seen
}

func newSession(ctx context.Context, conn *websocket.Conn, t timing) *session {
	s := &session{conn: conn, timing: t, pending: chat.NewRecent[chan frame]()}
	s.life, s.end = context.WithCancelCause(ctx)
	context.AfterFunc(s.life, func() { conn.Close() })
	conn.SetReadLimit(maxFrameBytes)
	return s
}

// read delivers acks and callbacks until the connection ends. onCallback must not block, because
// this loop also delivers the acks for whatever it sends.
func (s *session) read(onCallback func(*session, frame)) {
	for {
		_, data, err := s.conn.ReadMessage()
		if err != nil {
			s.end(err)
			return
		}
		s.received.Add(1)
		f, ok := readFrame(data)
		if !ok {
			continue
		}
		if f.Command == "aibot_msg_callback" || f.Command == "aibot_event_callback" {
			onCallback(s, f)
		} else if acked, ok := s.pending.Peek(f.Headers.RequestID); ok {
			s.pending.Remove(f.Headers.RequestID)
			acked <- f
		}
	}
}

func readFrame(data []byte) (f frame, ok bool) {
	err := json.Unmarshal(withoutControls(data), &f)
	return f, err == nil
}

// withoutControls repairs WeCom's JSON and XML, which may contain raw line breaks, ESC and other
// characters that are not allowed in a string. A space is a safe replacement, both between tokens
// and between the words of a command.
func withoutControls(data []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if r < ' ' || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, data)
}

// start sends a request, and returns the channel on which its ack will arrive.
func (s *session) start(r request) (chan frame, error) {
	data, err := chat.Marshal(r)
	if err != nil {
		return nil, err
	}
	acked := make(chan frame, 1)
	s.pending.Add(r.Headers.RequestID, acked)
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.timing.write)) // the write reports a broken connection
	err = context.Cause(s.life)
	if err == nil {
		err = s.conn.WriteMessage(websocket.TextMessage, data)
	}
	if err != nil {
		s.end(err)
		return nil, fmt.Errorf("%w: %w", errNotSent, err)
	}
	return acked, nil
}

// await returns an ack's body. After any error but a refusal the outcome is unknown.
func (s *session) await(ctx context.Context, acked chan frame, timeout time.Duration) (json.RawMessage, error) {
	var failure error
	select {
	case f := <-acked:
		return s.outcome(f)
	case <-time.After(timeout):
		failure = errNoAck
	case <-s.life.Done():
		failure = fmt.Errorf("the connection ended before WeCom confirmed: %w", context.Cause(s.life))
	case <-ctx.Done():
		failure = context.Cause(ctx)
	}
	select {
	case f := <-acked:
		return s.outcome(f)
	default:
		return nil, failure
	}
}

func (s *session) outcome(f frame) (json.RawMessage, error) {
	err := f.err()
	if refused(err, codeNotSubscribed) {
		s.end(err)
	}
	return f.Body, err
}

// confirm waits for an ack. After a timeout it pings, to find out whether only the ack or the whole
// connection was lost.
func (s *session) confirm(ctx context.Context, acked chan frame) (json.RawMessage, error) {
	body, err := s.await(ctx, acked, s.timing.ack)
	if !errors.Is(err, errNoAck) {
		return body, err
	}
	s.probe(ctx)
	if s.life.Err() != nil || ctx.Err() != nil {
		return s.await(ctx, acked, s.timing.ack) // returns at once, with the cause
	}
	return s.await(ctx, acked, 0)
}

func (s *session) call(ctx context.Context, r request) (json.RawMessage, error) {
	acked, err := s.start(r)
	if err != nil {
		return nil, err
	}
	return s.confirm(ctx, acked)
}

// callWithin is call without the ping after a timeout.
func (s *session) callWithin(ctx context.Context, r request, timeout time.Duration) error {
	acked, err := s.start(r)
	if err == nil {
		_, err = s.await(ctx, acked, timeout)
	}
	return err
}

// probe ends the session if two pings go unanswered.
func (s *session) probe(ctx context.Context) {
	for range 2 {
		err := s.callWithin(ctx, newRequest("ping", nil), s.timing.ack)
		if !errors.Is(err, errNoAck) {
			return
		}
	}
	s.end(errNoPong)
}

// keepAlive pings until the session ends, since WeCom closes an idle connection.
func (s *session) keepAlive() {
	for {
		select {
		case <-time.After(s.timing.ping):
			s.probe(s.life)
		case <-s.life.Done():
			return
		}
	}
}
