package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sluicebot/sluice/adapters/files"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
)

func wantPresent(t *testing.T, source *files.Source, path string) {
	t.Helper()
	if found, err := source.Find(t.Context(), wait.Search{Path: path}); err != nil || len(found.Files) != 1 {
		t.Errorf("%s: found %v, %v", path, found.Files, err)
	}
}

func wantFailure(t *testing.T, entry, want string) string {
	t.Helper()
	out := lastPoll(t, open(t, entry), "path: a.done")
	if out.State != jobs.Failed || out.Down != "partner" || !strings.Contains(out.Reason.String(), want) {
		t.Errorf("got %s (%s), want a failure that says %q", out.State, out.Reason, want)
	}
	return out.Reason.String()
}

func TestSourcesOfOneServerShareFourConnectionsAndHoldNoneBetweenPolls(t *testing.T) {
	t.Parallel()
	server := servers.FTP(t)
	proxy := servers.NewProxy(t, server.Addr, 10*time.Millisecond)
	var sources []*files.Source
	for range 3 {
		sources = append(sources, open(t, server.Source("url", server.Via(proxy))))
	}
	const markers = 150
	for i := range markers {
		server.Put(t, fmt.Sprintf("%d/a.done", i), "")
	}
	together(markers, func(i int) { wantPresent(t, sources[i%3], fmt.Sprintf("%d/a.done", i)) })
	// The proxy may see a connection open before it sees the close of the one that it
	// replaces. Sources that did not share would have twelve.
	if _, peak, total := proxy.Connections(); peak > 6 || total > markers/3 {
		t.Errorf("%d connections at once, %d in all", peak, total)
	}
	awaitOpen(t, proxy, 0)

	// With one source no connection replaces another, so the proxy's count is exact.
	proxy = servers.NewProxy(t, server.Addr, 10*time.Millisecond)
	source := open(t, server.Source("url", server.Via(proxy)))
	together(markers, func(i int) { wantPresent(t, source, fmt.Sprintf("%d/a.done", i)) })
	if _, peak, _ := proxy.Connections(); peak > 4 {
		t.Errorf("%d connections at once", peak)
	}
}

func TestDroppedConnectionIsNotAnOutage(t *testing.T) {
	t.Parallel()
	server := servers.FTP(t)
	server.Put(t, "a.done", "")
	proxy := servers.NewProxy(t, server.Addr, 0)
	source := open(t, server.Source("url", server.Via(proxy)))
	for _, path := range []string{"a.done", "a.done", "*.done"} {
		wantPresent(t, source, path)
		proxy.Cut()
	}
	server.Stop()
	first := wantFailure(t, server.Source(), "connection refused")
	if second := wantFailure(t, server.Source(), ""); first != second {
		t.Errorf("one outage has two reasons: %q and %q", first, second)
	}
}

func TestServerThatTakesFewerConnections(t *testing.T) {
	t.Parallel()
	server := servers.FTP(t, "max_per_ip=2")
	proxy := servers.NewProxy(t, server.Addr, 10*time.Millisecond)
	source := open(t, server.Source("url", server.Via(proxy)))
	for i := range 100 {
		server.Put(t, fmt.Sprintf("%d/a.done", i), "")
	}
	together(100, func(i int) { wantPresent(t, source, fmt.Sprintf("%d/a.done", i)) })
}

func TestServerThatDeniesACommand(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"SIZE", "LIST", "EPSV,PASV"} {
		server := servers.FTP(t, "cmds_denied="+command)
		source := open(t, server.Source())
		checkManyNames(t, server, source)
		if out := lastPoll(t, source, "path: /crowd0/other.done"); out.State != jobs.NotPassed {
			t.Errorf("without %s: %s (%s)", command, out.State, out.Reason)
		}
	}
}

func TestTruncatedListingIsNeverAbsence(t *testing.T) {
	t.Parallel()
	server := servers.PureFTPd(t, "ftp", "-L", "10:5")
	source := open(t, server.Source())
	checkManyNames(t, server, source)
	if out := lastPoll(t, source, `path: "/crowd0/*.other"`); out.State != jobs.Failed || !strings.Contains(out.Reason.String(), "cut short") {
		t.Errorf("got %s (%s)", out.State, out.Reason)
	}
}

func TestFTPLoginErrorsSayHowToFixThem(t *testing.T) {
	t.Parallel()
	explicit, other := servers.FTPS(t), servers.ImplicitFTPS(t)
	url := explicit.Keys["url"]
	wantFailure(t, explicit.Source("ca_file", ""), "`ca_file`")
	wantFailure(t, explicit.Source("ca_file", other.Keys["ca_file"]), "`ca_file`")
	wantFailure(t, explicit.Source("ca_file", "/nowhere/ca.pem"), "read ca_file")
	wantFailure(t, explicit.Source("url", strings.Replace(url, "127.0.0.1", "localhost", 1)), "localhost")
	wantFailure(t, explicit.Source("tls", "implicit"), "set `tls: explicit`")
	wantFailure(t, explicit.Source("url", strings.Replace(url, "ftps", "ftp", 1), "ca_file", ""), "write ftps://")
	wantFailure(t, other.Source("tls", "", "timeout", "300ms"), "set `tls: implicit`")
}

