package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// maxQuoted is how many characters of a typed word, or of another program's error, a refusal repeats.
const maxQuoted = 140

// refusal is the error that a command returns when it will not do what was asked. The sender
// gets its text as the answer. Any other error means that the command could not be answered.
type refusal struct {
	result chat.Result
	text   locale.Text
	// forAudit replaces text in the audit log, if it is set.
	forAudit locale.Text
}

func (r *refusal) Error() string { return r.text.String() }

var (
	// invalid refuses a command that is written wrongly.
	invalid = refuseWith(chat.Invalid)
	// notFound refuses a command whose target does not exist, or is hidden from the sender.
	notFound = refuseWith(chat.NotFound)
	// conflict refuses a command that the current state does not allow.
	conflict = refuseWith(chat.Conflict)
	// forbidden refuses a command for which the sender lacks the right.
	forbidden = refuseWith(chat.Forbidden)

	tooFast       = refuseWith(chat.TooFast)
	internalError = refuseWith(chat.Failed)
)

func refuseWith(result chat.Result) func(code locale.Code, args ...any) error {
	return func(code locale.Code, args ...any) error {
		return &refusal{result: result, text: locale.New(code, args...)}
	}
}

// asRefusal returns nil for an error that is not a refusal.
func asRefusal(err error) *refusal {
	switch err := err.(type) { //nolint:errorlint // a refusal is never wrapped, because its text is the whole answer
	case *refusal:
		return err
	case *flow.Refusal:
		return &refusal{result: chat.Conflict, text: err.Text}
	case *syntax.Error:
		return &refusal{result: chat.Invalid, text: err.Text}
	default:
		return nil
	}
}
