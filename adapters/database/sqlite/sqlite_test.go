package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// sqliteFile makes a database beside its config. An empty file is an empty database.
func sqliteFile(t *testing.T, dir, name, script string) basetest.Source {
	t.Helper()
	s, err := basetest.Open(t, New, dir, "sqlite:"+name, "")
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
	s, _ := basetest.Open(t, New, dir, "sqlite:gone.db", "")
	_, readErr := basetest.FirstValue(t.Context(), s, "select 1")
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
	before, _ := basetest.FirstValue(t.Context(), s, "select v from t")
	if err := os.Rename(filepath.Join(dir, "next.db"), filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
	if after, err := basetest.FirstValue(t.Context(), s, "select v from t"); before != "old" || after != "new" {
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
	if value, next := basetest.FirstValue(t.Context(), s, "select 7"); !errors.Is(err, context.Canceled) || value != "7" {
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
func writer(t *testing.T, s basetest.Source, statement string) *sql.Conn {
	t.Helper()
	db := sql.OpenDB(s.Engine.ScriptConnector)
	t.Cleanup(func() { db.Close() })
	conn, err := db.Conn(t.Context())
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
	if _, err := basetest.FirstValue(ctx, s, "select v from t"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	time.AfterFunc(300*time.Millisecond, func() { _, _ = load.ExecContext(t.Context(), "commit") })
	if value, err := basetest.FirstValue(t.Context(), s, "select v from t"); value != "7" {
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
