package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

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
