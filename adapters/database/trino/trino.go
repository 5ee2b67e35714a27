// Package trino is the engine for Trino.
package trino

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// New takes trino://user@host:8080/catalog/schema.
func New(s base.Settings) (*base.Engine, error) {
	config, err := driverConfig(s)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.IdleConnTimeout = base.IdleTimeout
	if transport.TLSClientConfig, err = config.TLSConfig(); err != nil {
		return nil, err
	}
	// The transport now has the TLS settings, and the driver refuses to be given both.
	config.SSLVerification = ""
	config.SSLCertPath, config.SSLCert = "", ""
	config.SSLClientCertPath, config.SSLClientCert = "", ""
	config.SSLClientKeyPath, config.SSLClientKey = "", ""
	config.HTTPClient = &http.Client{Transport: pollRecorder{transport}}
	connector, err := trino.NewConnector(config)
	attach := func(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
		l := &link{SQLLink: sqlLink, transport: transport}
		l.Convert = l.value
		l.Stop = l.cancel
		l.NoSnapshot = true
		return l, l.Conn.PingContext(ctx)
	}
	return &base.Engine{Dialect: dialect{standard}, Connector: connector, Attach: attach, Diagnose: diagnose}, err
}

// driverConfig reads trino://user@host:port/catalog/schema, with the parameters of the Go driver.
func driverConfig(s base.Settings) (*trino.Config, error) {
	u, err := s.URL()
	if err != nil {
		return nil, err
	}
	parameters := u.Query()
	s.Node.Conceal(parameters.Get("accessToken"))
	// Trino takes a password or token only over TLS.
	_, password := u.User.Password()
	hasSecret := password || parameters.Has("accessToken")
	scheme, port := "http", "8080"
	if base.IsTrue(base.TakeParameter(parameters, "ssl")) || hasSecret || s.Scheme == "trino+https" || u.Port() == "443" {
		scheme, port = "https", "443"
	}
	if u.Host, err = base.HostPort(u, port); err != nil {
		return nil, err
	}
	u.Scheme = scheme
	u.User = cmp.Or(u.User, url.User("sluice"))
	u.RawQuery = parameters.Encode()
	config, err := trino.ParseDSN(u.String())
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), u.String(), "the URL"))
	}
	if config.SSLCertPath != "" {
		config.SSLCertPath = s.Node.Path(config.SSLCertPath)
	}
	config.Source = "sluice"
	config.TimeZone = base.ZoneOrOffset(s.Zone)
	// By default the driver retries for minutes when the server is down.
	config.RequestRetryMaxAttempts = cmp.Or(config.RequestRetryMaxAttempts, new(4))
	return config, nil
}

type link struct {
	*base.SQLLink
	transport http.RoundTripper
	lastPoll  atomic.Pointer[http.Request]
}

type linkKey struct{}

// pollRecorder remembers the latest request with which each link polled its query. The driver
// cancels a query only if the context ends during a request. With this record, the link can cancel
// it at any time.
type pollRecorder struct{ http.RoundTripper }

func (t pollRecorder) RoundTrip(r *http.Request) (*http.Response, error) {
	if l, ok := r.Context().Value(linkKey{}).(*link); ok && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/v1/statement/") {
		l.lastPoll.Store(r.Clone(context.Background()))
	}
	return t.RoundTripper.RoundTrip(r)
}

func (l *link) cancel(ctx context.Context) {
	poll := l.lastPoll.Load()
	if poll == nil {
		return // a query does not start until its first poll
	}
	request := poll.Clone(ctx)
	request.Method = http.MethodDelete
	if response, err := l.transport.RoundTrip(request); err == nil {
		response.Body.Close()
	}
}

func (l *link) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	return simplifyError(l.SQLLink.Query(context.WithValue(ctx, linkKey{}, l), query, read))
}

func (l *link) Exec(ctx context.Context, statement string) (int64, error) {
	rows, err := l.SQLLink.Exec(context.WithValue(ctx, linkKey{}, l), statement)
	return rows, cmp.Or(simplifyError(err), ctx.Err())
}
