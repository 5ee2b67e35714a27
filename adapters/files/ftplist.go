package files

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"path"
	"regexp"
	"strings"

	"github.com/jlaffaye/ftp"
)

// list enters the folder first, because vsftpd reports success when it is asked to list a missing
// or forbidden folder.
func (s *ftpSession) list(dir string, hidden bool) ([]entry, error) {
	if err := s.enter(dir); err != nil {
		return nil, err
	}
	defer func() { s.listing = bytes.Buffer{} }()
	mlsd := s.conn.IsTimePreciseInList()
	var flags string
	if hidden && !mlsd {
		flags = "-a"
	}
	listed, err := s.conn.List(flags)
	listErr := s.listingError(err)
	if listErr != nil && !errors.Is(listErr, errPartial) {
		return nil, listErr
	}
	entries, unparsed := entriesOf(listed, s.listing.String(), mlsd)
	if unparsed <= 0 || listErr != nil {
		return entries, listErr
	}
	// The format and language of LIST differ between servers. A list of bare names is the same
	// everywhere.
	names, err := s.conn.NameList(flags)
	listErr = s.listingError(err)
	if broken(listErr) {
		return nil, listErr
	}
	rest := unlisted(entries, names)
	entries = append(entries, rest...)
	if listErr != nil || len(rest) < unparsed {
		return entries, errPartial
	}
	return entries, nil
}

// listingError returns the error, if any, with which a listing ended.
func (s *ftpSession) listingError(err error) error {
	closing := s.transcript.closingReply()
	reply, refused := err.(*textproto.Error) //nolint:errorlint // a joined error means that the transfer broke off
	switch {
	case refused && saysEmpty.MatchString(reply.Msg):
		return nil
	case refused && reply.Code >= ftp.StatusBadCommand:
		return refusal{err}
	case err != nil:
		return fmt.Errorf("%w; listing needs the server's passive ports to be open", simplify(err, s.login.Timeout))
	case strings.Contains(closing, "failed to open"):
		return refusal{errors.New("the server may not read the folder")}
	case strings.Contains(closing, "truncated"):
		return errPartial
	}
	return nil
}

// noFile matches the lines of a listing that are not a file or a subfolder: blank lines, the total
// in any language, devices and pipes, and the entries for the folder itself and its parent.
var noFile = regexp.MustCompile(`^(\s*$|\S+ \d+\s*$|total \d|[spcb][-r][-w]|(\S*;)?(?i:type=[cp]dir);)| \.\.?\s*$`)

// entriesOf converts a parsed listing, and counts the lines of the raw listing that the library
// could not parse.
func entriesOf(listed []*ftp.Entry, raw string, mlsd bool) (entries []entry, unparsed int) {
	facts := map[string]string{} // MLSD's facts about each name
	for line := range strings.Lines(raw) {
		if noFile.MatchString(line) {
			continue
		}
		unparsed++
		if mlsd {
			fact, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
			facts[name] = strings.ToLower(fact)
		}
	}
	for _, l := range listed {
		e := entry{name: path.Base(l.Name), kind: unresolved, size: int64(l.Size), modified: l.Time} // some servers list whole paths
		fact, counted := facts[l.Name]
		switch {
		case isDots(e.name) || mlsd && !counted:
			continue
		case l.Type == ftp.EntryTypeFolder:
			e.kind = folder
		// The library treats every type that it does not know as a file, including links.
		case l.Type == ftp.EntryTypeFile && (!mlsd || strings.Contains(fact, "type=file;") && strings.Contains(fact, "size=")):
			e.kind = regular
		}
		entries = append(entries, e)
	}
	return entries, unparsed - len(entries)
}

// unlisted returns an entry for each name that is not among the entries.
func unlisted(entries []entry, names []string) (rest []entry) {
	known := make(map[string]bool, len(entries))
	for _, e := range entries {
		known[e.name] = true
	}
	for _, name := range names {
		name = path.Base(name)
		if !known[name] && !isDots(name) {
			rest = append(rest, entry{name: name, kind: unresolved})
		}
	}
	return rest
}

func isDots(name string) bool { return name == "." || name == ".." || name == "/" }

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

// transcript keeps the end of a session's traffic. It may contain the password, so it must never be
// shown.
type transcript struct{ tail []byte }

func (w *transcript) Write(p []byte) (int, error) {
	const kept = 8 << 10
	w.tail = append(w.tail, p...)
	if len(w.tail) > 2*kept {
		w.tail = append(w.tail[:0], w.tail[len(w.tail)-kept:]...)
	}
	return len(p), nil
}

// closingReply returns the lines with the code 226 since it was last called, in lower case.
func (w *transcript) closingReply() string {
	var reply strings.Builder
	for line := range strings.Lines(string(w.tail)) {
		if strings.HasPrefix(line, "226") {
			reply.WriteString(strings.ToLower(line))
		}
	}
	w.tail = w.tail[:0]
	return reply.String()
}
