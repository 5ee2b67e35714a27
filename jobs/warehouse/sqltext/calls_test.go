package sqltext_test

import (
	"fmt"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

func TestCalls(t *testing.T) {
	for sql, want := range map[string]string{
		"select count(*) from t where v in (1, 2) and (a or b)": "[]",
		"today() > f(g(a, b), 'x, y)', (1)) + f(1, 2, 3)":       "[{today 0} {f 3} {g 2}]",
		"ods.max(v) = `my f`(v) -- h(1)":                        "[{ods.max 1} {`my f` 1}]",
	} {
		if got := fmt.Sprint(sqltext.Syntax{Backticks: true}.Calls(sql)); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}
