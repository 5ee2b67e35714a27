package fakewecom

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	appSender    = "app"
	appTextBytes = 2048
	tokenSeconds = 7200
)

func (s *Server) getToken(r *http.Request, _ []byte) call {
	return call{GetToken, func(res *result) *Refusal {
		if q := r.URL.Query(); q.Get("corpid") != CorpID || q.Get("corpsecret") != AppSecret {
			return refuse(BadSecret, "invalid credential")
		}
		res.AccessToken, res.ExpiresIn = s.newID("access-token-"), tokenSeconds
		s.tokens[res.AccessToken] = s.now().Add(tokenSeconds * time.Second)
		return nil
	}}
}

// authorized lets a call through if it has a live access token.
func (s *Server) authorized(r *http.Request, c call) call {
	return call{c.kind, func(res *result) *Refusal {
		switch expires, ok := s.tokens[r.URL.Query().Get("access_token")]; {
		case !ok:
			return refuse(BadToken, "invalid access_token")
		case !s.now().Before(expires):
			return refuse(TokenExpired, "access_token expired")
		}
		return c.do(res)
	}}
}

func (s *Server) appUpload(r *http.Request, body []byte) call {
	return s.authorized(r, call{Upload, func(res *result) *Refusal { return s.storeForm(r, body, appSender, res) }})
}

func (s *Server) appSend(r *http.Request, body []byte) call {
	return s.authorized(r, withPayload(body, func(p payload, res *result) *Refusal {
		chats := s.recipients(p.ToUser, res)
		switch {
		case p.AgentID != AgentID || p.RepeatSeconds > 4*3600:
			return refuse(BadField, "invalid agentid or duplicate_check_interval")
		case strings.Count(p.ToUser, "|") >= 1000:
			return refuse(BadField, "touser names over 1000 people")
		case len(chats) == 0:
			return refuse(NoRecipient, "user & party & tag all invalid")
		case p.CheckRepeats == 1 && s.now().Before(s.repeats[string(body)]):
			return nil
		}
		// WeCom cuts a long text silently; refusing it lets a test see the loss.
		m, refusal := s.read(p, App, appSender, accepts{"text": appTextBytes, "markdown": appTextBytes, "template_card": 0, "file": 0, "image": 0})
		if refusal != nil {
			return refusal
		}
		if m.posted = p.CheckRepeats == 1; m.posted {
			s.repeats[string(body)] = s.now().Add(time.Duration(cmp.Or(p.RepeatSeconds, 1800)) * time.Second)
		}
		for _, c := range chats {
			if c.sent.admit(s.now(), 30, 1000) {
				s.show(c, appSender, m)
			} else {
				s.refusals = append(s.refusals, Refusal{Via: App, Kind: m.Kind, Reason: "over a member's limit: dropped, with errcode 0"})
			}
		}
		return nil
	}))
}

func (s *Server) recipients(toUser string, res *result) (chats []*Chat) {
	var invalid []string
	for user := range strings.SplitSeq(toUser, "|") {
		if c := s.chats[chatKey(appChat, user)]; c == nil {
			invalid = append(invalid, strings.ToLower(user))
		} else if !slices.Contains(chats, c) {
			chats = append(chats, c)
		}
	}
	res.InvalidUser = strings.Join(invalid, "|")
	return chats
}

func (s *Server) appUpdate(r *http.Request, body []byte) call {
	return s.authorized(r, withPayload(body, func(p payload, _ *result) *Refusal {
		a := s.actions[p.ResponseCode]
		switch {
		case a == nil || a.chat.kind != appChat || !a.tapped() || a.updated || s.now().Sub(a.at) > 72*time.Hour:
			return refuse(BadField, "invalid, used or expired response_code")
		case p.AgentID != AgentID || p.Button.ReplaceName == "" || p.AtAll != 1 && len(p.UserIDs) == 0:
			return refuse(BadField, "an update needs the agentid, a replace_name and whom it is for")
		}
		a.updated = true
		for _, c := range s.tasks[appSender+"/"+a.taskID] {
			if p.AtAll == 1 || slices.ContainsFunc(p.UserIDs, func(id string) bool { return strings.EqualFold(id, c.ID) }) {
				s.show(c, appSender, Message{Via: App, Kind: Update, Text: p.Button.ReplaceName, TaskID: a.taskID, Raw: p.raw})
			}
		}
		return nil
	}))
}
