package base

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Diagnosis describes an error of a server. The zero value means that the error is not known.
type Diagnosis struct {
	Code  string      // the server's own error code
	Cause locale.Code // one of the causes in package warehouse
	// AccountBlocked is true if a login was refused for a reason other than the password,
	// such as a locked account.
	AccountBlocked bool
	// LoginRefusedLate is true if a statement failed because of the password. Some servers check
	// it with each statement, and not when the client connects.
	LoginRefusedLate bool
	// Dropped is true if the server ended the connection or the transaction. An engine need not
	// recognise network errors or driver.ErrBadConn.
	Dropped bool
}

// ErrorCodes says what a server's error codes mean.
type ErrorCodes[T comparable] struct {
	Causes                  Causes[T]
	AccountBlocked, Dropped []T
}

// Causes lists a server's error codes for each cause.
type Causes[T comparable] map[locale.Code][]T

// Diagnose looks up an error code.
func (c ErrorCodes[T]) Diagnose(code T) Diagnosis {
	d := Diagnosis{
		Code:           fmt.Sprint(code),
		AccountBlocked: slices.Contains(c.AccountBlocked, code),
		Dropped:        slices.Contains(c.Dropped, code),
	}
	for cause, codes := range c.Causes {
		if slices.Contains(codes, code) {
			d.Cause = cause
		}
	}
	return d
}

// Dropped marks an error as the loss of the connection, unless it is marked already.
func Dropped(err error) error {
	if errors.Is(err, warehouse.ErrDropped) {
		return err
	}
	return fmt.Errorf("%w: %w", warehouse.ErrDropped, err)
}

func networkCause(err error) locale.Code {
	_, lookup := errors.AsType[*net.DNSError](err)
	switch {
	case lookup:
		return warehouse.UnknownHost
	case errors.Is(err, syscall.ECONNREFUSED):
		return warehouse.ConnectionRefused
	case errors.Is(err, warehouse.ErrDropped):
		return warehouse.Disconnected
	}
	return ""
}

// withCause wraps an error in a *jobs.Caused if its cause or its code is known.
func (s *Source) withCause(err error) error {
	diagnosis := s.engine.Diagnose(err)
	cause := cmp.Or(diagnosis.Cause, networkCause(err))
	if cause == "" && diagnosis.Code == "" {
		return err
	}
	return &jobs.Caused{Cause: cause, Code: diagnosis.Code, Err: err}
}

// masked makes the error of a statement safe to print. The error of every statement passes through
// it.
func (s *Source) masked(ctx context.Context, statement string, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, warehouse.ErrDropped) {
		return err // This is not the server's answer to the statement, so it quotes no data.
	}
	return s.exit.SQLError(err, err.Error(), statement)
}
