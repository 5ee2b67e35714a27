package engines

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func readAll(rows warehouse.Rows) error {
	for rows.Next() {
		_ = rows.Values()
	}
	return nil
}

func TestSessionsOnlyRead(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("int", "1", "2")
		for _, statement := range []string{
			"delete from t", "drop table t", "select 1; drop table t", "insert into t values (9, 9)",
			"with gone as (delete from t returning id) select * from gone", "with one as (select 1) delete from t",
			"explain analyze insert into t values (9, 9)", "select * into u from t", "select * from t into outfile 'copy'",
		} {
			err := warehouse.Query(s.Context(), s.source, statement, readAll)
			if rows := s.count(); err == nil || rows != 2 {
				s.Errorf("%s: %v, and %d rows are left", statement, err, rows)
			}
		}
	})
}

func TestASessionOutlivesErrorsAndAbandonedResults(t *testing.T) {
	onSome(t, engine.streams, func(s scene) {
		s.column("int", "1", "2")
		tries := 0
		err := s.source.Read(s.Context(), func(session warehouse.Session) error {
			tries++
			if _, err := warehouse.All(s.Context(), session, "select gone from t"); err == nil || errors.Is(err, warehouse.ErrDropped) {
				s.Errorf("a SQL error gave %v", err)
			}
			if _, err := warehouse.One(s.Context(), session, s.endless); !errors.Is(err, warehouse.ErrManyRows) {
				s.Errorf("an endless query gave %v", err)
			}
			names, err := warehouse.ListTables(s.Context(), session, nil)
			if !slices.Equal(names, []string{"t"}) {
				s.Errorf("the tables are %q", names)
			}
			return err
		})
		if err != nil || tries != 1 {
			s.Errorf("%v after %d tries", err, tries)
		}
	})
}

func TestCancelStopsTheStatementOnTheServer(t *testing.T) {
	onSome(t, engine.streams, func(s scene) {
		starts := map[string]func(context.Context, string) error{
			"query": func(ctx context.Context, sql string) error { return warehouse.Query(ctx, s.source, sql, readAll) },
			"script": func(ctx context.Context, sql string) error {
				_, err := s.source.Script(ctx, sql)
				return err
			},
		}
		for what, start := range starts {
			mark := "marked_" + what
			running := func() bool { return s.running != "" && len(s.rows(fmt.Sprintf(s.running, mark))) > 0 }
			ctx, cancel := context.WithCancel(s.Context())
			ended := make(chan error)
			go func() { ended <- start(ctx, fmt.Sprintf(s.slow, mark)) }()
			if s.running == "" { // it runs in this process, so its return says that it stopped
				time.Sleep(100 * time.Millisecond)
			} else {
				s.await("the "+what+" to start", running)
			}
			cancel()
			if err := <-ended; !errors.Is(err, context.Canceled) || s.running != "" && errors.Is(err, jobs.ErrUnknownOutcome) != (what == "script") {
				s.Errorf("the %s gave %v", what, err)
			}
			s.await("the "+what+" to stop", func() bool { return !running() })
		}
	})
}

func TestAScriptIsAllOrNothing(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("int", "1", "2")
		for script, want := range map[string]string{
			"delete from t; insert into gone values (1)":               "statement 2 of 2",
			"begin; delete from t":                                     "left it open",
			"begin; delete from t; insert into gone values (1);commit": "statement 3 of 4",
		} {
			if _, err := s.source.Script(s.Context(), script); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, jobs.ErrUnknownOutcome) || s.count() != 2 {
				s.Errorf("%s: %v, and %d rows are left", script, err, s.count())
			}
		}
		changed, err := s.source.Script(s.Context(), "delete from t; insert into t values (5, 5); -- done; really")
		if err != nil || !slices.Equal(changed, []int64{2, 1}) || s.count() != 1 {
			s.Errorf("got %v, %v", changed, err)
		}
		s.do("create temporary table kept (n int); insert into kept values (7); insert into t select n, n from kept")
		if s.count() != 2 {
			s.Error("the statements did not share a connection")
		}
	}, "transactions")
}

func TestASourceThatIsDownIsUnreachable(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"postgres", "mysql", "starrocks", "trino", "clickhouse", "sqlserver", "oracle"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			source := open(t, fmt.Sprintf("%s://dq:hunter2@127.0.0.1:%d/dw", scheme, hangingUp(t)))
			err := warehouse.Query(t.Context(), source, "select 1", readAll)
			if _, down := errors.AsType[*jobs.Unreachable](err); !down || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v", err)
			}
		})
	}
}

