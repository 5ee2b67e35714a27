package database

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestOracleIsSentOnlyWhatItsCharacterSetHas(t *testing.T) {
	const zhs16gbk, al32utf8 = 852, 873
	gbk, utf8 := oracleDialect{charset: newOracleCharset(zhs16gbk)}, oracleDialect{charset: newOracleCharset(al32utf8)}
	c := warehouse.Column{SQL: "c", Class: warehouse.Text}
	if got := gbk.Blank(c); !strings.Contains(got, "' \t\n\v\f\r\u3000'") {
		t.Errorf("GBK: got %q", got)
	}
	if got := utf8.Blank(c); !strings.Contains(got, warehouse.Spaces) {
		t.Errorf("UTF-8: got %q", got)
	}
	for regex, fits := range map[string]bool{`^甲-乙[男女a-z-]$`: true, `[一-龥]`: false, `😀`: false, `(?i)k`: false} {
		re, err := warehouse.ParseRegex(regex)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := gbk.Match(c, re); (err == nil) != fits {
			t.Errorf("GBK: %s: %v", regex, err)
		}
		if _, err := utf8.Match(c, re); err != nil {
			t.Errorf("UTF-8: %s: %v", regex, err)
		}
	}
}

func TestSQLServerKeepsABackslashAtTheEndOfALine(t *testing.T) {
	got := warehouse.TextLiteral(sqlServerDialect{}, "a\\\nb\\\r\nc\\d")
	if want := "N'a\\' + N'\nb\\' + N'\r\nc\\d'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// withoutParts is a ClickHouse whose account has no grant on system.parts.
type withoutParts struct{ asked []string }

func (q *withoutParts) Query(_ context.Context, query string, _ func(warehouse.Rows) error) error {
	if q.asked = append(q.asked, query); !strings.Contains(query, "system.parts") {
		return nil
	}
	err := &clickHouseError{http.StatusForbidden, "Code: 497. DB::Exception: dq: Not enough privileges. (ACCESS_DENIED)"}
	return &jobs.Caused{Cause: (*clickHouse).cause(nil, err), Err: err}
}

func TestClickHouseListsTablesWithoutAGrantOnParts(t *testing.T) {
	q := &withoutParts{}
	if _, _, err := (clickHouseDialect{}).Signals(t.Context(), q, warehouse.Name{"ods"}); err != nil || !strings.Contains(fmt.Sprint(q.asked), "system.tables") {
		t.Errorf("got %v after %q", err, q.asked)
	}
}
