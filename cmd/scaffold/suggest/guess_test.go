package suggest

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

func TestNamesOfPeopleAreNotListedAsAcceptedValues(t *testing.T) {
	for values, want := range map[string]bool{"王小明,李大海,张三丰": false, "Mary Smith,John Lee,Ann Brown": false, "正常,逾期,结清": true} {
		c := newColumn(warehouse.Column{Name: "c02", Class: warehouse.Text}, origin.Origin{}, mask.NewExit(new(configs.Secrets).Redact))
		for i := range 3000 {
			c.add(warehouse.NewValue(warehouse.Text, strings.Split(values, ",")[i%3]), true)
		}
		listed := false
		c.guessFromValues(func(r draft.Rule) { listed = listed || r.Kind == "accepted" })
		if listed != want {
			t.Errorf("%s: listed is %v", values, listed)
		}
	}
}
