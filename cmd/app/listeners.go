package app

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// listeners runs the platforms that receive commands, and replaces them at a reload.
type listeners struct {
	handler   chat.Handler
	clock     jobs.Clock
	failed    func(context.Context, error)
	supervise func(ctx context.Context, name string, run loop) error
	running   map[chat.Listener]*listening
	routes    atomic.Pointer[map[string]http.Handler]
}

type listening struct {
	routes map[string]http.Handler
	stop   func() // returns when the listener has ended
}

// update stops the old listeners before it starts the new ones, because WeCom allows a bot only one
// connection.
func (ls *listeners) update(ctx context.Context, wanted []chat.Listener) {
	running := map[chat.Listener]*listening{}
	routes := map[string]http.Handler{}
	for platform, l := range ls.running {
		if slices.Contains(wanted, platform) {
			running[platform] = l
		} else {
			l.stop()
		}
	}
	for _, platform := range wanted {
		if running[platform] == nil {
			running[platform] = ls.start(ctx, platform)
		}
		maps.Copy(routes, running[platform].routes)
	}
	ls.running = running
	ls.routes.Store(&routes)
}

func (ls *listeners) start(ctx context.Context, platform chat.Listener) *listening {
	routes := platform.Routes(ls.handler)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		_ = ls.supervise(ctx, "chat listener", func(ctx context.Context) error {
			ls.listen(ctx, platform)
			return nil
		})
	})
	return &listening{routes, func() {
		cancel()
		running.Wait()
	}}
}

// listen keeps retrying a platform that refuses the service, because the platform's admins may fix
// that without changing our config. Jobs and the other platforms keep running meanwhile.
func (ls *listeners) listen(ctx context.Context, platform chat.Listener) {
	const retry, remind = 5 * time.Minute, 24 * time.Hour
	var notified time.Time
	for {
		err := platform.Listen(ctx, ls.handler)
		if err == nil || ctx.Err() != nil {
			return
		}
		now := ls.clock.Now()
		if now.Sub(notified) >= remind {
			notified = now
			ls.failed(ctx, err)
		}
		if jobs.Sleep(ctx, ls.clock, now, retry) != nil {
			return
		}
	}
}

func (ls *listeners) route(path string) http.Handler { return (*ls.routes.Load())[path] }

// listenerFailed also notifies the channels, because posts may still arrive with buttons that do
// nothing.
func (s *Service) listenerFailed(ctx context.Context, err error) {
	s.env.Log.Error("a platform stopped receiving commands; fix its settings and reload", "error", err)
	s.notify(ctx, locale.New("service:listener_failed", "error", s.env.Secrets.Redact(err.Error())))
}
