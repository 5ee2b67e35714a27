package app

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
)

// reloadOn loads the config again at each signal. The connections of an old config
// are closed once no attempt that started with it is left.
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
			retired[0], retired = nil, retired[1:]
		}
	}
}

func (s *Service) reload(ctx context.Context, old *Config) error {
	defer debug.FreeOSMemory() // reading a large config takes several times what is kept of it
	config, err := load(s.env, Whole, old)
	if err != nil {
		return err
	}
	if old.Zone.String() != config.Zone.String() {
		config.closeSources(old)
		return zoneChange{old.Zone.String()}
	}
	if key := needsRestart(old.Settings, config.Settings); key != "" {
		config.closeSources(old)
		return takesRestart(key)
	}
	// Inside the engine, so that no command sees the new rights with the old jobs.
	err = s.engine.Apply(ctx, func(state *flow.State) {
		state.Configure(config.Graph)
		s.setConfig(config)
	})
	if s.config() != config {
		config.closeSources(old)
		return err
	}
	if err := s.record(revision.Reload, config); err != nil {
		s.env.Log.Error("the reload is in force, and will be audited at the next start or reload", "error", err)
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

// takesRestart is the key that keeps a valid config from being reloaded.
type takesRestart string

func (key takesRestart) Error() string { return string(key) + " changed, which takes a restart" }

// zoneChange refuses a reload that changes `timezone`. A restart would most likely be refused too.
type zoneChange struct{ was string }

func (z zoneChange) Error() string { return z.text().String() }

func (z zoneChange) text() locale.Text {
	undo := locale.Textf("Set `timezone: %s` again", "请改回 timezone: %s", z.was)
	if z.was == "Local" {
		undo = locale.Textf("Remove `timezone` again", "请删除 timezone")
	}
	return locale.Textf("It changes timezone, which takes a restart, and Sluice will not start in a zone that moves the dates of its stored runs. %s, unless the two zones have the same clock.",
		"其中修改了 timezone，需要重启才能生效；若新时区会改变已有运行的日期，Sluice 将拒绝启动。除非两个时区的时间相同，否则%s。", undo)
}

// refusedReload leaves a config's errors to the log: they may name any project's jobs.
func refusedReload(err error) locale.Text {
	why := locale.Textf("`sluice validate` shows why.", "可用 sluice validate 查看原因。")
	if key, ok := errors.AsType[takesRestart](err); ok {
		why = locale.Textf("It changes %s, which takes a restart.", "其中修改了 %s，需要重启才能生效。", string(key))
	}
	if zone, ok := errors.AsType[zoneChange](err); ok {
		why = zone.text()
	}
	return locale.Textf("The new config was refused, and the old one keeps running. %s", "新配置已被拒绝，旧配置继续运行。%s", why)
}

func needsRestart(old, changed Settings) string {
	switch {
	case old.DataDir != changed.DataDir:
		return "data_dir"
	case old.Listen != changed.Listen:
		return "listen"
	default:
		return ""
	}
}

func (s *Service) inUse(ctx context.Context, old *Config) bool {
	used := make(chan bool, 1)
	return s.engine.Apply(ctx, func(state *flow.State) { used <- state.InUse(old.Graph) }) != nil || <-used
}

// notify tells the channels that hear of the service itself.
func (s *Service) notify(ctx context.Context, text locale.Text) {
	err := s.engine.Apply(ctx, func(state *flow.State) { state.Emit(jobs.Event{Kind: jobs.EventNotice, Text: text}) })
	if err != nil && ctx.Err() == nil {
		s.env.Log.Error("a notice could not be stored", "notice", text.String(), "error", err)
	}
}
