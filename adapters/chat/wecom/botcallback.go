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

// callbackBot is the smart bot on URL callbacks. It can speak only when spoken to: in the
// HTTP response, and once more through the callback's response_url.
type callbackBot struct {
	env    chat.Env
	api    *api
	sealer sealer
	desk   desk
	late   table[*lateReplies] // by chat

	respondWithin time.Duration
}

func (b *callbackBot) endpoint(h chat.Handler) http.Handler {
	return &endpoint{b.sealer, b.desk, json.Unmarshal, func(w http.ResponseWriter, req *http.Request, message []byte) {
		var in incoming
		if err := json.Unmarshal(message, &in); err != nil {
			b.env.Log.Warn("a callback could not be read", "error", err)
			return
		}
		if response := b.take(h, in); response != nil {
			b.respond(w, req.URL.Query().Get("nonce"), response)
		}
	}}
}

// take runs the command in a callback, and returns what to respond with, or nil.
func (b *callbackBot) take(h chat.Handler, in incoming) any {
	r, ok := in.request()
	if !ok {
		return nil
	}
	began := time.Now()
	// Kept first, since the run that the command starts may end before it is answered.
	b.repliesIn(r.Origin.Chat).keep(in.ResponseURL, b.env.Clock.Now())
	reply, stored := b.desk.handle(h, r)
	text := botText(reply.Message, r.Origin.Direct)
	late := time.Since(began) > b.respondWithin
	var response any
	var said bool
	switch {
	case r.Button:
		response, said = tapResponse(r, reply, in.tap().TaskID)
	case !late:
		response, said = streamResponse(r, text, reply.Message), true
	}
	if !said || late {
		b.desk.Go(func(ctx context.Context) error {
			return b.desk.Once(r, stored, func() error {
				return b.desk.Insist(ctx, func() error { return b.sendLate(ctx, r.Origin.Chat, in.ResponseURL, text) })
			})
		})
	}
	return response
}

// streamResponse is a stream that is already finished, the only text a response can hold.
func streamResponse(r chat.Request, text string, m chat.Message) payload {
	response := payload{Type: "stream", Stream: &stream{ID: digest(r.ID), Finish: true, Content: text}}
	if response.Card = buttonCard(m, digest(r.ID)); response.Card != nil {
		response.Type = "stream_with_template_card"
	}
	return response
}

// tapResponse is the card update that a tap is due, if any, and whether it says everything.
func tapResponse(r chat.Request, reply chat.Reply, taskID string) (update any, said bool) {
	if reply.Result == chat.Changed {
		closed, whole := closedCard(r.Text, reply.Message, taskID)
		return updateTo(closed), whole
	}
	// A late reply cannot carry a card into a group, so the next page's or the
	// confirmation's buttons take the place of the old ones, for this person alone.
	if next := buttonCard(reply.Message, taskID); next != nil && !reply.Result.Refused() {
		return updateTo(next, r.User), false
	}
	return nil, false
}

func (b *callbackBot) respond(w http.ResponseWriter, nonce string, response any) {
	var random [16]byte
	rand.Read(random[:])
	message, err := marshal(response)
	var sealed string
	if err == nil {
		sealed, err = b.sealer.seal(random, message)
	}
	if err != nil {
		b.env.Log.Error("an answer could not be encrypted", "error", err)
		return
	}
	now := time.Now().Unix()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct {
		Sealed    string `json:"encrypt"`
		Signature string `json:"msgsignature"`
		Timestamp int64  `json:"timestamp"`
		Nonce     string `json:"nonce"`
	}{sealed, b.sealer.sign(strconv.FormatInt(now, 10), nonce, sealed), now, nonce})
}
