package files

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jlaffaye/ftp"
)

// list enters the folder first: asked to list one that is missing or forbidden,
// vsftpd reports success.
func (s *ftpSession) list(dir string, hidden bool) ([]entry, error) {
	if err := s.enter(dir); err != nil {
		return nil, err
	}
	defer func() { s.listing = bytes.Buffer{} }()
	mlsd, flags := s.conn.IsTimePreciseInList(), ""
	if hidden && !mlsd {
		flags = "-a"
	}
	listed, err := s.conn.List(flags)
	ended := s.transferred(err)
	if ended != nil && !errors.Is(ended, errPartial) {
		return nil, ended
	}
	entries, unread := entriesOf(listed, s.listing.String(), mlsd)
	if unread <= 0 || ended != nil {
		return entries, ended
	}
	// The form of LIST is each server's own, in its own language. Bare names have but one.
	names, err := s.conn.NameList(flags)
	if ended = s.transferred(err); broken(ended) {
		return nil, ended
	}
	rest := unlisted(entries, names)
	if ended != nil || len(rest) < unread {
		return append(entries, rest...), errPartial
	}
	return append(entries, rest...), nil
}

// transferred says how a listing ended.
func (s *ftpSession) transferred(err error) error {
	closing := s.heard.closingReply()
	reply, refused := err.(*textproto.Error) //nolint:errorlint // a joined error came mid-transfer
	switch {
	case refused && saysEmpty.MatchString(reply.Msg):
		return nil
	case refused && reply.Code >= ftp.StatusBadCommand:
		return refusal{err}
	case err != nil:
		return fmt.Errorf("%w; listing needs the server's passive ports to be open", plain(err, s.login.Timeout))
	case strings.Contains(closing, "failed to open"):
		return refusal{errors.New("the server may not read the folder")}
	case strings.Contains(closing, "truncated"):
		return errPartial
	}
	return nil
}

// noFile matches the lines of a listing that stand for no file or folder in it: blanks,
// the total in any language, devices and pipes, and the folder itself and its parent.
var noFile = regexp.MustCompile(`^(\s*$|\S+ \d+\s*$|total \d|[spcb][-r][-w]|(\S*;)?(?i:type=[cp]dir);)| \.\.?\s*$`)

// entriesOf converts a parsed listing, and counts the lines of the raw one that it lacks.
func entriesOf(listed []*ftp.Entry, raw string, mlsd bool) (entries []entry, unread int) {
	facts := map[string]string{} // of MLSD, by name
	for line := range strings.Lines(raw) {
		if noFile.MatchString(line) {
			continue
		}
		if unread++; mlsd {
			said, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
			facts[name] = strings.ToLower(said)
		}
	}
	for _, l := range listed {
		e := entry{name: path.Base(l.Name), kind: unresolved, size: int64(l.Size), modified: l.Time} // some give whole paths
		said, counted := facts[l.Name]
		switch {
		case isDots(e.name) || mlsd && !counted:
			continue
		case l.Type == ftp.EntryTypeFolder:
			e.kind = folder
		// The library takes every type that it does not know, links among them, for a file.
		case l.Type == ftp.EntryTypeFile && (!mlsd || strings.Contains(said, "type=file;") && strings.Contains(said, "size=")):
			e.kind = regular
		}
		entries = append(entries, e)
	}
	return entries, unread - len(entries)
}

// unlisted returns an entry for each of the names that has none.
func unlisted(entries []entry, names []string) (rest []entry) {
	known := make(map[string]bool, len(entries))
	for _, e := range entries {
		known[e.name] = true
	}
	for _, name := range names {
		if name = path.Base(name); !known[name] && !isDots(name) {
			rest = append(rest, entry{name: name, kind: unresolved})
		}
	}
	return rest
}

func isDots(name string) bool { return slices.Contains([]string{".", "..", "/"}, name) }

// recorded is a connection that keeps a copy of what is read.
type recorded struct {
	net.Conn
	copy *bytes.Buffer
}

func (r recorded) Read(p []byte) (int, error) {
	n, err := r.Conn.Read(p)
	r.copy.Write(p[:n])
	return n, err
}

// lastWords keeps the end of a session's traffic. It may hold the password, so it is
// only ever searched, never shown.
type lastWords struct{ tail []byte }

func (w *lastWords) Write(p []byte) (int, error) {
	const kept = 8 << 10
	if w.tail = append(w.tail, p...); len(w.tail) > 2*kept {
		w.tail = append(w.tail[:0], w.tail[len(w.tail)-kept:]...)
	}
	return len(p), nil
}

// closingReply returns the 226 lines since the last listing was asked for, in lower case.
func (w *lastWords) closingReply() string {
	var reply strings.Builder
	for line := range strings.Lines(string(w.tail)) {
		if strings.HasPrefix(line, "226") {
			reply.WriteString(strings.ToLower(line))
		}
	}
	w.tail = w.tail[:0]
	return reply.String()
}
