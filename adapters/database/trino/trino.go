// Package trino is the engine for Trino.
package trino

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type engine struct {
	driver    driver.Connector
	transport http.RoundTripper
	zone      *time.Location
}

func New(s base.Settings) (base.Engine, error) {
	config, err := driverConfig(s)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.IdleConnTimeout = base.IdleTimeout
	if transport.TLSClientConfig, err = config.TLSConfig(); err != nil {
		return nil, err
	}
	// The transport has them now, and the driver refuses to have both.
	config.SSLCertPath, config.SSLCert, config.SSLVerification = "", "", ""
	config.SSLClientCertPath, config.SSLClientCert, config.SSLClientKeyPath, config.SSLClientKey = "", "", "", ""
	config.HTTPClient = &http.Client{Transport: pollRecorder{transport}}
	connector, err := trino.NewConnector(config)
	return &engine{connector, transport, s.Zone}, err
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
	scheme, port := "http", "8080"
	if base.IsTrue(base.TakeParameter(parameters, "ssl")) || password || parameters.Has("accessToken") || s.Scheme == "trino+https" || u.Port() == "443" {
		scheme, port = "https", "443"
	}
	if u.Host, err = base.HostPort(u, port); err != nil {
		return nil, err
	}
	u.Scheme, u.User, u.RawQuery = scheme, cmp.Or(u.User, url.User("sluice")), parameters.Encode()
	config, err := trino.ParseDSN(u.String())
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), u.String(), "the URL"))
	}
	if config.SSLCertPath != "" {
		config.SSLCertPath = s.Node.Path(config.SSLCertPath)
	}
	config.Source = "sluice"
	config.TimeZone = cmp.Or(base.ZoneName(s.Zone), time.Now().In(s.Zone).Format("-07:00"))
	// The driver would try a server that is down for minutes.
	config.RequestRetryMaxAttempts = cmp.Or(config.RequestRetryMaxAttempts, new(4))
	return config, nil
}

func (e *engine) Dialect() warehouse.Dialect      { return dialect{} }
func (e *engine) Connector(bool) driver.Connector { return e.driver }

func (e *engine) Attach(ctx context.Context, conn *sql.Conn, _ bool) (base.Link, error) {
	l := &link{SQLLink: base.SQLLink{Conn: conn, ServerDialect: e.Dialect(), Zone: e.zone, Convert: e.value}, engine: e}
	l.Stop = l.cancel
	return l, conn.PingContext(ctx)
}

type link struct {
	base.SQLLink
	engine   *engine
	lastPoll atomic.Pointer[http.Request]
}

type linkKey struct{}

// pollRecorder notes each link's latest poll of its query. The driver cancels a
// query only if the context ends while it waits for an answer, and this is how we can always.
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
	if response, err := l.engine.transport.RoundTrip(request); err == nil {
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

func (l *link) Share(context.Context) base.AttachFunc {
	return func(ctx context.Context, conn *sql.Conn) (base.Link, error) { return l.engine.Attach(ctx, conn, false) }
}
