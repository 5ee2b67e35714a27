package demo

import (
	"bytes"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/sluicebot/sluice/jobs"
)

var (
	//go:embed sluice.yaml
	config []byte
	//go:embed warehouse.sql
	warehouse string
)

const configName = "sluice.yaml"

// setUp fills a folder with the sample warehouse and config.
func setUp(ctx context.Context, dir string, now time.Time) error {
	if err := clearEarlierDemo(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "inbox"), 0o750); err != nil {
		return err
	}
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	text := bytes.ReplaceAll(config, []byte("ADDRESS"), []byte(probe.Addr().String()))
	if err := errors.Join(probe.Close(), os.WriteFile(filepath.Join(dir, configName), text, 0o600)); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "warehouse.db"))
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, warehouse, sql.Named("day", jobs.BizDate(now).Format(time.DateOnly)), sql.Named("now", now.Format(time.DateTime)))
	return errors.Join(err, db.Close())
}

// clearEarlierDemo removes the files of an earlier demo. It refuses a folder in which the demo
// would overwrite the user's own files.
func clearEarlierDemo(dir string) error {
	header, _, _ := bytes.Cut(config, []byte("\n"))
	found, _ := os.ReadFile(filepath.Join(dir, configName)) // a file that cannot be read is not the demo's
	for _, name := range []string{"data", "inbox", "warehouse.db", configName} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil && !bytes.HasPrefix(found, header) {
			return fmt.Errorf("%s exists and is not the demo's; give --dir an empty folder", path)
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
