package trino

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
)

func TestURLsAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ url, want string }{
		{"trino://dq@coordinator/hive/ods", "http://dq@coordinator:8080 hive ods"},
		{"trino://coordinator:8443/hive?user=dq&password=pw&SSL=true", "https://dq:pw@coordinator:8443 hive"},
		{"trino://dq@coordinator?catalog=hive&schema=ods", "http://dq@coordinator:8080 hive ods"},
	} {
		settings := basetest.Settings(test.url)
		_, err := New(settings)
		if err != nil {
			t.Fatalf("%s: %v", test.url, err)
		}
		c, _ := driverConfig(settings)
		if got := strings.TrimSpace(fmt.Sprintln(c.ServerURI, c.Catalog, c.Schema)); got != test.want {
			t.Errorf("%s\n got %q\nwant %q", test.url, got, test.want)
		}
	}
}
