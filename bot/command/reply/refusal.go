package reply

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Refusal is the error that a command returns when it will not do what was asked. The sender
// gets its text as the answer. Any other error means that the command could not be answered.
type Refusal struct {
	Result chat.Result
	Text   locale.Text
	// ForAudit replaces Text in the audit log, if it is set.
	ForAudit locale.Text
}

func (r *Refusal) Error() string { return r.Text.String() }

// Invalid refuses a command that is written wrongly.
func Invalid(code locale.Code, args ...any) error {
	return &Refusal{Result: chat.Invalid, Text: locale.New(code, args...)}
}

// NotFound refuses a command whose target does not exist, or is hidden from the sender.
func NotFound(code locale.Code, args ...any) error {
	return &Refusal{Result: chat.NotFound, Text: locale.New(code, args...)}
}

// Conflict refuses a command that the current state does not allow.
func Conflict(code locale.Code, args ...any) error {
	return &Refusal{Result: chat.Conflict, Text: locale.New(code, args...)}
}

// Forbidden refuses a command for which the sender lacks the right.
func Forbidden(code locale.Code, args ...any) error {
	return &Refusal{Result: chat.Forbidden, Text: locale.New(code, args...)}
}
