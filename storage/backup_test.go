package storage

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/sluicebot/sluice/jobs"
)

const detailFile = "files/1/bad.csv"

// backupOfAnOpenRun returns the backup of a store that has one running run and one detail file.
func backupOfAnOpenRun(t *testing.T) fs.FS {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{detailFile: {Data: []byte("id\n7\n")}}); err != nil {
		t.Fatal(err)
	}
	s := openIn(t, dir)
	run := passedRun(1, "load")
	run.State = jobs.Running
	commit(t, s, jobs.Change{Runs: []jobs.Run{run}})
	var saved bytes.Buffer
	if err := s.Backup(&saved); err != nil {
		t.Fatal(err)
	}
	backup, err := zip.NewReader(bytes.NewReader(saved.Bytes()), int64(saved.Len()))
	if err != nil {
		t.Fatal(err)
	}
	return backup
}

// closedStore returns the folder of a store that has one run, of the job "earlier".
func closedStore(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	s := openIn(t, dir)
	commit(t, s, jobs.Change{Runs: []jobs.Run{passedRun(1, "earlier")}})
	s.Close()
	return dir
}

func TestARestoreMarksOpenRunsOnlyIfTheServiceKeptRunning(t *testing.T) {
	for _, keptRunning := range []bool{false, true} {
		dir := t.TempDir()
		if _, err := Restore(backupOfAnOpenRun(t), dir, night, keptRunning); err != nil {
			t.Fatal(err)
		}
		s := openIn(t, dir)
		if run, _, err := s.Run(1); run.Job != "load" || run.MayHaveRun != keptRunning || err != nil {
			t.Errorf("kept running: %t; got %+v, %v", keptRunning, run, err)
		}
		if last, _, err := s.LastIDs(); (last > 1) != keptRunning || err != nil {
			t.Errorf("kept running: %t; the last id is %d, %v", keptRunning, last, err)
		}
		if data, err := os.ReadFile(filepath.Join(dir, detailFile)); string(data) != "id\n7\n" {
			t.Errorf("the detail file holds %q, %v", data, err)
		}
	}
}

func TestARestoreKeepsTheStoreThatItReplaces(t *testing.T) {
	aside, err := Restore(backupOfAnOpenRun(t), closedStore(t), night, false)
	if err != nil {
		t.Fatal(err)
	}
	if run, _, err := openIn(t, aside).Run(1); run.Job != "earlier" {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestADamagedBackupChangesNothing(t *testing.T) {
	dir := closedStore(t)
	damaged := fstest.MapFS{FileName: {Data: bytes.Repeat([]byte("x"), 1<<16)}}
	if _, err := Restore(damaged, dir, night, false); err == nil {
		t.Error("the damaged backup was restored")
	}
	if run, _, err := openIn(t, dir).Run(1); run.Job != "earlier" {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestAStoreInUseIsNotReplaced(t *testing.T) {
	dir := t.TempDir()
	openIn(t, dir)
	if _, err := Restore(backupOfAnOpenRun(t), dir, night, false); !errors.Is(err, ErrInUse) {
		t.Errorf("got %v", err)
	}
}
