package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

func TestAChannelIsNotifiedOfALoosenedCheckThatLeavesIt(t *testing.T) {
	p := startAudited(t)
	p.Reload(audited("loans: {project: loans", "loans: {project: hr", "max: 100", "max: 5000"))
	p.awaitPost("room=hr", "max changed from 100 to 5000")
	p.awaitPost("room=oncall", "loans", "loosened")
	holds(t, strings.Join(p.posts("room=oncall"), ""), "!5000")
}

func TestWhatAChannelIsNotifiedOfAnEditedCheck(t *testing.T) {
	const long = "select o.id, o.customer_id, o.amount from orders o left join customers c on c.id = o.customer_id where c.id is null and o.amount > "
	for name, c := range map[string]struct {
		before, after string
		want          []string // nil if the channel is told nothing
	}{
		"the partition's filter is dropped": {partitionCheck("{unique: id}"), snapshotCheck("{unique: id}"), []string{"where was removed"}},
		"a filter on freshness is dropped":  {snapshotCheck("{freshness: dt, max_age: 1d, where: id = 1}"), snapshotCheck("{freshness: dt, max_age: 1d}"), []string{"where was removed"}},
		"a share is taken of more rows":     {snapshotCheck("{unique: id, allow: 1%, where: id = 1}"), snapshotCheck("{unique: id, allow: 1%}"), []string{"where was removed"}},
		"a count is taken of more rows":     {snapshotCheck("{unique: id, where: id = 1}"), snapshotCheck("{unique: id}"), nil},
		"a table's filter is said once": {
			partitionCheck("{not_null: [a, b]}"), strings.Replace(partitionCheck("{not_null: [a, b]}"), "dt =", "dt >", 1),
			[]string{"in the table t, where changed", "!is not null"},
		},
		"the end of a long query changes": {
			snapshotCheck("{name: orphans, bad_rows: '" + long + "0'}"), snapshotCheck("{name: orphans, bad_rows: '" + long + "9000'}"),
			[]string{"bad_rows changed", "amount > 9000"},
		},
		"a date is moved back":      {snapshotCheck("{range: dt, min: 2024-01-01}"), snapshotCheck("{range: dt, min: 2020-01-01}"), []string{"min changed"}},
		"a date is moved forward":   {snapshotCheck("{range: dt, min: 2020-01-01}"), snapshotCheck("{range: dt, min: '2024-01-01 08:00:00'}"), nil},
		"a key is reordered":        {snapshotCheck("{unique: [a, b]}"), snapshotCheck("{unique: [b, a]}"), nil},
		"a duplicate is removed":    {snapshotCheck("{unique: id}", "{unique: id}"), snapshotCheck("{unique: id}"), nil},
		"the other SQL is laid out": {snapshotCheck("{reconcile: sum(a), with: {table: p, metric: sum(b)}}"), snapshotCheck("{reconcile: sum(a), with: {table: p, metric: SUM( b )}}"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			// The second job is loosened every time, so there is always a message to read.
			const witness = "\n  witness: {check: {source: db, rules: [{scalar: select 1, max: "
			p := startPipeline(t, "2027-01-01T00:30:00Z", c.before+witness+"1}]}}")
			p.mustReload(c.after + witness + "2}]}}")
			p.awaitPost("witness")
			if c.want == nil {
				c.want = []string{"!q: "}
			}
			holds(t, strings.Join(p.posts(), ""), c.want...)
		})
	}
}

func TestACountOfDifferentFailuresDoesNotCallThemOne(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", "jobs:\n  q: {schedule: '0 * * * *', shell: {run: 'exit $(cat status)'}}")
	for hour, status := range []string{"1", "1", "2"} {
		p.WriteFile("status", status)
		slot := fmt.Sprintf("2027-01-01T%02d:00:00Z", hour+1)
		p.At(slot).AwaitRun("q", "to finish", func(run harness.Run) bool { return run.Slot == slot && run.Finished != "" })
	}
	p.awaitPost("exit status 2")
	holds(t, p.posts("exit status 2")[0], "3 times", "in more than one way")
}

func TestTheAuditNamesNoHandlerOfAnotherProject(t *testing.T) {
	p := startAudited(t)
	p.Reload(audited("after: [loans]", "after: [loans], if_failed: [hr_page]", "  staff:", "  hr_page: {project: hr, shell: {run: 'true'}}\n  staff:"))
	says(t, p.DoAs("lin-token-1234", "audit"), 200, "if_failed", "!hr_page")
}
