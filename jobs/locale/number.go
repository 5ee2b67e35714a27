package locale

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"
)

// Rounded writes a measured number for people, such as 1,234.57 or 0.0802. It keeps two decimal
// places, or three significant digits if that is more. It keeps as many further places as it takes
// for the result to stay on the same side of each limit, so that a broken limit never looks met.
func Rounded(n decimal.Decimal, limits ...decimal.Decimal) string {
	return Exact(round(n, 2, limits))
}

// RoundedPercent is Rounded for a percentage, which needs no decimal places from 100% up.
func RoundedPercent(n decimal.Decimal, limits ...decimal.Decimal) string {
	return Exact(round(n, 0, limits)) + "%"
}

// RoundedApart is Rounded for two numbers that are compared, and that must look equal only if they are.
func RoundedApart(a, b decimal.Decimal) (string, string) {
	roundedA := round(a, 2, []decimal.Decimal{b})
	if a.Equal(b) {
		return Exact(roundedA), Exact(roundedA)
	}
	return Exact(roundedA), Exact(round(b, 2, []decimal.Decimal{a, roundedA}))
}

func round(n decimal.Decimal, fewestPlaces int32, limits []decimal.Decimal) decimal.Decimal {
	const significantDigits = 3
	wholeDigits := int32(n.NumDigits()) + n.Exponent() //nolint:gosec // a count of digits
	places := max(fewestPlaces, significantDigits-wholeDigits)
	misleads := func(limit decimal.Decimal) bool { return !n.Equal(limit) && n.Round(places).Cmp(limit) != n.Cmp(limit) }
	for slices.ContainsFunc(limits, misleads) {
		places++
	}
	return n.Round(places)
}

// Exact writes all the digits of a number, with separators between the thousands.
func Exact(n decimal.Decimal) string {
	text := humanize.BigComma(n.Abs().BigInt())
	if _, fraction, ok := strings.Cut(n.String(), "."); ok {
		text += "." + fraction
	}
	if n.IsNegative() {
		return "-" + text
	}
	return text
}
