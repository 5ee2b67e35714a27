package clickhouse

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var errorCodes = base.ErrorCodes[string]{
	Causes: base.Causes[string]{
		warehouse.NoTable:    {"60"},
		warehouse.NoColumn:   {"47"},
		warehouse.NoDatabase: {"81"},
		warehouse.BadLogin:   {"192", "193", "194", "516"},
		warehouse.Denied:     {"497"},
		warehouse.BadSQL:     {"62"},
		warehouse.TimedOut:   {"159"},
	},
}

// errorCode finds the code in the server's message. A proxy's message has none.
var errorCode = regexp.MustCompile(`^Code: (\d+)|$`)

func diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[*serverError](err)
	if !ok {
		return base.Diagnosis{Dropped: errors.Is(err, errNoAnswer)}
	}
	d := errorCodes.Diagnose(errorCode.FindStringSubmatch(failure.text)[1])
	// Such an answer comes from a proxy that could not reach the server.
	d.Dropped = failure.status >= http.StatusBadGateway && !strings.Contains(failure.text, "DB::")
	return d
}

// serverError is an error from the server, or from a proxy in front of it.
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
