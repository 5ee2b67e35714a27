package servers

import (
	_ "embed" // for the HTTP front
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

//go:embed chdb.js
var chdbFront []byte

const chdbConfig = `<clickhouse>
	<tcp_port>%[1]d</tcp_port>
	<remote_servers><here><shard><replica><host>127.0.0.1</host><port>%[1]d</port></replica></shard></here></remote_servers>
</clickhouse>`

var sharedChDB struct {
	sync.Mutex
	port int
}

// ChDB returns the HTTP address of a current ClickHouse that the package's tests share.
// The SQL engine is real, but its HTTP interface is our own small front, which neither
// streams nor stops a query. Its zone is New York's, and the cluster "here" has the engine
// itself as its only shard. The user reader has readonly = 1, and the user dashboard gets
// cached answers of at most two rows. The package's TestMain must call Main.
func ChDB(t testing.TB) string {
	t.Helper()
	sharedChDB.Lock()
	defer sharedChDB.Unlock()
	if sharedChDB.port == 0 {
		sharedChDB.port = startChDB(t)
	}
	return fmt.Sprintf("127.0.0.1:%d", sharedChDB.port)
}

func startChDB(t testing.TB) int {
	t.Helper()
	modules := filepath.Join(ToolsDir(), "chdb", "node_modules")
	if _, err := os.Stat(modules); err != nil {
		Missing(t, "chdb")
	}
	node := Find(t, "node")
	port := FreePort(t)
	dir := Account{}.TempDir(t, "chdb")
	AtExit(func() { os.RemoveAll(dir) })
	// Nothing listens on the cluster's port. It only lets the engine recognise itself.
	files := map[string][]byte{"front.js": chdbFront, "config.xml": fmt.Appendf(nil, chdbConfig, FreePort(t))}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := Account{}.Command(dir, node, "front.js", strconv.Itoa(port), filepath.Join(dir, "data"), filepath.Join(dir, "config.xml"))
	cmd.Env = append(os.Environ(), "NODE_PATH="+modules, "TZ=America/New_York")
	AtExit(Start(t, cmd, syscall.SIGKILL, Listening(port)))
	return port
}
