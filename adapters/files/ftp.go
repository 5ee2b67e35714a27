package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"path"
	"regexp"

	"github.com/jlaffaye/ftp"
	"golang.org/x/text/encoding"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
)

type tlsMode string

const (
	explicitTLS tlsMode = "explicit" // AUTH TLS after an unencrypted greeting
	implicitTLS tlsMode = "implicit" // TLS from the first byte

	implicitPort = "990"
)

func (m *tlsMode) UnmarshalText(text []byte) error {
	return configs.OneOf(m, text, explicitTLS, implicitTLS)
}

// ftpLogin holds the settings for connecting to an FTP server.
type ftpLogin struct {
	account
	mode   tlsMode // empty without TLS
	caFile string
	utf8   bool
}

func (s *Source) openFTP(n configs.Node, env jobs.SourceEnv) {
	var l ftpLogin
	var spec struct {
		TLS    tlsMode      `yaml:"tls"`
		CAFile configs.Node `yaml:"ca_file"`
	}
	s.decode(n, env, &l.account, &spec)
	switch {
	case env.Scheme == "ftp" && (spec.TLS != "" || spec.CAFile.Exists()):
		n.Key("url").Errorf("`tls` and `ca_file` are for TLS, which ftp:// does not use; write ftps://")
	case env.Scheme == "ftps" && l.port == implicitPort:
		l.mode = cmp.Or(spec.TLS, implicitTLS)
	case env.Scheme == "ftps":
		l.mode = cmp.Or(spec.TLS, explicitTLS)
	}
	if l.mode == implicitTLS {
		l.port = cmp.Or(l.port, implicitPort)
	}
	l.port = cmp.Or(l.port, "21")
	if l.User == "" || l.User == "anonymous" {
		l.User = "anonymous"
		l.Password = cmp.Or(l.Password, "sluice@")
	}
	l.caFile = localFile(spec.CAFile)
	l.utf8 = s.charset == encoding.Nop
	s.attach(env.Scheme, l.account, l.connect)
}

// ftpSession is a session over FTP or FTPS.
type ftpSession struct {
	login  ftpLogin
	tls    *tls.Config
	life   context.Context // every socket is closed when it ends
	end    context.CancelFunc
	conn   *ftp.ServerConn
	dialed bool
	home   string

	// The library drops the lines of a listing that it cannot parse, and the text of the final
	// reply. Both are needed to know whether a listing is complete, so they are recorded here.
	listing    bytes.Buffer
	transcript transcript
}

func (l ftpLogin) connect(ctx context.Context) (session, error) {
	s := &ftpSession{login: l}
	s.life, s.end = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, s.abort)()
	if err := s.logIn(); err != nil {
		s.abort()
		return nil, l.advise(cmp.Or(context.Cause(ctx), err))
	}
	return s, nil
}

func (s *ftpSession) logIn() (err error) {
	options := []ftp.DialOption{
		ftp.DialWithDialFunc(s.dial), ftp.DialWithDisabledUTF8(!s.login.utf8), ftp.DialWithDebugOutput(&s.transcript),
	}
	if s.login.mode != "" {
		if s.tls, err = tlsConfig(s.login.host, s.login.caFile); err != nil {
			return err
		}
		secure := ftp.DialWithExplicitTLS
		if s.login.mode == implicitTLS {
			secure = ftp.DialWithTLS
		}
		options = append(options, secure(s.tls))
	}
	if s.conn, err = ftp.Dial(s.login.address(), options...); err != nil {
		return err
	}
	if err := s.conn.Login(s.login.User, string(s.login.Password)); err != nil {
		return err
	}
	s.home, err = s.conn.CurrentDir()
	return err
}

// dial opens the control connection, and after that each data connection. When the library is given
// a dial function, it handles only AUTH TLS and leaves all other TLS to that function.
func (s *ftpSession) dial(_, address string) (net.Conn, error) {
	control := !s.dialed
	s.dialed = true
	var conn net.Conn
	conn, err := dial(s.life, address, s.login.Timeout)
	if err != nil {
		return nil, err
	}
	if s.tls != nil && (!control || s.login.mode == implicitTLS) {
		conn = tls.Client(conn, s.tls)
	}
	if control {
		return conn, nil
	}
	return recorded{conn, &s.listing}, nil
}

var wantsTLS = regexp.MustCompile(`(?i)encryption|\bTLS\b|\bSSL\b|cleartext`)

// The code for too many connections is 421, but ProFTPD and others use 530, which also means a
// wrong password. So the text of the reply has to decide.
var saysTooMany = regexp.MustCompile(`(?i)(too many|maximum).*(connections|clients|users|sessions|hosts)`)

// advise adds advice on how to fix it to the error of a failed login.
func (l ftpLogin) advise(err error) error {
	reply, _ := errors.AsType[*textproto.Error](err)
	original := err
	err = simplify(err, l.Timeout)
	switch {
	case is[*tls.CertificateVerificationError](original):
		return fmt.Errorf("%w; if it is the right server, set `ca_file` to its certificate or its issuer's, and use the host name that is in the certificate", err)
	case is[tls.RecordHeaderError](original) && l.mode == implicitTLS:
		return errors.New("the server does not begin with TLS; set `tls: explicit`")
	case is[timeoutError](err) && l.mode == explicitTLS:
		return fmt.Errorf("%w; if the server begins with TLS, set `tls: implicit`", err)
	case l.mode == "" && wantsTLS.MatchString(err.Error()):
		return fmt.Errorf("%w; the server requires TLS, so write ftps://", err)
	case reply != nil && (reply.Code == ftp.StatusNotAvailable || reply.Code == ftp.StatusNotLoggedIn && saysTooMany.MatchString(reply.Msg)):
		return fmt.Errorf("%w: %w", errTooManyConnections, err)
	case reply != nil && reply.Code == ftp.StatusNotLoggedIn:
		return &login.Refusal{Err: fmt.Errorf("login as %s refused: %w; check the user and `password`", l.User, err)}
	}
	return err
}

// absolute resolves a path against the login's home, because list and enter change the working
// folder.
func (s *ftpSession) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(s.home, name)
}

func (s *ftpSession) stat(name string, times bool) (entry, error) {
	name = s.absolute(name)
	size, err := s.conn.FileSize(name)
	if err = s.classify(err, name); err != nil {
		// SIZE is an extension, and a server that supports it may be configured to deny it.
		if !broken(err) && !missing(err) {
			err = errNoStat
		}
		return entry{}, err
	}
	e := entry{name: path.Base(name), size: size}
	if times && s.conn.IsGetTimeSupported() {
		e.modified, err = s.conn.GetTime(name)
		if err = s.classify(err, name); broken(err) {
			return entry{}, err
		}
	}
	return e, nil
}

func (s *ftpSession) enter(dir string) error {
	dir = s.absolute(dir)
	return s.classify(s.conn.ChangeDir(dir), dir)
}

func (s *ftpSession) abort() { s.end() }

func (s *ftpSession) close() {
	_ = s.conn.Quit() // the connection is closed even if this fails
	s.end()
}
