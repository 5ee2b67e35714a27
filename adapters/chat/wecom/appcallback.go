package wecom

import (
	"context"
	"encoding/xml"
	"net/http"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// appAnswerPieces is how many messages one answer may use. An app's messages are short, and a page
// cut to fit one would lose items that the next page does not show.
const appAnswerPieces = 4

// appIncoming is a message or event sent to the app.
type appIncoming struct {
	User         string `xml:"FromUserName"`
	Created      string `xml:"CreateTime"`
	Type         string `xml:"MsgType"`
	ID           string `xml:"MsgId"`
	Text         string `xml:"Content"`
	Event        string `xml:"Event"`
	Key          string `xml:"EventKey"`
	TaskID       string `xml:"TaskId"`
	ResponseCode string `xml:"ResponseCode"`
}

func (in appIncoming) request() (chat.Request, bool) {
	r := chat.Request{
		// An event has no id of its own.
		ID:     chat.WeComApp + ":" + digest(in.ID, in.User, in.Created, in.TaskID, in.Key, in.ResponseCode),
		Origin: jobs.Origin{Platform: chat.WeComApp, Chat: strings.ToLower(in.User), Direct: true},
		User:   in.User, Text: in.Text,
	}
	if in.ID != "" {
		r.ID = chat.WeComApp + ":" + in.ID
	}
	if in.Type == "event" && in.Event == "template_card_event" {
		r.Text, r.Button = in.Key, true
	}
	return r, r.User != "" && (in.Type != "event" || r.Button)
}

func (a *app) endpoint(h chat.Handler) http.Handler {
	return &endpoint{crypter{a.spec.CallbackSpec, a.spec.CorpID}, a.responder, xml.Unmarshal, func(w http.ResponseWriter, _ *http.Request, message []byte) {
		var in appIncoming
		if err := xml.Unmarshal(message, &in); err != nil {
			a.env.Log.Warn("a callback could not be read", "error", err)
			return
		}
		r, ok := in.request()
		if !ok {
			return
		}
		reply, stored := a.handle(h, r)
		if !stored {
			w.WriteHeader(http.StatusInternalServerError) // so that WeCom delivers it again
		}
		// The answer is sent through the API, because an HTTP response cannot hold markdown.
		a.Go(func(ctx context.Context) error {
			return a.Once(r, stored, func() error { return a.answer(ctx, r, in.ResponseCode, reply) })
		})
	}}
}

func (a *app) answer(ctx context.Context, r chat.Request, responseCode string, reply chat.Reply) error {
	m := reply.Message
	if r.Button && reply.Result == chat.Changed {
		if err := a.closeCard(ctx, responseCode, spentLabel(m.Language)); err != nil {
			a.env.Log.Warn("a card could not be closed", "error", err)
		}
	}
	return a.answerWith(ctx, m, layout{bytes: appBytes, typing: typeHere}, appAnswerPieces, digest(r.ID), func(message payload) error {
		return a.send(ctx, []string{r.Origin.Chat}, answerShare, appMessage{payload: message})
	})
}
