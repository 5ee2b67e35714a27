package trigger

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/internal/payload"
)

const (
	// callTimeout is shorter than the time that a step gets to stop, because a request to start is
	// never cancelled.
	callTimeout = 25 * time.Second
	maxAnswer   = 32 << 20
)

// Endpoint is a scheduler's HTTP API. The scheduler adapters are built on it.
type Endpoint struct {
	User   *url.Userinfo // from the url; may be nil
	source string
	base   string
	client *payload.Client
}

// OpenEndpoint reads a source's `url` and `ca_file`, and its other keys into spec.
func OpenEndpoint(n configs.Node, env jobs.SourceEnv, spec any) Endpoint {
	var keys struct {
		URL    configs.Node `yaml:"url"`
		CAFile configs.Node `yaml:"ca_file"`
	}
	n.Decode(&keys, spec)
	e := Endpoint{source: env.Name, client: payload.NewClient(trust(keys.CAFile))}
	_, address, _ := strings.Cut(strings.TrimSpace(env.URL), "+")
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		keys.URL.Errorf("write the url as %s://host:port/path, with no password in it", env.Scheme)
		return e
	}
	password, _ := u.User.Password()
	n.Conceal(password)
	e.User = u.User
	e.base = u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/")
	return e
}

func trust(caFile configs.Node) *tls.Config {
	if !caFile.Exists() {
		return nil
	}
	roots := x509.NewCertPool()
	if pem, err := os.ReadFile(caFile.Path(caFile.Text())); err != nil {
		caFile.Errorf("cannot read `ca_file`: %v", err)
	} else if !roots.AppendCertsFromPEM(pem) {
		caFile.Errorf("`ca_file` holds no PEM certificate; convert it with `openssl x509 -inform der`")
	}
	return &tls.Config{RootCAs: roots}
}

// Call sends one request. It returns the response unless that is a redirect or a server error.
func (e Endpoint) Call(ctx context.Context, method, path string, header http.Header, body []byte) (status int, answer []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, method, e.base+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	r.Header = header
	r.Header.Set("Accept", "application/json")
	response, err := e.client.Send(r)
	if err != nil {
		return 0, nil, e.lost(method, err)
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil:
		return 0, nil, e.lost(method, &payload.Unanswered{Err: errors.New("it broke off")})
	case response.StatusCode >= http.StatusInternalServerError:
		return 0, nil, e.lost(method, &payload.Unanswered{Err: errors.New("HTTP " + payload.Status(response))})
	case response.StatusCode/100 == 3:
		return 0, nil, e.Down(fmt.Errorf("HTTP %s; the url must be the API's own, without a redirect or a login page before it", payload.Status(response)))
	}
	return response.StatusCode, answer, nil
}

// lost returns the error for a request without an answer. A GET changes nothing, so its outcome is
// not in doubt.
func (e Endpoint) lost(method string, err error) error {
	if unanswered, ok := errors.AsType[*payload.Unanswered](err); ok && method == http.MethodGet {
		err = unanswered.Err
	}
	return e.Down(err)
}

// Down marks an error as an outage of the whole source.
func (e Endpoint) Down(err error) error { return &jobs.Unreachable{Source: e.source, Err: err} }

// Garbled returns the error for a response that does not come from the expected API.
func (e Endpoint) Garbled(method string, status int, product string) error {
	err := fmt.Errorf("its answer (HTTP %d) is not that of %s's API; check the url's port and path", status, product)
	if status/100 == 2 {
		return e.lost(method, &payload.Unanswered{Err: err})
	}
	return e.Down(err)
}

// Close implements jobs.Source. No connection outlives its request.
func (Endpoint) Close() error { return nil }
