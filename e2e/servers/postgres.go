package servers

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
)

const postgresPrograms = "/usr/lib/postgresql/*/bin"

var postgres = &product{
	name: "postgres", driver: "pgx", admin: "postgres", quit: syscall.SIGINT,
	setUp: func(t testing.TB, s *DatabaseServer) *exec.Cmd {
		return s.account.Command(s.dir, Find(t, "initdb", postgresPrograms),
			"-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
	},
	serve: func(t testing.TB, s *DatabaseServer) *exec.Cmd {
		return s.account.Command(s.dir, Find(t, "postgres", postgresPrograms), "-D", "data", "-p", strconv.Itoa(s.Port), "-k", s.dir,
			"-c", "listen_addresses=127.0.0.1", "-c", "fsync=off", "-c", "max_connections=300")
	},
	address: func(port int, database string) (string, string) {
		url := fmt.Sprintf("postgres://postgres@127.0.0.1:%d/%s", port, database)
		return url, url
	},
}

// Postgres returns a new database on a server that the package's tests share.
// The package's TestMain must call Main.
func Postgres(t testing.TB) Database { return postgres.database(t) }

// OwnPostgres starts a server for a test that stops and starts it.
func OwnPostgres(t testing.TB) *DatabaseServer { return postgres.start(t, t.Cleanup) }
