package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Permanent is fmt.Errorf for a failure that a retry cannot fix. The error matches ErrPermanent,
// and its text has no prefix.
func Permanent(format string, args ...any) error { return permanent{fmt.Errorf(format, args...)} }

type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, ErrPermanent} }

// WithoutURL returns the cause of a failed HTTP call. The original error would print the URL, with
// any secret in it.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// NewHTTPClient returns a client for calls that have their own deadline. It follows no redirects,
// which could send a token elsewhere or turn a POST into an empty GET.
func NewHTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// PostHTTP makes one POST request, and returns the response with the start of its body. Its error
// does not contain the address.
func PostHTTP(ctx context.Context, client *http.Client, address string, header http.Header, body []byte) (*http.Response, []byte, error) {
	const timeout, maxAnswer = 20 * time.Second, 64 << 10
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, nil, Permanent("%w", WithoutURL(err))
	}
	req.Header = header.Clone()
	req.Host = header.Get("Host")
	res, err := client.Do(req)
	if err != nil {
		return nil, nil, WithoutURL(err)
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(res.Body, maxAnswer))
	return res, answer, err
}

// PermanentStatus reports whether a failed HTTP status means that the request itself is wrong.
func PermanentStatus(status int) bool {
	return status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// ParseURL reads an address, and reports whether it is a whole http or https one.
func ParseURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Marshal returns JSON that leaves <, > and & unescaped, as the platforms' own examples and clients do.
func Marshal(v any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(data.Bytes()), err
}
