package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// openFrom opens the source that a config file in a folder describes.
func openFrom(t *testing.T, dir, scheme, url, more string) (*source, *configs.Secrets, error) {
	t.Helper()
	path, secrets := filepath.Join(dir, "sluice.yaml"), &configs.Secrets{}
	if err := os.WriteFile(path, fmt.Appendf(nil, "url: '%s'\n%s", url, more), 0o600); err != nil {
		t.Fatal(err)
	}
	loader := configs.NewLoader(secrets)
	opened, _ := Open(loader.File(path), jobs.SourceEnv{Name: "db", URL: url, Scheme: scheme, Zone: time.UTC}).(*source)
	if opened != nil {
		t.Cleanup(func() { opened.Close() })
	}
	return opened, secrets, loader.Err()
}

func TestPostgresURLs(t *testing.T) {
	for _, c := range []struct{ url, more, want string }{
		{"postgres://dq:p@ss#$1/?@db:5433/dw", "", "dq p@ss#$1/? db 5433 dw "},
		{"postgres://dq:p%40ss@db/dw", "", "dq p@ss db 5432 dw "},
		{"postgres://dq:100%sure@db/dw", "", "dq 100%sure db 5432 dw "},
		{"postgres://dq@corp:pass@[::1]:1/dw?search_path=a,b", "", "dq@corp pass ::1 1 dw a,b"},
		{"postgres://dq:older@db/dw", "password: 'n#w @1'", "dq n#w @1 db 5432 dw "},
		{"JDBC:postgresql://db:5432/dw?user=dq&password=p@ss+1&currentSchema=ods&useUnicode=true", "", "dq p@ss+1 db 5432 dw ods"},
	} {
		s, secrets, err := openFrom(t, t.TempDir(), "postgres", c.url, c.more)
		if err != nil {
			t.Errorf("%s: %v", c.url, err)
			continue
		}
		config := s.engine.(*postgres).config
		got := fmt.Sprint(config.User, " ", config.Password, " ", config.Host, " ", config.Port, " ", config.Database, " ", config.RuntimeParams["search_path"])
		if got != c.want || secrets.Redact(config.Password) != configs.Redacted || config.RuntimeParams["useUnicode"] != "" {
			t.Errorf("%s: got %q", c.url, got)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ scheme, url, more, want string }{
		{"postgres", "postgres://dq:hunter2@db:port/dw", "", "postgres://user@host:port/database"},
		{"postgres", "postgres://dq:hunter2@db/dw?sslmode=maybe", "", "sslmode"},
		{"postgres", "postgres://db/dw", "max_queries: 0", "from 1 to"},
		{"postgres", "postgres://db/dw", "timezone: Beijing", "Asia/Shanghai"},
		{"sqlite", "sqlite:", "", "name the database's file"},
	} {
		s, _, err := openFrom(t, t.TempDir(), c.scheme, c.url, c.more)
		if s != nil || err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s %s: got %v", c.url, c.more, err)
		}
	}
}

func firstValue(ctx context.Context, s *source, query string) (value string, err error) {
	err = s.Read(ctx, func(session warehouse.Session) error {
		return warehouse.Each(ctx, session, query, func(row []warehouse.Value) error {
			value = row[0].Raw()
			return nil
		})
	})
	return value, err
}

