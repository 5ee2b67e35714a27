// Package oracle is the engine for Oracle Database.
package oracle

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"strings"

	goora "github.com/sijms/go-ora/v2"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type engine struct {
	charsetID int // from the URL's `charset` parameter, or 0
}

// New takes oracle://user@host:1521/service with the parameters of the Go
// driver, and JDBC's oracle:thin:@//host:1521/service and oracle:thin:@host:1521:SID.
func New(s base.Settings) (*base.Engine, error) {
	dsn, err := driverDSN(s)
	if err != nil {
		return nil, err
	}
	config, err := goora.ParseConfig(dsn)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), dsn, "the URL") + "; write it as oracle://user@host:1521/service")
	}
	return &base.Engine{
		Dialect:   dialect{Standard: standard, zone: s.Zone},
		Connector: goora.NewConnector(dsn),
		Attach:    engine{config.CharsetID}.attach,
		Diagnose:  diagnose,
	}, nil
}

func driverDSN(s base.Settings) (string, error) {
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
		return "", err
	}
	if u.Host, err = base.HostPort(u, "1521"); err != nil {
		return "", err
	}
	parameters := u.Query()
	if sid != "" {
		parameters.Set("SID", sid)
	}
	parameters.Set("PREFETCH_ROWS", cmp.Or(base.TakeParameter(parameters, "PREFETCH_ROWS"), "500"))
	u.RawQuery = parameters.Encode()
	return u.String(), nil
}

// link sets no Stop, because the driver itself sends the protocol's break message.
type link struct {
	*base.SQLLink
	tx driver.Tx // nil while the driver commits after each statement
}

func (e engine) attach(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
	l := &link{SQLLink: sqlLink}
	l.BeginStatement = "SET TRANSACTION READ WRITE"
	settings := "ALTER SESSION SET TIME_ZONE = " + warehouse.StringLiteral(base.ZoneOrOffset(l.Zone))
	if l.Writable {
		return l, l.Run(ctx, settings)
	}
	// The driver sends SQL in the character set that the URL names, or else in the database's.
	id := e.charsetID
	if id == 0 {
		if err := l.Conn.QueryRowContext(ctx, "SELECT nls_charset_id('CHAR_CS') FROM dual").Scan(&id); err != nil {
			return nil, err
		}
	}
	l.Dialect = dialect{standard, l.Zone, newCharset(id)}
	// With a linguistic sort order, the regex [a-z] would match Q.
	if err := l.Run(ctx, settings+" NLS_COMP = BINARY NLS_SORT = BINARY"); err != nil {
		return nil, err
	}
	if err := l.begin(ctx); err != nil {
		return nil, err
	}
	return l, l.Run(ctx, "SET TRANSACTION READ ONLY")
}

// begin stops the driver from committing after each statement. It sends nothing to the server.
func (l *link) begin(ctx context.Context) error {
	return l.Conn.Raw(func(c any) (err error) {
		l.tx, err = c.(driver.ConnBeginTx).BeginTx(context.WithoutCancel(ctx), driver.TxOptions{})
		return err
	})
}

func (l *link) Exec(ctx context.Context, statement string) (int64, error) {
	words := l.Dialect.Syntax().Keywords(statement)
	if len(words) > 1 && words[0] == "set" && words[1] == "transaction" {
		if err := l.begin(ctx); err != nil {
			return 0, err
		}
	}
	rows, err := l.SQLLink.Exec(ctx, statement)
	if err == nil && l.tx != nil && len(words) == 1 && (words[0] == "commit" || words[0] == "rollback") {
		err = l.rollBack() // there is nothing to undo, but this makes the driver commit each statement again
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
	if err := l.rollBack(); err != nil || !l.Writable {
		return err
	}
	return base.ErrOpenTransaction
}
