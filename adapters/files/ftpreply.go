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

// FTP has one code, 550, for a file that is missing, forbidden, locked or on a failing
// disk. Only the words tell them apart, and each server has its own.
var (
	saysMissing   = regexp.MustCompile(`(?i)no such file or directory\.?$|cannot find the (file|path) specified`)
	saysForbidden = regexp.MustCompile(`(?i)(permission|access)( is)? denied|not allowed|prohibited`)
	// saysNoFile is what servers say of a missing file, and of one in a forbidden folder too.
	saysNoFile = regexp.MustCompile(`(?i)could not get file size|check for file existence|not found|no such|not exist|n't exist|(plain|regular) file`)
	// saysEmpty is how some answer a request to list an empty folder.
	saysEmpty = regexp.MustCompile(`(?i)no (files|data sets|members) found`)
)

// classify sorts the error of a command about a path.
func (s *ftpSession) classify(err error, path string) error {
	reply, ok := errors.AsType[*textproto.Error](err)
	switch {
	case errors.Is(err, ftp.ErrInvalidCommand) || unreadable(err):
		return refusal{err}
	case !ok || reply.Code == ftp.StatusNotAvailable || reply.Code == ftp.StatusNotLoggedIn:
		return plain(err, s.login.Timeout)
	case reply.Code != ftp.StatusFileUnavailable:
		return refusal{err}
	}
	// The reply may quote the path, whose own words say nothing.
	switch words := strings.ReplaceAll(reply.Msg, path, "/"); {
	case saysMissing.MatchString(words):
		return fs.ErrNotExist
	case saysForbidden.MatchString(words):
		return refusal{err}
	case saysNoFile.MatchString(words):
		return errUnsure
	}
	return unfamiliar{err}
}

// unreadable reports whether a reply came, with a size or time in a form of the server's own.
func unreadable(err error) bool {
	_, size := errors.AsType[*strconv.NumError](err)
	_, moment := errors.AsType[*time.ParseError](err)
	return size || moment
}

// unfamiliar is a 550 in words that Sluice does not know. No verdict rests on it alone.
type unfamiliar struct{ reply error }

func (u unfamiliar) Error() string { return fmt.Sprint("the server says ", u.reply) }
func (unfamiliar) Unwrap() error   { return errUnsure }
