package app

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// listeners keeps the platforms that take commands listening, as reloads replace them.
type listeners struct {
	handler chat.Handler
	clock   jobs.Clock
	failed  func(context.Context, error)
	running map[chat.Listener]*listening
	routes  atomic.Pointer[map[string]http.Handler]
}

type listening struct {
	routes map[string]http.Handler
	stop   context.CancelFunc
	ended  chan struct{}
}

// update stops the old before it starts the new: WeCom allows a bot one connection.
func (ls *listeners) update(ctx context.Context, wanted []chat.Listener) {
	running, routes := map[chat.Listener]*listening{}, map[string]http.Handler{}
	for platform, l := range ls.running {
		if slices.Contains(wanted, platform) {
			running[platform] = l
		} else {
			l.stop()
			<-l.ended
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
	ctx, stop := context.WithCancel(ctx)
	l := &listening{routes: platform.Routes(ls.handler), stop: stop, ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		ls.listen(ctx, platform)
	}()
	return l
}

// listen goes on trying a platform that refuses the service, since its admins can mend that
// without touching the config. Meanwhile the pipelines and the other platforms go on.
func (ls *listeners) listen(ctx context.Context, platform chat.Listener) {
	const retry, remind = 5 * time.Minute, 24 * time.Hour
	var told time.Time
	for {
		err := platform.Listen(ctx, ls.handler)
		if err == nil || ctx.Err() != nil {
			return
		}
		now := ls.clock.Now()
		if now.Sub(told) >= remind {
			told = now
			ls.failed(ctx, err)
		}
		if jobs.Sleep(ctx, ls.clock, now, retry) != nil {
			return
		}
	}
}

func (ls *listeners) route(path string) http.Handler { return (*ls.routes.Load())[path] }

func (ls *listeners) wait() {
	for _, l := range ls.running {
		<-l.ended
	}
}

// listenerFailed tells the channels too: posts may still arrive, with buttons that do nothing.
func (s *Service) listenerFailed(ctx context.Context, err error) {
	s.env.Log.Error("a platform stopped taking commands; mend its settings and reload", "error", err)
	s.notify(ctx, locale.Textf("A platform stopped taking commands and taps; mend its settings and reload: %s",
		"有平台已无法接收命令和按钮点击，请修正其配置后重新加载：%s", s.env.Secrets.Redact(err.Error())))
}
