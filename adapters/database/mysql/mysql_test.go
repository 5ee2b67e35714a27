package mysql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

func TestURLsAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ url, want string }{
		{"mysql://dq:p@ss#1@db/dw", "dq p@ss#1 db:3306 dw preferred false"},
		{"mysql://db:3307/dw?user=dq&password=pw&useSSL=false&serverTimezone=GMT%2B8&multiStatements=true&allowAllFiles=true", "dq pw db:3307 dw false false"},
		{"starrocks://dq@fe/dw?ssl-mode=VERIFY_IDENTITY", "dq  fe:9030 dw true false"},
	} {
		settings := basetest.Settings(test.url)
		e, err := New(settings)
		if err != nil {
			t.Fatalf("%s: %v", test.url, err)
		}
		u, _ := settings.URL()
		c, _ := driverConfig(u, e.Dialect.(dialect).product)
		if got := strings.TrimSpace(fmt.Sprintln(c.User, c.Passwd, c.Addr, c.DBName, c.TLSConfig, c.MultiStatements || c.AllowAllFiles)); got != test.want {
			t.Errorf("%s\n got %q\nwant %q", test.url, got, test.want)
		}
	}
}

func TestAnOldServerRefusesARegex(t *testing.T) {
	re, _ := regex.Parse("^.$")
	_, err := dialect{Standard: standard, product: mySQL, version: 50744}.Match(warehouse.Column{SQL: "c"}, re)
	if err == nil || !strings.Contains(err.Error(), "`expect`") {
		t.Errorf("got %v", err)
	}
}
