package jobs

import "errors"

// Caused is an error of a known class. Servers word their errors in English, and at
// length, so this says in short and in each language what is wrong.
type Caused struct {
	Cause Text   // empty if only the code is known
	Code  string // the server's own, if it gave one
	Err   error
}

func (c *Caused) Error() string { return c.Err.Error() }
func (c *Caused) Unwrap() error { return c.Err }

// CauseOf returns an error's short cause, or nothing if its class is not known.
func CauseOf(err error) Text {
	var cause Text
	if caused, ok := errors.AsType[*Caused](err); ok {
		cause = caused.Cause
	}
	down, ok := errors.AsType[*Unreachable](err)
	switch {
	case !ok:
		return cause
	case cause.IsZero():
		return Textf("cannot reach %s", "无法连接 %s", down.Source)
	}
	return Textf("cannot reach %s: %s", "无法连接 %s：%s", down.Source, cause)
}

// ErrorText words an error for people. In Chinese its cause leads, if that is known.
func ErrorText(err error) Text { return Led(CauseOf(err), err.Error()) }

// Led is ErrorText for an error that is text already.
func Led(cause Text, english string) Text {
	if cause.IsZero() {
		return Verbatim(english)
	}
	return Text{En: english, Zh: cause.Zh + "（" + english + "）"}
}
