package wecom

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// listen receives commands until the context ends. Commands run concurrently, except that one
// person's commands run in the order they were typed.
func (b *socketBot) listen(ctx context.Context, h chat.Handler) error {
	lastCommand := chat.NewRecent[chan struct{}]()
	return b.link.run(ctx, func(s *session, f frame) {
		var in incoming
		if err := json.Unmarshal(f.Body, &in); err != nil {
			b.env.Log.Warn("a callback could not be read", "error", err)
			return
		}
		if in.Event.Type == "disconnected_event" {
			s.end(errReplaced)
		}
		r, ok := in.request()
		if !ok {
			return
		}
		previous, _ := lastCommand.Get(r.User)
		handled := make(chan struct{})
		lastCommand.Add(r.User, handled)
		b.Go(func(ctx context.Context) error {
			if previous != nil {
				<-previous
			}
			reply, stored := b.handle(h, r)
			close(handled)
			e := exchange{bot: b, session: s, headers: f.Headers, request: r, taskID: in.tap().TaskID}
			return b.Once(r, stored, func() error { return e.answer(ctx, reply) })
		})
	})
}

// exchange is one command and the session it arrived on. Its req_id is valid only on that session.
type exchange struct {
	bot     *socketBot
	session *session
	headers headers
	request chat.Request
	taskID  string
}

func (e exchange) answer(ctx context.Context, reply chat.Reply) error {
	m := reply.Message
	if e.request.Button && reply.Result == chat.Changed {
		closed, whole := closedCard(e.request.Text, m, e.taskID)
		_, err := e.session.call(ctx, request{"aibot_respond_update_msg", e.headers, updateTo(closed)})
		switch {
		case err != nil:
			e.bot.env.Log.Warn("a card could not be closed, so the answer follows as a message", "error", err)
		case whole:
			return nil
		default:
			m.Buttons = nil // the closed card has them
		}
	}
	return e.bot.answerWith(ctx, m, botLayout(e.request.Origin.Direct), 1, digest(e.request.ID), func(message payload) error { return e.send(ctx, message) })
}

// send replies to the command's message if that is still possible, and otherwise pushes a message.
func (e exchange) send(ctx context.Context, message payload) error {
	if err := e.bot.chat(e.request.Origin.Chat).window.Take(e.bot.env.Clock.Now()); err != nil {
		return err
	}
	err := errNotSent // a tap's req_id can be used only for a card update
	if !e.request.Button {
		_, err = e.session.call(ctx, request{"aibot_respond_msg", e.headers, message})
	}
	if neverArrived(err) || refused(err, codeExpired, codeBadRequestID, codeStreamExpired) {
		err = e.bot.link.withSession(ctx, func(s *session) error {
			_, err := s.call(ctx, pushRequest(addressOf(e.request.Origin), message))
			return err
		})
	}
	if errors.Is(err, errNoAck) {
		// WeCom answered a later ping, so it has read this message. The person can also ask again.
		return nil
	}
	return err
}

// incoming is a message or event for the smart bot, from the socket or from a URL callback. A
// quoted message is ignored: someone else wrote it, so it is never a command.
type incoming struct {
	ID       string `json:"msgid"`
	ChatID   string `json:"chatid"`
	ChatType string `json:"chattype"`
	From     struct {
		User string `json:"userid"`
	} `json:"from"`
	ResponseURL string  `json:"response_url"`
	Type        string  `json:"msgtype"`
	Text        content `json:"text"`
	Mixed       struct {
		Items []struct {
			Text content `json:"text"`
		} `json:"msg_item"`
	} `json:"mixed"`
	Event struct {
		Type string `json:"eventtype"`
		Tap  tap    `json:"template_card_event"`
		tap         // where the official SDK's types put it
	} `json:"event"`
}

type tap struct {
	Key    string `json:"event_key"`
	TaskID string `json:"task_id"`
}

func (in incoming) tap() tap { return cmp.Or(in.Event.Tap, in.Event.tap) }

// request returns the command in a message or a tap, and false for anything else. An image or a
// file counts as an empty command, so that its sender gets the help.
func (in incoming) request() (chat.Request, bool) {
	r := chat.Request{User: in.From.User, Text: in.Text.Content, Public: in.ChatID != "" && in.ChatType != "single"}
	r.Origin = jobs.Origin{Platform: chat.WeComBot, Chat: in.ChatID}
	if !r.Public {
		r.Origin.Chat, r.Origin.Direct = r.User, true
	}
	r.ID = chat.WeComBot + ":" + in.ID
	for _, item := range in.Mixed.Items {
		r.Text = strings.TrimSpace(r.Text + " " + item.Text.Content)
	}
	if in.Type == "event" && in.Event.Type == "template_card_event" {
		r.Text, r.Button = in.tap().Key, true
	}
	return r, in.ID != "" && r.User != "" && in.Type != "stream" && (in.Type != "event" || r.Button)
}
