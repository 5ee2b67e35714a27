package mask

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestSuspect(t *testing.T) {
	for _, c := range []struct {
		column  Column
		samples string
		want    Suspicion
	}{
		{Column{Name: "name"}, "", NameSuggestsPeople},
		{Column{Name: "customer"}, "", NameSuggestsPeople},
		{Column{Name: "approved_by"}, "", NameSuggestsPeople},
		{Column{Name: "c1", Comment: "创建人"}, "", NameSuggestsPeople},
		{Column{Name: "c1"}, "王小明|李娜|欧阳锋|n/a", ValuesLookLikeNames},
		{Column{Name: "c1"}, "Ann Lee|SMITH, JOHN|Wang Wei", ValuesLookLikeNames},
		{Column{Name: "c1"}, "示例市幸福路100号1201室|12 Main St, Leeds", ValuesLookLikeAddresses},
		{Column{Name: "customer", Class: warehouse.Integer}, "", NotSuspect},
		{Column{Name: "product_name"}, "Desk Lamp|Red Chair", NotSuspect},
		{Column{Name: "city"}, "郑州|苏州|武汉|北京", NotSuspect},
		{Column{Name: "risk"}, "高风险|高风险|高风险|高风险|低风险|中风险", NotSuspect},
	} {
		if got := Suspect(c.column, strings.Split(c.samples, "|")); got != c.want {
			t.Errorf("%+v with %q gives %d, want %d", c.column, c.samples, got, c.want)
		}
	}
}
