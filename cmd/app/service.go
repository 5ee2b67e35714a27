package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluicebot/sluice/adapters/console"
	"github.com/sluicebot/sluice/adapters/httpapi"
	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/alert/compose"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/storage"
)

// Service is a running Sluice. It owns the store and the listening port.
type Service struct {
	Commands *command.Handler

	env       Env
	current   atomic.Pointer[generation]
	store     *storage.Store
	engine    *engine.Engine
	alerts    *alert.Service
	watcher   *watch.Service
	listeners listeners
	socket    net.Listener
	token     string
	throttle  *session.Throttle
}

// generation is one loaded config, in the forms that the service's parts need.
type generation struct {
	*Config
	alerts *alert.Config
}

func (s *Service) setConfig(c *Config) {
	c.Watched = func() *watch.Board { return s.watcher.Board() }
	s.current.Store(&generation{c, &alert.Config{
		Graph: c.Graph, Routes: c.Routes, People: c.People, Grants: c.Grants, Templates: c.templates,
		PublicURL: c.PublicURL, DataDir: c.DataDir, Secrets: s.env.Secrets, Listeners: c.listeners(), Watched: c.Watched,
	}})
}

func (s *Service) config() *Config    { return s.current.Load().Config }
func (s *Service) setup() *view.Setup { return &s.config().Setup }

// Open opens the store and the port, and recovers from a crash if there was one.
func Open(env Env, config *Config) (_ *Service, err error) {
	s := &Service{env: env}
	s.setConfig(config)
	if s.store, err = storage.Open(config.DataDir, config.Zone.Location); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if err := s.store.KeepZone(env.Clock.Now()); err != nil {
		return nil, err
	}
	if s.socket, err = net.Listen("tcp", config.Listen); err != nil {
		return nil, fmt.Errorf("%w; set another address under `listen`", err)
	}
	if s.token, err = config.ensureToken(); err != nil {
		return nil, err
	}
	env.Secrets.Add(s.token)
	alertConfig := func() *alert.Config { return s.current.Load().alerts }
	s.alerts = alert.New(s.store, compose.New(s.store, env.Clock, env.Log, alertConfig), env.Clock, env.Log, alertConfig)
	s.watcher, err = watch.New(watch.Options{
		Store: s.store, Config: func() *watch.Config { return s.config().Watch }, Budget: watch.DefaultBudget,
		Clock: env.Clock, Log: env.Log, Redact: env.Secrets.Redact, OnEvents: s.alerts.Wake,
		Save: func(ctx context.Context, change jobs.Change) error { return s.engine.Save(ctx, change) },
	})
	if err != nil {
		return nil, err
	}
	// Migrate before the engine loads the open runs, or it would write their old records back.
	if err := s.recorder(config).Migrate(config.Graph.Jobs()); err != nil {
		return nil, err
	}
	s.engine, err = engine.New(engine.Options{
		Store: s.store, Graph: config.Graph, DataDir: config.DataDir, OnEvents: s.wake,
		Runner: runner.Runner{Clock: env.Clock, Log: env.Log, Redact: env.Secrets.Redact},
	})
	if err != nil {
		return nil, err
	}
	if err := s.record(revision.Start, config); err != nil {
		return nil, err
	}
	s.Commands = &command.Handler{Store: s.store, Engine: s.engine, Setup: s.setup, Clock: env.Clock, Redact: env.Secrets.Redact, Log: env.Log}
	if err := s.openConsole(); err != nil {
		return nil, err
	}
	s.listeners = listeners{handler: s.Commands, clock: env.Clock, failed: s.listenerFailed, supervise: s.restartOnPanic}
	return s, nil
}

// wake makes the alert service and the watcher read the store and the config again.
func (s *Service) wake() {
	s.alerts.Wake()
	s.watcher.Wake()
}

func (s *Service) close() {
	if s.socket != nil {
		s.socket.Close()
	}
	s.config().Close()
	if err := s.store.Close(); err != nil {
		s.env.Log.Error("the store did not close cleanly", "error", err)
	}
}

// Changed returns a channel that is closed when a run next changes.
func (s *Service) Changed() <-chan struct{} { return s.engine.Changed() }

// Run serves until the context ends, and reloads the config at each signal.
func (s *Service) Run(ctx context.Context, reload <-chan os.Signal) error {
	defer s.close()
	group, ctx := errgroup.WithContext(ctx)
	s.listeners.update(ctx, s.config().listeners())
	defer s.listeners.update(ctx, nil)
	for name, run := range map[string]loop{"engine": s.engine.Run, "schema watcher": s.watcher.Run, "HTTP server": s.serveHTTP} {
		group.Go(func() error { return s.stopOnPanic(ctx, name, run) })
	}
	for name, run := range map[string]loop{
		"alert service":           s.alerts.Run,
		"config reloader":         func(ctx context.Context) error { return s.reloadOn(ctx, reload) },
		"history cleanup":         s.cleanUp,
		"heartbeat":               s.sendHeartbeats,
		"store outage monitor":    s.reportStoreOutages,
		"store damage monitor":    s.reportStoreDamage,
		"API token monitor":       func(ctx context.Context) error { return s.reportWrongTokens(ctx, chat.API) },
		"console sign-in monitor": func(ctx context.Context) error { return s.reportWrongTokens(ctx, chat.Console) },
	} {
		group.Go(func() error { return s.restartOnPanic(ctx, name, run) })
	}
	s.env.Log.Info("serving", "address", s.socket.Addr().String(), "jobs", len(s.config().Graph.Jobs()), "data_dir", s.config().DataDir)
	return group.Wait()
}

func (s *Service) router(ctx context.Context) http.Handler {
	api := &httpapi.API{
		Commands: s.Commands, Engine: s.engine, Setup: s.setup, Throttle: s.throttle, DataDir: s.config().DataDir,
		Log: s.env.Log, Callback: s.listeners.route, Stopping: ctx.Done(),
		Metrics: s.metrics(), Backup: s.store.Backup, Diagnose: s.diagnose,
	}
	router := api.Router()
	console.New(console.Options{
		Commands: s.Commands, Rooms: s.config().rooms(), Sessions: s.Commands.SignIn.Sessions, Throttle: s.throttle,
		Redact: s.env.Secrets.Redact, DataDir: s.config().DataDir, Log: s.env.Log,
	}).Register(router)
	return router
}

func (s *Service) serveHTTP(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.router(ctx),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      5 * time.Minute, // long enough to download a detail file on a phone
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.env.Log.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(s.socket) }()
	select {
	case err := <-served:
		return fmt.Errorf("serve HTTP: %w", err)
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if err := server.Shutdown(finishing); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
