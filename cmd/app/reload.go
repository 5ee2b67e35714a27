package app

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
)

// reloadOn reloads the config at each signal. An old config's connections are closed when the last
// attempt that uses them has ended.
func (s *Service) reloadOn(ctx context.Context, signals <-chan os.Signal) error {
	var retired []*Config // oldest first
	for {
		var recheck <-chan time.Time
		if len(retired) > 0 {
			recheck = time.After(5 * time.Second)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-recheck:
		case <-signals:
			old := s.config()
			if err := s.reload(ctx, old); err != nil {
				s.env.Log.Error("the new config was refused; the old one keeps running", "problems", err)
				s.notify(ctx, refusedReload(err))
			} else {
				retired = append(retired, old)
			}
		}
		for len(retired) > 0 && !s.inUse(ctx, retired[0]) {
			next := s.config()
			if len(retired) > 1 {
				next = retired[1]
			}
			retired[0].closeSources(next)
			retired = slices.Delete(retired, 0, 1)
		}
	}
}

func (s *Service) reload(ctx context.Context, old *Config) error {
	defer debug.FreeOSMemory() // loading a large config uses several times the memory that it keeps
	config, err := load(s.env, Whole, old)
	if err != nil {
		return err
	}
	if why := needsRestart(old.Settings, config.Settings); !why.IsZero() {
		config.closeSources(old)
		return restartRequired{why}
	}
	// Switch inside the engine, so that no command sees the new rights with the old jobs.
	err = s.engine.Apply(ctx, func(state *flow.State) {
		state.Configure(config.Graph)
		s.setConfig(config)
	})
	if s.config() != config {
		config.closeSources(old)
		return err
	}
	if err := s.record(revision.Reload, config); err != nil {
		s.env.Log.Error("the reload took effect, but will only be audited at the next start or reload", "error", err)
	}
	if err := s.Commands.SignIn.Sessions.EndOutdated(); err != nil {
		s.env.Log.Error("outdated sessions are refused, and will be removed at the next start or reload", "error", err)
	}
	s.listeners.update(ctx, config.listeners())
	s.wake()
	for _, warning := range config.Warnings {
		s.env.Log.Warn(warning.String())
	}
	s.env.Log.Info("config reloaded", "jobs", len(config.Graph.Jobs()))
	return nil
}

// restartRequired is the error for a change that cannot be reloaded.
type restartRequired struct{ why locale.Text }

func (r restartRequired) Error() string { return r.why.String() }

// refusedReload does not quote the config's errors, because they may name any project's jobs. The
// log has them.
func refusedReload(err error) locale.Text {
	why := locale.New("service:reload_invalid")
	if restart, ok := errors.AsType[restartRequired](err); ok {
		why = restart.why
	}
	return locale.New("service:reload_refused", "why", why)
}

// needsRestart explains why the changed settings cannot be reloaded. It returns the zero text if
// they can.
func needsRestart(old, changed Settings) locale.Text {
	switch {
	case old.Zone.String() != changed.Zone.String():
		undo := locale.New("service:restore_zone", "zone", old.Zone)
		if old.Zone.String() == "Local" {
			undo = locale.New("service:remove_zone")
		}
		return locale.New("service:reload_changes_zone", "undo", undo)
	case old.DataDir != changed.DataDir:
		return locale.New("service:reload_needs_restart", "key", "data_dir")
	case old.Listen != changed.Listen:
		return locale.New("service:reload_needs_restart", "key", "listen")
	default:
		return locale.Text{}
	}
}

func (s *Service) inUse(ctx context.Context, old *Config) bool {
	used := make(chan bool, 1)
	return s.engine.Apply(ctx, func(state *flow.State) { used <- state.InUse(old.Graph) }) != nil || <-used
}
