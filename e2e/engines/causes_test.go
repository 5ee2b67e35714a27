package engines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestCommonErrorsLeadWithTheirCause(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("int", "1")
		results, _ := s.check("t", `{not_null: gone}`, `{expect: gone > 0}`, `{scalar: select count(*) from gone}`)
		for i, want := range []locale.Code{warehouse.NoColumn, warehouse.NoColumn, warehouse.NoTable} {
			if got := results[i]; got.Note.Code() != want || !strings.Contains(got.Error, "gone") {
				s.Errorf("got %+v", got)
			}
		}
		kind, _ := newCheck(s.source, "{source: db, tables: [{table: gone}]}")
		if out, _ := kind.Step(s.Context(), jobs.Attempt{Slot: slot}); !strings.Contains(out.Reason.In(locale.Chinese), "无法检查：表不存在（") {
			s.Errorf("got %+v", out)
		}
	})
}

func TestFailuresToConnectLeadWithTheirCause(t *testing.T) {
	t.Parallel()
	urls := map[string]string{
		strings.Replace(servers.MariaDB(t).URL, "root@", "root:mistyped@", 1): "用户名或密码错误",
		servers.Postgres(t).URL + "_gone":                                     "数据库或模式不存在",
		"clickhouse://reader:mistyped@" + servers.ClickHouse(t):               "用户名或密码错误",
	}
	for _, scheme := range []string{"postgres", "mysql", "clickhouse", "sqlserver", "oracle"} {
		urls[fmt.Sprintf("%s://dq:hunter2@127.0.0.1:%d/dw", scheme, servers.FreePort(t))] = "连接被拒绝"
	}
	for url, want := range urls {
		err := warehouse.Query(t.Context(), open(t, url), "select 1", readAll)
		if got := jobs.ErrorText(err); !strings.HasPrefix(got.In(locale.Chinese), "无法连接 db："+want) || got.String() != err.Error() {
			t.Errorf("%s: got %q", url, got.In(locale.Chinese))
		}
	}
}
