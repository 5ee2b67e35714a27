package check_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

func TestAMaskThatMatchesNoColumnWithholdsTheRows(t *testing.T) {
	db := sqlite(t)
	db.Do(t, `create table staff(id int, salary int); insert into staff values (null, 98765); create table teams(id int, budget int); insert into teams values (1, 2)`)
	const check = `{source: db, details: {format: csv, mask: [%s]}, rules: [%s],
		tables: [{table: staff, details: {mask: [%s]}, rules: [{not_null: id}]}, {table: teams, rules: [{not_null: id}]}]}`
	for name, c := range map[string]struct {
		ofCheck, rule, ofStaff string
		withheld               bool
	}{
		"a typo in the check's list":        {ofCheck: "salry", withheld: true},
		"a typo in the table's list":        {ofStaff: "salry", withheld: true},
		"the table lists another's column":  {ofStaff: "budget", withheld: true},
		"one list serves both tables":       {ofCheck: "SALARY, budget"},
		"an alias in a query without a row": {ofCheck: "salary, pay", rule: `{bad_rows: "select salary as pay from staff where 0"}`},
		"a column behind a star":            {ofCheck: "salary, rootpage", rule: `{bad_rows: "select * from sqlite_master where 0"}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, db).withFiles()
			out := w.step(t.Context(), fmt.Sprintf(check, c.ofCheck, c.rule, c.ofStaff))
			staff := out.Rules[len(out.Rules)-2]
			files, _ := os.ReadDir(w.attempt.Dir)
			if out.State != jobs.NotPassed || staff.Bad != 1 || (len(files) == 0) != c.withheld ||
				(staff.File == "") != c.withheld || strings.Contains(staff.Note.String(), "details.mask lists "+c.ofCheck+c.ofStaff) != c.withheld {
				t.Fatalf("%d files, and %+v", len(files), staff)
			}
			if !c.withheld && strings.Contains(fmt.Sprint(w.file(staff)), "98765") {
				t.Error("the salary is in the file")
			}
		})
	}
}

func TestADateOfBirthIsNoValueToShow(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, "create table t(birthday date, joined date); insert into t values ('1990-05-06', '2020-01-01')")
	newWorld(t, db).expect("t", `{metric: min(birthday), min: 1900-01-01}`, "PASS 0/1 =***", `{metric: min(joined), min: 1900-01-01}`, "PASS 0/1 =2020-01-01")
}
