package sqlite

import (
	"context"
	"time"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/sluicebot/sluice/adapters/database/base"
)

// pollInterval is short because a poll costs only one system call, and because a writer without a
// busy timeout fails if a reader is still there when it commits.
const pollInterval = 10 * time.Millisecond

// trySnapshot takes the snapshot by reading from the file, unless a writer is using it.
func (l *link) trySnapshot(ctx context.Context) error {
	l.blocked.Store(true)
	if l.hasWriter() {
		return nil
	}
	err := l.Run(ctx, "PRAGMA schema_version")
	if isBusy(err) {
		return nil
	}
	l.blocked.Store(false)
	return err
}

// awaitSnapshot polls until a load has ended, because SQLite's own wait cannot be interrupted.
func (l *link) awaitSnapshot(ctx context.Context) error {
	for l.blocked.Load() {
		if !base.Sleep(ctx, time.Millisecond) {
			return ctx.Err()
		}
		if err := l.trySnapshot(ctx); err != nil {
			return err
		}
	}
	return nil
}

// BlocksLoader implements base.Blocker.
func (l *link) BlocksLoader(context.Context) bool { return !l.blocked.Load() && l.hasWriter() }

// findFile stores SQLite's object for the open file, which lives as long as the connection.
func (l *link) findFile() {
	withTLS(func(tls *libc.TLS) {
		out := tls.Alloc(8)
		defer tls.Free(8)
		sqlite3.Xsqlite3_file_control(tls, l.handle, 0, sqlite3.SQLITE_FCNTL_FILE_POINTER, out)
		l.file = libc.AtomicLoadPUintptr(out)
	})
}

// hasWriter reports whether a writer has begun a transaction that it cannot commit while
// anyone reads. With a write-ahead log there is never such a writer.
//
// It calls the file's xCheckReservedLock. A second connection would not see the writer, as
// it shares this process's lock, and closing a descriptor of our own would drop that lock.
func (l *link) hasWriter() (found bool) {
	methods := libc.AtomicLoadPUintptr(l.file + unsafe.Offsetof(sqlite3.Tsqlite3_file{}.FpMethods))
	if methods == 0 {
		return false
	}
	method := libc.AtomicLoadPUintptr(methods + unsafe.Offsetof(sqlite3.Tsqlite3_io_methods{}.FxCheckReservedLock))
	check := *(*func(tls *libc.TLS, file, out uintptr) int32)(unsafe.Pointer(&method)) //nolint:gosec // the library calls its function pointers in the same way
	withTLS(func(tls *libc.TLS) {
		out := tls.Alloc(4)
		defer tls.Free(4)
		found = check(tls, l.file, out) == sqlite3.SQLITE_OK && libc.AtomicLoadPInt32(out) != 0
	})
	return found
}
