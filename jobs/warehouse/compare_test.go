package warehouse_test

import (
	"fmt"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// typed is a value with all that is known about its column.
type typed struct {
	warehouse.Operand
	text string
}

func maker(class warehouse.Class, typeName string, bits int, zone string) func(string) typed {
	location, _ := time.LoadLocation(zone)
	return func(text string) typed {
		return typed{warehouse.Operand{Class: class, Type: typeName, FloatBits: bits, Zone: location}, text}
	}
}

func TestComparison(t *testing.T) {
	const id = "3f2a9c1e-7b4d-4e6a-9c55-0d1e2f3a4b5c"
	var (
		text     = maker(warehouse.Text, "", 0, "UTC")
		integer  = maker(warehouse.Integer, "", 0, "UTC")
		exact    = maker(warehouse.Decimal, "", 0, "UTC")
		single   = maker(warehouse.Float, "", 32, "UTC")
		double   = maker(warehouse.Float, "", 64, "UTC")
		truth    = maker(warehouse.Bool, "", 0, "UTC")
		uuid     = maker(warehouse.UUID, "", 0, "UTC")
		binary   = maker(warehouse.Binary, "", 0, "UTC")
		json     = maker(warehouse.Other, "jsonb", 0, "UTC")
		date     = maker(warehouse.Date, "", 0, "UTC")
		utc      = maker(warehouse.Timestamp, "", 0, "UTC")
		shanghai = maker(warehouse.Timestamp, "", 0, "Asia/Shanghai")
		newYork  = maker(warehouse.Timestamp, "", 0, "America/New_York")
		instant  = maker(warehouse.Instant, "", 0, "America/New_York")
	)
	for _, c := range []struct {
		a, b           typed
		equal, sameKey bool
	}{
		{text("00123"), text("123"), false, false},
		{text("1.10"), text("1.1"), false, false},
		{text("00123"), integer("123"), false, false},
		{text("1e2"), double("100"), false, false},
		{text("123"), integer("123"), true, true},
		{text("1.50"), exact("1.5"), true, true},
		{exact("12345678901234567.89"), exact("12345678901234567.88"), false, false},
		{exact("2.00"), integer("2"), true, true},
		{single("0.1"), double("0.10000000149011612"), true, true},
		{single("0.1"), double("0.1000001"), false, false},
		{single("1234567.9"), exact("1234567.89"), true, false},
		{double("1234567.9"), exact("1234567.89"), false, false},
		{double("9007199254740992"), integer("9007199254740993"), true, false},
		{double("1e+21"), exact("1000000000000000000000"), true, true},
		{double("-0"), integer("0"), true, true},
		{truth("true"), integer("1"), true, true},
		{truth("true"), integer("2"), false, false},
		{truth("false"), text("FALSE"), true, true},
		{uuid(id), text("3F2A9C1E-7B4D-4E6A-9C55-0D1E2F3A4B5C"), true, true},
		{text(id), text("3F2A9C1E-7B4D-4E6A-9C55-0D1E2F3A4B5C"), false, false},
		{uuid(id), binary("0x3f2a9c1e7b4d4e6a9c550d1e2f3a4b5c"), true, true},
		{text(id), binary("0x3f2a9c1e7b4d4e6a9c550d1e2f3a4b5d"), false, false},
		{text("ab"), binary("0x6162"), true, true},
		{json(`{"a": 1, "b": [2]}`), text(`{"b":[2],"a":1}`), true, true},
		{json(`{"a": 12345678901234567890}`), text(`{"a":12345678901234567891}`), false, false},
		{date("2027-01-02"), text("20270102"), true, true},
		{date("2027-01-02"), integer("20270102"), true, true},
		{date("2027-01-02"), shanghai("2027-01-02 00:00:00"), true, true},
		{utc("2027-01-02 00:00:00"), shanghai("2027-01-02 08:00:00"), true, true},
		{utc("2027-01-02 00:00:00"), shanghai("2027-01-02 00:00:00"), false, false},
		{instant("2026-11-01 01:30:00-04:00"), instant("2026-11-01 01:30:00-05:00"), false, false},
		{newYork("2027-03-14 02:30:00"), newYork("2027-03-14 01:30:00"), false, false},
	} {
		for _, pair := range [][2]typed{{c.a, c.b}, {c.b, c.a}} {
			comparison, err := warehouse.NewComparison(pair[0].Operand, pair[1].Operand)
			own, other := warehouse.NewValue(pair[0].Class, pair[0].text), warehouse.NewValue(pair[1].Class, pair[1].text)
			equal, sameKey := comparison.Equal(own, other), comparison.Key(own) == comparison.Reversed().Key(other)
			if err != nil || equal != c.equal || sameKey != c.sameKey {
				t.Errorf("%s and %s: equal %t, same key %t, error %v", pair[0].text, pair[1].text, equal, sameKey, err)
			}
		}
	}
	for _, pair := range [][2]typed{{uuid(""), integer("")}, {binary(""), date("")}, {json(""), binary("")}, {truth(""), date("")}} {
		if _, err := warehouse.NewComparison(pair[0].Operand, pair[1].Operand); err == nil {
			t.Errorf("classes %d and %d were taken to be comparable", pair[0].Class, pair[1].Class)
		}
	}
}

func TestTimesOfTextsAndNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"20270102":                  "[2027-01-02 00:00:00]",
		"20270102.00":               "[2027-01-02 00:00:00]",
		"2027010203":                "[2027-01-02 03:00:00 2034-03-26 18:23:23]",
		"202701020304":              "[2027-01-02 03:04:00]",
		"20270102030405":            "[2027-01-02 03:04:05]",
		"20270102030405678":         "[2027-01-02 03:04:05.678]",
		"1798851600":                "[2027-01-02 01:00:00]",
		"1801010101":                "[2027-01-27 00:35:01]",
		"1798851600.5":              "[2027-01-02 01:00:00.5]",
		"1798851600123":             "[2027-01-02 01:00:00.123]",
		"1798851600123456":          "[2027-01-02 01:00:00.123456]",
		"1798851600123456789":       "[2027-01-02 01:00:00.123456789]",
		"2461407.75":                "[2027-01-02 06:00:00]",
		"2027-01-02T09:00:00+08:00": "[2027-01-02 01:00:00]",
		"2027/1/2":                  "[2027-01-02 00:00:00]",
		"20271302":                  "[]",
		"270102":                    "[]",
		"01/02/2027":                "[]",
		"N/A":                       "[]",
	} {
		got := []string{}
		for _, each := range warehouse.NewValue(warehouse.Text, text).Times(time.UTC) {
			got = append(got, each.Format(warehouse.TimestampLayout))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
