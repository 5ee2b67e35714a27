package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pkg/sftp"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
)

// sshLogin holds the settings for connecting to an SFTP server.
type sshLogin struct {
	account
	keyFile, knownHosts, hostKey string
	passphrase                   configs.Secret
}

func (s *Source) openSFTP(n configs.Node, env jobs.SourceEnv) {
	var l sshLogin
	var spec struct {
		KeyFile    configs.Node   `yaml:"key_file"`
		Passphrase configs.Secret `yaml:"key_passphrase"`
		KnownHosts configs.Node   `yaml:"known_hosts"`
		HostKey    string         `yaml:"host_key"`
	}
	s.decode(n, env, &l.account, &spec)
	l.port = cmp.Or(l.port, "22")
	l.keyFile = localFile(spec.KeyFile)
	l.passphrase = spec.Passphrase
	l.knownHosts = cmp.Or(localFile(spec.KnownHosts), expandHome("~/.ssh/known_hosts"))
	l.hostKey = strings.TrimRight(strings.TrimSpace(spec.HostKey), "=")
	switch {
	case l.host == "": // reported by decode
	case l.User == "":
		n.Key("url").Errorf("SFTP needs a user; write sftp://user@host")
	case l.keyFile == "" && !n.Has("password") && l.Password == "":
		n.Errorf("SFTP needs a `key_file` or a `password`; add one")
	case l.hostKey != "" && spec.KnownHosts.Exists():
		spec.KnownHosts.Errorf("`host_key` and `known_hosts` each say which server to trust; keep one of the two")
	case l.hostKey != "" && !strings.HasPrefix(l.hostKey, "SHA256:"):
		n.Key("host_key").Errorf("`host_key` is a fingerprint such as SHA256:uNiVztksCsDhcc0u9e8B…, as `ssh-keygen -lf` prints it")
	}
	s.attach(env.Scheme, l.account, l.connect)
}

func (l sshLogin) connect(ctx context.Context) (session, error) {
	config := &ssh.ClientConfig{User: l.User}
	if err := errors.Join(l.setAuth(config), l.setTrust(config)); err != nil {
		return nil, err
	}
	if l.hostKey != "" {
		return l.openPinned(ctx, config)
	}
	return l.open(ctx, config)
}

// hostKeyTypes lists the types of host key. A server may have one of each.
var hostKeyTypes = [][]string{
	{ssh.KeyAlgoED25519},
	{ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521},
	{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA},
}

// openPinned asks for each type of key in turn, because a fingerprint does not show the type of its
// key.
func (l sshLogin) openPinned(ctx context.Context, config *ssh.ClientConfig) (opened session, err error) {
	var mismatch error
	for _, config.HostKeyAlgorithms = range hostKeyTypes {
		opened, err = l.open(ctx, config)
		if errors.Is(err, errWrongHostKey) {
			mismatch = cmp.Or(mismatch, err)
		} else if !is[*ssh.AlgorithmNegotiationError](err) {
			return opened, err
		}
	}
	return nil, cmp.Or(mismatch, err)
}

func (l sshLogin) open(ctx context.Context, config *ssh.ClientConfig) (session, error) {
	conn, err := dial(ctx, l.address(), l.Timeout)
	if err != nil {
		return nil, simplify(cmp.Or(context.Cause(ctx), err), l.Timeout)
	}
	client, err := l.logIn(conn, config)
	if err != nil {
		conn.Close()
		return nil, simplify(cmp.Or(context.Cause(ctx), err), l.Timeout)
	}
	conn.release() // keep the connection open after the login's deadline
	return sftpSession{client, conn, l.Timeout}, nil
}

func (l sshLogin) logIn(conn net.Conn, config *ssh.ClientConfig) (*sftp.Client, error) {
	secured, channels, requests, err := ssh.NewClientConn(conn, l.address(), config)
	if err != nil {
		// The SSH library has no error type for this.
		if strings.Contains(err.Error(), "unable to authenticate") {
			return nil, &login.Refusal{Err: fmt.Errorf("login as %s refused; check the user and the `key_file` or `password`", l.User)}
		}
		return nil, err
	}
	return sftp.NewClient(ssh.NewClient(secured, channels, requests))
}

