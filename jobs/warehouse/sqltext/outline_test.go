package sqltext_test

import (
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

func TestOutlineKnowsTheClauseOfAToken(t *testing.T) {
	for sql, want := range map[string]string{
		"(here)":                                         "",
		"select extract(year from here) from t":          "select",
		"select a is distinct from here from t":          "select",
		"select 1 from (select 1 where true) here":       "from",
		"select 1 from t where a in (select here)":       "select",
		"select 1 from t where t.limit = here":           "where",
		"select 1 from t where group = here":             "where",
		"select 1 from t group by a with rollup, here":   "group",
		"with here as (select 1) select * from t join u": "with",
	} {
		o := sqltext.Syntax{}.Outline(sql)
		got := "no such token"
		for i := range o.Len() {
			if o.Is(i, "here") {
				got = o.Place(i).Clause
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestOutlineLeavesBrokenSQLToTheServer(t *testing.T) {
	for _, sql := range []string{"sum(a", "a) + (b", "sum('a)", ""} {
		if o := (sqltext.Syntax{}).Outline(sql); o.Len() != 0 || o.Apply(nil) != sql {
			t.Errorf("%s: got %d tokens and %q", sql, o.Len(), o.Apply(nil))
		}
	}
}
