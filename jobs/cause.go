package jobs

import (
	"errors"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Caused is an error of a known class. Servers word their errors in English, and at
// length, so Cause says briefly what is wrong, in the reader's language.
type Caused struct {
	Cause locale.Code // empty if only the code is known
	Code  string      // the server's own, if it gave one
	Err   error
}

func (c *Caused) Error() string { return c.Err.Error() }
func (c *Caused) Unwrap() error { return c.Err }

// Described wraps an error in a text that adds to it, such as where it happened. Unlike with
// fmt.Errorf, people read the addition in their own language.
type Described struct {
	Text locale.Text // includes the ErrorText of Err
	Err  error
}

func (d *Described) Error() string { return d.Text.String() }
func (d *Described) Unwrap() error { return d.Err }

// CauseOf returns an error's short cause, or nothing if its class is not known.
func CauseOf(err error) locale.Text {
	var cause locale.Text
	if caused, ok := errors.AsType[*Caused](err); ok && caused.Cause != "" {
		cause = locale.New(caused.Cause)
	}
	down, ok := errors.AsType[*Unreachable](err)
	switch {
	case !ok:
		return cause
	case cause.IsZero():
		return locale.New("error:unreachable", "source", down.Source)
	}
	return locale.New("error:unreachable_because", "source", down.Source, "cause", cause)
}

// ErrorText describes an error for people. In Chinese its cause comes first, if that is known.
func ErrorText(err error) locale.Text {
	if described, ok := err.(*Described); ok { //nolint:errorlint // its text would leave out what an outer error adds
		return described.Text
	}
	return WithCause(CauseOf(err), err.Error())
}

// WithCause is ErrorText for an error that is already text.
func WithCause(cause locale.Text, message string) locale.Text {
	if cause.IsZero() {
		return locale.Verbatim(message)
	}
	return locale.New("error:with_cause", "cause", cause, "error", message)
}
