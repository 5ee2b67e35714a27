package rules

import (
	"fmt"
	"strings"

	"github.com/shopspring/decimal"
)

var hundred = decimal.NewFromInt(100)

// margin is how much may be wrong: an amount such as 5, or a share such as 0.1%.
type margin struct {
	amount  decimal.Decimal
	percent bool
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *margin) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(strings.ReplaceAll(strings.TrimSpace(string(text)), "％", "%"), "%")
	amount, ok := parseNumber(digits)
	if !ok || amount.IsNegative() {
		return fmt.Errorf("%q is not an amount such as 5 or a share such as 0.1%%", text)
	}
	*m = margin{amount, percent}
	return nil
}

// covers reports whether an amount, as part of a base, is within the margin. Nothing
// is divided, so nothing is rounded and a base of zero is no special case.
func (m margin) covers(amount, base decimal.Decimal) bool {
	return amount.Abs().LessThanOrEqual(m.of(base))
}

func (m margin) String() string {
	if m.percent {
		return m.amount.String() + "%"
	}
	return m.amount.String()
}

// of returns the margin as an amount.
func (m margin) of(base decimal.Decimal) decimal.Decimal {
	if m.percent {
		return m.amount.Mul(base.Abs()).Shift(-2)
	}
	return m.amount
}
