package clickhouse

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// causes maps the server's error codes to their causes.
var causes = map[string]locale.Code{
	"60":  warehouse.NoTable,
	"47":  warehouse.NoColumn,
	"81":  warehouse.NoDatabase,
	"192": warehouse.BadLogin,
	"193": warehouse.BadLogin,
	"194": warehouse.BadLogin,
	"516": warehouse.BadLogin,
	"497": warehouse.Denied,
	"62":  warehouse.BadSQL,
	"159": warehouse.TimedOut,
}

func (*engine) Diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[*serverError](err)
	if !ok {
		return base.Diagnosis{}
	}
	return base.Diagnosis{
		Code:  failure.code(),
		Cause: causes[failure.code()],
	}
}

func (*engine) Dropped(err error) bool {
	failure, ok := errors.AsType[*serverError](err)
	return errors.Is(err, errNoAnswer) || ok && failure.status >= http.StatusBadGateway && !strings.Contains(failure.text, "DB::")
}

// serverError is what the server, or a proxy before it, answered.
type serverError struct {
	status int
	text   string
}

func (e *serverError) Error() string {
	if e.text == "" {
		return fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status))
	}
	return e.text
}

var errNoAnswer = errors.New("no answer")

func exceptionText(body io.Reader) string {
	text, _ := io.ReadAll(io.LimitReader(body, 4<<10)) // the server may break the stream off after it
	message := string(text)
	if start := strings.Index(message, "Code: "); start >= 0 {
		message = message[start:]
	}
	if framed, _, ok := strings.Cut(message, "\r\n__exception__"); ok {
		message = framed[:max(strings.LastIndexByte(framed, '\n'), 0)] // its last line has the frame's length and tag
	}
	return strings.TrimSpace(message)
}

var errorCode = regexp.MustCompile(`^Code: (\d+)|$`)

// code returns the server's error code, or "" if the answer came from a proxy.
func (e *serverError) code() string { return errorCode.FindStringSubmatch(e.text)[1] }
