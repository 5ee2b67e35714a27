package database

import (
	"cmp"
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/sijms/go-ora/v2/network"
	"github.com/trinodb/trino-go-client/trino"
	"modernc.org/sqlite"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// causer is an engine that knows its server's commonest errors.
type causer interface {
	cause(err error) locale.Code
}

// caused adds its cause to an error of a known class.
func (s *source) caused(err error) error {
	var cause locale.Code
	if c, ok := s.engine.(causer); ok && err != nil {
		cause = c.cause(err)
	}
	cause = cmp.Or(cause, networkCause(err))
	code := serverCode(err)
	if cause == "" && code == "" {
		return err
	}
	return &jobs.Caused{Cause: cause, Code: code, Err: err}
}

func networkCause(err error) locale.Code {
	_, lookup := errors.AsType[*net.DNSError](err)
	switch {
	case lookup:
		return warehouse.UnknownHost
	case errors.Is(err, syscall.ECONNREFUSED):
		return warehouse.Refused
	case errors.Is(err, warehouse.ErrDropped):
		return warehouse.Disconnected
	}
	return ""
}

// codes lists, for each cause, an engine's codes with spaces between.
type codes map[locale.Code]string

func (c codes) cause(code string) locale.Code {
	for cause, list := range c {
		if slices.Contains(strings.Fields(list), code) {
			return cause
		}
	}
	return ""
}

// serverCode returns the code that a database server gave an error, or nothing.
func serverCode(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return strconv.Itoa(int(e.Number))
	}
	if e, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return e.ErrorName
	}
	if e, ok := errors.AsType[*clickHouseError](err); ok {
		return clickHouseCode.FindStringSubmatch(e.text)[1]
	}
	if e, ok := errors.AsType[mssql.Error](err); ok {
		return strconv.Itoa(int(e.Number))
	}
	if e, ok := errors.AsType[*network.OracleError](err); ok {
		return strconv.Itoa(e.ErrCode)
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return strconv.Itoa(e.Code())
	}
	return ""
}

func (*postgres) cause(err error) locale.Code {
	return codes{
		warehouse.NoTable: "42P01", warehouse.NoColumn: "42703", warehouse.NoDatabase: "3D000 3F000", warehouse.BadLogin: "28P01",
		warehouse.Denied: "42501 28000", warehouse.BadSQL: "42601", warehouse.TimedOut: "57014", warehouse.Locked: "55P03", warehouse.Crowded: "53300",
	}.cause(serverCode(err))
}

func (*mysqlEngine) cause(err error) locale.Code {
	return codes{
		warehouse.NoTable: "1146 5502", warehouse.NoColumn: "1054 5509", warehouse.NoDatabase: "1049 5501", warehouse.BadLogin: "1045 1698",
		warehouse.Denied: "1044 1142 1143 5203 5204", warehouse.TimedOut: "1969 3024 5024", warehouse.Locked: "1205", warehouse.Crowded: "1040 1203 1226",
		// Those from 5000 are StarRocks's. Not 1064, which it gives to errors of every kind.
	}.cause(serverCode(err))
}

func (*trinoEngine) cause(err error) locale.Code {
	return codes{
		warehouse.NoTable: "TABLE_NOT_FOUND", warehouse.NoColumn: "COLUMN_NOT_FOUND", warehouse.NoDatabase: "SCHEMA_NOT_FOUND CATALOG_NOT_FOUND",
		warehouse.Denied: "PERMISSION_DENIED", warehouse.BadSQL: "SYNTAX_ERROR", warehouse.TimedOut: "EXCEEDED_TIME_LIMIT",
	}.cause(serverCode(err))
}

var clickHouseCode = regexp.MustCompile(`^Code: (\d+)|$`)

func (*clickHouse) cause(err error) locale.Code {
	return codes{
		warehouse.NoTable: "60", warehouse.NoColumn: "47", warehouse.NoDatabase: "81", warehouse.BadLogin: "192 193 194 516",
		warehouse.Denied: "497", warehouse.BadSQL: "62", warehouse.TimedOut: "159",
	}.cause(serverCode(err))
}

func (*sqlServer) cause(err error) locale.Code {
	return codes{
		warehouse.NoTable: "208", warehouse.NoColumn: "207", warehouse.BadLogin: "18456",
		warehouse.Denied: "229 230", warehouse.BadSQL: "102 156", warehouse.Locked: "1222",
	}.cause(serverCode(err))
}

func (*oracle) cause(err error) locale.Code {
	return codes{
		warehouse.NoTable: "942", warehouse.NoColumn: "904", warehouse.NoDatabase: "12514 12505", warehouse.BadLogin: "1017", warehouse.Denied: "1031 1045",
	}.cause(serverCode(err))
}

// cause goes by the words, since SQLite has one code for every mistake in SQL.
func (*sqliteEngine) cause(err error) locale.Code {
	for words, cause := range map[string]locale.Code{
		"no such table": warehouse.NoTable, "no such column": warehouse.NoColumn, "syntax error": warehouse.BadSQL, "database is locked": warehouse.Locked,
	} {
		if strings.Contains(err.Error(), words) {
			return cause
		}
	}
	return ""
}
