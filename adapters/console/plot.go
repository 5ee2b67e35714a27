package console

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// The plots are SVG shapes that the stylesheet colours and stretches. A chart library's
// SVG has a fixed size and inline styles, which the content security policy forbids.

// scale maps values to a plot's height. It always includes zero.
type scale struct{ low, high float64 }

func newScale(values ...float64) scale {
	values = append(slices.Clip(values), 0)
	return scale{slices.Min(values), slices.Max(values)}
}

// rounded raises the top to a round number whose half is also round, for the axis labels.
func (s scale) rounded() scale {
	unit := max(math.Pow(10, math.Floor(math.Log10(s.high)))/5, 2)
	return scale{s.low, math.Ceil(s.high/unit) * unit}
}

// height returns a value's height, from 0 to 100.
func (s scale) height(value float64) float64 {
	if s.high == s.low {
		return 0
	}
	return 100 * (value - s.low) / (s.high - s.low)
}

// bar returns the SVG path of one bar. A bar for zero has a small height, so that its colour shows.
func bar(position int, height float64) string {
	const stub = 10
	return fmt.Sprintf("M%d 100v-%.0fh.72V100z", position, max(height, stub))
}

// loadsPlot shows a table's loads and the expected range of each, in a box of 100 by 100.
type loadsPlot struct {
	Bands, Line string
	Dots        []loadDot
	Ticks       []tick
	From, To    anomaly.Point
	Overdue     string // the x position of an overdue load
}

type loadDot struct {
	anomaly.Point
	X, Y string
}

type tick struct {
	Y     string
	Value int64
}

// plotLoads returns nil if there is nothing to plot. overdue is zero unless a load is late.
func plotLoads(points []anomaly.Point, overdue time.Time) *loadsPlot {
	points = slices.DeleteFunc(slices.Clone(points), func(p anomaly.Point) bool { return p.Rows == anomaly.UnknownRows && !p.Judged })
	if len(points) == 0 {
		return nil
	}
	var values []float64
	for _, p := range points {
		values = append(values, float64(p.Rows), float64(p.High))
	}
	s := newScale(values...).rounded()
	step := 100 / float64(len(points))
	y := func(value int64) float64 { return 100 - max(s.height(float64(value)), 0) }
	plot := &loadsPlot{From: points[0], To: points[len(points)-1]}
	if !overdue.IsZero() {
		step = 100 / float64(len(points)+1)
		plot.To.Time = overdue
		plot.Overdue = fmt.Sprintf("%.2f%%", 100-step/2)
	}
	var bands, line strings.Builder
	for i, p := range points {
		left := float64(i) * step
		if p.Judged {
			fmt.Fprintf(&bands, "M%.2f %.1fh%.2fV%.1fH%.2fz", left, y(p.High), step, y(p.Low), left)
		}
		fmt.Fprintf(&line, "%.2f,%.1f ", left+step/2, y(p.Rows))
		plot.Dots = append(plot.Dots, loadDot{p, fmt.Sprintf("%.2f%%", left+step/2), fmt.Sprintf("%.1f%%", y(p.Rows))})
	}
	plot.Bands, plot.Line = bands.String(), line.String()
	for _, value := range slices.Compact([]int64{int64(s.low), int64(s.low+s.high) / 2, int64(s.high)}) {
		plot.Ticks = append(plot.Ticks, tick{fmt.Sprintf("%.1f%%", y(value)), value})
	}
	return plot
}

func loadStyle(p anomaly.Point) string {
	switch {
	case p.Anomalous:
		return "bad"
	case p.Late:
		return "warn"
	case p.Judged:
		return "good"
	default:
		return "wait"
	}
}
