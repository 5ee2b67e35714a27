package wecom

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

const (
	tokenMargin = 5 * time.Minute
	// WeCom bans an address for an hour once it has sent a wrong secret too often.
	secretPause = 5 * time.Minute
	// duplicateSeconds is the longest period for which WeCom can drop duplicates of a message.
	duplicateSeconds = 4 * 3600
)

// app is a self-built app (自建应用), which sends direct messages to people.
type app struct {
	spec appSpec
	responder
	files   uploader
	members lazyMap[*chat.Window] // above a member's rate limit, WeCom drops messages and reports success

	mu         sync.Mutex
	token      string
	tokenErr   error
	tokenUntil time.Time
}

func newApp(spec appSpec, responder responder) *app {
	a := &app{spec: spec, responder: responder}
	a.files = newUploader(maxImage, a.upload)
	return a
}

// accessToken returns the cached token, or fetches a new one if that has expired or is the stale
// one. Concurrent callers share one fetch.
func (a *app) accessToken(ctx context.Context, stale string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.env.Clock.Now()
	if now.Before(a.tokenUntil) && (a.token != stale || a.tokenErr != nil) {
		return a.token, a.tokenErr
	}
	query := url.Values{"corpid": {a.spec.CorpID}, "corpsecret": {a.spec.Secret.reveal()}}
	got, err := apiGet(ctx, a.spec.APIURL+"/cgi-bin/gettoken?"+query.Encode())
	if err == nil {
		a.token, a.tokenErr = got.AccessToken, nil
		a.tokenUntil = now.Add(time.Duration(got.ExpiresIn)*time.Second - tokenMargin)
		return a.token, nil
	}
	err = fmt.Errorf("get the app's access token: %w", err)
	if isPermanent(err) {
		a.token, a.tokenErr = "", err
		a.tokenUntil = now.Add(secretPause)
	}
	return "", err
}

// call passes the URL of an API method to do. If WeCom has revoked the token early, it tries once
// more with a new token.
func (a *app) call(ctx context.Context, method string, do func(address string) error) (err error) {
	var token string
	for range 2 {
		if token, err = a.accessToken(ctx, token); err != nil {
			return err
		}
		err = do(a.spec.APIURL + "/cgi-bin/" + method + "?access_token=" + url.QueryEscape(token))
		if !refused(err, codeBadToken, codeTokenExpired) {
			break
		}
	}
	return err
}

type appMessage struct {
	To    string `json:"touser"`
	Agent int64  `json:"agentid"`
	payload
	DropDuplicates   int `json:"enable_duplicate_check,omitempty"`
	DuplicateSeconds int `json:"duplicate_check_interval,omitempty"`
}

// post sends a message, and asks WeCom to drop it if an earlier try has already arrived.
func (a *app) post(ctx context.Context, users []string, message payload) error {
	err := a.send(ctx, users, postShare, appMessage{payload: message, DropDuplicates: 1, DuplicateSeconds: duplicateSeconds})
	return ignoreDuplicate(err)
}

func (a *app) send(ctx context.Context, users []string, share int, m appMessage) error {
	for _, user := range users {
		if err := a.members.get(user, newWindow()).TakeShare(a.env.Clock.Now(), share); err != nil {
			return err
		}
	}
	m.To = strings.Join(users, "|")
	m.Agent = a.spec.AgentID
	return a.call(ctx, "message/send", func(address string) error {
		got, err := apiPost(ctx, address, m)
		if invalid, _ := got.InvalidUser.(string); err == nil && invalid+got.UnlicensedUser != "" {
			a.env.Log.Error("the app could not reach some people; check their `wecom` ids, and that the app is visible to them",
				"invalid", invalid, "unlicensed", got.UnlicensedUser)
		}
		return err
	})
}

func (a *app) upload(ctx context.Context, f file) (message payload, err error) {
	err = a.call(ctx, "media/upload", func(address string) (err error) {
		message, err = apiUpload(ctx, address+"&type="+f.kind, f)
		return err
	})
	return message, err
}

// closeCard disables the buttons of a tapped card, for everyone who received it.
func (a *app) closeCard(ctx context.Context, responseCode, label string) error {
	update := object{"atall": 1, "agentid": a.spec.AgentID, "response_code": responseCode, "button": object{"replace_name": label}}
	return a.call(ctx, "message/update_template_card", func(address string) error {
		_, err := apiPost(ctx, address, update)
		return err
	})
}
