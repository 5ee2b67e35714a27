package wecom

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sluicebot/sluice/bot/chat"
)

// listen takes commands until the context ends. Each runs beside the others, but one
// person's run in the order they were typed.
func (b *socketBot) listen(ctx context.Context, h chat.Handler) error {
	turns := chat.NewRecent[chan struct{}]()
	return b.link.keep(ctx, func(s *session, f frame) {
		var in incoming
		if err := json.Unmarshal(f.Body, &in); err != nil {
			b.env.Log.Warn("a callback could not be read", "error", err)
			return
		}
		if in.Event.Type == "disconnected_event" {
			s.end(errEvicted)
		}
		r, ok := in.request()
		if !ok {
			return
		}
		previous, _ := turns.Get(r.User)
		handled := make(chan struct{})
		turns.Add(r.User, handled)
		b.desk.Go(func(ctx context.Context) error {
			if previous != nil {
				<-previous
			}
			reply, stored := b.desk.handle(h, r)
			close(handled)
			e := exchange{bot: b, session: s, headers: f.Headers, request: r, taskID: in.tap().TaskID}
			return b.desk.Once(r, stored, func() error { return e.answer(ctx, reply) })
		})
	})
}

// exchange is one command and the session it came over, with which its req_id dies.
type exchange struct {
	bot     *socketBot
	session *session
	headers headers
	request chat.Request
	taskID  string
}

func (e exchange) answer(ctx context.Context, reply chat.Reply) error {
	m := reply.Message
	buttons := buttonCard(m, digest(e.request.ID))
	if e.request.Button && reply.Result == chat.Changed {
		closed, whole := closedCard(e.request.Text, m, e.taskID)
		_, err := e.session.call(ctx, request{"aibot_respond_update_msg", e.headers, updateTo(closed)})
		switch {
		case err != nil:
			e.bot.env.Log.Warn("a card could not be closed, so the answer follows as a message", "error", err)
		case whole:
			return nil
		default:
			buttons = nil // the closed card has them
		}
	}
	text := botText(m, e.request.Origin.Direct)
	return e.bot.desk.answerWith(ctx, []string{text}, buttons, func(message payload) error { return e.say(ctx, message) })
}

// say replies to the command's message where it still can, and otherwise pushes.
func (e exchange) say(ctx context.Context, message payload) error {
	if err := e.bot.room(e.request.Origin.Chat).window.Take(e.bot.env.Clock.Now()); err != nil {
		return err
	}
	err := errNotSent // a tap's req_id takes nothing but a card update
	if !e.request.Button {
		_, err = e.session.call(ctx, request{"aibot_respond_msg", e.headers, message})
	}
	if neverArrived(err) || refused(err, codeExpired, codeBadRequestID, codeStreamExpired) {
		err = e.bot.link.with(ctx, func(s *session) error {
			_, err := s.call(ctx, pushRequest(addressOf(e.request.Origin), message))
			return err
		})
	}
	if errors.Is(err, errNoAck) {
		// A later ping was answered, so WeCom has read this. The person can ask again.
		return nil
	}
	return err
}
