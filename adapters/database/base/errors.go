package base

import (
	"cmp"
	"context"
	"errors"
	"net"
	"syscall"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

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

// masked makes the error of a statement safe to print. Every statement's error passes through it.
func (s *Source) masked(ctx context.Context, statement string, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, warehouse.ErrDropped) {
		return err // This is not the server's answer to the statement, so it quotes no data.
	}
	return s.exit.SQLError(err, err.Error(), statement)
}
