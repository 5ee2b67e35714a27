package console

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/jobs"
)

// takesNote reports whether a command accepts a reason.
func takesNote(verb chat.Verb) bool {
	return verb == chat.Approve || verb == chat.Reject || verb == chat.Ack
}

// do runs the command of a button or a text box, and returns to its page, which shows the answer.
func do(v *visit) error {
	form := v.Request.PostForm
	req := v.chatRequest(form.Get("command"))
	if verb, _, _ := strings.Cut(req.Text, " "); takesNote(chat.Verb(verb)) {
		req.Reason = strings.TrimSpace(form.Get("note"))
	}
	if once := form.Get("once"); once != "" {
		req.ID = session.Derive(once, req.Text) // a button that is tapped twice on one page acts once
	}
	if room := form.Get("room"); room != "" {
		return sendToRoom(v, room, req)
	}
	reply, err := v.console.Commands.Handle(v.Request.Context(), req)
	if err != nil {
		return err
	}
	reply.Message = shortened(reply.Message)
	v.console.answers.Add(v.secret, reply)
	return v.redirect(form.Get("back"))
}

func sendToRoom(v *visit, room string, req chat.Request) error {
	if !slices.Contains(v.Rooms.Names(), room) {
		return errNotFound
	}
	req.Origin = jobs.Origin{Platform: chat.Room, Chat: room}
	req.Language = "" // everyone in the room sees the answer, so it uses the room's language
	if err := v.console.Rooms.Say(v.Request.Context(), v.console.Commands, nameOf(v.user), req); err != nil {
		return err
	}
	return v.redirect(here.At("chat", "room", room))
}

// shortened cuts a long message as a chat platform would.
func shortened(m chat.Message) chat.Message {
	const maxBytes = 6000
	return m.Fit(func(m chat.Message) bool { return len(m.Plain()) <= maxBytes })
}
