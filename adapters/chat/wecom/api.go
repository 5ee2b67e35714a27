package wecom

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

const (
	callTimeout    = 20 * time.Second
	uploadTimeout  = 3 * time.Minute
	maxAnswerBytes = 1 << 20
)

// api calls WeCom over HTTP. The work packages of silenceper/wechat cannot, as of v2.1.10:
//   - message, material and robot take no context and have no timeout, so a silent server
//     would hold a channel for ever;
//   - they and credential call qyapi.weixin.qq.com through a global client, which only a global
//     hook redirects: api_url could not change at a reload, nor a webhook have its own host;
//   - their errors print the URL, and with it the secret, the token or the webhook's key;
//   - robot takes a refusal for success and cannot upload, and credential keeps a token that
//     WeCom has ended early;
//   - their request types have no cards, and importing them links Redis and memcache clients.
type api struct{ client *http.Client }

// answer is what we read from any of WeCom's answers.
type answer struct {
	status
	AccessToken    string `json:"access_token"`
	ExpiresIn      int    `json:"expires_in"`
	MediaID        string `json:"media_id"`
	InvalidUser    any    `json:"invaliduser"` // a text in one method, a list in another
	UnlicensedUser string `json:"unlicenseduser"`
}

func (a *api) get(ctx context.Context, address string) (answer, error) {
	return a.do(ctx, callTimeout, http.MethodGet, address, "", nil)
}

func (a *api) post(ctx context.Context, address string, body any) (answer, error) {
	data, err := marshal(body)
	if err != nil {
		return answer{}, err
	}
	return a.do(ctx, callTimeout, http.MethodPost, address, "application/json", data)
}

// upload returns the message that shows the file.
func (a *api) upload(ctx context.Context, address string, f file) (payload, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// WeCom wants the length here, and the name in raw UTF-8 rather than as filename*.
	field, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {fmt.Sprintf(`form-data; name="media"; filename="%s"; filelength=%d`, f.name, len(f.data))},
		"Content-Type":        {"application/octet-stream"},
	})
	_, _ = field.Write(f.data) // a Buffer takes everything
	_ = form.Close()
	got, err := a.do(ctx, uploadTimeout, http.MethodPost, address, form.FormDataContentType(), body.Bytes())
	if err != nil {
		return payload{}, fmt.Errorf("upload %s: %w", f.name, err)
	}
	return mediaPayload(f.kind, got.MediaID), nil
}

func (a *api) do(ctx context.Context, timeout time.Duration, method, address, contentType string, body []byte) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return answer{}, chat.Permanent("%v", chat.WithoutURL(err))
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	resp, err := a.client.Do(req)
	if err != nil {
		return answer{}, fmt.Errorf("no answer from %s: %w", req.URL.Host, chat.WithoutURL(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return answer{}, statusError(req.URL.Host, resp.StatusCode)
	}
	var got answer
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxAnswerBytes)).Decode(&got); err != nil {
		return answer{}, fmt.Errorf("read the answer from %s: %w", req.URL.Host, err)
	}
	return got, got.err()
}

// statusError is for a status that WeCom's own API never gives: a gateway's, or a wrong address's.
func statusError(host string, code int) error {
	switch {
	case code == http.StatusTooManyRequests:
		return &chat.RetryAfter{Wait: time.Minute}
	case !chat.PermanentStatus(code):
		return fmt.Errorf("%s answered HTTP %d", host, code)
	default:
		return chat.Permanent("%s answered HTTP %d; check the address and any proxy", host, code)
	}
}

// marshal leaves <, > and & as they are, like WeCom's own examples and clients.
func marshal(v any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(data.Bytes()), err
}
