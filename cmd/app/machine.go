package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/storage"
)

// checkClock reports the time that schedules use.
func (d Doctor) checkClock(context.Context) doctor.Finding {
	now := d.Clock.Now().In(d.Config.Zone.Location)
	text := "the time for schedules is now " + now.Format("2006-01-02 15:04 -07:00")
	if _, offset := now.Zone(); offset == 0 && d.Config.Zone.String() == "Local" {
		return doctor.Warning(text+", because the machine uses UTC", "set `timezone` to the zone of your business dates")
	}
	return doctor.Good("%s", text)
}

func (c *Config) checkDisk(context.Context) doctor.Finding {
	const remedy = "make this user the owner of the folder and its files, or set another data_dir"
	dir := c.DataDir
	for _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir) // the service creates missing folders
	}
	file, err := os.CreateTemp(dir, ".sluice-doctor-*")
	if err != nil {
		return doctor.Failure(fmt.Errorf("cannot write to %s: %w", dir, errors.Unwrap(err)), remedy)
	}
	file.Close()
	os.Remove(file.Name())
	if store, err := os.OpenFile(filepath.Join(c.DataDir, storage.FileName), os.O_RDWR, 0); err == nil {
		store.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return doctor.Failure(err, remedy)
	}
	free, known := freeSpace(dir)
	switch {
	case !known:
		return doctor.Good("%s can be written", c.DataDir)
	case free >= 1<<30:
		return doctor.Good("%s can be written, and has %s free", c.DataDir, free)
	}
	low := doctor.Warning(fmt.Sprintf("%s has only %s free", c.DataDir, free), "free some space, shorten `retention`, or set another data_dir")
	if free < 100<<20 {
		low.Level = doctor.Fail
	}
	return low
}

func (c *Config) checkListen(ctx context.Context) doctor.Finding {
	socket, err := net.Listen("tcp", c.Listen)
	if err == nil {
		socket.Close()
		return doctor.Good("%s is free; the service is not running", c.Listen)
	}
	const remedy = "set another address under `listen`"
	if !errors.Is(err, syscall.EADDRINUSE) {
		return doctor.Failure(err, remedy)
	}
	switch status, ours := health(ctx, c.URL()); {
	case !ours:
		return doctor.Failure(fmt.Errorf("another program is listening on %s", c.Listen), remedy)
	case status != http.StatusOK:
		return doctor.Failure(errors.New("the service is running, but cannot write its store"), "its log has the cause")
	default:
		return doctor.Good("the service is running at %s", c.URL())
	}
}

// health returns the status of /healthz, and whether the response looks like Sluice's.
func health(ctx context.Context, address string) (status int, ours bool) {
	res, err := httpGet(ctx, address+"/healthz")
	if err != nil {
		return 0, false
	}
	defer res.Body.Close()
	var answer struct{ Status, Error string }
	_ = json.NewDecoder(io.LimitReader(res.Body, 1<<10)).Decode(&answer) // any other body comes from another program
	return res.StatusCode, answer.Status == "ok" || res.StatusCode == http.StatusServiceUnavailable && answer.Error != ""
}
