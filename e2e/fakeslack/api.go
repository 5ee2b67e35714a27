package fakeslack

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The limits of a message's own text, in characters.
const (
	maxPostText   = 40_000 // the rest is cut off
	maxUpdateText = 4000
)

var channelID = regexp.MustCompile(`^[CGDZ][A-Z0-9]{8,}$`)

type method struct {
	scope  string
	rate   rate
	handle func(*Server, url.Values) result
}

// Slack allows about one post a second in a channel and does not publish its burst.
var methods = map[string]method{
	"auth.test":                    {"", rate{100, time.Minute}, (*Server).authTest},
	"apps.connections.open":        {"", rate{100, time.Minute}, (*Server).openConnection},
	"chat.postMessage":             {"chat:write", rate{25, 20 * time.Second}, (*Server).postMessage},
	"chat.postEphemeral":           {"chat:write", rate{100, time.Minute}, (*Server).postEphemeral},
	"chat.update":                  {"chat:write", rate{50, time.Minute}, (*Server).updateMessage},
	"conversations.open":           {"im:write", rate{50, time.Minute}, (*Server).openConversation},
	"conversations.history":        {"channels:history", rate{50, time.Minute}, (*Server).history},
	"conversations.replies":        {"channels:history", rate{50, time.Minute}, (*Server).history},
	"files.getUploadURLExternal":   {"files:write", rate{100, time.Minute}, (*Server).startUpload},
	"files.completeUploadExternal": {"files:write", rate{100, time.Minute}, (*Server).completeUpload},
}

// Scopes lists the bot scopes that the fake's methods ask for.
func Scopes() []string {
	scopes := []string{historyScope("D"), historyScope("G")}
	for _, m := range methods {
		if m.scope != "" && !slices.Contains(scopes, m.scope) {
			scopes = append(scopes, m.scope)
		}
	}
	return scopes
}

func (s *Server) call(r *http.Request) result {
	name := r.PathValue("method")
	m, known := methods[name]
	if !known {
		return refuse("unknown_method")
	}
	if err := r.ParseForm(); err != nil {
		return refuse("invalid_form_data")
	}
	form, want, bucket := r.PostForm, BotToken, name
	switch name {
	case "apps.connections.open":
		want = AppToken
		form.Del("token") // it is taken from the header alone
	case "chat.postMessage":
		bucket += conversation(form.Get("channel"))
	case "conversations.history", "conversations.replies":
		m.scope = historyScope(form.Get("channel"))
	}
	switch token := cmp.Or(bearer(r), form.Get("token")); {
	case token == "":
		return refuse("not_authed")
	case token != want:
		return refuse("invalid_auth")
	case slices.Contains(s.revoked, m.scope):
		res := refuse("missing_scope")
		res.json["needed"] = m.scope
		return res
	}
	if res, admitted := s.admit(bucket, m.rate, s.now()); !admitted {
		return res
	}
	if channel := cmp.Or(form.Get("channel"), form.Get("channel_id")); s.refused[channel] != "" {
		return refuse(s.refused[channel])
	}
	return m.handle(s, form)
}

