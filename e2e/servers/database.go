package servers

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// Database is an empty database of one test's own.
type Database struct {
	URL string // as a config names it
	*sql.DB
}

// Do runs statements, and fails the test if they fail.
func (d Database) Do(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := d.Exec(statement); err != nil {
			t.Fatalf("%v\nin: %s", err, statement)
		}
	}
}

// product is how one kind of database server is set up, run and reached.
type product struct {
	name, driver string
	admin        string // a database that is there from the start
	quit         syscall.Signal
	setUp, serve func(testing.TB, *DatabaseServer) *exec.Cmd
	address      func(port int, database string) (url, dsn string)

	mu     sync.Mutex
	shared *DatabaseServer
}

// database makes a new one on the server that the package's tests share.
func (p *product) database(t testing.TB) Database {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared == nil {
		p.shared = p.start(t, AtExit)
	}
	return p.shared.Database(t)
}

func (p *product) start(t testing.TB, cleanup func(func())) *DatabaseServer {
	t.Helper()
	s := &DatabaseServer{Port: FreePort(t), product: p, account: Unprivileged(t), stop: func() {}}
	s.dir = s.account.TempDir(t, p.name)
	cleanup(func() {
		s.Stop()
		os.RemoveAll(s.dir)
	})
	if output, err := p.setUp(t, s).CombinedOutput(); err != nil {
		t.Fatalf("set up %s: %v\n%s", p.name, err, output)
	}
	s.Start(t)
	return s
}

// DatabaseServer is a running PostgreSQL, MariaDB or MySQL.
type DatabaseServer struct {
	Port      int
	product   *product
	dir       string
	account   Account
	stop      func()
	databases atomic.Int64
}

// Start brings the server up again after Stop.
func (s *DatabaseServer) Start(t testing.TB) {
	t.Helper()
	admin := s.open(t, s.product.admin)
	defer admin.Close()
	s.stop = Start(t, s.product.serve(t, s), s.product.quit, admin.Ping)
}

// Stop shuts the server down and drops its clients.
func (s *DatabaseServer) Stop() { s.stop() }

// Database makes a new, empty database.
func (s *DatabaseServer) Database(t testing.TB) Database {
	t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	admin := s.open(t, s.product.admin)
	defer admin.Close()
	admin.Do(t, "create database "+name)
	db := s.open(t, name)
	t.Cleanup(func() { db.Close() })
	return db
}

func (s *DatabaseServer) open(t testing.TB, name string) Database {
	t.Helper()
	url, dsn := s.product.address(s.Port, name)
	db, err := sql.Open(s.product.driver, dsn)
	if err != nil {
		t.Fatal(err)
	}
	return Database{URL: url, DB: db}
}
