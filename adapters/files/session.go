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

// session is one logged-in connection, used by one goroutine at a time. Paths and names are in the
// server's encoding. If the server answered, an error is fs.ErrNotExist or a refusal. Any other
// error means that the connection can no longer be used.
type session interface {
	// stat follows links. It may omit the modification time unless times is set.
	stat(path string, times bool) (entry, error)
	// enter checks that a folder exists and can be opened.
	enter(dir string) error
	// list may omit names that start with a dot unless hidden is set. With errPartial it also
	// returns the entries that it could read.
	list(dir string, hidden bool) ([]entry, error)
	// abort interrupts the call in progress. It may be called from any goroutine.
	abort()
	close()
}

type kind int

const (
	regular kind = iota
	folder
	unresolved // for example a link; stat is needed to find out what it is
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

// refusal is an error reply from a server whose connection still works.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

var (
	// errAmbiguous is FTP's 550, which can mean either "missing" or "forbidden".
	errAmbiguous = refusal{errors.New("it is missing or forbidden")}
	errNoStat    = refusal{errors.New("the server does not report a file's size")}
	errPartial   = refusal{errors.New("the server's listing is cut short or partly unreadable; name the file exactly, or move old files away")}
	// errAskAlone means that a shared listing does not show whether a name exists.
	errAskAlone           = errors.New("the listing does not show whether the file exists")
	errTooManyConnections = errors.New("the server accepts no more connections")
)

// is reports whether an error is, or wraps, one of type E.
func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// broken reports whether an error leaves its session unusable.
func broken(err error) bool {
	return err != nil && !is[refusal](err) && !errors.Is(err, fs.ErrNotExist)
}

// missing reports whether the server said that a path does not exist, or may not exist.
func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errAmbiguous) }

type timeoutError time.Duration

func (s timeoutError) Error() string { return fmt.Sprintf("no answer within %s", time.Duration(s)) }

// simplify shortens a network error. It removes the local port, which would make the reason for
// waiting differ at every poll.
func simplify(err error, timeout time.Duration) error {
	switch op, ok := errors.AsType[*net.OpError](err); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return timeoutError(timeout)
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

// maxAnswer limits what a server may send for one request. It allows a listing of about two million
// files.
const maxAnswer = 128 << 20

var errTooLarge = fmt.Errorf("the answer is over %d MB; name the file exactly, or move old files away", maxAnswer>>20)

// socket is a connection on which every call has a deadline. Neither the FTP library nor the SSH
// library sets one.
type socket struct {
	net.Conn
	timeout  time.Duration
	received atomic.Int64 // bytes since the last write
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
		return 0, errTooLarge
	}
	_ = s.SetReadDeadline(time.Now().Add(s.timeout)) // if this fails, Read fails too
	n, err := s.Conn.Read(p)
	s.received.Add(int64(n))
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	s.received.Store(0)
	// SSH always has a read in progress, so a request must extend that read's deadline too.
	_ = s.SetDeadline(time.Now().Add(s.timeout))
	return s.Conn.Write(p)
}

func (s *socket) Close() error {
	s.release()
	return s.Conn.Close()
}
