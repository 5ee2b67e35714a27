package locale

import (
	"testing"

	"github.com/shopspring/decimal"
)

func TestRoundingNeverHidesABrokenLimit(t *testing.T) {
	for _, c := range []struct{ number, limit, want string }{
		{"0.08024072216649949850", "0.05", "0.0802"},
		{"1234567.891", "0", "1,234,567.89"},
		{"-0.5", "0", "-0.5"},
		{"12000.000", "0", "12,000"},
		{"0.0500004", "0.05", "0.0500004"},
		{"99.99999", "100", "99.99999"},
		{"1.2346", "1.2345", "1.235"},
		{"5", "5", "5"},
	} {
		if got := Rounded(decimal.RequireFromString(c.number), decimal.RequireFromString(c.limit)); got != c.want {
			t.Errorf("%s against %s: got %s, want %s", c.number, c.limit, got, c.want)
		}
	}
}

func TestNumbersThatDifferLookDifferent(t *testing.T) {
	a, b := RoundedApart(decimal.RequireFromString("10.0001"), decimal.RequireFromString("10.0002"))
	if a == b {
		t.Errorf("both are %s", a)
	}
}
