package clickhouse

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// withoutParts is a ClickHouse whose account has no grant on system.parts.
type withoutParts struct{ asked []string }

func (q *withoutParts) Query(_ context.Context, query string, _ func(warehouse.Rows) error) error {
	if q.asked = append(q.asked, query); !strings.Contains(query, "system.parts") {
		return nil
	}
	err := &serverError{http.StatusForbidden, "Code: 497. DB::Exception: dq: Not enough privileges. (ACCESS_DENIED)"}
	return &jobs.Caused{Cause: diagnose(err).Cause, Err: err}
}

func TestClickHouseListsTablesWithoutAGrantOnParts(t *testing.T) {
	q := &withoutParts{}
	if _, _, err := (dialect{Standard: standard}).Stats(t.Context(), q, warehouse.Name{"ods"}); err != nil || !strings.Contains(fmt.Sprint(q.asked), "system.tables") {
		t.Errorf("got %v after %q", err, q.asked)
	}
}

// The ClickHouse that the conformance suite starts is too old for these answers.
func TestAnswersOfARecentClickHouse(t *testing.T) {
	const lookalike = "Code: 60. DB::Exception: no table"
	body := "at\tnote\nDateTime64(3, \\'Asia/Tokyo\\')\tLowCardinality(Nullable(String))\n2027-01-02 09:00:00.500\t" + lookalike + "\n" +
		"\r\n__exception__\r\ntag\r\nCode: 241. DB::Exception: Memory limit exceeded\n48 tag\r\n__exception__\r\n"
	response := &http.Response{Header: http.Header{"X-Clickhouse-Exception-Tag": {"tag"}}, Body: io.NopCloser(strings.NewReader(body))}
	rows, err := newResultRows(response, time.UTC, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	if !rows.Next() || rows.Values()[0].Raw() != "2027-01-02 00:00:00.5+00:00" || rows.Values()[1] != warehouse.NewValue(warehouse.Text, lookalike) {
		t.Errorf("got %v, %v", rows.Values(), rows.err)
	}
	if rows.Next() || rows.err == nil || rows.err.Error() != "Code: 241. DB::Exception: Memory limit exceeded" {
		t.Errorf("got %v", rows.err)
	}
}

func TestURLsAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ url, want string }{
		{"clickhouse://dq:pw@ch/ods?max_threads=4", "dq:pw http://ch:8123/ database=ods&max_threads=4"},
		{"clickhouse:https://ch?user=dq", "dq https://ch:8443/"},
	} {
		settings := basetest.Settings(test.url)
		c, err := newEngine(settings)
		if err != nil {
			t.Fatalf("%s: %v", test.url, err)
		}
		if got := strings.TrimSpace(fmt.Sprintln(c.user, c.endpoint.String(), c.settings.Encode())); got != test.want {
			t.Errorf("%s\n got %q\nwant %q", test.url, got, test.want)
		}
	}
}
