package importer

import (
	"fmt"
	"testing"

	"github.com/shopspring/decimal"
)

func passes(l limit, n int) bool {
	beyond := func(e *end, sign int) bool {
		return e != nil && (decimal.NewFromInt(int64(n)).Cmp(e.at) == sign || e.open && e.at.Equal(decimal.NewFromInt(int64(n))))
	}
	return (beyond(l.low, -1) || beyond(l.high, 1)) == l.outside
}

func TestALimitKeepsItsMeaningForCounts(t *testing.T) {
	for _, at := range []float64{-1, 0, 0.5, 1, 2.5, 3} {
		for form, holds := range map[string]func(float64) bool{
			"< %v": func(n float64) bool { return n < at }, "<= %v": func(n float64) bool { return n <= at },
			"> %v": func(n float64) bool { return n > at }, ">=%v": func(n float64) bool { return n >= at },
			"= %v": func(n float64) bool { return n == at }, "!= %v": func(n float64) bool { return n != at },
			"between (%v and 4]":    func(n float64) bool { return at < n && n <= 4 },
			"not between %v and 4)": func(n float64) bool { return n < at || n >= 4 },
		} {
			text := fmt.Sprintf(form, at)
			l, ok := parseLimit(text)
			for n := range 7 {
				if want := holds(float64(n)); !ok || passes(l.rounded(0), n) != want || passes(l.not().rounded(0), n) == want {
					t.Errorf("%d %s should be %v", n, text, want)
				}
			}
		}
	}
}