func TestWrongPassword(t *testing.T) {
	t.Parallel()
	if reason := wantFailure(t, servers.PureFTPd(t, "ftp").Source("password", "mistyped"), "login as dq refused"); strings.Contains(reason, "mistyped") {
		t.Errorf("the password shows: %s", reason)
	}
}

func TestHostKeys(t *testing.T) {
	t.Parallel()
	server, other := servers.SFTP(t), servers.SFTP(t)
	server.Put(t, "a.done", "")
	knownHosts := filepath.Join(t.TempDir(), "known_hosts")
	reason := wantFailure(t, server.Source("known_hosts", knownHosts), "ssh-keyscan")

	fingerprint := regexp.MustCompile("host_key: (SHA256:[^`]+)").FindStringSubmatch(reason)[1]
	wantPresent(t, open(t, server.Source("known_hosts", "", "host_key", fingerprint)), "a.done")
	wantFailure(t, other.Source("known_hosts", "", "host_key", fingerprint), "impersonating")

	line, _ := os.ReadFile(other.Keys["known_hosts"])
	_, key, _ := strings.Cut(string(line), " ")
	if err := os.WriteFile(knownHosts, []byte("["+strings.Replace(server.Addr, ":", "]:", 1)+" "+key), 0o600); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, server.Source("known_hosts", knownHosts), "impersonating")
	wantFailure(t, server.Source("key_file", other.Keys["key_file"]), "login as dq refused")
	wantFailure(t, server.Source("key_file", "/nowhere/id"), "read key_file")
	wantFailure(t, server.Source("key_file", knownHosts), "not a private key")
}

func TestConfig(t *testing.T) {
	for entry, want := range map[string]string{
		`{url: "ftp://dq:pa#ss@host"}`:                              "put the password under `password`",
		`{url: "ftp://dq:12/ss@host"}`:                              "put the password under `password`",
		`{url: "ftp://host", encoding: klingon}`:                    "not an encoding",
		`{url: "ftp://host", encoding: utf-16}`:                     "not an encoding",
		`{url: "ftp://host", ca_file: ca.pem}`:                      "write ftps://",
		`{url: "ftp://host", timeout: 0s}`:                          "more than zero",
		`{url: "ftps://host", tls: yes}`:                            "explicit, implicit",
		`{url: "ftp://host", pasword: x}`:                           `did you mean "password"`,
		`{url: "sftp://host", password: x}`:                         "needs a user",
		`{url: "sftp://dq@host"}`:                                   "`key_file` or a `password`",
		`{url: "sftp://dq@host", password: x, host_key: "ssh-rsa"}`: "fingerprint",
		`{url: "file:"}`:                                            "names no folder",
	} {
		if _, err := load(entry); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "ss@") {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
	here, _ := os.Getwd()
	for url, want := range map[string]string{
		"ftp://dq:secret@Host": "ftp://host:21/~/in/a", "ftps://host:990/base/": "ftps://host:990/base/in/a", "ftp://[::1]/": "ftp://[::1]:21/~/in/a",
		"ftp://host/~/box": "ftp://host:21/~/box/in/a",
		"file:box":         here + "/box/in/a", "file://./box": here + "/box/in/a", "file:///my%20box": "/my box/in/a",
	} {
		if got := open(t, fmt.Sprintf("url: %q", url)).Locate("in/a"); got != want {
			t.Errorf("%s locates %s, want %s", url, got, want)
		}
	}
}

func TestForbiddenFolderIsNotAbsenceOnABusyServer(t *testing.T) {
	t.Parallel()
	server := servers.FTP(t)
	server.Put(t, "closed/a.done", "")
	server.Chmod(t, "closed", 0)
	source := open(t, server.Source())
	together(400, func(i int) {
		final := i%10 == 0
		found, err := source.Find(t.Context(), wait.Search{Path: fmt.Sprintf("closed/%d/a.done", i%50), Final: final})
		if err == nil && (final || !found.Unsure) {
			t.Errorf("look %d found %+v", i, found)
		}
	})
}

func TestConnectionThatStopsAnsweringIsNotAnOutage(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]*servers.FileServer{"ftp": servers.FTP(t), "sftp": servers.SFTP(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server.Put(t, "a.done", "")
			proxy := servers.NewProxy(t, server.Addr, 0)
			keys := []string{"url", server.Via(proxy), "timeout", "5s"}
			if name == "sftp" {
				line, _ := os.ReadFile(server.Keys["known_hosts"])
				_, _, key, _, _, _ := ssh.ParseKnownHosts(line)
				keys = append(keys, "known_hosts", "", "host_key", ssh.FingerprintSHA256(key))
			}
			source := open(t, server.Source(keys...))
			wantPresent(t, source, "a.done")
			proxy.Stall()
			wantPresent(t, source, "a.done")
		})
	}
}
