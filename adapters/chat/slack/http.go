package slack

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
)

const (
	maxBody = 1 << 20
	maxSkew = 5 * time.Minute
)

// Routes implements chat.Listener. There are none without a signing secret, since
// anyone could sign with an empty one.
func (p *Platform) Routes(h chat.Handler) map[string]http.Handler {
	if p.spec.SigningSecret == "" {
		return nil
	}
	in := inbound{p, h}
	return map[string]http.Handler{
		"/slack/commands":     p.signed(in.serveCommand),
		"/slack/interactions": p.signed(in.serveInteraction),
		"/slack/events":       p.signed(in.serveEvent),
	}
}

// signed passes on the body of a request that Slack signed. It passes on nothing from the URL,
// which is not signed.
func (p *Platform) signed(next func(w http.ResponseWriter, r *http.Request, body []byte)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "Slack posts here", http.StatusMethodNotAllowed)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			http.Error(w, "the body is cut short, or over 1 MB", http.StatusRequestEntityTooLarge)
			return
		}
		err = verify(string(p.spec.SigningSecret), r.Header, body, time.Now())
		switch {
		case err == nil:
			next(w, r, body)
		case formOf(body).Get("ssl_check") == "1": // Slack's certificate check is not signed
		default:
			p.responder.Refuse(w, r, http.StatusUnauthorized, err)
		}
	})
}

// verify checks a request's signature. The library's verifier cannot be given a time.
func verify(secret string, header http.Header, body []byte, now time.Time) error {
	timestamp := header.Get("X-Slack-Request-Timestamp")
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + timestamp + ":"))
	mac.Write(body)
	if !hmac.Equal([]byte(header.Get("X-Slack-Signature")), []byte("v0="+hex.EncodeToString(mac.Sum(nil)))) {
		return errors.New("the signature is wrong; signing_secret must be the one under the app's Basic Information")
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > maxSkew {
		return errors.New("the timestamp is over 5 minutes off; this is a replay, or this machine's clock is wrong")
	}
	return nil
}

// formOf returns the fields that are well formed.
func formOf(body []byte) url.Values {
	form, _ := url.ParseQuery(string(body))
	return form
}

func (in inbound) serveCommand(w http.ResponseWriter, _ *http.Request, body []byte) {
	form := formOf(body)
	if form.Get("ssl_check") == "1" {
		return
	}
	cmd := slackgo.SlashCommand{
		ChannelID: form.Get("channel_id"), UserID: form.Get("user_id"), Text: form.Get("text"),
		ResponseURL: form.Get("response_url"), TriggerID: form.Get("trigger_id"),
	}
	if cmd.UserID == "" {
		http.Error(w, "this is not a slash command; check the app's request URLs", http.StatusBadRequest)
	} else if answer := in.command(cmd); answer != nil {
		writeJSON(w, answer)
	}
}

func (in inbound) serveInteraction(w http.ResponseWriter, _ *http.Request, body []byte) {
	if in.interaction([]byte(formOf(body).Get("payload"))) != nil {
		http.Error(w, "this is not an interaction; check the app's request URLs", http.StatusBadRequest)
	}
}

func (in inbound) serveEvent(w http.ResponseWriter, r *http.Request, body []byte) {
	var c callback
	retry, _ := strconv.Atoi(r.Header.Get("X-Slack-Retry-Num"))
	switch {
	case json.Unmarshal(body, &c) != nil:
		http.Error(w, "this is not an event; check the app's request URLs", http.StatusBadRequest)
	case c.Type == "url_verification":
		writeJSON(w, map[string]string{"challenge": c.Challenge})
	case !in.event(c, retry):
		http.Error(w, "not stored; deliver it again", http.StatusServiceUnavailable)
	}
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // Slack shows the person an error if no answer arrives
}