// hangingUp returns the port of a server that closes every connection.
func hangingUp(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func named(name string) engine {
	return engines[slices.IndexFunc(engines, func(e engine) bool { return e.name == name })]
}

func engineNamed(t *testing.T, name string) scene {
	t.Parallel()
	e := named(name)
	url := e.start(t)
	return scene{T: t, engine: e, url: url, source: open(t, url)}
}

func TestMySQLFamilyRetriesAQueryButNotAScriptWhoseConnectionIsLost(t *testing.T) {
	onEach(t, func(s scene) {
		tries := 0
		err := s.source.Read(s.Context(), func(session warehouse.Session) error {
			id, err := warehouse.One(s.Context(), session, "select connection_id()")
			if tries++; tries == 1 && err == nil {
				s.do("kill " + id[0].Raw())
				_, err = warehouse.One(s.Context(), session, "select sleep(60)")
			}
			return err
		})
		if err != nil || tries != 2 {
			s.Errorf("%v after %d tries", err, tries)
		}
		if _, err := s.source.Script(s.Context(), "select 1; kill connection_id(); select 2"); !errors.Is(err, jobs.ErrUnknownOutcome) {
			s.Errorf("the script gave %v", err)
		}
	}, "mysql")
}

func TestMySQLFamilySessionIsOneReadOnlySnapshot(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("int", "1")
		s.do("create function wipe() returns int begin delete from t; return 1; end")
		// A session may start again, and then it rightly sees what the earlier tries inserted.
		tries := 0
		err := s.source.Read(s.Context(), func(session warehouse.Session) error {
			tries++
			s.do("insert into t values (2, 2)")
			if _, err := warehouse.One(s.Context(), session, "select wipe()"); err == nil {
				s.Error("a function wrote")
			}
			rows, err := warehouse.All(s.Context(), session, "select * from t")
			if err == nil && len(rows) != tries {
				s.Errorf("on try %d the session sees %d rows", tries, len(rows))
			}
			return err
		})
		if err != nil {
			s.Error(err)
		}
	}, "mysql")
}

func TestMySQLFamilyQuirks(t *testing.T) {
	onEach(t, func(s scene) {
		s.do(`set sql_mode = ''; create table t (id int, gbk varchar(9) character set gbk, e enum('on', 'off'), d date, u bigint unsigned);
		insert into t values (0, '中文', 'on', '0000-00-00', 18446744073709551615), (1, '中', 'off', '2027-01-01', 1)`)
		s.expect(bad(`{accepted: gbk, values: [中文, "😀"]}`, 1), bad(`{pattern: gbk, regex: "^.$"}`, 0), bad(`{accepted: e, values: ["ON", "off"]}`, 0),
			bad(`{range: d, max: 2030-01-01}`, 0), bad(`{range: u, max: 18446744073709551614}`, 0))
	}, "mysql")
}

func TestClickHouseAccounts(t *testing.T) {
	s := engineNamed(t, oldClickHouse)
	as := func(user string) warehouse.Source { return open(t, strings.Replace(s.url, "//", "//"+user+"@", 1)) }
	if err := warehouse.Query(t.Context(), as("reader:p@ss/word"), "select 1", readAll); err != nil {
		t.Errorf("a read-only account: %v", err)
	}
	if _, down := errors.AsType[*jobs.Unreachable](warehouse.Query(t.Context(), as("reader:wrong"), "select 1", readAll)); !down {
		t.Error("a wrong password was not the source's fault")
	}
	s.do("create table t engine = Memory as select number from numbers(200000)")
	if err := warehouse.Query(t.Context(), as("capped"), "select count() from t", readAll); err == nil || !strings.Contains(err.Error(), "Limit for rows") {
		t.Errorf("a count that the account cuts short gave %v", err)
	}
	if got := s.rows("select value from system.settings where name = 'readonly'"); got[0][0].Raw() != "2" {
		t.Errorf("readonly is %v", got)
	}
}

func TestClickHouseErrorAfterTheFirstRowsFailsTheQuery(t *testing.T) {
	s := engineNamed(t, oldClickHouse)
	err := warehouse.Query(t.Context(), s.source, "select toString(number + throwIf(number = 500000)) from system.numbers", readAll)
	if err == nil || !strings.Contains(err.Error(), "throwIf") {
		t.Errorf("got %v", err)
	}
}
