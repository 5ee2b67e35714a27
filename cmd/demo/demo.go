// Package demo plays one night's pipeline in the terminal, on the real service.
package demo

import (
	"bytes"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/jobs"
)

// Options configure the demo.
type Options struct {
	Once bool   // play the story to its end, and return
	Dir  string // empty for a temporary folder
	In   io.Reader
	Out  io.Writer
}

// Play runs the demo until the story ends, the person quits, or the context ends.
func Play(ctx context.Context, env app.Env, o Options) (err error) {
	dir := o.Dir
	if dir == "" {
		if dir, err = os.MkdirTemp("", "sluice-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	if err := setUp(ctx, dir, env.Clock.Now()); err != nil {
		return fmt.Errorf("set up the demo: %w", err)
	}
	s := &story{terminal: &terminal{out: o.Out, posts: make(chan chat.Post, 16)}, dir: dir, today: jobs.DayStart(env.Clock.Now(), 0)}
	env.Path = filepath.Join(dir, configName)
	env.ShowRoom = s.showPost
	env.Log = app.NewLog(os.Stderr, slog.LevelWarn, env.Secrets)
	config, err := app.Load(env, app.Whole)
	if err != nil {
		return err
	}
	if s.service, err = app.Open(env, config); err != nil {
		return err
	}
	s.narrate("Sluice is running on a sample warehouse, with its console at %s\nIts config is %s", config.URL(), env.Path)

	playing, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stop()
		served <- s.service.Run(playing, nil)
	}()
	if o.Once {
		var cancel func()
		s.ctx, cancel = context.WithTimeout(playing, 2*time.Minute)
		defer cancel()
		s.playUnattended()
	} else {
		s.ctx = playing
		s.playInteractively(o.In)
		if ctx.Err() != nil {
			s.err = nil // Ctrl-C is the normal way to end an interactive demo
		}
	}
	stop()
	return errors.Join(<-served, s.err)
}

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
