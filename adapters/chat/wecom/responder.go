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

// answerWith sends an answer's text, in at most maxPieces messages, and then its card.
func (s responder) answerWith(ctx context.Context, m chat.Message, l layout, maxPieces int, taskID string, send func(payload) error) error {
	for _, piece := range l.pieces(beforeCard(m), maxPieces) {
		if err := s.Retry(ctx, func() error { return send(markdownPayload(piece)) }); err != nil {
			return err
		}
	}
	buttons := buttonCard(m, taskID)
	if buttons == nil {
		return nil
	}
	if err := s.Retry(ctx, func() error { return ignoreDuplicate(send(cardPayload(buttons))) }); err != nil {
		commands := l.one(insteadOfCard(s.env, m, err))
		return s.Retry(ctx, func() error { return send(markdownPayload(commands)) })
	}
	return nil
}
