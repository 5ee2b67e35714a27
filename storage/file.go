package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// FileName is the store's name in the data folder.
const FileName = "sluice.db"

// ErrInUse says that a service holds the store.
var ErrInUse = errors.New("is in use by another Sluice; stop that one, or set another data_dir")

// file is a bbolt file that reports damage as an error. bbolt itself panics on a corrupt page, and
// causes a memory fault on a page beyond the end of a truncated file.
type file struct {
	*bolt.DB
	damage chan error
}

var errDamaged = errors.New("the store seems damaged")

func openFile(dir string) (f file, err error) {
	path := filepath.Join(dir, FileName)
	// bbolt would treat an empty file as a new store, and all history would be lost silently.
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return f, fmt.Errorf("%s is empty; `sluice restore` puts a backup in its place, or delete it to start with no history", path)
	}
	f.damage = make(chan error, 1)
	err = guard(func() (err error) {
		f.DB, err = bolt.Open(path, 0o600, &bolt.Options{
			Timeout:      2 * time.Second,
			FreelistType: bolt.FreelistMapType,
			// Growing the map waits for every reader, so start with room.
			InitialMmapSize: 1 << 30,
		})
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return f, fmt.Errorf("%s %w", path, ErrInUse)
	} else if err != nil {
		return f, fmt.Errorf("open %s: %w", path, err)
	}
	return f, nil
}

func (f file) View(read func(*bolt.Tx) error) error {
	return f.note(guard(func() error { return f.DB.View(read) }))
}

func (f file) Update(write func(*bolt.Tx) error) error {
	return f.note(guard(func() error { return f.DB.Update(write) }))
}

func (f file) note(err error) error {
	if errors.Is(err, errDamaged) {
		select {
		case f.damage <- err:
		default:
		}
	}
	return err
}

// Damage receives the error of a read or write that found a damaged page.
func (s *Store) Damage() <-chan error { return s.db.damage }

func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w (%v); `sluice restore` puts a backup in its place", errDamaged, p)
		}
	}()
	return use()
}
