package app

import (
	"github.com/sluicebot/sluice/adapters/chat/room"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/configs"
)

func newRooms(_ configs.Node, env Env) chat.Platform {
	return &room.Platform{Show: env.ShowRoom, Log: env.Log, Clock: env.Clock, Redact: env.Secrets.Redact}
}

// rooms returns the platform of the console's rooms. It has no config section, so a reload never
// replaces it.
func (c *Config) rooms() *room.Platform {
	return c.platforms[room.ChannelKeys[0]].value.(*room.Platform)
}

// openConsole connects the rooms and the sessions to the store.
func (s *Service) openConsole() error {
	config := s.config()
	config.rooms().Store = s.store
	config.rooms().DataDir = config.DataDir
	s.Commands.SignIn = command.SignIn{
		Sessions: &session.Manager{Store: s.store, Clock: s.env.Clock, Credentials: s.credentials, Key: s.token},
		Local:    render.Pages(config.URL()),
	}
	s.throttle = session.NewThrottle(s.identify)
	return s.Commands.SignIn.Sessions.EndOutdated()
}
