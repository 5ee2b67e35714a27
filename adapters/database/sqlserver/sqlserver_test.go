package sqlserver

import (
	"fmt"
	"strings"
	"testing"

	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

func TestSQLServerKeepsABackslashAtTheEndOfALine(t *testing.T) {
	got := warehouse.TextLiteral(dialect{Standard: standard}, "a\\\nb\\\r\nc\\d")
	if want := "N'a\\' + N'\nb\\' + N'\r\nc\\d'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestURLsAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ url, want string }{
		{"sqlserver://dq:a;b=c@db:1433/dw", "dq a;b=c db 1433  dw"},
		{"sqlserver://dq@db/sales?database=dw", "dq  db 0 sales dw"},
		{`sqlserver://db\sales:1500;databaseName=dw;user=dq;password=p@ss&1`, "dq p@ss&1 db 1500 sales dw"},
	} {
		settings := basetest.Settings(test.url)
		dsn, err := driverDSN(settings)
		if err != nil {
			t.Fatalf("%s: %v", test.url, err)
		}
		c, err := msdsn.Parse(dsn)
		if err != nil {
			t.Fatalf("%s: %v", test.url, err)
		}
		if got := strings.TrimSpace(fmt.Sprintln(c.User, c.Password, c.Host, c.Port, c.Instance, c.Database)); got != test.want {
			t.Errorf("%s\n got %q\nwant %q", test.url, got, test.want)
		}
	}
}

func TestAnOldServerRefusesARegex(t *testing.T) {
	re, _ := regex.Parse("^.$")
	_, err := dialect{Standard: standard, level: 160}.Match(warehouse.Column{SQL: "c"}, re)
	if err == nil || !strings.Contains(err.Error(), "`expect`") {
		t.Errorf("got %v", err)
	}
}
