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
	// The longest that WeCom remembers a message in order to drop its repeats.
	repeatSeconds = 4 * 3600
)

// app is a self-built app, which talks to people one to one.
type app struct {
	spec    appSpec
	api     *api
	env     chat.Env
	desk    desk
	files   uploader
	members table[*chat.Window] // past a member's limit WeCom drops messages and reports success

	mu         sync.Mutex
	token      string
	tokenErr   error
	tokenUntil time.Time
}

func newApp(spec appSpec, api *api, desk desk, env chat.Env) *app {
	a := &app{spec: spec, api: api, env: env, desk: desk}
	a.files = newUploader(maxImage, a.upload)
	return a
}

// accessToken returns a token other than the stale one. Callers wait for one fetch together.
func (a *app) accessToken(ctx context.Context, stale string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.env.Clock.Now()
	if now.Before(a.tokenUntil) && (a.token != stale || a.tokenErr != nil) {
		return a.token, a.tokenErr
	}
	query := url.Values{"corpid": {a.spec.CorpID}, "corpsecret": {a.spec.Secret.reveal()}}
	got, err := a.api.get(ctx, a.spec.APIURL+"/cgi-bin/gettoken?"+query.Encode())
	if err == nil {
		a.token, a.tokenErr, a.tokenUntil = got.AccessToken, nil, now.Add(time.Duration(got.ExpiresIn)*time.Second-tokenMargin)
		return a.token, nil
	}
	err = fmt.Errorf("get the app's access token: %w", err)
	if isPermanent(err) {
		a.token, a.tokenErr, a.tokenUntil = "", err, now.Add(secretPause)
	}
	return "", err
}

// call gives do the address of a method, and once more with a new token if WeCom ended the old one early.
func (a *app) call(ctx context.Context, method string, do func(address string) error) (err error) {
	var token string
	for range 2 {
		if token, err = a.accessToken(ctx, token); err != nil {
			return err
		}
		if err = do(a.spec.APIURL + "/cgi-bin/" + method + "?access_token=" + url.QueryEscape(token)); !refused(err, codeBadToken, codeTokenExpired) {
			break
		}
	}
	return err
}

type appMessage struct {
	To    string `json:"touser"`
	Agent int64  `json:"agentid"`
	payload
	DropRepeats   int `json:"enable_duplicate_check,omitempty"`
	RepeatSeconds int `json:"duplicate_check_interval,omitempty"`
}

// post sends a message that WeCom drops if it has had the very same one.
func (a *app) post(ctx context.Context, users []string, message payload) error {
	err := a.send(ctx, users, postShare, appMessage{payload: message, DropRepeats: 1, RepeatSeconds: repeatSeconds})
	return unlessRepeat(err)
}

func (a *app) send(ctx context.Context, users []string, share int, m appMessage) error {
	for _, user := range users {
		if err := a.members.get(user, newWindow).TakeShare(a.env.Clock.Now(), share); err != nil {
			return err
		}
	}
	m.To, m.Agent = strings.Join(users, "|"), a.spec.AgentID
	return a.call(ctx, "message/send", func(address string) error {
		got, err := a.api.post(ctx, address, m)
		if invalid, _ := got.InvalidUser.(string); err == nil && invalid+got.UnlicensedUser != "" {
			a.env.Log.Error("the app could not reach some people; check their `wecom` ids, and that the app is visible to them",
				"invalid", invalid, "unlicensed", got.UnlicensedUser)
		}
		return err
	})
}

func (a *app) upload(ctx context.Context, f file) (message payload, err error) {
	err = a.call(ctx, "media/upload", func(address string) (err error) {
		message, err = a.api.upload(ctx, address+"&type="+f.kind, f)
		return err
	})
	return message, err
}

// closeCard greys the buttons of a tapped card, for everyone who was sent it.
func (a *app) closeCard(ctx context.Context, responseCode, label string) error {
	type button struct {
		Label string `json:"replace_name"`
	}
	return a.call(ctx, "message/update_template_card", func(address string) error {
		_, err := a.api.post(ctx, address, struct {
			All    int    `json:"atall"`
			Agent  int64  `json:"agentid"`
			Code   string `json:"response_code"`
			Button button `json:"button"`
		}{1, a.spec.AgentID, responseCode, button{label}})
		return err
	})
}
