// Package oracle is the engine for Oracle Database.
package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type engine struct {
	dsn       string
	charsetID int // of the URL's `charset`, or 0
	zone      *time.Location
}

// New takes oracle://user@host:1521/service with the parameters of the Go
// driver, and JDBC's oracle:thin:@//host:1521/service and oracle:thin:@host:1521:SID.
func New(s base.Settings) (base.Engine, error) {
	sid := ""
	if thin, jdbc := strings.CutPrefix(s.Rest, "thin:"); jdbc && strings.Contains(thin, "@") {
		at := base.CredentialsEnd(thin)
		server, parameters, _ := strings.Cut(strings.TrimPrefix(thin[at+1:], "//"), "?")
		if parts := strings.Split(server, ":"); len(parts) == 3 {
			server, sid = parts[0]+":"+parts[1], parts[2]
		}
		s.Rest = "//" + strings.Replace(thin[:at+1], "/", ":", 1) + server + "?" + parameters
	}
	u, err := s.URL()
	if err != nil {
		return nil, err
	}
	if u.Host, err = base.HostPort(u, "1521"); err != nil {
		return nil, err
	}
	parameters := u.Query()
	if sid != "" {
		parameters.Set("SID", sid)
	}
	parameters.Set("PREFETCH_ROWS", cmp.Or(base.TakeParameter(parameters, "PREFETCH_ROWS"), "500"))
	u.RawQuery = parameters.Encode()
	config, err := goora.ParseConfig(u.String())
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), u.String(), "the URL") + "; write it as oracle://user@host:1521/service")
	}
	return &engine{u.String(), config.CharsetID, s.Zone}, nil
}

func (e *engine) Dialect() warehouse.Dialect      { return dialect{zone: e.zone} }
func (e *engine) Connector(bool) driver.Connector { return goora.NewConnector(e.dsn) }

// link needs no stop: the driver sends the protocol's break.
type link struct {
	base.SQLLink
	writable bool
	tx       driver.Tx // nil while the driver commits each statement
}

func (e *engine) Attach(ctx context.Context, conn *sql.Conn, writable bool) (base.Link, error) {
	l := &link{SQLLink: base.SQLLink{Conn: conn, ServerDialect: e.Dialect(), Zone: e.zone}, writable: writable}
	zone := cmp.Or(base.ZoneName(e.zone), time.Now().In(e.zone).Format("-07:00"))
	settings := "ALTER SESSION SET TIME_ZONE = " + warehouse.Enclose("'", zone, "'")
	if writable {
		_, err := conn.ExecContext(ctx, settings)
		return l, err
	}
	charset, err := e.charset(ctx, conn)
	if err != nil {
		return nil, err
	}
	l.ServerDialect = dialect{zone: e.zone, charset: charset}
	// A linguistic sort would put Q inside a regex's [a-z].
	if _, err := conn.ExecContext(ctx, settings+" NLS_COMP = BINARY NLS_SORT = BINARY"); err != nil {
		return nil, err
	}
	if err := l.begin(ctx); err != nil {
		return nil, err
	}
	_, err = conn.ExecContext(ctx, "SET TRANSACTION READ ONLY")
	return l, err
}

// begin tells the driver to stop committing each statement. The server needs no telling.
func (l *link) begin(ctx context.Context) error {
	return l.Conn.Raw(func(c any) (err error) {
		l.tx, err = c.(driver.ConnBeginTx).BeginTx(context.WithoutCancel(ctx), driver.TxOptions{})
		return err
	})
}

const beginReadWrite = "SET TRANSACTION READ WRITE"

func (*link) Transaction() (string, bool) { return beginReadWrite, false }

func (l *link) Exec(ctx context.Context, statement string) (int64, error) {
	words := l.ServerDialect.Syntax().Keywords(statement)
	if len(words) > 1 && words[0] == "set" && words[1] == "transaction" {
		if err := l.begin(ctx); err != nil {
			return 0, err
		}
	}
	rows, err := l.SQLLink.Exec(ctx, statement)
	if err == nil && l.tx != nil && len(words) == 1 && (words[0] == "commit" || words[0] == "rollback") {
		err = l.rollBack() // nothing is left to undo, and the driver commits each statement again
	}
	return rows, err
}

func (l *link) rollBack() error {
	tx := l.tx
	l.tx = nil
	return l.Conn.Raw(func(any) error { return tx.Rollback() })
}

func (l *link) End(context.Context) error {
	if l.tx == nil {
		return nil
	}
	if err := l.rollBack(); err != nil || !l.writable {
		return err
	}
	return base.ErrOpenTransaction
}
