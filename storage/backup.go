package storage

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// folders hold the files that the store refers to: those of run attempts, and those posted in the
// console's rooms.
var folders = []string{"files", "rooms"}

// Backup writes a zip archive of a consistent snapshot of the store, and of the files that it
// refers to.
func (s *Store) Backup(w io.Writer) error {
	dir := filepath.Dir(s.db.Path())
	// Copy the store first, so that a slow download does not hold a transaction open.
	snapshot, err := os.CreateTemp(dir, "backup-*")
	if err != nil {
		return err
	}
	defer snapshot.Close()
	// An unlinked file disappears when it is closed, even if the process is killed.
	if err := os.Remove(snapshot.Name()); err != nil {
		return err
	}
	size, err := view(s, func(tx *bolt.Tx) (int64, error) { return tx.WriteTo(snapshot) })
	if err != nil {
		return err
	}
	// Check the copy, or a damaged one could replace the last good backup.
	copied, err := readWhole(snapshot)
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	defer copied.Close()
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	if err := addFile(archive, FileName, io.NewSectionReader(snapshot, 0, size)); err != nil {
		return err
	}
	for _, folder := range folders {
		if err := addFolder(archive, os.DirFS(dir), folder); err != nil {
			return err // the archive is left unfinished, so that it cannot be mistaken for a complete one
		}
	}
	return archive.Close()
}

// readWhole opens a copy of the store and reads all its pages. Closing the result closes the copy.
func readWhole(snapshot *os.File) (copied *bolt.DB, err error) {
	err = guard(func() error {
		copied, err = bolt.Open(snapshot.Name(), 0, &bolt.Options{
			ReadOnly: true, PreLoadFreelist: true,
			OpenFile: func(string, int, os.FileMode) (*os.File, error) { return snapshot, nil },
		})
		if err != nil {
			return err
		}
		return copied.View(func(tx *bolt.Tx) error {
			return tx.ForEach(func(_ []byte, b *bolt.Bucket) error { return b.ForEach(func(_, _ []byte) error { return nil }) })
		})
	})
	if err != nil && copied != nil {
		err = errors.Join(err, copied.Close())
	}
	return copied, err
}

func addFolder(archive *zip.Writer, dir fs.FS, folder string) error {
	return fs.WalkDir(dir, folder, func(name string, entry fs.DirEntry, err error) error {
		var content fs.File
		if err == nil && entry.Type().IsRegular() {
			if content, err = dir.Open(name); err == nil {
				defer content.Close()
				return addFile(archive, name, content)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // the folder does not exist, or retention has just deleted the file
		}
		return err
	})
}

func addFile(archive *zip.Writer, name string, content io.Reader) error {
	w, err := archive.Create(name)
	if err == nil {
		_, err = io.Copy(w, content)
	}
	return err
}

// OpenBackup opens an archive that Backup wrote.
func OpenBackup(path string) (*zip.ReadCloser, error) {
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("%s is not a Sluice backup, or is cut short", path)
	} else if err != nil {
		return nil, err
	}
	if _, err := fs.Stat(archive, FileName); err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a Sluice backup: it holds no %s", path, FileName), archive.Close())
	}
	return archive, nil
}

// Restore puts a backup into a data folder that no service is using. What the folder
// held is moved to a folder inside it, whose path is returned.
//
// Set keptRunning unless the service is known to have stopped at the backup. Every run that it
// may have started since is then marked as doubtful, so that no side effect is repeated.
func Restore(backup fs.FS, dir string, now time.Time, keptRunning bool) (aside string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, FileName)); err == nil {
		// Only the lock matters here. The store may well be damaged: that is what a restore is for.
		if current, err := openFile(dir); errors.Is(err, ErrInUse) {
			return "", err
		} else if err == nil {
			defer current.Close()
		}
	}
	staging, err := os.MkdirTemp(dir, "restoring-*")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err := unpack(backup, staging, now, keptRunning); err != nil {
		return "", fmt.Errorf("the backup cannot be used, and nothing was changed: %w", err)
	}
	// The store is moved out first and moved in last, so that it is never beside another store's
	// files.
	names := append([]string{FileName}, folders...)
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			continue
		}
		if aside == "" {
			if aside, err = os.MkdirTemp(dir, "replaced-"+now.Format("20060102-150405")+"-*"); err != nil {
				return "", err
			}
		}
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(aside, name)); err != nil {
			return aside, err
		}
	}
	for _, name := range slices.Backward(names) {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return aside, err
		}
	}
	return aside, nil
}

func unpack(backup fs.FS, dir string, now time.Time, keptRunning bool) error {
	if err := os.CopyFS(dir, backup); err != nil {
		return err
	}
	err := os.Chmod(filepath.Join(dir, FileName), 0o600)
	for _, folder := range folders {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, folder), 0o700), os.Chmod(filepath.Join(dir, folder), 0o700))
	}
	if err != nil {
		return err
	}
	s, err := Open(dir, time.UTC)
	if err != nil {
		return err
	}
	defer s.Close()
	open, runsErr := s.OpenRuns()
	states, statesErr := s.JobStates()
	if err := errors.Join(runsErr, statesErr); err != nil {
		return err
	}
	return s.db.Update(func(tx *bolt.Tx) error {
		// Drop all sessions, because one may have been signed out after the backup. Open creates
		// the bucket again.
		w := writer{tx, tx.DeleteBucket(bucketSessions)}
		for i := range open {
			open[i].MayHaveRun = true
		}
		for i := range states {
			states[i].RestoredAt = now
		}
		if keptRunning {
			write(&w, open, putRun)
			write(&w, states, putJobState)
			// Buttons, links and clients may still hold ids that were given out after the backup.
			write(&w, [][]byte{bucketRuns, bucketBackfills, bucketDeliveries}, func(tx *bolt.Tx, name []byte) error {
				return tx.Bucket(name).SetSequence(tx.Bucket(name).Sequence() + uint64(now.Unix()))
			})
		}
		return w.err
	})
}
