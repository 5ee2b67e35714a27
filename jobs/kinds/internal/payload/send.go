package payload

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Client sends each request once.
type Client struct{ http *http.Client }

// NewClient returns a client that verifies servers with a TLS config, which may be nil.
func NewClient(trust *tls.Config) *Client {
	return &Client{&http.Client{
		// On a connection that it reuses, net/http may send a request again by itself.
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: trust,
			DialContext: (&net.Dialer{Timeout: 20 * time.Second}).DialContext, TLSHandshakeTimeout: 20 * time.Second,
		},
		// A redirect turns a POST into a GET, carries keys to another host, and
		// ends in "200" when it leads to a login page.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Send sends a request. Its error never contains the URL, and wraps jobs.ErrUnknownOutcome if the
// server may have received the request.
func (c *Client) Send(r *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	if r.Header.Get("User-Agent") == "" {
		r.Header.Set("User-Agent", "sluice")
	}
	response, err := c.http.Do(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	// Drop the local port, so that the same outage gives the same error each time.
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if err != nil && connected.Load() {
		return nil, &Unanswered{err}
	}
	return response, err
}

// Unanswered is the error of a request that may have reached its server.
type Unanswered struct{ Err error }

func (u *Unanswered) Error() string {
	return fmt.Sprintf("no answer (%v), so %v", u.Err, jobs.ErrUnknownOutcome)
}

func (u *Unanswered) Unwrap() []error { return []error{u.Err, jobs.ErrUnknownOutcome} }

// Status returns a response's code with its standard text. The server's own text is not trusted.
func Status(r *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", r.StatusCode, http.StatusText(r.StatusCode)))
}
