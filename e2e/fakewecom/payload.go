package fakewecom

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

type content struct {
	Content string   `json:"content"`
	IDs     []string `json:"mentioned_list"`
	Phones  []string `json:"mentioned_mobile_list"`
}

type attachment struct {
	MediaID string `json:"media_id"`
	Base64  []byte `json:"base64"`
	MD5     string `json:"md5"`
}

// payload is every field that a message may have, by any way.
type payload struct {
	MsgType    string     `json:"msgtype"`
	Text       content    `json:"text"`
	Markdown   content    `json:"markdown"`
	MarkdownV2 content    `json:"markdown_v2"`
	File       attachment `json:"file"`
	Image      attachment `json:"image"`
	Card       card       `json:"template_card"`
	Stream     struct {
		ID      string `json:"id"`
		Finish  bool   `json:"finish"`
		Content string `json:"content"`
	} `json:"stream"`

	ChatID       string   `json:"chatid"`
	ChatType     int      `json:"chat_type"`
	ResponseType string   `json:"response_type"`
	UserIDs      []string `json:"userids"`

	ToUser        string `json:"touser"`
	AgentID       int    `json:"agentid"`
	CheckRepeats  int    `json:"enable_duplicate_check"`
	RepeatSeconds int    `json:"duplicate_check_interval"`
	ResponseCode  string `json:"response_code"`
	AtAll         int    `json:"atall"`
	Button        struct {
		ReplaceName string `json:"replace_name"`
	} `json:"button"`

	raw []byte
}

// withPayload is a call whose body is a message.
func withPayload(body []byte, do func(payload, *result) *Refusal) call {
	p := payload{raw: body}
	// WeCom ignores a field that it does not know, so a misspelt one would be lost in silence.
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil || !utf8.Valid(body) {
		return call{do: func(*result) *Refusal { return refuse(BadField, "not JSON of the right shape in UTF-8: %v", err) }}
	}
	return call{p.kind(), func(res *result) *Refusal { return do(p, res) }}
}

func (p payload) kind() Kind {
	switch {
	case p.ResponseType != "" || p.ResponseCode != "":
		return Update
	case p.MsgType == "markdown_v2" || strings.HasPrefix(p.MsgType, "stream"):
		return Markdown
	default:
		return Kind(p.MsgType)
	}
}

// accepts is the msgtypes of one way, each with its limit in bytes if it is text.
type accepts map[string]int

const botTextBytes = 20480

// read checks a message from a sender, which owns its own media and task ids.
func (s *Server) read(p payload, via Via, sender string, types accepts) (Message, *Refusal) {
	m := Message{Via: via, Kind: p.kind(), Raw: p.raw}
	limit, ok := types[p.MsgType]
	if !ok {
		return m, refuse(BadMsgType, "invalid message type %q", p.MsgType)
	}
	switch m.Kind {
	case Card:
		if s.tasks[sender+"/"+p.Card.TaskID] != nil {
			return m, refuse(TaskReused, "task_id has been used")
		}
		return m, p.Card.show(&m)
	case File:
		return m, s.attach(&m, sender, p.File.MediaID)
	case Image:
		return m, s.attach(&m, sender, p.Image.MediaID)
	}
	m.Text = cmp.Or(map[string]string{"text": p.Text.Content, "markdown": p.Markdown.Content, "markdown_v2": p.MarkdownV2.Content}[p.MsgType], p.Stream.Content)
	switch {
	case strings.HasPrefix(p.MsgType, "stream") && p.Stream.ID == "":
		return m, refuse(BadField, "a stream needs an id")
	case strings.TrimSpace(m.Text) == "":
		return m, refuse(BadField, "empty content")
	case len(m.Text) > limit:
		return m, refuse(BadField, "%s.content exceed max length %d", p.MsgType, limit)
	}
	return m, nil
}

// show puts a message that has passed every check in a chat.
func (s *Server) show(c *Chat, sender string, m Message) {
	if m.Kind == Card {
		s.tasks[sender+"/"+m.TaskID] = append(s.tasks[sender+"/"+m.TaskID], c)
	}
	m.At = time.Now()
	c.messages = append(c.messages, m)
}

type card struct {
	Type   string `json:"card_type"`
	TaskID string `json:"task_id"`
	Title  struct {
		Title string `json:"title"`
		Desc  string `json:"desc"`
	} `json:"main_title"`
	SubTitle string `json:"sub_title_text"`
	Rows     []struct {
		Name  string `json:"keyname"`
		Value string `json:"value"`
	} `json:"horizontal_content_list"`
	Buttons []Button `json:"button_list"`
	Action  struct {
		Type int    `json:"type"`
		URL  string `json:"url"`
	} `json:"card_action"`
}

var taskID = regexp.MustCompile(`^[0-9A-Za-z_@-]{1,128}$`)

func (c card) show(m *Message) *Refusal {
	lines := []string{c.Title.Title, c.Title.Desc, c.SubTitle}
	for _, row := range c.Rows {
		lines = append(lines, row.Name+" "+row.Value)
	}
	m.Text = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	m.TaskID, m.Buttons = c.TaskID, c.Buttons
	switch {
	case strings.TrimSpace(c.Title.Title) == "" || len(c.Rows) > 6:
		return refuse(BadField, "a card needs a main_title, and has at most 6 rows")
	case c.Type == "text_notice" && (c.Action.Type != 1 || c.Action.URL == ""):
		return refuse(BadCardAction, "card_action is missing or invalid")
	case c.Type == "text_notice":
		return nil
	case c.Type != "button_interaction" || !taskID.MatchString(c.TaskID):
		return refuse(BadField, "invalid card_type or task_id")
	case len(c.Buttons) < 1 || len(c.Buttons) > 6:
		return refuse(NoButtons, "invalid button size")
	}
	keys := map[string]bool{}
	for _, b := range c.Buttons {
		if b.Label == "" || b.Key == "" || len(b.Key) > 1024 || keys[b.Key] || b.Style < 0 || b.Style > 4 {
			return refuse(BadField, "invalid button %q", b.Label)
		}
		keys[b.Key] = true
	}
	return nil
}

type media struct {
	sender, name string
	kind         Kind
	data         []byte
	at           time.Time
}

func (s *Server) store(m media, res *result) *Refusal {
	limit := map[Kind]int{File: 20 << 20, Image: 10 << 20}[m.kind]
	switch {
	case len(m.data) == 0:
		return refuse(EmptyUpload, "empty media data")
	case len(m.data) <= 5 || len(m.data) > limit:
		return refuse(BadField, "invalid size or type: %d bytes of %q", len(m.data), m.kind)
	case m.name == "" || len(m.name) > 256:
		return refuse(BadField, "invalid file name")
	case m.kind == Image && !isPicture(m.data):
		return refuse(BadField, "an image must be PNG or JPEG")
	}
	m.at = s.now()
	*res = result{Type: string(m.kind), MediaID: s.newID("media"), CreatedAt: "1380000000"}
	s.media[res.MediaID] = m
	return nil
}

func isPicture(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg"}, http.DetectContentType(data))
}

func (s *Server) attach(m *Message, sender, id string) *Refusal {
	stored := s.media[id]
	if stored.sender != sender || stored.kind != m.Kind || s.now().Sub(stored.at) > 72*time.Hour {
		return refuse(BadMedia, "invalid media_id")
	}
	m.Name, m.Data = stored.name, stored.data
	return nil
}
