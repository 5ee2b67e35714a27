package chat

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// Permanent is fmt.Errorf for a failure that trying again cannot mend: the error
// matches ErrPermanent, and reads as its own words alone.
func Permanent(format string, args ...any) error { return permanent{fmt.Errorf(format, args...)} }

type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, ErrPermanent} }

// WithoutURL returns the cause of a failed HTTP call, whose own text would print the
// URL and any secret in it.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// NewHTTPClient returns a client for calls that bring their own deadline. It follows
// no redirect, which would carry a token elsewhere or turn a post into an empty GET.
func NewHTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// PermanentStatus reports whether an HTTP status other than success is the caller's to mend.
func PermanentStatus(status int) bool {
	return status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// WithTypedButtons returns the message for a place without buttons: each becomes a
// last line with the command to type, after the prefix.
func (m Message) WithTypedButtons(prefix string) Message {
	foot := append([]string(nil), m.Foot...)
	for _, b := range m.ShownButtons() {
		foot = append(foot, m.Language.Sprintf("%s: %s%s", "%s：%s%s", b.Label, prefix, b.Command))
	}
	m.Foot, m.Buttons = foot, nil
	return m
}

// Cleaned returns the message with OneLine applied to all its text.
func (m Message) Cleaned() Message {
	clean := func(lines []string) []string {
		cleaned := make([]string, len(lines))
		for i, line := range lines {
			cleaned[i] = OneLine(line)
		}
		return cleaned
	}
	m.Title, m.Lead, m.Items, m.Foot = OneLine(m.Title), clean(m.Lead), clean(m.Items), clean(m.Foot)
	return m
}
