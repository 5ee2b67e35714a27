package servers

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the "mysql" driver
)

var mariaDB = &product{
	name: "mariadb", driver: "mysql", quit: syscall.SIGTERM, address: mysqlAddress,
	setUp: func(t testing.TB, s *DatabaseServer) *exec.Cmd {
		return s.mysqlCommand(Find(t, "mariadb-install-db"), "--innodb-log-file-size=16M", "--debug-no-sync",
			"--auth-root-authentication-method=normal", "--skip-test-db")
	},
	serve: func(t testing.TB, s *DatabaseServer) *exec.Cmd {
		return s.mysqlCommand(Find(t, "mariadbd"), "--innodb-log-file-size=16M", "--debug-no-sync", "--character-set-server=utf8mb4")
	},
}

var mySQL = &product{
	name: "mysql", driver: "mysql", quit: syscall.SIGTERM, address: mysqlAddress,
	setUp: func(t testing.TB, s *DatabaseServer) *exec.Cmd {
		return s.mysqlCommand(mysqld(t), "--initialize-insecure")
	},
	serve: func(t testing.TB, s *DatabaseServer) *exec.Cmd {
		return s.mysqlCommand(mysqld(t), "--mysqlx=off", "--skip-log-bin")
	},
}

// mysqld finds MySQL's server next to a program that only MySQL has, because MariaDB installs a
// mysqld too.
func mysqld(t testing.TB) string {
	return filepath.Join(filepath.Dir(Find(t, "mysql_migrate_keyring")), "mysqld")
}

func (s *DatabaseServer) mysqlCommand(program string, args ...string) *exec.Cmd {
	// Servers that share a temporary folder delete each other's files when they start.
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir, "--innodb-flush-log-at-trx-commit=0",
		"--bind-address=127.0.0.1", "--port=" + strconv.Itoa(s.Port), "--socket=" + filepath.Join(s.dir, "socket")}
	return s.account.Command(s.dir, program, append(common, args...)...)
}

func mysqlAddress(port int, database string) (url, dsn string) {
	return fmt.Sprintf("mysql://root@127.0.0.1:%d/%s", port, database),
		fmt.Sprintf("root@tcp(127.0.0.1:%d)/%s?multiStatements=true&sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES'", port, database)
}

// MariaDB returns a new database on a server that the package's tests share. It has the default
// collation, which ignores letter case and trailing spaces. Its Do reads standard SQL: "x" is a
// name, and \ does not escape. The package's TestMain must call Main.
func MariaDB(t testing.TB) Database { return mariaDB.database(t) }

// OwnMariaDB starts a server for a test that stops and starts it.
func OwnMariaDB(t testing.TB) *DatabaseServer { return mariaDB.start(t, t.Cleanup) }

// MySQL is like MariaDB, on a real MySQL server, for tests behind the build tag mysql.
func MySQL(t testing.TB) Database { return mySQL.database(t) }
