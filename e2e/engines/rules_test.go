package engines

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
)

// expectation is a rule, and the ids of the rows that break it.
type expectation struct {
	rule string
	bad  []int
}

func bad(rule string, ids ...int) expectation { return expectation{rule, ids} }

// column makes the table t(id, v), with ids from 0.
func (s scene) column(kind string, values ...string) {
	s.Helper()
	var cells []string
	for id, v := range values {
		cells = append(cells, strconv.Itoa(id), v)
	}
	s.table("t", []string{"id int", "v " + kind}, cells...)
}

// expect runs rules together on t, and compares both their counts and their files.
func (s scene) expect(all ...expectation) {
	s.Helper()
	var rules []string
	for _, e := range all {
		rules = append(rules, e.rule)
	}
	results, dir := s.check("t", rules...)
	for i, e := range all {
		got, state := results[i], jobs.RulePass
		if len(e.bad) > 0 {
			state = jobs.RuleNotPass
		}
		if ids := s.idsIn(dir, got.File); got.State != state || got.Bad != int64(len(e.bad)) || !slices.Equal(ids, e.bad) {
			s.Errorf("%s: %s with %d bad, %v in the file; want %v. %s %s", e.rule, got.State, got.Bad, ids, e.bad, got.Error, got.Note)
		}
	}
}

