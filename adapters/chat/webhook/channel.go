package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// defaultWait is for a 429 that does not say how long to wait.
const defaultWait = time.Minute

type channel struct {
	*Platform
	spec
	address *url.URL
	header  http.Header
	body    *body
	to      chat.Recipients
	robot   robot
	secrets configs.Secrets
}

// Abilities implements chat.Channel.
func (c *channel) Abilities() chat.Abilities { return chat.Abilities{} }

// Parts implements chat.Channel.
func (c *channel) Parts(post chat.Post) []chat.Part {
	return []chat.Part{chat.NewPart("message", func(ctx context.Context) error {
		err := c.send(ctx, post)
		if errors.Is(err, errCensored) {
			err = c.send(ctx, titleOnly(post))
		}
		return err
	})}
}

var errCensored = errors.New("its words or links were refused")

// titleOnly removes the lines that may quote data, so that the robot accepts the post.
func titleOnly(post chat.Post) chat.Post {
	m := &post.Message
	m.Lead = []string{m.Language.Say("chat:text_refused")}
	*m = chat.Message{Language: m.Language, Tone: m.Tone, Title: m.Title, Lead: m.Lead, Mentions: m.Mentions, Buttons: m.Buttons}
	post.Key += " bare"
	return post
}

func (c *channel) send(ctx context.Context, post chat.Post) error {
	called := post
	if c.robot.exists() {
		called.Owners = post.Message.Mentions // a robot pings these numbers, and good news must wake nobody
	}
	phones, _ := c.to.For(called) // a robot needs no numbers, and a gateway that does will return an error
	body, err := c.body.render(c.fieldsOf(post, phones))
	if err != nil {
		return chat.Permanent("fill in the webhook's body: %w", err)
	}
	if len(c.robot.limits) > 0 {
		window, _ := c.windows.LoadOrStore(c.URL, chat.NewWindow(c.robot.limits...))
		if err := window.(*chat.Window).Take(c.clock.Now()); err != nil {
			return err
		}
	}
	address := *c.address
	if c.Secret != "" {
		address, body = c.robot.sign(strings.TrimSpace(string(c.Secret)), time.Now(), address, body)
	}
	res, answer, err := chat.PostHTTP(ctx, c.http, address.String(), c.header, body) //nolint:bodyclose // PostHTTP closes it
	if err != nil {
		return fmt.Errorf("call the webhook: %w", err)
	}
	return c.checkAnswer(res, answer)
}

// errorFields are the fields in which receivers report an error with HTTP 200.
type errorFields struct {
	ErrCode, Code, OK, Success json.RawMessage
}

func (c *channel) checkAnswer(res *http.Response, answer []byte) error {
	var v errorFields
	_ = json.Unmarshal(answer, &v) // an answer need not be JSON
	stated := v.ErrCode
	if c.robot.usesCode && stated == nil {
		stated = v.Code
	}
	code, _ := strconv.ParseInt(strings.Trim(string(stated), `"`), 10, 64)
	quoted := chat.Clip(chat.OneLine(c.secrets.Redact(string(answer))), 300)
	problem := fmt.Errorf("the webhook answered HTTP %d: %s", res.StatusCode, cmp.Or(quoted, http.StatusText(res.StatusCode)))
	switch failed := res.StatusCode/100 != 2; {
	case res.StatusCode == http.StatusTooManyRequests:
		return &chat.RetryAfter{Wait: retryAfter(res.Header.Get("Retry-After"))}
	case c.robot.wait(code, answer) > 0:
		return &chat.RetryAfter{Wait: c.robot.wait(code, answer)}
	case slices.Contains(c.robot.temporary, code):
		return problem
	case slices.Contains(c.robot.censored, code):
		return chat.Permanent("%w: %w", errCensored, problem)
	case res.StatusCode/100 == 3:
		return chat.Permanent("the webhook redirects (HTTP %d); put the final address in `url`", res.StatusCode)
	case failed && chat.PermanentStatus(res.StatusCode), c.robot.exists() && !failed && code != 0:
		return chat.Permanent("%w", problem)
	case failed:
		return problem
	case c.Success != "":
		if !strings.Contains(squeeze(string(answer)), squeeze(c.Success)) {
			return fmt.Errorf("%w, which lacks the text of `success`", problem)
		}
	case code != 0, string(v.OK) == "false", string(v.Success) == "false":
		return problem // the error may be temporary, and a retry does no harm
	case c.robot.exists() && len(answer) > 0 && !json.Valid(answer):
		return problem // probably a proxy's error page
	}
	return nil
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func retryAfter(header string) time.Duration {
	wait := defaultWait
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		wait = time.Until(at)
	}
	return min(max(wait, time.Second), time.Hour)
}

// Diagnose implements doctor.Diagnoser. Any request might count as a message, so it only connects.
func (c *channel) Diagnose(ctx context.Context) []doctor.Finding {
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: c.address}); proxy != nil {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(c.address.Hostname(), cmp.Or(c.address.Port(), c.address.Scheme)))
	if err == nil {
		conn.Close()
	}
	return doctor.Outcome(err, c.address.Host+" accepts connections; use --send to test a real message", "check the webhook's url")
}
