package wecom

// payload is a message, in the format that the bot, webhooks and the app all share.
type payload struct {
	Type     string      `json:"msgtype"`
	Markdown *content    `json:"markdown,omitempty"`
	Text     *content    `json:"text,omitempty"`
	Stream   *stream     `json:"stream,omitempty"`
	Card     *card       `json:"template_card,omitempty"`
	File     *attachment `json:"file,omitempty"`
	Image    *attachment `json:"image,omitempty"`
}

// object is the JSON body of a request that is built in only one place and never read back.
type object = map[string]any

type content struct {
	Content string   `json:"content"`
	IDs     []string `json:"mentioned_list,omitempty"`
	Phones  []string `json:"mentioned_mobile_list,omitempty"`
}

type stream struct {
	ID      string `json:"id"`
	Finish  bool   `json:"finish"`
	Content string `json:"content"`
}

type attachment struct {
	MediaID string `json:"media_id,omitempty"`
	Data    []byte `json:"base64,omitempty"` // a webhook accepts an image embedded in the message, with its MD5
	MD5     string `json:"md5,omitempty"`
}

// cardUpdate replaces a bot's card, within five seconds of a tap on it.
type cardUpdate struct {
	Type    string   `json:"response_type"`
	Card    *card    `json:"template_card"`
	OnlyFor []string `json:"userids,omitempty"`
}

func markdownPayload(text string) payload {
	return payload{Type: "markdown", Markdown: &content{Content: text}}
}

func cardPayload(c *card) payload { return payload{Type: "template_card", Card: c} }

func mediaPayload(kind, id string) payload {
	if kind == imageKind {
		return payload{Type: kind, Image: &attachment{MediaID: id}}
	}
	return payload{Type: kind, File: &attachment{MediaID: id}}
}

func updateTo(c *card, onlyFor ...string) cardUpdate {
	return cardUpdate{Type: "update_template_card", Card: c, OnlyFor: onlyFor}
}
