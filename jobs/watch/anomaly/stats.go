package anomaly

import (
	"math"
	"slices"
)

// Times and durations inside the package are seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
)

// quantile sorts values, which must not be empty, and interpolates between them.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	position := q * float64(len(values)-1)
	i := int(position)
	return values[i] + (position-float64(i))*(values[min(i+1, len(values)-1)]-values[i])
}

func median(values []float64) float64 { return quantile(values, .5) }

// midmean is the mean of the middle half: nearly as hard to sway as the median, and
// less noisy. It sorts values.
func midmean(values []float64) float64 {
	slices.Sort(values)
	trim := (len(values) + 1) / 4
	sum := 0.0
	for _, v := range values[trim : len(values)-trim] {
		sum += v
	}
	return sum / float64(len(values)-2*trim)
}

func clamp(v, low, high float64) float64 { return min(max(v, low), high) }

func abs(n int64) int64 { return max(n, -n) }

// mod is the remainder that is never negative.
func mod(n, by int64) int64 { return (n%by + by) % by }

// around is the distance from 0 to n on a circle, negative if backwards is shorter.
func around(n, circle int64) int64 { return mod(n+circle/2, circle) - circle/2 }

func tail[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

// push appends to a list and drops its oldest entries. It grows the list in small
// steps, since append's doubling would be paid for by every table.
func push[T any](list []T, entry T, drop int) []T {
	list = slices.Delete(list, 0, drop)
	if len(list) == cap(list) {
		list = append(make([]T, 0, len(list)+16), list...)
	}
	return append(list, entry)
}

// Sizes are compared as logarithms, where patterns add up and a tenth too few is the
// same distance for any table.
func logOf(rows int64) float64 { return math.Log1p(float64(max(rows, 0))) }

// fixed is a logarithm kept to a thousandth, in two bytes.
type fixed int16

const (
	fixedUnit       = 1024
	none      fixed = math.MinInt16
)

func fix(v float64) fixed {
	return fixed(clamp(math.Round(v*fixedUnit), -math.MaxInt16, math.MaxInt16))
}

func (f fixed) float() float64 { return float64(f) / fixedUnit }

// rows undoes logOf, to the three digits that mean something.
func (f fixed) rows() int64 {
	rows := math.Expm1(max(f.float(), 0))
	unit := math.Pow10(max(0, int(math.Log10(rows+1))-2))
	return int64(math.Round(rows/unit) * unit)
}
