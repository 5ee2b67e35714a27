package mask

import (
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

func TestANameWithParenthesesCountsUnlessItIsAnExpression(t *testing.T) {
	for _, c := range []struct {
		name             string
		computed, masked bool
	}{
		{"手机号(本人)", false, true},
		{"手机号(本人)", true, true},
		{"phone (home)", false, true},
		{"sum(case when phone > '' then c01 end)", true, false},
		{"c01 + count(phone)", true, false},
	} {
		madeFrom := origin.Origin{Sources: []warehouse.Column{{Name: "c01"}}, Computed: c.computed}
		if got := (Policy{}).Classify(Column{Name: c.name, Origin: madeFrom}); got.Masked() != c.masked {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
