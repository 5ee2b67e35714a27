package wecom

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// responseDeadline is safely inside the five seconds after which WeCom hangs up on a callback.
const responseDeadline = 4 * time.Second

// callbackBot is the smart bot on URL callbacks. It can only reply to a command: once in the HTTP
// response, and once more through the callback's response_url.
type callbackBot struct {
	crypter crypter
	responder
	late lazyMap[*lateReplies] // by chat

	respondWithin time.Duration
}

func (b *callbackBot) endpoint(h chat.Handler) http.Handler {
	return &endpoint{b.crypter, b.responder, json.Unmarshal, func(w http.ResponseWriter, req *http.Request, message []byte) {
		var in incoming
		if err := json.Unmarshal(message, &in); err != nil {
			b.env.Log.Warn("a callback could not be read", "error", err)
			return
		}
		if response := b.runCommand(h, in); response != nil {
			b.respond(w, req.URL.Query().Get("nonce"), response)
		}
	}}
}

// runCommand runs the command in a callback, and returns the body of the response, or nil.
func (b *callbackBot) runCommand(h chat.Handler, in incoming) any {
	r, ok := in.request()
	if !ok {
		return nil
	}
	began := time.Now()
	// Save the URL first, because a run that the command starts may end before the command returns.
	b.late.get(r.Origin.Chat, &lateReplies{}).add(in.ResponseURL, b.env.Clock.Now())
	reply, stored := b.handle(h, r)
	text := botText(reply.Message, r.Origin.Direct)
	late := time.Since(began) > b.respondWithin
	var response any
	var complete bool
	switch {
	case r.Button:
		response, complete = tapResponse(r, reply, in.tap().TaskID)
	case !late:
		response = streamResponse(r, text, reply.Message)
		complete = true
	}
	if !complete || late {
		b.Go(func(ctx context.Context) error {
			return b.Once(r, stored, func() error {
				return b.Retry(ctx, func() error { return b.sendLate(ctx, r.Origin.Chat, in.ResponseURL, text) })
			})
		})
	}
	return response
}

// streamResponse returns text as a finished stream, which is the only form a response allows.
func streamResponse(r chat.Request, text string, m chat.Message) payload {
	response := payload{Type: "stream", Stream: &stream{ID: digest(r.ID), Finish: true, Content: text}}
	response.Card = buttonCard(m, digest(r.ID))
	if response.Card != nil {
		response.Type = "stream_with_template_card"
	}
	return response
}

// tapResponse returns the card update for a tap, if there is one, and whether that update shows the
// whole reply.
func tapResponse(r chat.Request, reply chat.Reply, taskID string) (update any, complete bool) {
	if reply.Result == chat.Changed {
		closed, whole := closedCard(r.Text, reply.Message, taskID)
		return updateTo(closed), whole
	}
	// A late reply cannot send a card to a group. So the buttons of the next page, or of the
	// confirmation, replace the old buttons, for this person only.
	if next := buttonCard(reply.Message, taskID); next != nil && !reply.Result.Refused() {
		return updateTo(next, r.User), false
	}
	return nil, false
}

func (b *callbackBot) respond(w http.ResponseWriter, nonce string, response any) {
	var random [16]byte
	rand.Read(random[:])
	message, err := chat.Marshal(response)
	var encrypted string
	if err == nil {
		encrypted, err = b.crypter.encrypt(random, message)
	}
	if err != nil {
		b.env.Log.Error("an answer could not be encrypted", "error", err)
		return
	}
	now := time.Now().Unix()
	w.Header().Set("Content-Type", "application/json")
	signature := b.crypter.sign(strconv.FormatInt(now, 10), nonce, encrypted)
	_ = json.NewEncoder(w).Encode(object{"encrypt": encrypted, "msgsignature": signature, "timestamp": now, "nonce": nonce})
}
