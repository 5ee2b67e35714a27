package chart

import (
	"strconv"
	"time"

	"github.com/go-analyze/charts"

	"github.com/sluicebot/sluice/jobs"
)

var (
	blue  = charts.ColorRGB(56, 132, 220)
	amber = charts.ColorRGB(240, 170, 40)
)

// Runs draws a stacked bar for each period: green for the runs that passed first time, blue
// for the fixed, amber for the approved, grey for the rejected and red for those still open.
func Runs(trend []jobs.Point) ([]byte, error) {
	series := make([][]float64, 5)
	var times []time.Time
	most := 0
	for _, p := range trend {
		for i, runs := range []int{p.Passed, p.Fixed, p.Approved, p.Rejected, p.StillOpen()} {
			series[i] = append(series[i], float64(runs))
		}
		times = append(times, p.From)
		most = max(most, p.Ended)
	}
	const steps = 4 // the axis ends at a multiple, so that its labels are whole runs
	option := charts.NewBarChartOptionWithData(series)
	option.StackSeries = new(true)
	option.Theme = theme(green, blue, amber, grey, red)
	option.CategoryAxis.Labels = labels(times)
	option.ValueAxis = []charts.ValueAxisOption{{Min: new(0.0), Max: new(float64((most/steps + 1) * steps)), LabelCount: steps + 1}}
	option.ValueAxis[0].ValueFormatter = func(runs float64) string { return strconv.Itoa(int(runs)) }
	return paint(func(p *charts.Painter) error { return p.BarChart(option) })
}