func (l sshLogin) setAuth(config *ssh.ClientConfig) error {
	if l.keyFile != "" {
		key, err := l.readKey()
		if err != nil {
			return err
		}
		config.Auth = append(config.Auth, ssh.PublicKeys(key))
	}
	if password := string(l.Password); password != "" {
		// Servers that use PAM take the password only as the answer to a prompt.
		answer := func(_, _ string, prompts []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{password}, len(prompts)), nil
		}
		config.Auth = append(config.Auth, ssh.Password(password), ssh.KeyboardInteractive(answer))
	}
	return nil
}

func (l sshLogin) readKey() (ssh.Signer, error) {
	pem, err := os.ReadFile(l.keyFile)
	if err != nil {
		return nil, fmt.Errorf("read key_file: %w", err)
	}
	key, err := ssh.ParsePrivateKey(pem)
	if is[*ssh.PassphraseMissingError](err) {
		if key, err = ssh.ParsePrivateKeyWithPassphrase(pem, []byte(l.passphrase)); err != nil {
			return nil, fmt.Errorf("%s is encrypted; give its passphrase as `key_passphrase`", l.keyFile)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a private key in OpenSSH or PEM format (%w); name the file without .pub, or convert a .ppk with puttygen", l.keyFile, err)
	}
	return key, nil
}

func (l sshLogin) setTrust(config *ssh.ClientConfig) error {
	if l.hostKey != "" {
		config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if ssh.FingerprintSHA256(key) != l.hostKey {
				return changedKey(key, "`host_key`")
			}
			return nil
		}
		return nil
	}
	file := l.knownHosts
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		file = os.DevNull // connect anyway, so that the error can show the server's key
	}
	known, err := knownhosts.NewDB(file)
	if err != nil {
		return fmt.Errorf("read known_hosts: %w", err)
	}
	// A server may have several keys, so ask for the type that is in the file.
	config.HostKeyAlgorithms = known.HostKeyAlgorithms(l.address())
	config.HostKeyCallback = func(host string, remote net.Addr, key ssh.PublicKey) error {
		switch err := known.HostKeyCallback()(host, remote, key); {
		case knownhosts.IsHostUnknown(err):
			return fmt.Errorf("the server's host key is unknown; once its owner confirms it, set `host_key: %s` or run `ssh-keyscan -p %s %s >> %s`",
				ssh.FingerprintSHA256(key), l.port, l.host, l.knownHosts)
		case knownhosts.IsHostKeyChanged(err):
			return changedKey(key, l.knownHosts)
		default:
			return err
		}
	}
	return nil
}

var errWrongHostKey = errors.New("someone may be impersonating the server, so ask its owner before you replace the key")

func changedKey(key ssh.PublicKey, where string) error {
	return fmt.Errorf("the server's %s host key, %s, is not the one in %s; %w", key.Type(), ssh.FingerprintSHA256(key), where, errWrongHostKey)
}

// sftpSession is a session over SFTP.
type sftpSession struct {
	client  *sftp.Client
	conn    net.Conn
	timeout time.Duration
}

func (s sftpSession) stat(path string, _ bool) (entry, error) {
	info, err := s.client.Stat(path)
	if err != nil {
		return entry{}, s.classify(err)
	}
	return entryOf(info), nil
}

func (s sftpSession) enter(dir string) error {
	e, err := s.stat(dir, false)
	if err == nil && e.kind != folder {
		return fs.ErrNotExist
	}
	return err
}

func (s sftpSession) list(dir string, _ bool) ([]entry, error) {
	found, err := s.client.ReadDir(dir)
	if err != nil {
		return nil, s.classify(err)
	}
	entries := make([]entry, len(found))
	for i, info := range found {
		entries[i] = entryOf(info)
	}
	// If OpenSSH may read a folder but not search it, it returns an empty listing and no error.
	if len(entries) == 0 {
		_, err = s.stat(dir+"/.", false)
	}
	return entries, err
}

func (s sftpSession) classify(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fs.ErrNotExist
	case errors.Is(err, fs.ErrPermission):
		return refusal{fs.ErrPermission}
	case is[*sftp.StatusError](err):
		return refusal{err}
	}
	return simplify(err, s.timeout)
}

func (s sftpSession) abort() { s.conn.Close() }
func (s sftpSession) close() { s.conn.Close() }
