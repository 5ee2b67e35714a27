package jobs

import (
	"errors"
	"fmt"
	"hash/crc32"
	"net/textproto"
	"strings"
	"syscall"
	"unicode"
)

// Fault identifies a kind of failure by facts such as an exit status or a server's error code. It
// holds no date, count or data, so it stays equal from slot to slot while the same thing is wrong.
// It is only compared, and never shown.
type Fault string

// Faultf formats a fault from its facts.
func Faultf(format string, facts ...any) Fault { return Fault(fmt.Sprintf(format, facts...)) }

// codedError is an error that carries a server's code.
type codedError interface {
	error
	Fault() Fault
}

// FaultOf identifies an error by its code. An error without a code is identified by a checksum of
// its innermost text. Digits are left out, because dates and counts differ from slot to slot.
func FaultOf(err error) Fault {
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.Fault()
	}
	if caused, ok := errors.AsType[*Caused](err); ok {
		return Faultf("code %s %s", caused.Code, caused.Cause)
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
	words := strings.FieldsFunc(err.Error(), unicode.IsDigit)
	return Faultf("text %08x", crc32.ChecksumIEEE([]byte(strings.Join(words, ""))))
}
