package wait_test

import (
	"strconv"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
)

func TestAServersErrorsAreIdentifiedByTheirCodes(t *testing.T) {
	for name, db := range map[string]servers.Database{"postgres": servers.Postgres(t), "mariadb": servers.MariaDB(t)} {
		source := openDatabase(t, db.URL)
		faultOf := func(query string) jobs.Fault {
			p := start(t, wait.NewSQL, source, daily, "attempts: 1, query: "+strconv.Quote(query))
			p.step(jobs.Failed, "could not check")
			return p.last.Fault
		}
		if first, second := faultOf("select * from ev_2027010201"), faultOf("select * from ev_2027010202"); first != second {
			t.Errorf("%s: two missing tables are the faults %q and %q", name, first, second)
		}
		if first, second := faultOf("select no_such_function()"), faultOf("select (select 1 union select 2)"); first == second {
			t.Errorf("%s: two different errors are both %q", name, first)
		}
	}
}