// sqliteFile makes a database beside its config. An empty file is an empty database.
func sqliteFile(t *testing.T, dir, name, script string) *source {
	t.Helper()
	s, _, err := openFrom(t, dir, "sqlite", "sqlite:"+name, "")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), nil, 0o600)
	}
	if err == nil {
		_, err = s.Script(t.Context(), script)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAMissingSQLiteFileIsNeverMade(t *testing.T) {
	dir := t.TempDir()
	s, _, _ := openFrom(t, dir, "sqlite", "sqlite:gone.db", "")
	_, readErr := firstValue(t.Context(), s, "select 1")
	_, writeErr := s.Script(t.Context(), "create table t(a)")
	for _, err := range []error{readErr, writeErr} {
		if _, down := errors.AsType[*jobs.Unreachable](err); !down || !strings.Contains(err.Error(), filepath.Join(dir, "gone.db")) {
			t.Errorf("got %v", err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("got %v, want only the config", files)
	}
}

func TestAReplacedSQLiteFileIsReadAnew(t *testing.T) {
	dir, name := t.TempDir(), "数仓 #1?%.db"
	s := sqliteFile(t, dir, name, "create table t as select 'old' as v")
	sqliteFile(t, dir, "next.db", "create table t as select 'new' as v").Close()
	before, _ := firstValue(t.Context(), s, "select v from t")
	if err := os.Rename(filepath.Join(dir, "next.db"), filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
	if after, err := firstValue(t.Context(), s, "select v from t"); before != "old" || after != "new" {
		t.Errorf("got %q, then %q, %v", before, after, err)
	}
}

func TestSQLiteIsStoppedBetweenRows(t *testing.T) {
	s := sqliteFile(t, t.TempDir(), "a.db", "select 1")
	ctx, cancel := context.WithCancel(t.Context())
	const endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n where i = 1"
	err := warehouse.Query(ctx, s, endless, func(rows warehouse.Rows) error {
		for rows.Next() {
			time.AfterFunc(20*time.Millisecond, cancel)
		}
		return nil
	})
	if value, next := firstValue(t.Context(), s, "select 7"); !errors.Is(err, context.Canceled) || value != "7" {
		t.Errorf("got %v, then %q, %v", err, value, next)
	}
}

func TestOnlyADroppedConnectionIsRetried(t *testing.T) {
	s := sqliteFile(t, t.TempDir(), "a.db", "select 1")
	tries := 0
	err := s.Read(t.Context(), func(session warehouse.Session) error {
		if tries++; tries == 1 {
			return warehouse.ErrDropped
		}
		_, err := warehouse.One(t.Context(), session, "select nothing_such")
		return err
	})
	if _, down := errors.AsType[*jobs.Unreachable](err); tries != 2 || err == nil || down {
		t.Errorf("got %v after %d tries", err, tries)
	}
}

// writer keeps a connection to a source's file, on which it has run a statement.
func writer(t *testing.T, s *source, statement string) *sql.Conn {
	t.Helper()
	conn, err := s.take(t.Context(), true)
	if err == nil {
		t.Cleanup(func() { conn.Close() })
		_, err = conn.ExecContext(t.Context(), statement)
	}
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestSQLiteWaitsForALoadUntilItIsCancelled(t *testing.T) {
	s := sqliteFile(t, t.TempDir(), "a.db", "create table t(v)")
	load := writer(t, s, "begin exclusive; insert into t values (7)")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := firstValue(ctx, s, "select v from t"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	time.AfterFunc(300*time.Millisecond, func() { _, _ = load.ExecContext(t.Context(), "commit") })
	if value, err := firstValue(t.Context(), s, "select v from t"); value != "7" {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestASQLiteSessionDoesNotBeginWhileAWriterHasYetToCommit(t *testing.T) {
	s := sqliteFile(t, t.TempDir(), "a.db", "create table t(v)")
	load := writer(t, s, "pragma busy_timeout = 0; begin; insert into t values (7)")
	err := s.Read(t.Context(), func(session warehouse.Session) error {
		if session.Share(t.Context()) != nil {
			t.Error("a session without a snapshot can be forked")
		}
		if _, err := load.ExecContext(t.Context(), "commit"); err != nil {
			t.Errorf("the writer failed: %v", err)
		}
		row, err := warehouse.One(t.Context(), session, "select v from t")
		if err == nil && row[0].Int() != 7 {
			t.Errorf("got %v", row)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAClosedSourceServesThoseWhoStillUseIt(t *testing.T) {
	s := sqliteFile(t, t.TempDir(), "a.db", "select 1")
	s.Close()
	if value, err := firstValue(t.Context(), s, "select 7"); value != "7" || s.pool != nil {
		t.Errorf("got %q, %v, and the pool %v", value, err, s.pool)
	}
}
