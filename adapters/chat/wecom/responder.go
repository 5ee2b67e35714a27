package wecom

import (
	"context"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// responder adds to chat.Responder what WeCom's cards need.
type responder struct {
	*chat.Responder
	env chat.Env
}

// handle runs a command. A tap on a closed card is not a command, and only gets an explanation.
func (s responder) handle(h chat.Handler, r chat.Request) (reply chat.Reply, stored bool) {
	if language, spent := strings.CutPrefix(r.Text, spentKey); spent && r.Button {
		l := locale.Language(language)
		return chat.Reply{Result: chat.Conflict, Message: chat.Message{Language: l, Lead: []string{l.Say("wecom:card_already_used")}}}, true
	}
	return s.Handle(h, r)
}

// answerWith sends an answer's text and then its card. A card that cannot be sent is left out.
func (s responder) answerWith(ctx context.Context, pieces []string, buttons *card, send func(payload) error) error {
	for _, piece := range pieces {
		if err := s.Retry(ctx, func() error { return send(markdownPayload(piece)) }); err != nil {
			return err
		}
	}
	if buttons == nil {
		return nil
	}
	if err := s.Retry(ctx, func() error { return ignoreDuplicate(send(cardPayload(buttons))) }); err != nil {
		leaveCardOut(s.env, err)
	}
	return nil
}
