package files_test

import (
	"bufio"
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
)

// script holds an FTP server's replies, by full command line or else by command. The reply to a
// listing is its lines, unless it starts with a reply code.
type script map[string]string

const (
	hang   = "(the data connection stays open and silent)"
	broken = "(the data connection breaks off)"
)

// serve returns the server's entry of `sources`.
func (s script) serve(t testing.TB) string {
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.converse(conn)
		}
	}()
	timeout := "1m"
	if s["LIST"] == hang {
		timeout = "1s"
	}
	return fmt.Sprintf(`{url: "ftp://%s", timeout: %s}`, listener.Addr(), timeout)
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func (s script) converse(conn net.Conn) {
	defer conn.Close()
	passive, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return
	}
	defer passive.Close()
	usual := script{
		"USER": "230 in", "TYPE": "200 ok", "PWD": `257 "/"`, "CWD": "250 ok", "SIZE": "550 File not found",
		"EPSV": fmt.Sprintf("229 (|||%d|)", passive.Addr().(*net.TCPAddr).Port),
	}
	if _, has := s["MLSD"]; has {
		usual["FEAT"] = "211-\r\n MLST\r\n211 end"
	}
	fmt.Fprint(conn, "220 hello\r\n")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		command, _, _ := strings.Cut(lines.Text(), " ")
		answer := cmp.Or(s[lines.Text()], s[command], usual[command], "502 unknown")
		if command == "LIST" || command == "MLSD" || command == "NLST" {
			answer = transfer(conn, passive, answer)
		}
		fmt.Fprint(conn, answer, "\r\n")
	}
}

func transfer(control net.Conn, passive net.Listener, listing string) (reply string) {
	data, err := passive.Accept()
	if err != nil {
		return "425 no connection"
	}
	defer data.Close()
	if len(listing) > 4 && strings.Contains("450 502 550 ", listing[:4]) {
		return listing
	}
	fmt.Fprint(control, "150 here it comes\r\n")
	switch listing {
	case hang:
		_, _ = data.Read(make([]byte, 1)) // until the client gives up
		return "426 aborted"
	case broken:
		return "426 aborted"
	}
	fmt.Fprint(data, strings.ReplaceAll(listing, "\n", "\r\n"))
	return "226 done"
}

func TestUnusualServers(t *testing.T) {
	t.Parallel()
	const (
		unix    = "-rw-r--r-- 1 ftp ftp 7 Jan 02 01:00 a.done\n"
		other   = "-rw-r--r-- 1 ftp ftp 7 Jan 02 01:00 b.txt\n"
		chinese = "总用量 8\ndrwxr-xr-x 2 ftp ftp 7 1月 2 01:00 .\n-rw-r--r-- 1 ftp ftp 7 1月 2 01:00 a.done\n"
		locked  = "550 The process cannot access the file because it is being used by another process."
		sized   = "213 7"
	)
	for _, c := range []struct {
		name, keys string
		server     script
		want       jobs.State
		reason     string
	}{
		{"a failing disk", "path: a.done", script{"SIZE": "550 /a.done: Input/output error", "LIST": "550 Input/output error"}, jobs.Failed, "Input/output"},
		{"a locked file", "path: a.done", script{"SIZE": locked, "LIST": unix}, jobs.Passed, "7 B"},
		{"missing, in other words", "path: a.done", script{"SIZE": "550 系统找不到指定的文件。", "LIST": other}, jobs.NotPassed, "absent"},
		{"a name that reads like a reply", "path: not found", script{"SIZE": "550 /not found: Stale file handle"}, jobs.Failed, "Stale"},
		{"a passing fault", "path: a.done", script{"SIZE": "451 local error", "LIST": "450 busy"}, jobs.Failed, "could not check"},
		{"shutting down", "path: a.done", script{"SIZE": "421 bye"}, jobs.Failed, "could not check"},
		{"a size with words", "path: a.done", script{"SIZE": "213 7 bytes", "LIST": unix}, jobs.Passed, "7 B"},
		{
			"a time in no known form", "path: a.done, stable_for: 1m",
			script{"FEAT": "211-\r\n MDTM\r\n211 end", "SIZE": sized, "MDTM": "213 191270102010000"},
			jobs.Waiting, "must stay unchanged",
		},
		{"months in Chinese", "path: '*.done', min_size: 7", script{"LIST": chinese, "NLST": "a.done\n", "SIZE": sized}, jobs.Passed, "7 B"},
		{"and no match there", "path: '*.ok'", script{"LIST": chinese, "NLST": "a.done\n"}, jobs.NotPassed, "absent"},
		{"and no bare names", "path: '*.ok'", script{"LIST": chinese}, jobs.Failed, "unreadable"},
		{"and too few bare names", "path: '*.ok'", script{"LIST": chinese + other, "NLST": "b.txt\n"}, jobs.Failed, "unreadable"},
		{"SELinux's dot", "path: '*.done'", script{"LIST": strings.Replace(unix, " ", ". ", 1), "NLST": "./a.done\n", "SIZE": sized}, jobs.Passed, ""},
		{"Windows", "path: '*.done'", script{"LIST": "01-02-27  01:00AM                    7 a.done\n"}, jobs.Passed, "7 B"},
		{"whole paths", "path: '*.done'", script{"LIST": strings.Replace(unix, "a.done", "/a.done", 1)}, jobs.Passed, "7 B"},
		{"facts in capitals", "path: '*.done'", script{"MLSD": "Type=cdir; /\nSize=7;Modify=20270102010000.123;Type=file; a.done\n"}, jobs.Passed, "7 B"},
		{"facts without a size", "path: '*.done', min_size: 7", script{"MLSD": "type=file; a.done\n", "SIZE": sized}, jobs.Passed, "7 B"},
		{"the folder among its facts", "path: '*'", script{"MLSD": "type=cdir; out\ntype=pdir; /\n"}, jobs.NotPassed, "absent"},
		{"an empty folder as an error", "path: '*.done'", script{"LIST": "450 No files found"}, jobs.NotPassed, "absent"},
		{"a listing that breaks off", "path: '*.done'", script{"LIST": broken}, jobs.Failed, "426"},
		{"a listing that hangs", "path: '*.done'", script{"LIST": hang}, jobs.Failed, "no answer within"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if out := lastPoll(t, open(t, c.server.serve(t)), c.keys); out.State != c.want || !strings.Contains(out.Reason.String(), c.reason) {
				t.Errorf("got %s (%s), want %s (%s)", out.State, out.Reason, c.want, c.reason)
			}
		})
	}
	found, err := open(t, script{"SIZE": locked}.serve(t)).Find(t.Context(), wait.Search{Path: "a.done"})
	if err != nil || !found.Unsure {
		t.Errorf("before the last look, a locked file gives %+v, %v", found, err)
	}
}

func TestLinkOnAServerWithoutSizesIsNotAbsent(t *testing.T) {
	t.Parallel()
	server := servers.FTP(t, "cmds_denied=SIZE")
	server.Put(t, "data", "")
	if err := os.Symlink("data", filepath.Join(server.Dir, "a.done")); err != nil {
		t.Fatal(err)
	}
	if out := lastPoll(t, open(t, server.Source()), "path: a.done"); out.State != jobs.Failed || !strings.Contains(out.Reason.String(), "it is listed") {
		t.Errorf("got %s (%s)", out.State, out.Reason)
	}
}
