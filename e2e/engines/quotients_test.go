package engines

import (
	"testing"

	"github.com/sluicebot/sluice/jobs"
)

func TestClickHouseQuotientIsNotCutToItsScale(t *testing.T) {
	onClickHouses(t, func(admin, s scene) {
		admin.do("create table t (v Decimal(12, 2)) engine = Memory; insert into t values (3), (4), (4)")
		s.expectState("t", jobs.RuleNotPass, `{metric: sum(v) / count(*), max: 3.665}`) // the server gives 3.66
		s.expectState("t", jobs.RulePass, `{metric: count(*) / 2, min: 1.5, max: 1.5}`)
	})
}
