package slack

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
)

// privateAnswer is an answer that only one person sees.
type privateAnswer struct {
	message     chat.Message
	user        string
	at          place
	responseURL string
	replace     bool // it replaces the message that was tapped
}

// MarshalJSON returns the body of an acknowledgement, or of a post to the response URL.
func (a *privateAnswer) MarshalJSON() ([]byte, error) {
	r := card(a.message, "")
	// This type always sends replace_original. Without that field, Slack would overwrite the public
	// card.
	body := slackgo.WebhookMessage{
		ResponseType: slackgo.ResponseTypeEphemeral, ReplaceOriginal: a.replace, ThreadTimestamp: a.at.thread, Text: r.text, Parse: "none",
	}
	if len(r.blocks) > 0 {
		body.Blocks = &slackgo.Blocks{BlockSet: r.blocks}
	}
	return json.Marshal(body)
}

// answerMessage answers a message in its conversation, in the background. If Slack delivered the
// message before, an earlier process may already have answered it.
func (p *Platform) answerMessage(req chat.Request, stored, deliveredBefore bool, at place, m chat.Message) {
	marker := markerOf(req.ID, deliveredBefore, strconv.FormatBool(stored))
	p.responder.Go(func(ctx context.Context) error {
		return p.responder.Once(req, stored, func() error {
			return p.responder.Retry(ctx, func() error {
				_, err := p.post(ctx, at, m, marker)
				marker.inDoubt = marker.inDoubt || mayHaveArrived(err)
				return err
			})
		})
	})
}

// answerPrivately answers one person in the background.
func (p *Platform) answerPrivately(a *privateAnswer) {
	p.responder.Go(func(ctx context.Context) error {
		return p.responder.Retry(ctx, func() error { return p.sendPrivate(ctx, a) })
	})
}

// sendPrivate tries the response URL first, because it works even where the bot is not a member.
// Then it tries the Web API.
func (p *Platform) sendPrivate(ctx context.Context, a *privateAnswer) error {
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

// respond posts to a response URL. The library's PostWebhook is not used, because it treats every
// 200 as success.
func (p *Platform) respond(ctx context.Context, a *privateAnswer) error {
	const doing = "answer by the response URL"
	if !p.isSlackURL(a.responseURL) {
		return chat.Permanent("%s: the URL does not belong to Slack", doing)
	}
	body, err := a.MarshalJSON()
	if err != nil {
		return err
	}
	res, answer, err := chat.PostHTTP(ctx, p.http, a.responseURL, http.Header{"Content-Type": {"application/json"}}, body) //nolint:bodyclose // PostHTTP closes it
	if err != nil {
		return classify(doing, err)
	}
	if res.StatusCode != http.StatusOK {
		return classify(doing, slackgo.StatusCodeError{Code: res.StatusCode, Status: res.Status})
	}
	var response slackgo.SlackResponse
	_ = json.Unmarshal(answer, &response) // the body may be a bare "ok", which is not JSON
	return classify(doing, response.Err())
}

func (p *Platform) isSlackURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return u.Scheme == "https" && strings.HasSuffix(u.Hostname(), ".slack.com") || u.Scheme == p.apiURL.Scheme && u.Host == p.apiURL.Host
}
