package wecom

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"time"

	"github.com/silenceper/wechat/v2/util"

	"github.com/sluicebot/sluice/bot/chat"
)

// This file calls WeCom's HTTP API through the util package of silenceper/wechat. As of v2.1.10,
// the library's higher-level packages do not fit. Its message, material and robot packages take no
// context, so a call could be neither timed out nor cancelled, and their host can be changed only
// for the whole process. Its token cache reports WeCom's error code only as text, and keeps sending
// a wrong secret, for which WeCom bans the caller's address.

const (
	callTimeout      = 20 * time.Second
	uploadTimeout    = 3 * time.Minute
	maxResponseBytes = 1 << 20
)

// The library sends every request through this variable. No other package of ours uses it.
func init() { util.DefaultHTTPClient = &http.Client{Transport: transport{}} }

// transport turns every status but 200 into an error before the library sees it. The library's
// own error would print the URL, which holds a secret, and would not say whether to retry. This
// also keeps the client from following a redirect, which would carry the secret elsewhere.
type transport struct{}

// RoundTrip implements http.RoundTripper.
func (transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", req.URL.Host, err)
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, statusError(req.URL.Host, resp.StatusCode)
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponseBytes)
	return resp, nil
}

// statusError classifies an HTTP status. WeCom itself always answers 200, so any other status
// comes from a gateway or a wrong address.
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

// apiResponse has the fields that we read from any of the API's responses.
type apiResponse struct {
	status
	AccessToken    string `json:"access_token"`
	ExpiresIn      int    `json:"expires_in"`
	MediaID        string `json:"media_id"`
	InvalidUser    any    `json:"invaliduser"` // a string in one API method and a list in another
	UnlicensedUser string `json:"unlicenseduser"`
}

func apiGet(ctx context.Context, address string) (apiResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return decodeResponse(util.HTTPGetContext(ctx, address))
}

func apiPost(ctx context.Context, address string, body any) (apiResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return decodeResponse(util.PostJSONContext(ctx, address, body))
}

// apiUpload uploads a file and returns the message that shows it. It builds the form itself,
// because util.PostFileByStream takes no context and leaves out the filelength that WeCom needs.
func apiUpload(ctx context.Context, address string, f file) (payload, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// WeCom wants the name in raw UTF-8, not encoded as filename*.
	field, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {fmt.Sprintf(`form-data; name="media"; filename="%s"; filelength=%d`, f.name, len(f.data))},
		"Content-Type":        {"application/octet-stream"},
	})
	_, _ = field.Write(f.data) // writing to a Buffer cannot fail
	_ = form.Close()

	ctx, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	header := map[string]string{"Content-Type": form.FormDataContentType()}
	resp, err := decodeResponse(util.HTTPPostContext(ctx, address, body.Bytes(), header))
	if err != nil {
		return payload{}, fmt.Errorf("upload %s: %w", f.name, err)
	}
	return mediaPayload(f.kind, resp.MediaID), nil
}

// decodeResponse reads the result of a call. It does not use util.DecodeWithError, which would
// take a proxy's JSON without an errcode for a success.
func decodeResponse(body []byte, err error) (apiResponse, error) {
	var resp apiResponse
	if invalid, ok := errors.AsType[*url.Error](err); ok && invalid.Op == "parse" {
		return resp, chat.Permanent("%v", invalid.Err)
	}
	if err != nil {
		return resp, chat.WithoutURL(err)
	}
	if err := json.Unmarshal(body, &resp); err != nil {
		return resp, fmt.Errorf("read WeCom's answer: %w; check the address and any proxy", err)
	}
	return resp, resp.err()
}
