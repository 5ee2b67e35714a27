package slack

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// lastRetry is the last time that Slack delivers an event again.
const lastRetry = 3

// inbound serves HTTP and Socket Mode alike. Each of its methods returns when the
// payload may be acknowledged, and leaves every call to Slack for afterwards.
type inbound struct {
	*Platform
	handler chat.Handler
}

// originOf names direct messages by their user. A command can be typed in those
// between two people too, where the bot could not post what follows from it.
func originOf(user string, at place) jobs.Origin {
	if strings.HasPrefix(at.conversation, "D") {
		return jobs.Origin{Platform: chat.Slack, Chat: user, Thread: at.thread, Direct: true}
	}
	return jobs.Origin{Platform: chat.Slack, Chat: at.conversation, Thread: at.thread}
}

func requestID(kind, id string) string {
	if id == "" {
		return "" // or all that lack one would be taken for the first
	}
	return "slack:" + kind + ":" + id
}

// command runs a slash command. It returns the answer to put in the acknowledgement,
// or nil if Slack has stopped waiting for that and the answer goes by itself.
func (in inbound) command(cmd slackgo.SlashCommand) *private {
	start, at := time.Now(), place{conversation: cmd.ChannelID}
	reply, _ := in.responder.Handle(in.handler, chat.Request{
		ID: requestID("command", cmd.TriggerID), Origin: originOf(cmd.UserID, at), User: cmd.UserID, Text: typed(cmd.Text),
	})
	answer := &private{message: reply.Message, user: cmd.UserID, at: at, responseURL: cmd.ResponseURL}
	if time.Since(start) > in.ackWithin {
		in.whisper(answer)
		return nil
	}
	return answer
}

// tap is the part of an interaction that is read. The library's type takes in the whole
// message too, and would fail a tap over a block that it cannot parse.
type tap struct {
	Type        string `json:"type"`
	TriggerID   string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
	User        struct{ ID string }
	Channel     struct{ ID string }
	Container   slackgo.Container
	Actions     []struct{ Value string }
}

// interaction runs a button's command. Only the one who tapped is answered: the card
// is everyone's, and is edited when the run changes.
func (in inbound) interaction(payload []byte) error {
	var t tap
	if err := json.Unmarshal(payload, &t); err != nil {
		return err
	}
	if t.Type != string(slackgo.InteractionTypeBlockActions) || t.User.ID == "" || len(t.Actions) == 0 || t.Actions[0].Value == "" {
		return nil
	}
	at := place{cmp.Or(t.Container.ChannelID, t.Channel.ID), t.Container.ThreadTs}
	reply, _ := in.responder.Handle(in.handler, chat.Request{
		ID: requestID("tap", t.TriggerID), Origin: originOf(t.User.ID, at), User: t.User.ID, Text: t.Actions[0].Value, Button: true,
	})
	in.whisper(&private{
		message: reply.Message, user: t.User.ID, at: at, responseURL: t.ResponseURL,
		replace: t.Container.IsEphemeral && reply.Result == chat.Changed,
	})
	return nil
}

// callback is the part of an Events API payload that is read. The library's parser
// fails on events that it does not know, and those must be acknowledged too.
type callback struct {
	Type           string
	Challenge      string
	Authorizations []struct {
		UserID string `json:"user_id"`
	}
	Event json.RawMessage
}

type messageEvent struct {
	Type, Subtype, User, Channel, Text, TS string

	ThreadTS    string `json:"thread_ts"`
	ChannelType string `json:"channel_type"`
	BotID       string `json:"bot_id"`
	Edited      *struct{}
}

// isCommand leaves out bots, which could answer each other for ever, and edits, since
// mending a typo in last week's message must not run it again.
func (e messageEvent) isCommand() bool {
	addressed := e.Type == "app_mention" || e.Type == "message" && e.ChannelType == "im"
	byHand := e.Subtype == "" || e.Subtype == "thread_broadcast" || e.Subtype == "file_share"
	return addressed && byHand && e.User != "" && e.BotID == "" && e.Edited == nil
}

// event runs a mention or a direct message, and reports whether to acknowledge it. A
// retry is run like any other, since it may be the only copy.
func (in inbound) event(c callback, retry int) bool {
	var e messageEvent
	if json.Unmarshal(c.Event, &e) != nil || !e.isCommand() {
		return true
	}
	var bot string
	if len(c.Authorizations) > 0 {
		bot = c.Authorizations[0].UserID
	}
	at := place{e.Channel, e.ThreadTS}
	// One message can come under several event ids.
	req := chat.Request{ID: requestID("message", e.Channel+":"+e.TS), Origin: originOf(e.User, at), User: e.User, Text: written(e.Text, bot)}
	if req.Public = !req.Origin.Direct; req.Public {
		at.thread = cmp.Or(e.ThreadTS, e.TS)
	}
	reply, stored := in.responder.Handle(in.handler, req)
	if !stored && retry < lastRetry {
		return false
	}
	in.say(req, stored, retry > 0 || reply.Repeat, at, reply.Message)
	return true
}
