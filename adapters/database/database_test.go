package database

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
)

func TestBadSettings(t *testing.T) {
	for _, c := range []struct{ scheme, url, more, want string }{
		{"postgres", "postgres://dq:hunter2@db:port/dw", "", "postgres://user@host:port/database"},
		{"postgres", "postgres://dq:hunter2@db/dw?sslmode=maybe", "", "sslmode"},
		{"postgres", "postgres://db/dw", "max_queries: 0", "from 1 to"},
		{"postgres", "postgres://db/dw", "timezone: Beijing", "Asia/Shanghai"},
		{"sqlite", "sqlite:", "", "name the database's file"},
	} {
		s, err := basetest.Open(t, engines[c.scheme], t.TempDir(), c.url, c.more)
		if s.Source != nil || err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s %s: got %v", c.url, c.more, err)
		}
	}
}

func TestBadURLsSayWhyAndKeepTheirPassword(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://dq:hunter2@tcp(db:3306)/dw":             "mysql://user@host:port/database",
		"mysql://dq:hunter2@/dw":                         "name the server",
		"mysql://dq:hunter2@db/dw?tls=maybe":             "skip-verify",
		"clickhouse://dq:hunter2@ch:9000/dw":             "8123",
		"trino://dq:hunter2@coordinator/a/b/c":           "catalog",
		"sqlserver://dq:hunter2@db/dw?encrypt=sometimes": "encrypt",
		"oracle://dq:hunter2@db":                         "host:1521/service",
	} {
		settings := basetest.Settings(address)
		if _, err := engines[settings.Scheme](settings); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
