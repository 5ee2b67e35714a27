package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestFilesHoldTheRowsThatWereCounted(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, numbers(4), `create table t(id int, k int, v int, code varchar(8));
			insert into t select i, case when i = 7 then 9000 when i = 8 then null else i end, case when i % 2 = 0 then null else i end,
				case when i % 2500 = 0 then 'b d' else 'ok' end from n`)
		w := newWorld(t, db).withFiles()
		rules := w.expect("t, details: {limit: 1500}",
			`{pattern: code, regex: '^\w+$'}`, "NOT_PASS 4/10000",
			`{range: v, max: 9995, weak: true}`, "WEAK_NOT_PASS 2/10000",
			`{unique: k, nulls: bad}`, "NOT_PASS 3/10000",
			`{references: id, to: {table: t, columns: k}}`, "NOT_PASS 2/10000",
			`{bad_rows: "select id from t where id < 3"}`, "NOT_PASS 2/10000",
			`{reconcile: "count(*)", by: id, with: {table: t, where: "id <> 5"}}`, "NOT_PASS 1/10000",
			`{not_null: v}`, "NOT_PASS 5000/10000",
			`{not_null: k, allow: 1}`, "PASS 1/10000",
		).Rules
		for i, want := range []string{"2500 5000 7500 10000", "9997 9999", "7 8 9000", "7 8", "1 2", "5"} {
			if got := strings.Join(w.ids(rules[i]), " "); got != want || rules[i].FileRows != rules[i].Bad {
				t.Errorf("%s: got rows %s (%d), want %s", rules[i].Name, got, rules[i].FileRows, want)
			}
		}
		cut := w.file(rules[6])
		if len(cut) != 1501 || rules[6].FileRows != 1500 || !strings.Contains(strings.Join(cut[0], ","), "1500 of 5000") ||
			slices.ContainsFunc(cut[1:], func(row []string) bool { return row[2] != "" }) {
			t.Errorf("the cut file has %d rows under %v", len(cut)-1, cut[0])
		}
		if files, _ := os.ReadDir(w.attempt.Dir); len(files) != 7 {
			t.Errorf("got %d files, want one for each broken rule", len(files))
		}
	})
}

func TestDetailsOptions(t *testing.T) {
	db := sqlite(t)
	db.Do(t, `create table t(id int, phone text, x text, v int); insert into t values (1, '13800138000', '1101051949', null)`)
	w := newWorld(t, db).withFiles()
	rules := w.expect("t", `{not_null: v}`, "NOT_PASS", `{format: x, is: cn_id_card}`, "NOT_PASS", `{metric: "max(phone)", min: 0}`, "PASS 0/1 =***").Rules
	if rows := fmt.Sprint(w.file(rules[0]), w.file(rules[1])[1]); strings.Contains(rows, "13800138000") || strings.Count(rows, "1101051949") != 1 {
		t.Errorf("masked wrongly: %s", rows)
	}
	again := w.expect("t, details: {columns: [id]}", `{not_null: v}`, "NOT_PASS").Rules[0]
	if header := w.file(again)[0]; len(header) != 2 || again.File == rules[0].File {
		t.Errorf("got %v in %s, want id and the offending column in a file of its own", header, again.File)
	}
	if r := w.expect("t, details: none", `{not_null: v}`, "NOT_PASS 1/1").Rules[0]; r.File != "" {
		t.Errorf("got the file %s", r.File)
	}
	w.attempt.Dir = filepath.Join(w.attempt.Dir, again.File, "cannot be made")
	w.expect("t", `{not_null: v}`, "NOT_PASS 1/1 ~ could not be saved")
}

func TestErrorsDoNotQuotePersonalData(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, `create table t(address text, remark text); insert into t values ('12 Nanjing Road', 'call 13800138000')`)
	newWorld(t, db).expect("t",
		`{expect: "address::int > 0"}`, `FAILED ~ integer: "***"`,
		`{expect: "remark::int > 0"}`, `FAILED ~ "call 138****8000"`)
}

func TestWhereTheyCluster(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, numbers(4), `create table t(id int, channel varchar(8), address varchar(8), batch int, a int, b int, c int, d int, e int);
			insert into t select i, case when i % 10 = 0 then 'ios' else 'web' end, case when i % 50 = 1 then 'x' else 'y' end,
				case when i <= 2500 then 1 else 2 end,
				case when i % 100 = 0 or i % 2000 = 3 then null else 1 end, case when i % 2000 = 0 then null else 1 end,
				case when i % 97 = 0 then null else 1 end, case when i % 50 = 1 then null else 1 end, case when i % 3 = 0 then null else 1 end from n`)
		w := newWorld(t, db).withFiles()
		rules := w.run("t, details: {limit: 5, columns: [id, channel, address, batch]}", `{not_null: [a, b, c, d, e]}`).Rules
		if got := rules[0].Cluster; !regexp.MustCompile(`^95% have channel = ios, against ([7-9]|1[0-3])% of all rows$`).MatchString(got.String()) || got.In(locale.Chinese) == "" {
			t.Errorf("got %+v", got)
		}
		for i, why := range []string{"a handful", "spread evenly", "only a masked column", "only the first rows have much in common"} {
			if r := rules[i+1]; !r.Cluster.IsZero() || r.State != jobs.RuleNotPass {
				t.Errorf("%s: got %s, %q", why, r.State, r.Cluster)
			}
		}
	})
}
