package sqltext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestReads(t *testing.T) {
	for sql, want := range map[string]string{
		"CREATE VIEW v AS SELECT * FROM ods.a, b x LEFT JOIN [c d] ON x.f = g(1, 2), e WHERE 1 ORDER BY y, z":    "[ods.a b c d e]",
		"select `d`.`a`.`id` from ((`d`.`a` join `d`.`b` `x` on(`x`.`from` = 1)) left join `e`.`c` on(1))":       "[d.a d.b e.c]",
		"with recursive n(i) as (select 1 from a), M as (select 2 from n) select * from m join b using (i, j)":   "[a b]",
		"select extract(day from t), x is distinct from y, 'from z' /* from w */, (select 1 from a), q from b":   "[a b]",
		"select * from (select 1, k from a) s, lateral (select 2 from b) t, unnest(s.x) union select r from c.d": "[a b c.d]",
		"select * from (values (1), (2)) v": "[]",
		"select 'open":                      "[]",
	} {
		if got := fmt.Sprint(Syntax{Backticks: true, Brackets: true}.Reads(sql)); got != want {
			t.Errorf("%s\nreads %s, want %s", sql, got, want)
		}
	}
}

func TestReadsNamesOnlyWhatIsWritten(t *testing.T) {
	r, words := rand.New(rand.NewPCG(1, 1)), strings.Fields("select from join with as ( ) , . a b where distinct only")
	for range 5000 {
		var sql string
		for range r.IntN(10) {
			sql += words[r.IntN(len(words))] + " "
		}
		for _, name := range (Syntax{}).Reads(sql) {
			if !strings.Contains(sql, strings.Join(name, " . ")) {
				t.Fatalf("%q reads %q", sql, name)
			}
		}
	}
}
