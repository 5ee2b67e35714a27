package anomaly

import (
	"math"
	"slices"
)

// quantile sorts values, which must not be empty, and interpolates between them.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	position := q * float64(len(values)-1)
	i := int(position)
	return values[i] + (position-float64(i))*(values[min(i+1, len(values)-1)]-values[i])
}

func median(values []float64) float64 { return quantile(values, .5) }

// midmean returns the mean of the middle half. It resists outliers nearly as well as the median,
// and varies less. It sorts values.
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
// steps, because the spare capacity that append leaves would cost memory for every table.
func push[T any](list []T, entry T, drop int) []T {
	list = slices.Delete(list, 0, drop)
	if len(list) == cap(list) {
		list = append(make([]T, 0, len(list)+16), list...)
	}
	return append(list, entry)
}

// logOf returns the logarithm of a size. Sizes are compared in this form, because patterns then
// add up, and a drop of a tenth is the same distance for every table.
func logOf(rows int64) float64 { return math.Log1p(float64(max(rows, 0))) }

// logSize is a logarithm stored in two bytes, with a precision of about a thousandth.
type logSize int16

const (
	logSizeUnit         = 1024
	none        logSize = math.MinInt16
)

func toLogSize(v float64) logSize {
	return logSize(clamp(math.Round(v*logSizeUnit), -math.MaxInt16, math.MaxInt16))
}

func (s logSize) float() float64 { return float64(s) / logSizeUnit }

// rows reverses logOf.
func (s logSize) rows() int64 { return roundRows(math.Expm1(max(s.float(), 0))) }

// roundRows rounds an estimate to three significant digits.
func roundRows(rows float64) int64 {
	unit := math.Pow10(max(0, int(math.Log10(rows+1))-2))
	return int64(math.Round(rows/unit) * unit)
}
