package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
)

func TestReplay(t *testing.T) {
	t.Parallel()
	log, rows := "time,row_count\n", 50_000
	for now := harness.Time("2024-07-01T00:00:00+08:00"); now.Day() < 26; now = now.Add(30 * time.Minute) {
		rows += map[string]int{"20 02:00": -1000, "20 09:00": 1000, "23 02:00": -800}[now.Format("02 15:04")]
		if now.Format("15:04") == "02:00" {
			rows += 1000
		}
		log += fmt.Sprintf("%s,%d\n", now.Format(time.RFC3339), rows)
	}
	s := harness.New(t, "this is: no valid config")
	s.WriteFile("orders.csv", log)
	s.WriteFile("bad.csv", "time,row_count\n2024-07-01,many\n")

	want := `{"time":"2024-07-20T03:30:00+08:00","kind":"freshness"}` + "\n" + `{"time":"2024-07-23T02:00:00+08:00","kind":"completeness"}` + "\n"
	if got := s.CLI("replay", "--json", "orders.csv"); got != (harness.Result{Stdout: want}) {
		t.Errorf("with --json: %+v", got)
	}
	for _, c := range []struct {
		args string
		code int
		want string
	}{
		{"orders.csv", 0, "2024-07-23 02:00  ALERT  completeness: the load is too small: it added 200 rows, and about 1,000 were expected"},
		{"orders.csv --language zh --timezone UTC", 0, "2024-07-20 01:00  ok     及时性：已恢复"},
		{"bad.csv", 3, `bad.csv: line 2: "many" is not a count of rows`},
		{"absent.csv", 3, "absent.csv: no such file"},
		{"orders.csv --timezone Mars", 3, `"Mars" is not a time zone`},
	} {
		got := s.CLI(strings.Fields("replay " + c.args)...)
		if got.Code != c.code || !strings.Contains(got.Stdout+got.Stderr, c.want) {
			t.Errorf("replay %s: %+v, want %s", c.args, got, c.want)
		}
	}
}
