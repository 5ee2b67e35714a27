package slack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// lastRetry is the number of Slack's last redelivery of an event.
const lastRetry = 3

// inbound handles requests from both HTTP and Socket Mode. Each method returns as soon as the
// payload may be acknowledged, and calls Slack only afterwards.
type inbound struct {
	*Platform
	handler chat.Handler
}

// originOf identifies direct messages by their user. A command can also be typed in a conversation
// between two people, where the bot cannot post the result.
func originOf(user string, at place) jobs.Origin {
	if strings.HasPrefix(at.conversation, "D") {
		return jobs.Origin{Platform: chat.Slack, Chat: user, Thread: at.thread, Direct: true}
	}
	return jobs.Origin{Platform: chat.Slack, Chat: at.conversation, Thread: at.thread}
}

func requestID(kind, id string) string {
	if id == "" {
		return "" // otherwise every request without an id would count as a repeat of the first
	}
	return "slack:" + kind + ":" + id
}

// command runs a slash command, and returns the answer to put in the acknowledgement. If Slack has
// stopped waiting for that, it sends the answer separately and returns nil.
func (in inbound) command(cmd slackgo.SlashCommand) *privateAnswer {
	start, at := time.Now(), place{conversation: cmd.ChannelID}
	reply, _ := in.responder.Handle(in.handler, chat.Request{
		ID: requestID("command", cmd.TriggerID), Origin: originOf(cmd.UserID, at), User: cmd.UserID, Text: commandText(cmd.Text),
	})
	answer := &privateAnswer{message: reply.Message, user: cmd.UserID, at: at, responseURL: cmd.ResponseURL}
	if time.Since(start) > in.ackWithin {
		in.answerPrivately(answer)
		return nil
	}
	return answer
}

// tap is the part of an interaction that Sluice reads. The library's type also decodes the whole
// message, and would lose a tap because of a block that it cannot parse.
type tap struct {
	Type        string `json:"type"`
	TriggerID   string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
	User        struct{ ID string }
	Channel     struct{ ID string }
	Container   slackgo.Container
	Actions     []struct{ Value string }
}

// interaction runs a button's command, and answers only the person who tapped. The card is shared,
// and is edited when the run changes.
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
	in.answerPrivately(&privateAnswer{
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

// isCommand ignores bots, which could answer each other for ever. It also ignores edits, because
// fixing a typo in last week's message must not run it again.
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
	req := chat.Request{ID: requestID("message", e.Channel+":"+e.TS), Origin: originOf(e.User, at), User: e.User, Text: messageText(e.Text, bot)}
	req.Public = !req.Origin.Direct
	if req.Public {
		at.thread = cmp.Or(e.ThreadTS, e.TS)
	}
	reply, stored := in.responder.Handle(in.handler, req)
	if !stored && retry < lastRetry {
		return false
	}
	in.answerMessage(req, stored, retry > 0 || reply.Repeat, at, reply.Message)
	return true
}

var (
	// Slack turns anything that looks like an address into a link, even a name such as ods.orders.
	linkMarkup    = regexp.MustCompile(`<([a-zA-Z][a-zA-Z0-9+.-]*:[^<>|\s]*)(?:\|([^<>]*))?>`)
	mentionMarkup = regexp.MustCompile(`<([@#!])([^<>|\s]+)(?:\|[@#]?([^<>]*))?>`)
	// A pasted command keeps the formatting that it was copied with.
	styled   = regexp.MustCompile("(?s)```(.*?)```|`([^`]+)`")
	allBold  = regexp.MustCompile(`^\*([^*]+)\*$`)
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// commandText returns a slash command's text as the person wrote it.
func commandText(text string) string {
	text = linkMarkup.ReplaceAllStringFunc(text, func(link string) string {
		parts := linkMarkup.FindStringSubmatch(link)
		return cmp.Or(parts[2], parts[1])
	})
	text = strings.TrimSpace(styled.ReplaceAllString(text, "$1$2"))
	return unescape.Replace(allBold.ReplaceAllString(text, "$1"))
}

// messageText is commandText for a message, without its mentions of the bot. If the bot's id is
// unknown, the first user mentioned is assumed to be the bot.
func messageText(text, bot string) string {
	return commandText(mentionMarkup.ReplaceAllStringFunc(text, func(mention string) string {
		parts := mentionMarkup.FindStringSubmatch(mention)
		kind, id := parts[1], parts[2]
		name := cmp.Or(parts[3], id)
		if kind == "@" && bot == "" {
			bot = id
		}
		switch {
		case kind == "@" && id == bot:
			return " "
		case kind == "#":
			return "#" + name
		default:
			return "@" + name
		}
	}))
}
