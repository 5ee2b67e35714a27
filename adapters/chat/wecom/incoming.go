package wecom

import (
	"cmp"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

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
