package engines

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// allShown runs rules on a table, and returns their results and files as one text.
func (s scene) allShown(table string, rules ...string) string {
	s.Helper()
	results, dir := s.check(table, rules...)
	var all strings.Builder
	for _, r := range results {
		fmt.Fprintln(&all, r.State, r.Value, r.Name, r.Problem, r.Note, r.Cluster, r.Error)
		if r.File != "" {
			file, err := os.ReadFile(filepath.Join(dir, r.File))
			if err != nil {
				s.Fatal(err)
			}
			all.Write(file)
		}
	}
	return all.String()
}

func (s scene) wantMasked(what, shown, readable string) {
	s.Helper()
	if lower := strings.ToLower(shown); strings.Contains(lower, "zebra") || strings.Contains(lower, "1990") || !strings.Contains(shown, readable) {
		s.Errorf("%s should hide Zebra and 1990, and show %s:\n%s", what, readable, shown)
	}
}

func TestMaskingFollowsTheValue(t *testing.T) {
	onEach(t, func(s scene) {
		s.table("t", []string{"id int", "sku text", "password text", "birthday date"}, "1", "K-204", "Zebra", "1990-03-07")
		s.table("u", []string{"id int", "sku text", "password text"}, "1", "K-204", "Zebras")
		s.do("CREATE VIEW v AS SELECT id, sku, password AS p FROM t")
		s.do("CREATE VIEW w AS SELECT id, sku, upper(p) AS q FROM v")
		for _, query := range []string{
			"select sku, password as p from t",
			"select sku, upper(password) p from t where password <> ''",
			"select sku, max(password) as m, count(password) as n from t group by sku",
			"select * from (select sku, password as p from t) x",
			"select x.sku, lower(x.p) as l from (select sku, password as p from t) x",
			"with c as (select sku, password as p from t) select * from c",
			"select sku, sku as b from t union all select sku, password from u",
			"select sku, (select max(password) from u) as m from t",
			"select t.sku, u.password as p from t join u on u.id = t.id where u.password <> t.password",
			"select * from v",
			"select sku, q from w",
		} {
			if s.name == "ClickHouse18" && strings.HasPrefix(query, "with") {
				continue // it has no common tables
			}
			s.wantMasked(query, s.allShown("t", fmt.Sprintf("{bad_rows: %q}", query)), "K-204")
		}
		for rule, readable := range map[string]string{
			"{metric: max(birthday), max: 1980-01-01}":                                      "NOT_PASS ***",
			"{freshness: birthday, max_age: 1d}":                                            "is more than 1d old",
			"{scalar: select max(b) from (select birthday as b from t) x, max: 1980-01-01}": "NOT_PASS ***",
			"{metric: count(distinct password) + 4240}":                                     "4241",
			"{metric: \"sum(case when password <> '' then 4241 else 0 end)\"}":              "4241",
			"{metric: max(sku), where: password <> ''}":                                     "K-204",
			"{reconcile: max(password), with: {table: u}}":                                  "is *** here and *** in u",
			"{reconcile: max(password), by: [sku], with: {table: u}}":                       "K-204",
			"{reconcile: max(sku), by: [password], with: {table: u}}":                       "K-204",
		} {
			s.wantMasked(rule, s.allShown("t", rule), readable)
		}
		s.wantMasked("a view's rows", s.allShown("w", "{expect: id < 0}", "{metric: max(q)}"), "K-204")
	})
}

func TestColumnsAreMaskedByTheirComments(t *testing.T) {
	onSome(t, func(e engine) bool { return e.name != "SQLite" }, func(s scene) {
		s.table("t", []string{"id int", "sku text", "c01 text"}, "1", "K-204", "Near Zebra Road")
		switch {
		case s.isClickHouse():
			s.do("ALTER TABLE t COMMENT COLUMN c01 '家庭住址'")
		case s.name == "MySQL" || s.name == "MariaDB":
			s.do("ALTER TABLE t MODIFY c01 text COMMENT '家庭住址'")
		default:
			s.do("COMMENT ON COLUMN t.c01 IS '家庭住址'")
		}
		for _, rule := range []string{"{expect: id < 0}", `{bad_rows: "select sku, upper(c01) as x from t"}`} {
			s.wantMasked(rule, s.allShown("t", rule), "K-204")
		}
		s.wantMasked("a value", s.allShown("t", "{metric: max(c01)}"), "***")
		s.wantMasked("an error", s.allShown("t", "{expect: cast(c01 as integer) > 0}"), "")
	})
}

func TestAnErrorInAViewsConditionQuotesNoMaskedValue(t *testing.T) {
	onSome(t, func(e engine) bool { return e.name == "PostgreSQL" }, func(s scene) {
		s.table("t", []string{"id int", "real_name text"}, "1", "Zebra")
		s.do("CREATE VIEW v AS SELECT id FROM t WHERE cast(real_name AS integer) > 0")
		s.do("CREATE VIEW w AS SELECT id FROM v")
		s.wantMasked("an error", s.allShown("w", "{not_null: id}", "{scalar: select max(id) from w}"), `integer: "***"`)
	})
}
