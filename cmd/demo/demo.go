// Package demo plays one night's pipeline in the terminal, on the real service.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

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
