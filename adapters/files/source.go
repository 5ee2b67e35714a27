// Package files looks for files on FTP, FTPS and SFTP servers and in local folders.
package files

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
)

const defaultTimeout = 20 * time.Second

// Source is a file server or a local folder. It caches nothing.
type Source struct {
	name    string
	origin  string // scheme://host:port, or empty for a local folder
	base    string // the folder that paths start from; if empty, the server's root or the login's home
	charset encoding.Encoding
	connect func(context.Context) (session, error)
	server  *server
	logins  *login.Guard

	// Guarded by server.mu.
	listAfter time.Time      // until this time, each name is requested separately
	large     map[string]int // how many entries each large folder last had

	// Guarded by server.dialing.
	loginErr    error
	loginFailed time.Time
}

// Schemes lists the URL schemes that Open serves.
func Schemes() []string { return []string{"ftp", "ftps", "sftp", "file"} }

// Open reads an entry of `sources`. It connects on first use.
func Open(n configs.Node, env jobs.SourceEnv) jobs.Source {
	s := &Source{name: env.Name, charset: encoding.Nop, large: map[string]int{}, logins: login.NewGuard(env.Clock)}
	switch env.Scheme {
	case "file":
		s.openLocal(n, env)
	case "sftp":
		s.openSFTP(n, env)
	default:
		s.openFTP(n, env)
	}
	return s
}

// common holds the config keys that every scheme has.
type common struct {
	URL      configs.Node `yaml:"url"`
	Encoding configs.Node `yaml:"encoding"`
}

// account holds the config keys that every kind of server has.
type account struct {
	User     string         `yaml:"user"`
	Password configs.Secret `yaml:"password"`
	Timeout  time.Duration  `yaml:"timeout"`

	host, port string
}

func (a account) address() string { return net.JoinHostPort(a.host, a.port) }

// decode reads a server's config keys, and takes the values that they leave out from its URL.
func (s *Source) decode(n configs.Node, env jobs.SourceEnv, a *account, own any) {
	var c common
	a.Timeout = defaultTimeout
	n.Decode(&c, a, own)
	s.setCharset(c.Encoding)
	if a.Timeout <= 0 {
		n.Key("timeout").Errorf("`timeout` must be more than zero, such as 20s")
	}
	// The parser's own error would quote the URL, including the password.
	u, err := url.Parse(strings.TrimSpace(env.URL))
	if err != nil || u.Hostname() == "" || strings.ContainsAny(env.URL, "?#") || u.User == nil && strings.Contains(u.Path, "@") {
		c.URL.Errorf("write the url as %s://user@host:port/folder, and put the password under `password`", env.Scheme)
		return
	}
	password, _ := u.User.Password()
	n.Conceal(password)
	a.User = cmp.Or(a.User, u.User.Username())
	a.Password = cmp.Or(a.Password, configs.Secret(password))
	a.host, a.port = strings.ToLower(u.Hostname()), u.Port()
	// As with curl, /~ is the folder that the login starts in.
	if base := path.Clean("/" + u.Path); base == "/~" || strings.HasPrefix(base, "/~/") {
		s.base = path.Clean("." + base[len("/~"):])
	} else if base != "/" {
		s.base = base
	}
}

// attach connects the source to its server's queue, which it shares with other sources.
func (s *Source) attach(scheme string, a account, connect func(context.Context) (session, error)) {
	s.origin = scheme + "://" + a.address()
	shared, _ := servers.LoadOrStore(a.address(), &server{})
	s.server = shared.(*server)
	s.connect = func(ctx context.Context) (session, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, a.Timeout, timeoutError(a.Timeout))
		defer cancel()
		return connect(ctx)
	}
}

func (s *Source) setCharset(n configs.Node) {
	if !n.Exists() {
		return
	}
	charset, err := htmlindex.Get(n.Text())
	switch name, _ := htmlindex.Name(charset); {
	case err != nil || strings.HasPrefix(name, "utf-16") || name == "replacement":
		n.Errorf("%q is not an encoding for file names; use one such as utf-8, gbk, gb18030, big5, shift_jis or latin1", n.Text())
	case name != "utf-8":
		s.charset = charset
	}
}

// localFile resolves a config key that names a file. The file is read at each login, so it can be
// fixed without a reload.
func localFile(n configs.Node) string {
	if !n.Exists() {
		return ""
	}
	file := n.Path(expandHome(n.Text()))
	if _, err := os.Stat(file); err != nil {
		n.Warnf("%v; the source cannot log in until that is fixed", err)
	}
	return file
}

func expandHome(file string) string {
	rest, ok := strings.CutPrefix(file, "~/")
	if home, err := os.UserHomeDir(); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return file
}

// Locate implements wait.Folders.
func (s *Source) Locate(name string) string {
	full := path.Join(s.base, name)
	if s.origin != "" && !path.IsAbs(full) {
		full = "/~/" + full
	}
	return s.origin + full
}

// Close implements jobs.Source. It has nothing to do, because idle connections close by themselves.
func (s *Source) Close() error { return nil }
