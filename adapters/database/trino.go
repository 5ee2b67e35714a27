package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

type trinoEngine struct {
	driver    driver.Connector
	transport http.RoundTripper
	zone      *time.Location
}

func newTrino(s settings) (engine, error) {
	config, err := trinoConfig(s)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.IdleConnTimeout = idleTimeout
	if transport.TLSClientConfig, err = config.TLSConfig(); err != nil {
		return nil, err
	}
	// The transport has them now, and the driver refuses to have both.
	config.SSLCertPath, config.SSLCert, config.SSLVerification = "", "", ""
	config.SSLClientCertPath, config.SSLClientCert, config.SSLClientKeyPath, config.SSLClientKey = "", "", "", ""
	config.HTTPClient = &http.Client{Transport: trinoTransport{transport}}
	connector, err := trino.NewConnector(config)
	return &trinoEngine{connector, transport, s.zone}, err
}

// trinoConfig reads trino://user@host:port/catalog/schema, with the parameters of the Go driver.
func trinoConfig(s settings) (*trino.Config, error) {
	u, err := s.url()
	if err != nil {
		return nil, err
	}
	parameters := u.Query()
	s.node.Conceal(parameters.Get("accessToken"))
	// Trino takes a password or token only over TLS.
	_, password := u.User.Password()
	scheme, port := "http", "8080"
	if isTrue(takeParameter(parameters, "ssl")) || password || parameters.Has("accessToken") || s.scheme == "trino+https" || u.Port() == "443" {
		scheme, port = "https", "443"
	}
	if u.Host, err = address(u, port); err != nil {
		return nil, err
	}
	u.Scheme, u.User, u.RawQuery = scheme, cmp.Or(u.User, url.User("sluice")), parameters.Encode()
	config, err := trino.ParseDSN(u.String())
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), u.String(), "the URL"))
	}
	if config.SSLCertPath != "" {
		config.SSLCertPath = s.node.Path(config.SSLCertPath)
	}
	config.Source = "sluice"
	config.TimeZone = cmp.Or(zoneName(s.zone), time.Now().In(s.zone).Format("-07:00"))
	// The driver would try a server that is down for minutes.
	config.RequestRetryMaxAttempts = cmp.Or(config.RequestRetryMaxAttempts, new(4))
	return config, nil
}

func (e *trinoEngine) dialect() warehouse.Dialect      { return trinoDialect{} }
func (e *trinoEngine) connector(bool) driver.Connector { return e.driver }

// trinoLosses are the errors of a cluster that lost a node, or is restarting.
var trinoLosses = []string{
	"SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "REMOTE_HOST_GONE", "REMOTE_TASK_ERROR", "REMOTE_TASK_MISMATCH",
	"TOO_MANY_REQUESTS_FAILED", "PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "NO_NODES_AVAILABLE",
}

func (*trinoEngine) dropped(err error) bool {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return slices.Contains(trinoLosses, failure.ErrorName)
	}
	// A coordinator that restarted no longer knows the query.
	failure, ok := errors.AsType[*trino.ErrQueryFailed](err)
	return ok && (failure.StatusCode == http.StatusNotFound || failure.StatusCode == http.StatusGone || failure.StatusCode >= http.StatusBadGateway)
}

func (e *trinoEngine) attach(ctx context.Context, conn *sql.Conn, _ bool) (link, error) {
	l := &trinoLink{plainLink: plainLink{conn: conn, words: e.dialect(), zone: e.zone, convert: e.value}, engine: e}
	l.stop = l.cancel
	return l, conn.PingContext(ctx)
}

type trinoLink struct {
	plainLink
	engine   *trinoEngine
	lastPoll atomic.Pointer[http.Request]
}

type trinoLinkKey struct{}

// trinoTransport notes each link's latest poll of its query. The driver cancels a
// query only if the context ends while it waits for an answer, and this is how we can always.
type trinoTransport struct{ http.RoundTripper }

func (t trinoTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if l, ok := r.Context().Value(trinoLinkKey{}).(*trinoLink); ok && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/v1/statement/") {
		l.lastPoll.Store(r.Clone(context.Background()))
	}
	return t.RoundTripper.RoundTrip(r)
}

func (l *trinoLink) cancel(ctx context.Context) {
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

func (l *trinoLink) query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	return trinoError(l.plainLink.query(context.WithValue(ctx, trinoLinkKey{}, l), query, read))
}

func (l *trinoLink) exec(ctx context.Context, statement string) (int64, error) {
	rows, err := l.plainLink.exec(context.WithValue(ctx, trinoLinkKey{}, l), statement)
	return rows, cmp.Or(trinoError(err), ctx.Err())
}

// trinoError drops the driver's "query failed (200 OK)" from the server's own words.
func trinoError(err error) error {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return failure
	}
	return err
}

func (l *trinoLink) share(context.Context) attacher {
	return func(ctx context.Context, conn *sql.Conn) (link, error) { return l.engine.attach(ctx, conn, false) }
}
