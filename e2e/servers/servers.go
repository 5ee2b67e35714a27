// Package servers starts real servers on loopback for tests. A test whose server is
// not installed skips and says so, or fails when SLUICE_NO_SKIP is set.
package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Missing skips a test that needs something that is not installed, or fails it where skips are
// forbidden.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("SLUICE_NO_SKIP") != "" {
		t.Fatalf("%s is not installed, and SLUICE_NO_SKIP forbids skipping", what)
	}
	t.Skipf("%s is not installed; .ci/install shows how to get it", what)
}

// Find returns the path of a program, from the globs given, PATH, the sbin folders
// or what .ci/install unpacks, or calls Missing.
func Find(t testing.TB, program string, globs ...string) string {
	t.Helper()
	for _, dir := range append(globs, ToolsDir()+"/*/bin", ToolsDir()+"/*/usr/*bin", "/usr/sbin") {
		if found, _ := filepath.Glob(filepath.Join(dir, program)); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// ToolsDir holds the servers that .ci/install does not take from the system, a folder each.
func ToolsDir() string {
	if dir := os.Getenv("SLUICE_TOOLS"); dir != "" {
		return dir
	}
	return "/opt/sluice-tools"
}

// FreePort returns a loopback port that no other test will be given. It is below the range that the
// system gives to clients, so it also stays free while a server restarts.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := 10_000 + rand.IntN(22_000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		// The UDP port of that number is the claim, which other test processes see too.
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		AtExit(func() { claim.Close() })
		if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

var atExit struct {
	sync.Mutex
	funcs []func()
}

// AtExit has Main undo something that the package's tests share.
func AtExit(f func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.funcs = append(atExit.funcs, f)
}

// Main is the TestMain of a package that uses a shared server, such as Postgres.
func Main(m *testing.M) {
	code := m.Run()
	for i := len(atExit.funcs) - 1; i >= 0; i-- {
		atExit.funcs[i]()
	}
	os.Exit(code)
}

// Account is the user that a server runs as. Root is replaced with an ordinary user, because some
// servers refuse to run as root, and root is never denied a permission.
type Account struct{ credential *syscall.Credential }

// Unprivileged returns the present user, or nobody in place of root.
func Unprivileged(t testing.TB) Account {
	t.Helper()
	if os.Geteuid() != 0 {
		return Account{}
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
	return Account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}

// Own gives a file to the account.
func (a Account) Own(t testing.TB, path string) {
	t.Helper()
	if a.credential == nil {
		return
	}
	if err := os.Chown(path, int(a.credential.Uid), int(a.credential.Gid)); err != nil {
		t.Fatal(err)
	}
}

// TempDir makes a folder that the account owns. The caller removes it.
func (a Account) TempDir(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "sluice-"+name+"-")
	if err != nil {
		t.Fatal(err)
	}
	a.Own(t, dir)
	return dir
}

// Command prepares a program to run as the account, in a process group of its own.
func (a Account) Command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: a.credential, Setpgid: true}
	return cmd
}

// Start runs a Command, with its output in server.log in its folder, until ready
// returns nil. stop sends the signal to its process group and waits for its end.
func Start(t testing.TB, cmd *exec.Cmd, quit syscall.Signal, ready func() error) (stop func()) {
	t.Helper()
	logPath := filepath.Join(cmd.Dir, "server.log")
	log, err := os.Create(logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it ends by our signal
		close(ended)
	}()
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, quit)
		<-ended
	})
	deadline := time.After(4 * time.Minute)
	for err := ready(); err != nil; err = ready() {
		select {
		case <-time.After(25 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		stop()
		output, _ := os.ReadFile(logPath)
		t.Fatalf("%s did not come up: %v\n%s", cmd.Path, err, output)
	}
	return stop
}

// Listening is a ready function for a server that is up once its port is.
func Listening(port int) func() error {
	return func() error {
		conn, err := net.DialTimeout("tcp", fmt.Sprintf("127.0.0.1:%d", port), time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
