// Package basetest helps the tests of the engines to open a source.
package basetest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Source is an open source together with its engine.
type Source struct {
	*base.Source
	Engine  *base.Engine
	Secrets *configs.Secrets
}

// Open writes a config file with a URL and more keys into a folder, and opens its source.
func Open(t *testing.T, newEngine base.Constructor, dir, url, more string) (Source, error) {
	t.Helper()
	path := filepath.Join(dir, "sluice.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "url: '%s'\n%s", url, more), 0o600); err != nil {
		t.Fatal(err)
	}
	s := Source{Secrets: &configs.Secrets{}}
	keepEngine := func(settings base.Settings) (_ *base.Engine, err error) {
		s.Engine, err = newEngine(settings)
		return s.Engine, err
	}
	scheme, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(url), "jdbc:"), ":")
	loader := configs.NewLoader(s.Secrets)
	env := jobs.SourceEnv{Name: "db", URL: url, Scheme: scheme, Zone: time.UTC}
	s.Source, _ = base.Open(loader.File(path), env, keepEngine).(*base.Source)
	if s.Source != nil {
		t.Cleanup(func() { s.Close() })
	}
	return s, loader.Err()
}

// MustOpen opens a source, and returns a context that ends a test which would otherwise hang.
func MustOpen(t *testing.T, newEngine base.Constructor, url, more string) (Source, context.Context) {
	t.Helper()
	s, err := Open(t, newEngine, t.TempDir(), url, more)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	return s, ctx
}

// Settings returns what an engine's constructor gets for a URL.
func Settings(url string) base.Settings {
	scheme, rest, _ := strings.Cut(url, ":")
	node := configs.NewLoader(&configs.Secrets{}).Parse("sluice.yaml", nil)
	return base.Settings{Node: node, Scheme: scheme, Rest: rest, Zone: time.UTC}
}

// FirstValue runs a query of one row, and returns its first value.
func FirstValue(ctx context.Context, s warehouse.Source, query string) (value string, err error) {
	err = s.Read(ctx, func(session warehouse.Session) error {
		return warehouse.Each(ctx, session, query, func(row []warehouse.Value) error {
			value = row[0].Raw()
			return nil
		})
	})
	return value, err
}

// IgnoreRows reads none of a result.
func IgnoreRows(warehouse.Rows) error { return nil }
