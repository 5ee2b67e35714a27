// Package doctor is what `sluice doctor` asks of sources, kinds, platforms and channels.
// Each of them implements the interfaces that it has a use for. Like config errors,
// findings are in English.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Level says how a finding is to be taken.
type Level string

// The levels. A warning is something that may be as intended.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is one thing that was tried.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"` // filled in by whoever asked
	Text    string `json:"text"`
	Remedy  string `json:"remedy,omitempty"` // empty if the text says it
}

// Good is a finding that all is well.
func Good(format string, args ...any) Finding {
	return Finding{Level: OK, Text: fmt.Sprintf(format, args...)}
}

// Warning is a finding that deserves a look.
func Warning(text, remedy string) Finding { return Finding{Level: Warn, Text: text, Remedy: remedy} }

// Failure is the finding for an error. The remedy stands unless the cause has a known one.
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

// Outcome is Failure for an error, and otherwise Good.
func Outcome(err error, good, remedy string) []Finding {
	if err != nil {
		return []Finding{Failure(err, remedy)}
	}
	return []Finding{Good("%s", good)}
}

// remedyFor goes by the text, since drivers flatten the errors of the network.
func remedyFor(text string) string {
	for _, known := range [][2]string{
		{"no such host", "correct the host's name, or this machine's DNS"},
		{"connection refused", "nothing listens there; check the host and port, and that the server is running"},
		{"x509:", "if it is the right server, trust its certificate's issuer on this machine or under `ca_file`"},
		{"no answer in", silence}, {"no answer within", silence},
		{"i/o timeout", silence}, {"no route to host", silence}, {"network is unreachable", silence},
	} {
		if strings.Contains(text, known[0]) {
			return known[1]
		}
	}
	return ""
}

const silence = "check the host and port, and any firewall, proxy or VPN on the way; for a slow server, raise --timeout"

// Examiner is a platform or channel that can try its settings without posting anything.
type Examiner interface {
	Examine(context.Context) []Finding
}

// Hosted is a platform or channel that may work only inside the running service.
type Hosted interface {
	NeedsService() bool
}

// Pinger is a source that can try its address and its login.
type Pinger interface {
	Ping(context.Context) error
}
