// Package doctor runs the checks of `sluice doctor` on sources, job kinds, platforms and channels.
// Each of those implements the interfaces that apply to it. Like config errors, findings are in
// English.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Level says how serious a finding is.
type Level string

// The levels. A warning is about something that may be intended.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is the result of one check.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"` // filled in by the caller
	Text    string `json:"text"`
	Remedy  string `json:"remedy,omitempty"` // empty if Text already says what to do
}

// Good is a finding that something works.
func Good(format string, args ...any) Finding {
	return Finding{Level: OK, Text: fmt.Sprintf(format, args...)}
}

// Warning is a finding that a person should look into.
func Warning(text, remedy string) Finding { return Finding{Level: Warn, Text: text, Remedy: remedy} }

// Failure is the finding for an error. A network error gets its own remedy instead of the given
// one.
func Failure(err error, remedy string) Finding {
	f := Finding{Level: Fail, Text: strings.Join(strings.Fields(err.Error()), " "), Remedy: remedy}
	if errors.Is(err, context.DeadlineExceeded) {
		f.Text = "no answer in time"
	}
	if known := remedyFor(f.Text); known != "" {
		f.Remedy = known
	}
	return f
}

// Outcome returns Failure if there is an error, and Good otherwise.
func Outcome(err error, good, remedy string) []Finding {
	if err != nil {
		return []Finding{Failure(err, remedy)}
	}
	return []Finding{Good("%s", good)}
}

// remedyFor has to read the error's text, because drivers do not wrap network errors.
func remedyFor(text string) string {
	for _, known := range [][2]string{
		{"no such host", "correct the host's name, or this machine's DNS"},
		{"connection refused", "nothing listens there; check the host and port, and that the server is running"},
		{"x509:", "if it is the right server, trust its certificate's issuer on this machine or under `ca_file`"},
		{"no answer in", noAnswerRemedy}, {"no answer within", noAnswerRemedy},
		{"i/o timeout", noAnswerRemedy}, {"no route to host", noAnswerRemedy}, {"network is unreachable", noAnswerRemedy},
	} {
		if strings.Contains(text, known[0]) {
			return known[1]
		}
	}
	return ""
}

const noAnswerRemedy = "check the host and port, and any firewall, proxy or VPN on the way; for a slow server, raise --timeout"

// Diagnoser is a platform or channel that can test its settings without posting anything.
type Diagnoser interface {
	Diagnose(context.Context) []Finding
}

// Hosted is a platform or channel that may work only inside the running service.
type Hosted interface {
	NeedsService() bool
}

// Pinger is a source that can test its address and its login.
type Pinger interface {
	Ping(context.Context) error
}
