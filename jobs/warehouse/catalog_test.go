package warehouse

import (
	"fmt"
	"testing"
)

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"ods.orders":           `["ods" "orders"]`,
		" Order Items ":        `["Order Items"]`,
		"\"a.b\".`c``d`.[e]]]": `["a.b" "c` + "`" + `d" "e]"]`,
		"数仓 . 订单":              `["数仓" "订单"]`,
		"a..b":                 `[]`,
		`"a`:                   `[]`,
	} {
		if got, _ := ParseName(text); fmt.Sprintf("%q", []string(got)) != want {
			t.Errorf("%s: got %q", text, []string(got))
		}
	}
	table := Table{Columns: []Column{{Name: "ID"}, {Name: "key"}, {Name: "KEY"}, {Name: "amount"}}}
	for name, want := range map[string]string{"id": "ID", "KEY": "KEY", `"key"`: "key", "Key": "", "amout": ""} {
		if got, err := table.Column(name); got.Name != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", name, got.Name, err)
		}
	}
}
