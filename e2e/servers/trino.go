package servers

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "github.com/trinodb/trino-go-client/trino" // the "trino" driver
)

var sharedTrino struct {
	sync.Mutex
	port, schemas int
}

// Trino returns a new schema in the memory catalog of a server that the package's
// tests share. The server also has the tpch catalog, and takes a gigabyte and a while
// to start. The package's TestMain must call Main.
func Trino(t testing.TB) Database {
	t.Helper()
	sharedTrino.Lock()
	defer sharedTrino.Unlock()
	if sharedTrino.port == 0 {
		sharedTrino.port = startTrino(t, nil)
	}
	sharedTrino.schemas++
	schema := fmt.Sprintf("test%d", sharedTrino.schemas)
	db := openTrino(t, sharedTrino.port, schema)
	t.Cleanup(func() { db.Close() })
	db.Do(t, "create schema memory."+schema)
	return db
}

func openTrino(t testing.TB, port int, schema string) Database {
	t.Helper()
	db, err := sql.Open("trino", fmt.Sprintf("http://test@127.0.0.1:%d?catalog=memory&schema=%s", port, schema))
	if err != nil {
		t.Fatal(err)
	}
	return Database{URL: fmt.Sprintf("trino://test@127.0.0.1:%d/memory/%s", port, schema), DB: db}
}

// TrinoLake starts a server whose catalogs iceberg, delta_lake and hive keep their tables
// in local folders. The package's TestMain must call Main.
func TrinoLake(t testing.TB) Database {
	t.Helper()
	metastore := func() string { return "hive.metastore.catalog.dir=file://" + t.TempDir() + "\n" }
	db := openTrino(t, startTrino(t, map[string]string{
		"iceberg":    "iceberg.catalog.type=TESTING_FILE_METASTORE\n" + metastore(),
		"delta_lake": "hive.metastore=file\n" + metastore(),
		"hive":       "hive.metastore=file\nhive.security=allow-all\n" + metastore(),
	}), "default")
	t.Cleanup(func() { db.Close() })
	return db
}

// startTrino takes the settings of more catalogs, each by the name of its connector.
func startTrino(t testing.TB, more map[string]string) int {
	t.Helper()
	launcher, port, account := Find(t, "trino-server"), FreePort(t), Account{}
	dir := account.TempDir(t, "trino")
	AtExit(func() { os.RemoveAll(dir) })
	// Loading all fifty plugins would take most of the start.
	plugins := filepath.Join(dir, "plugins")
	for _, folder := range []string{plugins, filepath.Join(dir, "etc", "catalog")} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	files := map[string]string{
		"node.properties": "node.environment=test\nnode.id=one\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n",
		"config.properties": fmt.Sprintf("coordinator=true\nnode-scheduler.include-coordinator=true\nhttp-server.http.port=%d\n"+
			"discovery.uri=http://127.0.0.1:%[1]d\nplugin.dir=%s\n", port, plugins),
		"jvm.config": "-Xmx2G\n-XX:TieredStopAtLevel=1\n-Dfile.encoding=UTF-8\n-Djdk.attach.allowAttachSelf=true\n",
	}
	for _, name := range slices.AppendSeq([]string{"memory", "tpch"}, maps.Keys(more)) {
		files["catalog/"+name+".properties"] = "connector.name=" + name + "\n" + more[name]
		if err := os.Symlink(filepath.Join(launcher, "../../opt/trino-server/plugin", strings.ReplaceAll(name, "_", "-")), filepath.Join(plugins, name)); err != nil {
			t.Fatal(err)
		}
	}
	// Otherwise a scan of a memory table can wait for ever for the filter that a join makes for it.
	files["catalog/memory.properties"] += "memory.enable-lazy-dynamic-filtering=false\n"
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, "etc", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := account.Command(dir, "bash", launcher, "run", "--etc-dir="+filepath.Join(dir, "etc"), "--data-dir="+filepath.Join(dir, "data"))
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(launcher)+":"+os.Getenv("PATH")) // for the Java beside it
	admin := openTrino(t, port, "default")
	defer admin.Close()
	tries := 0
	AtExit(Start(t, cmd, syscall.SIGKILL, func() error {
		time.Sleep(250 * time.Millisecond) // each try is a query, and slows the start
		if err := Listening(port)(); err != nil {
			return err
		}
		// Trino answers before it has a worker to run queries on. A try that fails for that reason
		// leaves its table behind, so each one uses a new name.
		tries++
		_, err := admin.Exec(fmt.Sprintf("create table ready%d as select name from tpch.tiny.region", tries))
		return err
	}))
	return port
}
