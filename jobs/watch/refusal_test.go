package watch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

func TestARefusedPasswordIsReportedAtTheFirstPoll(t *testing.T) {
	t.Parallel()
	db := servers.MariaDB(t)
	name := db.URL[strings.LastIndexByte(db.URL, '/')+1:]
	db.Do(t, "create table t(v int)", fmt.Sprintf("create user %s@'127.0.0.1'; grant select on %[1]s.* to %[1]s@'127.0.0.1'", name))
	r := newRig(t, strings.Replace(db.URL, "root@", name+"@", 1), name).start()

	db.Do(t, fmt.Sprintf("alter user %s@'127.0.0.1' identified by 'changed'; kill user %[1]s", name))
	r.clock.Advance(10 * time.Minute)
	harness.Eventually(t, "the notice", func() bool {
		events, _ := r.store.Events(100)
		return slices.ContainsFunc(events, func(e jobs.Event) bool {
			return e.Kind == jobs.EventSchema && strings.Contains(jobs.PayloadOf[jobs.Notice](e).Text.String(), "logins are paused")
		})
	})
}
