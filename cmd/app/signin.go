package app

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// identify returns the user who holds a token.
func (s *Service) identify(token string) (string, bool) {
	given, admin := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.token))
	if subtle.ConstantTimeCompare(given[:], admin[:]) == 1 {
		return command.AdminUser, true
	}
	return s.config().People.ByToken(token)
}

func (s *Service) credentials(user string) (string, bool) {
	if user == command.AdminUser {
		return s.token, true
	}
	return s.config().People.Credentials(user)
}

// reportWrongTokens logs and audits the wrong tokens sent to the API or the console, until the
// context ends.
func (s *Service) reportWrongTokens(ctx context.Context, platform string) error {
	s.throttle.Report(ctx, platform, func(f session.Failures) {
		from := strings.Join(f.Addresses, ", ")
		s.env.Log.Warn("wrong tokens were refused", "platform", platform, "count", f.Count, "from", from)
		entry := jobs.AuditEntry{
			At: s.env.Clock.Now(), Who: "unknown", Platform: platform, Command: "sign in", Refused: true,
			Result: locale.New("service:wrong_tokens", "count", f.Count, "addresses", from),
		}
		// Write to the store directly, because the engine has stopped by the time of the last
		// report.
		if err := s.store.Commit([]jobs.Change{{Audit: []jobs.AuditEntry{entry}}}); err != nil {
			s.env.Log.Error("refused tokens could not be added to the audit log", "error", err)
		}
	})
	return nil
}

// TokenPath returns the path of the admin token, which has every right.
func (s Settings) TokenPath() string { return filepath.Join(s.DataDir, "admin.token") }

// ReadToken returns the token that the service wrote.
func (s Settings) ReadToken() (string, error) {
	data, err := os.ReadFile(s.TokenPath())
	return strings.TrimSpace(string(data)), err
}

// ensureToken creates the token if there is none. It stays the same across restarts, so that a
// waiting client can reconnect.
func (s Settings) ensureToken() (string, error) {
	token, err := s.ReadToken()
	if token == "" && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		token = rand.Text() + rand.Text()
		err = os.WriteFile(s.TokenPath(), []byte(token+"\n"), 0o600)
	}
	if err == nil {
		err = os.Chmod(s.TokenPath(), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("save the admin token: %w", err)
	}
	return token, nil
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
