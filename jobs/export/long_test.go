package export

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/mask"
)

// BenchmarkLongCells writes 100 cells. Those of a megabyte should cost no more than those
// that just fit.
func BenchmarkLongCells(b *testing.B) {
	const unit = `{"sku":"K-204","note":"call 13800138000 about order 20270101001","qty":2},`
	for _, size := range []int{mask.MaxLength, 1 << 20} {
		row := []any{strings.Repeat(unit, size/len(unit)+1)[:size]}
		rows := make([][]any, 100)
		for i := range rows {
			rows[i] = row
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				write(b, b.TempDir(), Spec{}, "rule", []Column{{Name: "payload"}}, 0, rows...)
			}
		})
	}
}