func (s scene) idsIn(dir, name string) (ids []int) {
	s.Helper()
	if name == "" {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		s.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil {
		s.Fatal(err)
	}
	for _, record := range records[1:] {
		id, _ := strconv.Atoi(record[0])
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids
}

func TestTextIsComparedExactly(t *testing.T) {
	for _, kind := range []string{"varchar(40)", "text"} {
		t.Run(kind, func(t *testing.T) {
			onEach(t, func(s scene) {
				s.column(kind, "a", "A", "a ", "á", null, "", `O'Neil\`, "😀", "😁", "a", " \t\u3000\u00a0\n")
				s.table("p", []string{"k " + kind}, "a", "😀", null, "")
				s.expect(
					bad(`{not_null: v}`, 4),
					bad(`{not_null: v, blank: true}`, 4, 5, 10),
					bad(`{unique: v}`, 0, 9),
					bad(`{accepted: v, values: [a, "😀", "O'Neil\\", ""]}`, 1, 2, 3, 8, 10),
					bad(`{accepted: v, values: ["a "], nulls: bad, where: id < 5}`, 0, 1, 3, 4),
					bad(`{length: v, min: 1, max: 1}`, 2, 5, 6, 10),
					bad(`{references: v, to: {table: p, columns: [k]}}`, 1, 2, 3, 6, 8, 10),
				)
			})
		})
	}
}

func TestLongKeysDifferInTheirLastCharacter(t *testing.T) {
	onEach(t, func(s scene) {
		long := strings.Repeat("数据", 2500)
		s.column("text", long+"a", long+"b", long+"b", long+"B", long+"a", long+"b")
		s.table("p", []string{"k text"}, long+"b")
		s.expect(bad(`{unique: v}`, 0, 1, 2, 4, 5), bad(`{references: v, to: {table: p, columns: [k]}}`, 0, 3, 4))
	})
}

func TestPaddingIsNotPartOfAChar(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("char(4)", "ab", "AB", "abcd")
		s.expect(bad(`{accepted: v, values: [ab]}`, 1, 2), bad(`{length: v, max: 2}`, 2), bad(`{pattern: v, regex: "b$"}`, 1, 2))
	}, "char")
}

func TestKeysOfSeveralColumns(t *testing.T) {
	onEach(t, func(s scene) {
		s.table("t", []string{"id int", "a int", "b text"}, "0", "1", "x", "1", "1", "x", "2", "1", "X", "3", "0", "", "4", null, "x", "5", null, "x")
		s.table("p", []string{"a bigint", "b varchar(40)"}, "1", "x", "2", "X", null, null)
		s.expect(
			bad(`{unique: [a, b]}`, 0, 1),
			bad(`{unique: [a, b], nulls: bad}`, 0, 1, 4, 5),
			bad(`{references: [a, b], to: {table: p}}`, 2, 3),
			bad(`{references: a, to: {table: p, where: a > 5}}`, 0, 1, 2, 3),
		)
	}, "today")
}

// A server that ran the subquery once for each row would not finish.
func TestKeysWithoutAnIndexAreMatchedAtScale(t *testing.T) {
	onEach(t, func(s scene) {
		s.table("d", []string{"n int"}, strings.Fields("0 1 2 3 4 5 6 7 8 9")...)
		s.table("t", []string{"id int", "v text", "w decimal(30,2)"}, "-1", "0", "0")
		s.table("p", []string{"k text", "n bigint"})
		number := "a.n + 10 * b.n + 100 * c.n + 1000 * e.n + 10000 * f.n"
		text, from := "cast("+number+" as "+s.typeName("varchar(40)")+")", " from d a, d b, d c, d e, d f"
		if s.name == "MySQL" {
			text = number // it has no such cast, and needs none
		}
		s.do("insert into t select " + number + ", " + text + ", " + number + from + "; insert into p select " + text + ", " + number + from + " where " + number + " <> 77")
		s.expect(bad(`{unique: v}`, -1, 0), bad(`{unique: w}`, -1, 0),
			bad(`{references: v, to: {table: p, columns: [k]}}`, 77), bad(`{references: w, to: {table: p, columns: [n]}}`, 77))
		s.do("insert into t select * from t where id >= 70000")
		if got, _ := s.check("t", `{unique: w}`); got[0].Bad != 60_002 || got[0].FileRows != 10_000 {
			s.Errorf("with many repeats: %+v", got[0])
		}
	}, "today")
}

func TestFormats(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("varchar(40)", "li.wei@example.com", "13800138000", "11010519491231002X", "110105194912310021",
			"123e4567-e89b-12d3-a456-426614174000", "10.0.0.255", "2024-02-29", "2023-02-29", "-1.5", "中", "")
		but := func(is string, good ...int) expectation {
			all := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
			return bad("{format: v, is: "+is+"}", slices.DeleteFunc(all, func(id int) bool { return slices.Contains(good, id) })...)
		}
		s.expect(but("email", 0), but("cn_mobile", 1), but("cn_id_card", 2), but("uuid", 4), but("ipv4", 5), but("date", 6), but("number", 1, 3, 8))
	})
}

func TestNumbers(t *testing.T) {
	t.Run("whole", func(t *testing.T) {
		onEach(t, func(s scene) {
			s.column("bigint", "9007199254740992", "9007199254740993", "-1", "0", null)
			s.expect(bad(`{range: v, min: 0, max: 9007199254740992}`, 1, 2), bad(`{accepted: v, values: [9007199254740993, 0]}`, 0, 2),
				bad(`{unique: v}`), bad(`{expect: v >= 0}`, 2), bad(`{bad_rows: "select * from t where v = 0; -- done"}`, 3))
		})
	})
	t.Run("decimal", func(t *testing.T) {
		onEach(t, func(s scene) {
			s.column("decimal(30,2)", "12345678901234567890.12", "12345678901234567890.13", "0.10")
			s.expect(bad(`{range: v, min: 0.1, max: 12345678901234567890.12}`, 1), bad(`{accepted: v, values: [0.1]}`, 0, 1))
			if got, _ := s.check("t", `{metric: sum(v), min: 0}`); got[0].Value != "24691357802469135780.35" {
				s.Errorf("got %+v", got[0])
			}
		}, "decimal")
	})
	for _, kind := range []string{"real", "double"} {
		t.Run(kind, func(t *testing.T) {
			onEach(t, func(s scene) {
				s.column(kind, "0.1", "0.7", "0.71")
				s.expect(bad(`{range: v, min: 0.1, max: 0.7}`, 2), bad(`{range: v, max: 0.1}`, 1, 2), bad(`{range: v, min: 0.7}`, 0), bad(`{accepted: v, values: [0.1, 0.7]}`, 2))
			}, "real")
		})
	}
	t.Run("NaN", func(t *testing.T) {
		onEach(t, func(s scene) {
			s.column("double", "NaN", "1")
			s.expect(bad(`{range: v, min: 0}`, 0), bad(`{range: v, max: 5}`, 0))
		}, "NaN")
	})
}

func TestTimesAreInTheSourcesZone(t *testing.T) {
	for kind, needs := range map[string][]string{"timestamp": nil, "instant": {"instant"}} {
		t.Run(kind, func(t *testing.T) {
			onEach(t, func(s scene) {
				s.column(kind, "2026-12-31 23:59:59", "2027-01-01 00:00:00", "2027-01-01 22:30:00")
				s.expect(bad(`{range: v, min: 2027-01-01}`, 0), bad(`{range: v, max: "2026-12-31T16:00:00Z"}`, 2))
				got, _ := s.check("t", `{freshness: v, max_age: 2h}`, `{freshness: v, max_age: 3h}`)
				if got[0].State != jobs.RuleNotPass || got[1].State != jobs.RulePass || !strings.HasPrefix(got[1].Value, "2027-01-01 22:30:00") {
					s.Errorf("got %+v", got)
				}
			}, needs...)
		})
	}
	t.Run("date", func(t *testing.T) {
		onEach(t, func(s scene) {
			s.column("date", "2026-12-31", "2027-01-01", "2027-01-02")
			s.expect(bad(`{range: v, min: "${yyyy-mm-dd}", max: "${yyyymmdd}"}`, 0, 2), bad(`{accepted: v, values: [2027-01-02]}`, 0, 1))
		})
	})
}

func TestValuesAndFailures(t *testing.T) {
	onEach(t, func(s scene) {
		s.table("Order Items", []string{"order int", "col 1 text", "金额 int", "a`\"b int"}, "1", "x", "5", "1", "2", "y", "7", "1", "3", "X", null, "1")
		s.table("u", []string{"col 1 text", "total int"}, "x", "5", "y", "7")
		amount := s.source.Dialect().Quote("金额")
		want := []struct {
			rule  string
			state jobs.RuleState
			value string
		}{
			{`{not_null: order}`, jobs.RulePass, ""},
			{`{not_null: 金额}`, jobs.RuleNotPass, ""},
			{"{not_null: 'a`\"b'}", jobs.RulePass, ""},
			{`{not_null: gone}`, jobs.RuleFailed, ""},
			{`{expect: no_such_function(1) > 0}`, jobs.RuleFailed, ""},
			{`{range: col 1, min: 0}`, jobs.RuleFailed, ""},
			{`{pattern: order, regex: a}`, jobs.RuleFailed, ""},
			{`{metric: count(*), max: 2}`, jobs.RuleNotPass, "3"},
			{`{scalar: select count(*) from u where total > 9}`, jobs.RulePass, "0"},
			{`{reconcile: 'sum(` + amount + `)', with: {table: u, metric: sum(total)}}`, jobs.RulePass, "12"},
			{`{reconcile: count(*), with: {table: u}, by: [col 1]}`, jobs.RuleNotPass, "*"},
			{`{columns: {order: ` + strings.Trim(strings.TrimPrefix(s.typeName("int"), "Nullable"), "()") + `}}`, jobs.RulePass, ""},
			{`{columns: {order: date}}`, jobs.RuleNotPass, ""},
		}
		var rules []string
		for _, w := range want {
			rules = append(rules, w.rule)
		}
		results, _ := s.check("Order Items", rules...)
		for i, w := range want {
			if got := results[i]; got.State != w.state || got.Value != w.value && w.value != "*" {
				s.Errorf("%s: got %+v", w.rule, got)
			}
		}
	})
}

func TestEmptyAndMissingTablesDoNotPass(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("int")
		if got, _ := s.check("t", `{not_null: v}`, `{unique: v}`); len(got) != 3 || got[1].State != jobs.RulePass || got[2].State != jobs.RuleNotPass {
			s.Errorf("got %+v", got)
		}
		if got, _ := s.check("gone", `{not_null: v}`); got[0].State != jobs.RuleFailed || !strings.Contains(got[0].Error, "gone") {
			s.Errorf("got %+v", got)
		}
	})
}

func TestManyBadRowsAreCutAndTheirClusterIsFound(t *testing.T) {
	onEach(t, func(s scene) {
		s.table("d", []string{"n int"}, strings.Fields("0 1 2 3 4 5 6 7 8 9")...)
		s.table("t", []string{"id int", "v int", "channel varchar(40)"})
		s.do("insert into t select a.n + 10 * b.n + 100 * c.n + 1000 * e.n + 10000 * f.n, case when a.n > 1 then 1 end, " +
			"case when a.n > 1 then 'web' else 'ios' end from d a, d b, d c, d e, d f")
		results, dir := s.check("t", `{not_null: v}`)
		if got := results[0]; got.Bad != 20_000 || len(s.idsIn(dir, got.File)) != 10_000 || !strings.Contains(got.Cluster.String(), "channel = ios") {
			s.Errorf("got %+v", got)
		}
	}, "today")
}

func TestMistakesThatAnEngineWouldLetPassAreRefused(t *testing.T) {
	onEach(t, func(s scene) {
		s.column("int", "1", "-1")
		s.table("p", []string{"k int"}, "1", "-1")
		results, _ := s.check("t", `{references: v, to: {table: p, columns: [k], where: id >= 0}}`, `{metric: v, min: 0}`,
			`{reconcile: max(v), with: {table: p, metric: k}}`)
		for _, got := range results {
			if got.State != jobs.RuleFailed {
				s.Errorf("got %+v", got)
			}
		}
	})
}

func TestMySQLFamilyTypesAreKnownByWhatWasDeclared(t *testing.T) {
	onEach(t, func(s scene) {
		s.do("create table t (id int(11), paid boolean, n tinyint); insert into t values (1, true, 1)")
		got, _ := s.check("t", `{columns: {id: int(11), paid: boolean}}`, `{columns: {n: boolean}}`)
		if got[0].State != jobs.RulePass || got[1].State != jobs.RuleNotPass {
			s.Errorf("got %+v", got)
		}
	}, "mysql")
}
