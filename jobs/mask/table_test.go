package mask

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// classifyFirst classifies the first of a table's columns, all of which hold text.
func classifyFirst(table, columns string) Classification {
	described := &warehouse.Table{SQL: table}
	for name := range strings.FieldsSeq(columns) {
		described.Columns = append(described.Columns, warehouse.Column{Name: name, Class: warehouse.Text})
	}
	return Policy{}.Classify(Column{Name: described.Columns[0].Name, Class: warehouse.Text, Table: described})
}

func TestTheTableSaysWhoseAColumnIs(t *testing.T) {
	for _, c := range []struct {
		table, column string
		want          Kind
	}{
		{`"crm"."customers"`, "name", Identity},
		{"`dw`.`ods_cust_base_info_df`", "mc", Identity},
		{"借款人信息表", "名称", Identity},
		{"staff", "display_name", Identity},
		{"users_20270102", "first", Identity},
		{"students", "sname", Identity},
		{"emp_emergency_contacts", "eec_name", Identity},
		{"customer_addresses", "line_2", Identity},
		{"t_address", "detail", Identity},
		{"bank_cards", "number", Contact},
		{"sms_log", "to", Contact},

		{"products", "name", Ordinary},
		{"customers.products", "name", Ordinary},
		{"customer_segments", "name", Ordinary},
		{"user_roles", "name", Ordinary},
		{"oauth_clients", "name", Ordinary},
		{"customers", "bank_name", Ordinary},
		{"employees", "job_name", Ordinary},
		{"customers", "number", Ordinary},
		{"order_items", "line", Ordinary},
		{"exchange_rates", "to", Ordinary},
	} {
		got := classifyFirst(c.table, c.column)
		if got.Kind != c.want || got.Masked() && got.Reason != ByTable {
			t.Errorf("%s in %s is %+v, want the kind %d", c.column, c.table, got, c.want)
		}
	}
}

func TestANeighbourSaysWhoseANameIs(t *testing.T) {
	for columns, neighbour := range map[string]string{
		"name amount id_card":    "id_card",
		"name birthday":          "birthday",
		"name mobile":            "mobile",
		"gh_name gh_mobile":      "gh_mobile",
		"kf2Name kf2Phone":       "kf2Phone",
		"name phone address":     "phone",
		"name gender":            "gender",
		"gh_name gh_address":     "gh_address",
		"odk_user odk_pwd":       "odk_pwd",
		"create_user password":   "",
		"name address":           "",
		"plan_name mobile":       "",
		"gh_name amount":         "",
		"name owner_mobile":      "",
		"name mobile_visits":     "",
		"gh_name xy_mobile":      "xy_mobile",
		"store_name store_phone": "",
		"remark id_card":         "",
	} {
		got := classifyFirst("t01", columns)
		if got.Source != neighbour || got.Masked() != (neighbour != "") || got.Masked() && got.Reason != ByNeighbour {
			t.Errorf("the first of %q is %+v, want the neighbour %q", columns, got, neighbour)
		}
	}
	if got := classifyFirst("branches", "name mobile"); got.Masked() {
		t.Errorf("a branch's name is masked: %+v", got)
	}
}
