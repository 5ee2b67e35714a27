package files_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/files"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
)

func load(entry string) (*files.Source, error) {
	loader := configs.NewLoader(&configs.Secrets{})
	n := loader.Parse("sluice.yaml", []byte(entry))
	url := n.Key("url").Text()
	scheme, _, _ := strings.Cut(url, ":")
	source := files.Open(n, jobs.SourceEnv{Name: "partner", URL: url, Scheme: scheme})
	return source.(*files.Source), loader.Err()
}

func open(t *testing.T, entry string) *files.Source {
	t.Helper()
	source, err := load(entry)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func ftpOn(scheme string) func(testing.TB) *servers.FileServer {
	return func(t testing.TB) *servers.FileServer { return servers.PureFTPd(t, scheme) }
}

func localFolder(t testing.TB) *servers.FileServer {
	dir := t.TempDir()
	return &servers.FileServer{Dir: dir, Keys: map[string]string{"url": "file://" + dir}}
}

var everyServer = map[string]func(testing.TB) *servers.FileServer{
	"vsftpd":          func(t testing.TB) *servers.FileServer { return servers.FTP(t) },
	"vsftpd explicit": servers.FTPS,
	"vsftpd implicit": servers.ImplicitFTPS,
	"pure-ftpd":       ftpOn("ftp"),
	"pure-ftpd tls":   ftpOn("ftps"),
	"openssh":         servers.SFTP,
	"folder":          localFolder,
}

// lastPoll runs a wait_file that polls only once.
func lastPoll(t *testing.T, source jobs.Source, keys string) jobs.Outcome {
	t.Helper()
	loader := configs.NewLoader(&configs.Secrets{})
	n := loader.Parse("sluice.yaml", []byte("{source: partner, attempts: 1, "+keys+"}"))
	kind := wait.NewFile(n, jobs.Env{Sources: map[string]jobs.Source{"partner": source}, Clock: jobs.SystemClock{}})
	if err := loader.Err(); err != nil {
		t.Fatal(err)
	}
	out, err := kind.Step(t.Context(), jobs.Attempt{Slot: time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC), Now: time.Now()})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func plant(t *testing.T, s *servers.FileServer) {
	for name, content := range map[string]string{
		"out/orders_20270101.done": "", "out/data 1.csv": "0123456789", "out/.upload.tmp": "x", "out/folder.done/inner": "x",
		"out/report[1].txt": "x", "out/完成.ok": "x", "gbk/\xcd\xea\xb3\xc9/\xcd\xea\xb3\xc9_1.ok": "x", "out/-rf": "x",
		"hive/dt=1/_SUCCESS": "", "hive/dt=2/part": "", "hive/closed/part": "", "hive/file": "",
		"closed/a.done": "", "closed/sub/a.done": "", "blind/a.done": "", "empty/gone": "",
	} {
		s.Put(t, name, content)
	}
	s.Remove(t, "empty/gone")
	for link, target := range map[string]string{"out/link.lnk": "data 1.csv", "out/dir.dlnk": "folder.done", "out/dead.xlnk": "nothing"} {
		if err := os.Symlink(target, filepath.Join(s.Dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	s.Chmod(t, "closed", 0)
	s.Chmod(t, "hive/closed", 0)
	s.Chmod(t, "blind", 0o111)
}

func TestWaitFileOnEveryServer(t *testing.T) {
	cases := []struct {
		name, keys string
		want       jobs.State
		reason     string
		forbidden  bool // the case depends on a permission, which does not apply to root
	}{
		{"dated empty marker", `path: "/out/orders_${yyyymmdd}.done"`, jobs.Passed, "/out/orders_20270101.done is present", false},
		{"relative path", `path: out/orders_20270101.done`, jobs.Passed, "", false},
		{"absent", `path: /out/other.done`, jobs.NotPassed, "/out/other.done is absent", false},
		{"folder yet to come", `path: /2027/01/a.done`, jobs.NotPassed, "no folder /2027/01", false},
		{"file in place of a folder", `path: /hive/file/a.done`, jobs.NotPassed, "absent", false},
		{"a folder is no file", `path: /out/folder.done`, jobs.NotPassed, "absent", false},
		{"nor does it match", `path: "/out/fold*"`, jobs.NotPassed, "absent", false},
		{"space and size", `path: /out/data 1.csv, min_size: 10`, jobs.Passed, "10 B", false},
		{"too small", `path: /out/data 1.csv, min_size: 11`, jobs.NotPassed, "has 10 bytes", false},
		{"name like an option", `path: /out/-rf`, jobs.Passed, "", false},
		{"Chinese name", `path: /out/完成.ok`, jobs.Passed, "", false},
		{"Chinese glob", `path: "/out/完?.ok"`, jobs.Passed, "/out/完成.ok", false},
		{"glob joined with its folder", `path: "/out/*.csv", min_size: 10`, jobs.Passed, "/out/data 1.csv is present", false},
		{"glob in an empty folder", `path: "/empty/*"`, jobs.NotPassed, "absent", false},
		{"glob in a missing folder", `path: "/nowhere/*"`, jobs.NotPassed, "no folder /nowhere", false},
		{"glob skips hidden uploads", `path: "/out/*.tmp"`, jobs.NotPassed, "absent", false},
		{"glob for hidden names", `path: "/out/.up*"`, jobs.Passed, "/out/.upload.tmp", false},
		{"hidden name", `path: /out/.upload.tmp`, jobs.Passed, "", false},
		{"brackets as written", `path: "/out/report[1].txt"`, jobs.Passed, "", false},
		{"glob over folders, one closed", `path: "/hive/*/_SUCCESS"`, jobs.Passed, "/hive/dt=1/_SUCCESS", false},
		{"link to a file", `path: "/out/*.lnk", min_size: 10`, jobs.Passed, "10 B", false},
		{"link to a folder", `path: "/out/*.dlnk"`, jobs.NotPassed, "absent", false},
		{"link to nothing", `path: "/out/*.xlnk"`, jobs.NotPassed, "absent", false},
		{"several paths", `path: [/out/-rf, "/out/*.csv"]`, jobs.Passed, "with 1 more", false},
		{"several paths, one absent", `path: [/out/-rf, /out/b.done]`, jobs.NotPassed, "/out/b.done is absent", false},
		{"exact name in an unreadable folder", `path: /blind/a.done`, jobs.Passed, "", false},
		{"closed folder", `path: /closed/a.done`, jobs.Failed, "could not check", true},
		{"below a closed folder", `path: /closed/sub/a.done`, jobs.Failed, "could not check", true},
		{"glob in a closed folder", `path: "/closed/*"`, jobs.Failed, "could not check", true},
		{"glob in an unreadable folder", `path: "/blind/*"`, jobs.Failed, "could not check", true},
		{"no match, one folder closed", `path: "/hive/*/_DONE"`, jobs.Failed, "could not check", true},
	}
	for name, start := range everyServer {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			plant(t, server)
			source := open(t, server.Source())
			if err := source.Ping(t.Context()); err != nil {
				t.Fatal(err)
			}
			for _, c := range cases {
				if c.forbidden && server.Addr == "" && os.Geteuid() == 0 {
					continue
				}
				if out := lastPoll(t, source, c.keys); out.State != c.want || !strings.Contains(out.Reason.String(), c.reason) {
					t.Errorf("%s: got %s (%s), want %s (%s)", c.name, out.State, out.Reason, c.want, c.reason)
				}
			}
			gbk := open(t, server.Source("encoding", "GBK"))
			for _, path := range []string{"/gbk/完成/完成_1.ok", "/gbk/*/完成*.ok"} {
				if out := lastPoll(t, gbk, fmt.Sprintf("path: %q", path)); !strings.Contains(out.Reason.String(), "/gbk/完成/完成_1.ok is present") {
					t.Errorf("%s in GBK: %s (%s)", path, out.State, out.Reason)
				}
			}
			// A name cannot be found in the wrong encoding, and that must not count as absent.
			for path, wrong := range map[string]jobs.Source{
				"/gbk/完成/完成_1.ok": source, "/gbk/完*/*.ok": source, "/gbk/*/完成*.ok": source, "/out/完成.ok": gbk, "/out/完*": gbk,
			} {
				if out := lastPoll(t, wrong, fmt.Sprintf("path: %q", path)); out.State != jobs.Failed || !strings.Contains(out.Reason.String(), "`encoding`") {
					t.Errorf("%s in the wrong encoding: %s (%s)", path, out.State, out.Reason)
				}
			}
			lost := open(t, server.Source("url", server.Keys["url"]+"/unmounted"))
			if out := lastPoll(t, lost, "path: a.done"); out.State != jobs.Failed || out.Down != "partner" {
				t.Errorf("with the source's own folder missing: %s (%s)", out.State, out.Reason)
			}
			checkManyNames(t, server, source)
		})
	}
}

// checkManyNames polls many names at once, so that they share listings. It polls them again right
// after each was created or removed.
func checkManyNames(t *testing.T, server *servers.FileServer, source *files.Source) {
	const markers = 120
	name := func(i int) string {
		return fmt.Sprintf("/crowd%d/%s%d.done", i%3, []string{"m", "M", "m", ".m", "m"}[i%5], i)
	}
	for round := range 2 {
		for i := range markers {
			if server.Put(t, name(i), "x"); i%2 != round {
				server.Remove(t, name(i))
			}
		}
		together(markers, func(i int) {
			found, err := source.Find(t.Context(), wait.Search{Path: name(i)})
			if err != nil || (len(found.Files) == 1) != (i%2 == round) {
				t.Errorf("round %d, %s: found %v, %v", round, name(i), found.Files, err)
			}
		})
	}
}

func together(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

func TestSilentServerFailsAllPollsTogether(t *testing.T) {
	for _, entry := range []string{
		`{url: "ftp://%s", timeout: 300ms}`, `{url: "ftps://%s", timeout: 300ms}`,
		`{url: "ftps://%s", tls: implicit, timeout: 300ms}`, `{url: "sftp://dq@%s", password: secret, timeout: 300ms}`,
	} {
		t.Run(entry, func(t *testing.T) {
			t.Parallel()
			silent := servers.NewProxy(t, "", 0)
			source := open(t, fmt.Sprintf(entry, silent.Addr))
			const looks = 500
			together(looks, func(i int) {
				_, err := source.Find(t.Context(), wait.Search{Path: fmt.Sprintf("/%d/a.done", i), Final: true})
				if _, down := errors.AsType[*jobs.Unreachable](err); !down || !strings.Contains(err.Error(), "no answer within 300ms") {
					t.Errorf("got %v", err)
				}
			})
			if _, _, total := silent.Connections(); total > looks/10 {
				t.Errorf("%d looks dialled %d times", looks, total)
			}
		})
	}
}

func TestCancelledPollDisconnects(t *testing.T) {
	silent := servers.NewProxy(t, "", 0)
	source := open(t, fmt.Sprintf(`{url: "ftp://%s", timeout: 1h}`, silent.Addr))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- source.Ping(ctx) }()
	awaitOpen(t, silent, 1)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	awaitOpen(t, silent, 0)
}

func awaitOpen(t *testing.T, proxy *servers.Proxy, want int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if open, _, _ := proxy.Connections(); open == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%d connections are open, want %d", open, want)
		}
	}
}
