package e2e

import (
	"archive/zip"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
)

var newWatchFixture = flag.Bool("watch-fixture", false, "write "+watchFixture+" with the binary that SLUICE_CLOCKED names")

// watchFixture is a store of format 1, written by the release that used it. It has an open
// incident for every table of upgradeTables except "healthy", and each has had its alert.
const watchFixture = "testdata/watched/format-1.zip"

var upgradeTables = []string{"healthy", "still_late", "recovers", "thin", "dropped"}

const upgradeConfig = watchMain + "routes: [{to: data}, {to: data, events: unhealthy, after: 8h}]\n"

func TestWatchNeitherRepeatsNorLosesAnAlertAfterAnUpgrade(t *testing.T) {
	if *newWatchFixture {
		writeWatchFixture(t)
		return
	}
	w := newWatchedFile(t, upgradeConfig, 20, upgradeTables...)
	w.pass(watchDay)
	w.breakTables(w.Now())
	w.pass(4 * time.Hour)
	archive, err := zip.OpenReader(watchFixture)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if err := os.CopyFS(filepath.Join(w.Dir, "data"), archive); err != nil {
		t.Fatal(err)
	}
	w.Start()
	w.polled()
	w.tick(time.Hour)
	for _, name := range upgradeTables[1:] {
		w.want(name, "unhealthy")
	}
	w.want("healthy", "healthy")
	w.wantMessages(0, "dw.main.")

	w.insert("recovers", 100, w.Now())
	w.tick(time.Hour)
	w.wantMessages(1, "Recovered", "dw.main.recovers")
	w.wantAnswer(theOwner, "expected dw.main.thin --incident 1", http.StatusOK) // the command of the button that was posted
	w.wantMessages(1, "the baseline has learned", "dw.main.thin")
	w.MustDo("ack dropped")
	w.tick(6 * time.Hour)
	w.wantMessages(1, "Escalated", "dw.main.still_late")

	w.night(100, "still_late", "recovers", "thin")
	w.wantMessages(2, "Recovered", "dw.main.still_late")
	w.tick(time.Hour)
	w.wantMessages(1, "dw.main.healthy", "The load is late")
}

// breakTables makes the loads of the night before the upgrade.
func (w *watchedFile) breakTables(at time.Time) {
	w.insert("healthy", 100, at)
	w.insert("thin", 10, at)
	w.exec("drop table dropped")
}

func writeWatchFixture(t *testing.T) {
	w := startWatchedFile(t, upgradeConfig, 20, upgradeTables...)
	w.toMidnight()
	w.breakTables(w.Now().Add(time.Hour))
	for range 4 {
		w.tick(time.Hour)
	}
	for _, name := range upgradeTables[1:] {
		w.want(name, "unhealthy")
		w.messages(1, "dw.main."+name)
	}
	w.Stop()
	path, err := filepath.Abs(watchFixture)
	if result := w.CLI("backup", path); err != nil || result.Code != 0 {
		t.Fatal(err, result.Stderr)
	}
}
