// Package clickhouse is the engine for ClickHouse.
package clickhouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// engine uses the HTTP interface, which returns every type as exact text and is the same on every
// release. The library clickhouse-go supports only recent servers, and does not kill a query that
// is cancelled over HTTP.
type engine struct {
	endpoint url.URL // without credentials or parameters, since errors print it
	user     *url.Userinfo
	settings url.Values
	client   *http.Client
	unmerged bool // the URL says final=0, so tables are read as they are stored
}

// New takes clickhouse://user@host:8123/database. Its parameters are ClickHouse settings.
func New(s base.Settings) (*base.Engine, error) {
	e, err := newEngine(s)
	return &base.Engine{
		Dialect:   dialect{Standard: standard, zone: s.Zone},
		Connector: noConnector{},
		Attach:    e.attach,
		Diagnose:  diagnose,
	}, err
}

func newEngine(s base.Settings) (*engine, error) {
	// JDBC writes clickhouse:https://host.
	for _, protocol := range []string{"http", "https"} {
		if rest, ok := strings.CutPrefix(s.Rest, protocol+":"); ok {
			s.Scheme, s.Rest = "clickhouse+"+protocol, rest
		}
	}
	u, err := s.URL()
	if err != nil {
		return nil, err
	}
	if u.Port() == "9000" || u.Port() == "9440" {
		return nil, fmt.Errorf("port %s is ClickHouse's native one; use its HTTP port, 8123, or 8443 with clickhouse+https://", u.Port())
	}
	e := &engine{endpoint: url.URL{Scheme: "http", Path: "/"}, user: u.User, settings: u.Query()}
	port := "8123"
	if base.IsTrue(base.TakeParameter(e.settings, "secure", "ssl")) || s.Scheme == "clickhouse+https" || u.Port() == "8443" || u.Port() == "443" {
		e.endpoint.Scheme, port = "https", "8443"
	}
	if database := strings.Trim(u.Path, "/"); database != "" {
		e.settings.Set("database", database)
	}
	// This is not sent as a setting, because old servers do not have it.
	if final := base.TakeParameter(e.settings, "final"); final != "" {
		e.unmerged = !base.IsTrue(final)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.IdleConnTimeout = 2 * time.Second // the server closes them after 3
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: base.IsTrue(base.TakeParameter(e.settings, "skip_verify"))}
	e.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	e.endpoint.Host, err = base.HostPort(u, port)
	return e, err
}

// noConnector takes the place of a driver, because HTTP requests need no connection of their own.
type noConnector struct{}

func (c noConnector) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (noConnector) Driver() driver.Driver                          { return nil }
func (noConnector) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (noConnector) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (noConnector) Close() error                                   { return nil }

func (e *engine) attach(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
	l := &link{SQLLink: sqlLink, engine: e, settings: url.Values{"default_format": {"TabSeparatedWithNamesAndTypes"}}, serverZone: time.UTC}
	maps.Copy(l.settings, e.settings)
	account, err := l.learnServer(ctx)
	if l.Writable {
		l.settings.Set("session_id", rand.Text())
		l.settings.Set("wait_end_of_query", "1") // so that the HTTP status shows whether the statement failed
	} else {
		l.prepareToRead(account)
	}
	return l, err
}

// link replaces the Query and Exec of SQLLink with HTTP requests.
type link struct {
	*base.SQLLink
	engine       *engine
	settings     url.Values
	serverZone   *time.Location
	joinsAsGiven bool         // the URL or the account has chosen join_use_nulls
	finals       *finalWriter // nil unless FINAL must be written into each query
}

// Share lets a fork use this link, so that it need not read the server's settings again.
func (l *link) Share(context.Context) base.AttachFunc {
	return func(_ context.Context, fork *base.SQLLink) (base.Link, error) {
		fork.Dialect = l.Dialect
		return l, nil
	}
}

func (e *engine) post(ctx context.Context, statement string, settings url.Values) (*http.Response, error) {
	endpoint := e.endpoint
	endpoint.RawQuery = settings.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), strings.NewReader(statement))
	if err != nil {
		return nil, err
	}
	if password, _ := e.user.Password(); e.user != nil {
		request.SetBasicAuth(cmp.Or(e.user.Username(), "default"), password)
	}
	response, err := e.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The request was lost on the way, so the statement itself is not at fault.
		return nil, fmt.Errorf("%w: %w", errNoAnswer, failure.Err)
	}
	if response.StatusCode != http.StatusOK || response.Header.Get("X-ClickHouse-Exception-Code") != "" {
		defer response.Body.Close()
		return nil, &serverError{response.StatusCode, exceptionText(response.Body)}
	}
	return response, nil
}

// run sends a statement, and kills it unless use reports that it read the answer to its end.
func (l *link) run(ctx context.Context, statement string, extra url.Values, use func(*http.Response) (ended bool, err error)) error {
	id, settings := "sluice-"+rand.Text(), maps.Clone(l.settings)
	maps.Copy(settings, extra)
	settings.Set("query_id", id)
	response, err := l.engine.post(ctx, statement, settings)
	_, ended := errors.AsType[*serverError](err)
	if err == nil {
		ended, err = use(response)
		response.Body.Close()
	}
	if !ended {
		ctx, cancel := base.CleanupContext(ctx)
		defer cancel()
		if response, err := l.engine.post(ctx, "KILL QUERY WHERE query_id = '"+id+"' ASYNC", nil); err == nil {
			response.Body.Close()
		}
	}
	return err
}

func (l *link) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	extra := url.Values{}
	if !l.joinsAsGiven {
		nulls, err := expectsNullsFromJoins(standard.Lexer.Outline(query))
		if err != nil {
			return err
		}
		if nulls {
			extra.Set("join_use_nulls", "1")
		}
	}
	if l.finals != nil {
		var err error
		if query, err = l.finals.add(ctx, query); err != nil {
			return err
		}
	}
	return l.stream(ctx, query, extra, read)
}

// verbatimQuerier sends the link's own queries, without the changes that Query makes to a user's.
type verbatimQuerier struct{ link *link }

func (v verbatimQuerier) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	return v.link.stream(ctx, query, nil, read)
}

func (l *link) stream(ctx context.Context, query string, extra url.Values, read func(warehouse.Rows) error) error {
	return l.run(ctx, query, extra, func(response *http.Response) (bool, error) {
		rows, err := newResultRows(response, l.serverZone, l.Zone)
		if err != nil {
			return false, err
		}
		err = read(rows)
		return rows.ended, cmp.Or(rows.err, err)
	})
}

func (l *link) Exec(ctx context.Context, statement string) (rows int64, err error) {
	err = l.run(ctx, statement, nil, func(response *http.Response) (bool, error) {
		rows = gjson.Get(response.Header.Get("X-ClickHouse-Summary"), "written_rows").Int() // not every statement has a count
		_, err := io.Copy(io.Discard, response.Body)
		return err == nil, err
	})
	return rows, err
}
