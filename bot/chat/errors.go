package chat

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// Permanent is fmt.Errorf for a failure that a retry cannot fix. The error matches ErrPermanent,
// and its text has no prefix.
func Permanent(format string, args ...any) error { return permanent{fmt.Errorf(format, args...)} }

type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, ErrPermanent} }

// WithoutURL returns the cause of a failed HTTP call. The original error would print the URL, with
// any secret in it.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// NewHTTPClient returns a client for calls that have their own deadline. It follows no redirects,
// which could send a token elsewhere or turn a POST into an empty GET.
func NewHTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// PermanentStatus reports whether a failed HTTP status means that the request itself is wrong.
func PermanentStatus(status int) bool {
	return status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}
