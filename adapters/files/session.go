package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// session is one logged-in connection, used by one goroutine at a time. Paths and
// names are in the server's encoding. An error is fs.ErrNotExist or a refusal if the
// server answered; any other means that the connection is of no more use.
type session interface {
	// stat follows links. Without times it may leave the modification time out.
	stat(path string, times bool) (entry, error)
	// enter reports whether a folder is there and open to us.
	enter(dir string) error
	// list may leave out names that start with a dot unless hidden is set. With
	// errPartial it also returns what it got.
	list(dir string, hidden bool) ([]entry, error)
	// abort may be called from any goroutine, and ends the call under way.
	abort()
	close()
}

type kind int

const (
	regular kind = iota
	folder
	unresolved // a link or the like: only stat can tell
)

type entry struct {
	name     string
	kind     kind
	size     int64
	modified time.Time
}

func entryOf(info fs.FileInfo) entry {
	e := entry{name: info.Name(), kind: unresolved, size: info.Size(), modified: info.ModTime()}
	if info.IsDir() {
		e.kind = folder
	} else if info.Mode().IsRegular() {
		e.kind = regular
	}
	return e
}

// refusal is a "no" from a server whose connection is still good.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

var (
	// errUnsure is FTP's 550, which stands for both "missing" and "forbidden".
	errUnsure  = refusal{errors.New("it is missing or forbidden")}
	errNoStat  = refusal{errors.New("the server does not tell a file's size")}
	errPartial = refusal{errors.New("the server's listing is cut short or partly unreadable; name the file exactly, or move old files away")}
	// errAskAlone means that a shared listing did not settle a name.
	errAskAlone = errors.New("not settled by the listing")
	errCrowded  = errors.New("the server takes no more connections")
)

// broken reports whether an error leaves its session unusable.
func broken(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return err != nil && !refused && !errors.Is(err, fs.ErrNotExist)
}

// missing reports whether the server said, however vaguely, that a path is not there.
func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errUnsure) }

type silence time.Duration

func (s silence) Error() string { return fmt.Sprintf("no answer within %s", time.Duration(s)) }

// plain rids a network error of the local port, which would make each look's reason a new one.
func plain(err error, timeout time.Duration) error {
	switch op, ok := errors.AsType[*net.OpError](err); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return silence(timeout)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the server closed the connection")
	case ok:
		if dns, ok := errors.AsType[*net.DNSError](err); ok {
			return fmt.Errorf("cannot look up %s; check the host's name", dns.Name)
		}
		return op.Err
	}
	return err
}

// maxAnswer bounds what a server may send for one request: a listing of some two million files.
const maxAnswer = 128 << 20

var errEndless = fmt.Errorf("the answer is over %d MB; name the file exactly, or move old files away", maxAnswer>>20)

// socket is a connection on which every call has a deadline, which neither the FTP
// nor the SSH library sets.
type socket struct {
	net.Conn
	timeout  time.Duration
	received atomic.Int64 // since the last write
	release  func() bool
}

// dial opens a socket that closes when the context ends.
func dial(ctx context.Context, address string, timeout time.Duration) (*socket, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &socket{Conn: conn, timeout: timeout, release: context.AfterFunc(ctx, func() { conn.Close() })}, nil
}

func (s *socket) Read(p []byte) (int, error) {
	if s.received.Load() > maxAnswer {
		return 0, errEndless
	}
	_ = s.SetReadDeadline(time.Now().Add(s.timeout)) // fails only where Read will
	n, err := s.Conn.Read(p)
	s.received.Add(int64(n))
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	s.received.Store(0)
	// SSH is always reading, so a request must also extend the read under way.
	_ = s.SetDeadline(time.Now().Add(s.timeout))
	return s.Conn.Write(p)
}

func (s *socket) Close() error {
	s.release()
	return s.Conn.Close()
}
