package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
)

// private is an answer for one person's eyes.
type private struct {
	message     chat.Message
	user        string
	at          place
	responseURL string
	replace     bool // takes the place of the message that was tapped
}

// MarshalJSON gives the body of an acknowledgement, and of a post to the response URL.
func (a *private) MarshalJSON() ([]byte, error) {
	r := card(a.message, "")
	// The type always sends replace_original; left out, it would overwrite the public card.
	body := slackgo.WebhookMessage{
		ResponseType: slackgo.ResponseTypeEphemeral, ReplaceOriginal: a.replace, ThreadTimestamp: a.at.thread, Text: r.text, Parse: "none",
	}
	if len(r.blocks) > 0 {
		body.Blocks = &slackgo.Blocks{BlockSet: r.blocks}
	}
	return json.Marshal(body)
}

// say answers a message in its conversation, in the background. If the message was delivered
// before, a process that has since ended may have answered it.
func (p *Platform) say(req chat.Request, stored, deliveredBefore bool, at place, m chat.Message) {
	k := markOf(req.ID, deliveredBefore, strconv.FormatBool(stored))
	p.responder.Go(func(ctx context.Context) error {
		return p.responder.Once(req, stored, func() error {
			return p.responder.Retry(ctx, func() error {
				_, err := p.post(ctx, at, m, k)
				k.inDoubt = k.inDoubt || unsure(err)
				return err
			})
		})
	})
}

// whisper answers one person in the background.
func (p *Platform) whisper(a *private) {
	p.responder.Go(func(ctx context.Context) error {
		return p.responder.Retry(ctx, func() error { return p.tell(ctx, a) })
	})
}

// tell tries the response URL, which works even where the bot is no member, and then the Web API.
func (p *Platform) tell(ctx context.Context, a *private) error {
	first := p.respond(ctx, a)
	if first == nil {
		return nil
	}
	_, err := p.send(ctx, a.at.conversation, a.message, "", slackgo.MsgOptionPostEphemeral(a.user), inThread(a.at.thread))
	if err != nil && !errors.Is(first, chat.ErrPermanent) {
		return first
	}
	return classify("answer "+a.user, err)
}

// respond posts to a response URL. The library's PostWebhook takes any 200 for success.
func (p *Platform) respond(ctx context.Context, a *private) error {
	const doing = "answer by the response URL"
	if !p.isSlacks(a.responseURL) {
		return chat.Permanent("%s: it is not Slack's", doing)
	}
	body, err := a.MarshalJSON()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.responseURL, bytes.NewReader(body))
	if err != nil {
		return classify(doing, err)
	}
	req.Header.Set("Content-Type", "application/json")
	res, err := p.http.Do(req)
	if err != nil {
		return classify(doing, err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return classify(doing, slackgo.StatusCodeError{Code: res.StatusCode, Status: res.Status})
	}
	var said slackgo.SlackResponse
	_ = json.NewDecoder(io.LimitReader(res.Body, maxBody)).Decode(&said) // a bare "ok" is no JSON
	return classify(doing, said.Err())
}

func (p *Platform) isSlacks(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return u.Scheme == "https" && strings.HasSuffix(u.Hostname(), ".slack.com") || u.Scheme == p.apiURL.Scheme && u.Host == p.apiURL.Host
}
