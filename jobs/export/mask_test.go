package export

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/mask"
)

func TestMasker(t *testing.T) {
	spec := Spec{Mask: []string{"Salary"}, Unmask: []string{"mobile"}}
	for _, c := range []struct {
		column Column
		value  any
		want   string
	}{
		{Column{Name: "phone"}, int64(13800138000), "138****8000"},
		{Column{Name: "phone"}, "1380013", "1*****3"},
		{Column{Name: "phone"}, nil, ""},
		{Column{Name: "email"}, "li.wei.example.com", "li.***********.com"},
		{Column{Name: "email"}, "li@13800138000", "li@*******8000"},
		{Column{Name: "姓名"}, "张三丰", "张**"},
		{Column{Name: "password"}, "hunter2hunter2", "***"},
		{Column{Name: "salary"}, int64(9000), "***"},
		{Column{Name: "MOBILE"}, "13800138000", "13800138000"},
		{Column{Name: "c1"}, []byte("13800138000"), "138****8000"},
		{Column{Name: "user_id", Type: Number}, "13800138000", "138****8000"},
		{Column{Name: "c1", Personal: true}, "110105194912310021", "110***********0021"},
		{Column{Name: "order_no"}, "13800138000", "13800138000"},
		{Column{Name: "订单号"}, "4111111111111111", "4111111111111111"},
		{Column{Name: "order_no"}, "11010519491231002X", "110***********002X"},
		{Column{Name: "order_no"}, "call 13800138000", "call 138****8000"},
		{Column{Name: "order_note"}, "13800138000", "138****8000"},
		{Column{Name: "amount", Type: Number}, "13800138000.00", "13800138000.00"},
		{Column{Name: "scan"}, []byte("\xff\xd8 13800138000 and more"), "(23 bytes)"},
	} {
		if got, _ := spec.Masker(exit, c.column).Text(c.value); got != c.want {
			t.Errorf("%v in %s is %q, want %q", c.value, c.column.Name, got, c.want)
		}
	}
}

func parseSpec(text string) (Spec, error) {
	var holder struct {
		Details Spec `yaml:"details"`
	}
	loader := configs.NewLoader(&configs.Secrets{})
	loader.Parse("sluice.yaml", []byte("details: "+text)).Decode(&holder)
	return holder.Details, loader.Err()
}

func TestSpecErrorsGiveTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"all":                      "write `none`",
		"{format: pdf}":            "xlsx, csv",
		"{limit: 0}":               "details: none",
		"{colums: [a]}":            "columns",
		"{mask: a, unmask: [A]}":   "keep one",
		"{limit: many}":            "whole number",
		"{unmask: [a], mask: [~]}": "empty item",
	} {
		if _, err := parseSpec(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestATableOverridesItsCheck(t *testing.T) {
	check, _ := parseSpec("{format: csv, limit: 5, mask: [a, b], unmask: [phone, email]}")
	table, _ := parseSpec("{limit: 7, unmask: b, mask: phone}")
	none, _ := parseSpec("none")
	got := table.Over(check)
	if got.Format != CSV || got.MaxRows() != 7 || !masks(got, "a") || masks(got, "b") || !masks(got, "phone") || masks(got, "email") {
		t.Errorf("got %+v", got)
	}
	if !none.Over(check).None || !(Spec{}).Over(none).None || table.Over(none).None || !masks(none.Over(check), "a") {
		t.Error("none is not inherited, or not overridden")
	}
}

// exit knows a few secrets, so that the benchmarks pay for looking for them.
var exit = func() mask.Exit {
	secrets := &configs.Secrets{}
	for _, secret := range []string{"Tr0ub4dor&3", "xoxb-made-up-token", "https://hooks.example/send?key=made-up-hook-key"} {
		secrets.Add(secret)
	}
	return mask.NewExit(secrets.Redact)
}()

func masks(s Spec, column string) bool { return s.Classify(Column{Name: column}).Masked() }