// historyScope goes by the kind of conversation.
func historyScope(channel string) string {
	switch {
	case strings.HasPrefix(channel, "D"):
		return "im:history"
	case strings.HasPrefix(channel, "G"):
		return "groups:history"
	default:
		return "channels:history"
	}
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (s *Server) authTest(url.Values) result {
	return ok(answer{"team": "Fake", "team_id": teamID, "user": "sluice", "user_id": BotUser, "bot_id": botID})
}

func (s *Server) openConversation(form url.Values) result {
	if user := form.Get("users"); conversation(user) != user {
		return ok(answer{"channel": answer{"id": conversation(user)}})
	}
	return refuse("user_not_found")
}

func contentOf(form url.Values) content {
	return content{
		Text: form.Get("text"), Blocks: json.RawMessage(form.Get("blocks")), Parse: form.Get("parse"),
		LinkNames: slices.Contains([]string{"1", "true"}, form.Get("link_names")),
	}
}

func (s *Server) postMessage(form url.Values) result {
	return s.post(conversation(form.Get("channel")), form, "", "ts")
}

func (s *Server) postEphemeral(form url.Values) result {
	if form.Get("user") == "" {
		return refuse("user_not_in_channel")
	}
	return s.post(form.Get("channel"), form, form.Get("user"), "message_ts")
}

func (s *Server) post(channel string, form url.Values, to, tsKey string) result {
	if !channelID.MatchString(channel) {
		return refuse("channel_not_found")
	}
	c := contentOf(form)
	if text := []rune(c.Text); len(text) > maxPostText {
		c.Text = string(text[:maxPostText])
	}
	m, problem := c.render()
	if problem != nil {
		return *problem
	}
	if !s.isParent(channel, form.Get("thread_ts")) {
		return refuse("thread_not_found")
	}
	m.Channel, m.Thread, m.To = channel, form.Get("thread_ts"), to
	return ok(answer{"channel": channel, tsKey: s.add(m).TS})
}

func (s *Server) add(m Message) *Message {
	m.TS, m.At = s.nextTS(), time.Now()
	s.messages = append(s.messages, &m)
	return &m
}

func (s *Server) find(channel, ts string) *Message {
	for _, m := range slices.Backward(s.messages) {
		if m.Channel == channel && m.TS == ts {
			return m
		}
	}
	return nil
}

// isParent reports whether a thread_ts is absent, or may have a thread under it.
func (s *Server) isParent(channel, ts string) bool {
	if ts == "" || s.typed[ts] {
		return true
	}
	m := s.find(channel, ts)
	return m != nil && m.Thread == "" && m.To == ""
}

func (s *Server) updateMessage(form url.Values) result {
	c := contentOf(form)
	c.Parse = cmp.Or(c.Parse, "client") // unlike posting
	if !channelID.MatchString(form.Get("channel")) {
		return refuse("channel_not_found")
	}
	old := s.find(form.Get("channel"), form.Get("ts"))
	switch {
	case s.typed[form.Get("ts")]:
		return refuse("cant_update_message")
	case old == nil || old.To != "":
		return refuse("message_not_found")
	case utf8.RuneCountInString(c.Text) > maxUpdateText:
		return refuse("msg_too_long")
	case !form.Has("blocks"):
		c.Blocks = old.Blocks // they stay unless they are cleared
	}
	m, problem := c.render()
	if problem != nil {
		return *problem
	}
	old.replace(m)
	return ok(answer{"channel": old.Channel, "ts": old.TS, "text": c.Text})
}

// history serves a channel newest first or, given a ts, that thread oldest first.
func (s *Server) history(form url.Values) result {
	channel, thread := form.Get("channel"), form.Get("ts")
	if !channelID.MatchString(channel) {
		return refuse("channel_not_found")
	}
	if !s.isParent(channel, thread) {
		return refuse("thread_not_found")
	}
	listed := []answer{}
	for _, m := range s.messages {
		if m.Channel != channel || m.To != "" || m.Thread != thread && m.TS != thread {
			continue
		}
		entry := answer{"type": "message", "ts": m.TS, "user": BotUser, "bot_id": botID, "text": m.Notification}
		if len(m.Blocks) > 0 {
			entry["blocks"] = m.Blocks
		}
		if m.File != nil {
			entry["files"] = []answer{{"id": m.File.id, "name": m.File.Name, "title": m.File.Title, "size": len(m.File.Data)}}
		}
		listed = append(listed, entry)
	}
	if thread == "" {
		slices.Reverse(listed)
	}
	limit, _ := strconv.Atoi(form.Get("limit"))
	limit = min(cmp.Or(limit, 100), 999)
	return ok(answer{"messages": listed[:min(limit, len(listed))], "has_more": len(listed) > limit})
}
