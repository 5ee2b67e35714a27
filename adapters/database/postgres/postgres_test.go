package postgres

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/adapters/database/base/basetest"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

func TestPostgresURLs(t *testing.T) {
	for _, c := range []struct{ url, more, want string }{
		{"postgres://dq:p@ss#$1/?@db:5433/dw", "", "dq p@ss#$1/? db 5433 dw "},
		{"postgres://dq:p%40ss@db/dw", "", "dq p@ss db 5432 dw "},
		{"postgres://dq:100%sure@db/dw", "", "dq 100%sure db 5432 dw "},
		{"postgres://dq@corp:pass@[::1]:1/dw?search_path=a,b", "", "dq@corp pass ::1 1 dw a,b"},
		{"postgres://dq:older@db/dw", "password: 'n#w @1'", "dq n#w @1 db 5432 dw "},
		{"JDBC:postgresql://db:5432/dw?user=dq&password=p@ss+1&currentSchema=ods&useUnicode=true", "", "dq p@ss+1 db 5432 dw ods"},
	} {
		var config *pgx.ConnConfig
		keepConfig := func(settings base.Settings) (*base.Engine, error) {
			config, _ = driverConfig(settings) // New reports the error
			return New(settings)
		}
		s, err := basetest.Open(t, keepConfig, t.TempDir(), c.url, c.more)
		if err != nil {
			t.Errorf("%s: %v", c.url, err)
			continue
		}
		got := fmt.Sprint(config.User, " ", config.Password, " ", config.Host, " ", config.Port, " ", config.Database, " ", config.RuntimeParams["search_path"])
		if got != c.want || s.Secrets.Redact(config.Password) != configs.Redacted || config.RuntimeParams["useUnicode"] != "" {
			t.Errorf("%s: got %q", c.url, got)
		}
	}
}
