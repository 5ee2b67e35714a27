package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

type oracle struct {
	dsn       string
	charsetID int // of the URL's `charset`, or 0
	zone      *time.Location
}

// newOracle takes oracle://user@host:1521/service with the parameters of the Go
// driver, and JDBC's oracle:thin:@//host:1521/service and oracle:thin:@host:1521:SID.
func newOracle(s settings) (engine, error) {
	sid := ""
	if thin, jdbc := strings.CutPrefix(s.rest, "thin:"); jdbc && strings.Contains(thin, "@") {
		at := credentialsEnd(thin)
		server, parameters, _ := strings.Cut(strings.TrimPrefix(thin[at+1:], "//"), "?")
		if parts := strings.Split(server, ":"); len(parts) == 3 {
			server, sid = parts[0]+":"+parts[1], parts[2]
		}
		s.rest = "//" + strings.Replace(thin[:at+1], "/", ":", 1) + server + "?" + parameters
	}
	u, err := s.url()
	if err != nil {
		return nil, err
	}
	if u.Host, err = address(u, "1521"); err != nil {
		return nil, err
	}
	parameters := u.Query()
	if sid != "" {
		parameters.Set("SID", sid)
	}
	parameters.Set("PREFETCH_ROWS", cmp.Or(takeParameter(parameters, "PREFETCH_ROWS"), "500"))
	u.RawQuery = parameters.Encode()
	config, err := goora.ParseConfig(u.String())
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), u.String(), "the URL") + "; write it as oracle://user@host:1521/service")
	}
	return &oracle{u.String(), config.CharsetID, s.zone}, nil
}

func (e *oracle) dialect() warehouse.Dialect      { return oracleDialect{zone: e.zone} }
func (e *oracle) connector(bool) driver.Connector { return goora.NewConnector(e.dsn) }

func (*oracle) dropped(err error) bool {
	failure, ok := errors.AsType[*network.OracleError](err)
	// 1466 and 8103: the table was altered or truncated since the snapshot.
	return ok && (failure.Bad() || failure.ErrCode == 1466 || failure.ErrCode == 8103) || errors.Is(err, network.ErrConnReset)
}

// oracleLink needs no stop: the driver sends the protocol's break.
type oracleLink struct {
	plainLink
	writable bool
	tx       driver.Tx // nil while the driver commits each statement
}

func (e *oracle) attach(ctx context.Context, conn *sql.Conn, writable bool) (link, error) {
	l := &oracleLink{plainLink: plainLink{conn: conn, words: e.dialect(), zone: e.zone}, writable: writable}
	zone := cmp.Or(zoneName(e.zone), time.Now().In(e.zone).Format("-07:00"))
	settings := "ALTER SESSION SET TIME_ZONE = " + warehouse.Enclose("'", zone, "'")
	if writable {
		_, err := conn.ExecContext(ctx, settings)
		return l, err
	}
	charset, err := e.charset(ctx, conn)
	if err != nil {
		return nil, err
	}
	l.words = oracleDialect{zone: e.zone, charset: charset}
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
func (l *oracleLink) begin(ctx context.Context) error {
	return l.conn.Raw(func(c any) (err error) {
		l.tx, err = c.(driver.ConnBeginTx).BeginTx(context.WithoutCancel(ctx), driver.TxOptions{})
		return err
	})
}

const oracleBegin = "SET TRANSACTION READ WRITE"

func (*oracleLink) transaction() (string, bool) { return oracleBegin, false }

func (l *oracleLink) exec(ctx context.Context, statement string) (int64, error) {
	words := l.words.Syntax().Keywords(statement)
	if len(words) > 1 && words[0] == "set" && words[1] == "transaction" {
		if err := l.begin(ctx); err != nil {
			return 0, err
		}
	}
	rows, err := l.plainLink.exec(ctx, statement)
	if err == nil && l.tx != nil && len(words) == 1 && (words[0] == "commit" || words[0] == "rollback") {
		err = l.rollBack() // nothing is left to undo, and the driver commits each statement again
	}
	return rows, err
}

func (l *oracleLink) rollBack() error {
	tx := l.tx
	l.tx = nil
	return l.conn.Raw(func(any) error { return tx.Rollback() })
}

func (l *oracleLink) end(context.Context) error {
	if l.tx == nil {
		return nil
	}
	if err := l.rollBack(); err != nil || !l.writable {
		return err
	}
	return errOpenTransaction
}
