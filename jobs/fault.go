package jobs

import (
	"errors"
	"fmt"
	"net/textproto"
	"syscall"
)

// Fault identifies a way of failing by its facts, such as an exit status or a server's
// error code. It holds no date, count or data, so it is equal from slot to slot while the
// same thing is wrong. It is only ever compared, and never shown.
type Fault string

// Faultf formats a fault from its facts.
func Faultf(format string, facts ...any) Fault { return Fault(fmt.Sprintf(format, facts...)) }

// FaultOf identifies an error by its code, or by its type if it has none.
func FaultOf(err error) Fault {
	if caused, ok := errors.AsType[*Caused](err); ok {
		return Faultf("code %s %s", caused.Code, caused.Cause.En)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return Faultf("errno %d", errno)
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return Faultf("reply %d", reply.Code)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return Faultf("error %T", err)
}
