package oracle

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

func TestOracleIsSentOnlyWhatItsCharacterSetHas(t *testing.T) {
	const zhs16gbk, al32utf8 = 852, 873
	gbk, utf8 := dialect{Standard: standard, charset: newCharset(zhs16gbk)}, dialect{Standard: standard, charset: newCharset(al32utf8)}
	c := warehouse.Column{SQL: "c", Class: warehouse.Text}
	if got := gbk.Blank(c); !strings.Contains(got, "' \t\n\v\f\r\u3000'") {
		t.Errorf("GBK: got %q", got)
	}
	if got := utf8.Blank(c); !strings.Contains(got, warehouse.Spaces) {
		t.Errorf("UTF-8: got %q", got)
	}
	for pattern, fits := range map[string]bool{`^甲-乙[男女a-z-]$`: true, `[一-龥]`: false, `😀`: false, `(?i)k`: false} {
		re, err := regex.Parse(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := gbk.Match(c, re); (err == nil) != fits {
			t.Errorf("GBK: %s: %v", pattern, err)
		}
		if _, err := utf8.Match(c, re); err != nil {
			t.Errorf("UTF-8: %s: %v", pattern, err)
		}
	}
}

func TestURLsAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ url, want string }{
		{"oracle://dq:pw@db/orcl", "oracle://dq:pw@db:1521/orcl?PREFETCH_ROWS=500"},
		{"oracle:thin:dq/pw@//db:1522/orcl", "oracle://dq:pw@db:1522/orcl?PREFETCH_ROWS=500"},
		{"oracle:thin:@db:1521:XE?user=dq", "oracle://dq@db:1521?PREFETCH_ROWS=500&SID=XE"},
	} {
		settings := basetest.Settings(test.url)
		if _, err := New(settings); err != nil {
			t.Fatalf("%s: %v", test.url, err)
		}
		if got, _ := driverDSN(settings); got != test.want {
			t.Errorf("%s\n got %q\nwant %q", test.url, got, test.want)
		}
	}
}
