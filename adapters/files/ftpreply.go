package files

import (
	"errors"
	"fmt"
	"io/fs"
	"net/textproto"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jlaffaye/ftp"
)

// FTP uses the code 550 for a file that is missing, forbidden, locked or on a failing disk. Only
// the text of the reply tells them apart, and it differs between servers.
var (
	saysMissing   = regexp.MustCompile(`(?i)no such file or directory\.?$|cannot find the (file|path) specified`)
	saysForbidden = regexp.MustCompile(`(?i)(permission|access)( is)? denied|not allowed|prohibited`)
	// saysNoFile matches replies that are used both for a missing file and for one in a forbidden
	// folder.
	saysNoFile = regexp.MustCompile(`(?i)could not get file size|check for file existence|not found|no such|not exist|n't exist|(plain|regular) file`)
	// saysEmpty matches the error with which some servers answer a request to list an empty folder.
	saysEmpty = regexp.MustCompile(`(?i)no (files|data sets|members) found`)
)

// classify converts the error of a command about a path to one that the session interface defines.
func (s *ftpSession) classify(err error, path string) error {
	reply, ok := errors.AsType[*textproto.Error](err)
	switch {
	case errors.Is(err, ftp.ErrInvalidCommand) || is[*strconv.NumError](err) || is[*time.ParseError](err): // a size or time in an unknown format
		return refusal{err}
	case !ok || reply.Code == ftp.StatusNotAvailable || reply.Code == ftp.StatusNotLoggedIn:
		return simplify(err, s.login.Timeout)
	case reply.Code != ftp.StatusFileUnavailable:
		return refusal{err}
	}
	// The reply may quote the path, and words in the path must not be matched.
	switch words := strings.ReplaceAll(reply.Msg, path, "/"); {
	case saysMissing.MatchString(words):
		return fs.ErrNotExist
	case saysForbidden.MatchString(words):
		return refusal{err}
	case saysNoFile.MatchString(words):
		return errAmbiguous
	}
	return unknownReply{err}
}

// unknownReply is a 550 reply whose text Sluice does not recognise. It is never enough for a
// verdict.
type unknownReply struct{ reply error }

func (u unknownReply) Error() string { return fmt.Sprint("the server says ", u.reply) }
func (unknownReply) Unwrap() error   { return errAmbiguous }
