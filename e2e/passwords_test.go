package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

// guardedServer is a server behind a proxy, which counts the tries to log in.
type guardedServer struct {
	proxy  *servers.Proxy
	source func(password string) string
	right  string   // the password
	kinds  []string // of jobs that pass once they can log in
}

func guardedFTP(t *testing.T) guardedServer {
	server := servers.PureFTPd(t, "ftp")
	server.Put(t, "a.done", "")
	proxy := servers.NewProxy(t, server.Addr, 0)
	return guardedServer{
		proxy: proxy, right: server.Keys["password"], kinds: []string{"wait_file: {source: far, path: a.done}"},
		source: func(password string) string { return server.Source("url", server.Via(proxy), "password", password) },
	}
}

func guardedMariaDB(t *testing.T) guardedServer {
	db := servers.MariaDB(t)
	address, _ := url.Parse(db.URL)
	name := address.Path[1:]
	db.Do(t, "create table t(v int); insert into t values (1)",
		fmt.Sprintf("create user %s@'127.0.0.1' identified by 'right-one'; grant select on %[1]s.* to %[1]s@'127.0.0.1'", name))
	proxy := servers.NewProxy(t, address.Host, 0)
	return guardedServer{
		proxy: proxy, right: "right-one",
		kinds: []string{"wait_sql: {source: far, query: select 1}", "check: {source: far, tables: [{table: t}, {table: t}, {table: t}]}"},
		source: func(password string) string {
			return fmt.Sprintf(`{url: "mysql://%s@%s/%[1]s", password: %[3]s}`, name, proxy.Addr, password)
		},
	}
}

func TestARefusedPasswordIsReportedAtOnceAndNotTriedAgainAndAgain(t *testing.T) {
	for name, start := range map[string]func(*testing.T) guardedServer{"ftp": guardedFTP, "mariadb": guardedMariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			// Six jobs run at 01:00, and then one a minute until 01:07.
			config := func(password string) string {
				text := "timezone: UTC\nsources: {far: " + server.source(password) + "}\njobs:\n"
				for i := range 13 {
					text += fmt.Sprintf("  j%d: {schedule: \"%d 1 * * *\", %s}\n", i, max(i-5, 0), server.kinds[i%len(server.kinds)])
				}
				return text
			}
			s := harness.New(t, config("mistyped")).At("2027-01-02T00:59:00Z").Start()
			wantTries := func(when string, want int) {
				t.Helper()
				if _, _, tries := server.proxy.Connections(); tries != want {
					t.Fatalf("%s: %d tries to log in, want %d", when, tries, want)
				}
			}
			s.Advance(time.Minute)
			for i := range 10 {
				if i > 5 {
					s.Advance(time.Minute)
				}
				if run := s.Await(fmt.Sprint("j", i), "failed"); !strings.Contains(run.Reason, "password") || strings.Contains(run.Reason, "mistyped") {
					t.Errorf("got %q", run.Reason)
				}
			}
			wantTries("after ten jobs", 1)

			s.Advance(time.Minute)
			s.Await("j10", "failed")
			s.Advance(time.Minute)
			s.Await("j11", "failed")
			wantTries("after the first pause", 2)

			s.MustDo("rerun j1")
			s.AwaitAttempt("j1", 2, "failed")
			wantTries("after a rerun", 3)

			if !s.Reload(config(server.right)) {
				t.Fatal("the reload was refused")
			}
			s.Advance(time.Minute)
			s.Await("j12", "passed")
		})
	}
}

func TestAWaitGoesOnWhileItsAccountHasTooManyConnections(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	role := db.URL[strings.LastIndexByte(db.URL, '/')+1:]
	db.Do(t, "create role "+role+" login connection limit 0")
	s := harness.New(t, fmt.Sprintf("sources: {dw: {url: %q}}\njobs: {ready: {wait_sql: {source: dw, query: select 1}}}",
		strings.Replace(db.URL, "postgres@", role+"@", 1))).At("2027-01-02T01:00:00Z").Start()
	s.MustDo("run ready")
	s.AwaitRun("ready", "to be refused", func(run harness.Run) bool { return strings.Contains(run.Reason, "too many connections") })
	db.Do(t, "alter role "+role+" connection limit 1")
	s.Advance(time.Minute)
	s.Await("ready", "passed")
}
