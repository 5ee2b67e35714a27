// Package chart draws the small PNG pictures that go with messages. Its font has no Chinese
// characters, so a picture holds only digits, and the message explains the colours.
package chart

import (
	"strconv"
	"strings"
	"time"

	"github.com/go-analyze/charts"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

var (
	green = charts.ColorRGB(46, 160, 97)
	red   = charts.ColorRGB(218, 54, 51)
	grey  = charts.ColorRGB(150, 156, 164)
)

func theme(colors ...charts.Color) charts.ColorPalette {
	return charts.GetTheme(charts.ThemeLight).WithSeriesColors(colors)
}

// labels writes times as dates, or as times of day if they are less than a day apart.
func labels(times []time.Time) []string {
	layout := "01-02"
	if last := len(times) - 1; last > 0 && times[last].Sub(times[0])/time.Duration(last) < configs.Day*9/10 {
		layout = "15:04"
	}
	written := make([]string, len(times))
	for i, t := range times {
		written[i] = t.Format(layout)
	}
	return written
}

func paint(draw func(*charts.Painter) error) ([]byte, error) {
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputPNG, Width: 560, Height: 240})
	if err := draw(painter); err != nil {
		return nil, err
	}
	return painter.Bytes()
}

// Loads draws the rows of each load in green, between grey lines for the band that was
// expected of it. An anomaly is a red dot, and so is a load that is overdue, at zero.
func Loads(points []anomaly.Point, overdue time.Time) ([]byte, error) {
	none := charts.GetNullValue()
	var times []time.Time
	series := make([][]float64, 4)
	add := func(at time.Time, low, high, rows, anomalous float64) {
		times = append(times, at)
		for i, value := range []float64{low, high, rows, anomalous} {
			series[i] = append(series[i], value)
		}
	}
	least := 0.0
	for _, p := range points {
		low, high := none, none
		rows, anomalous := float64(p.Rows), none
		if p.Judged {
			low, high = float64(p.Low), float64(p.High)
		}
		if p.Anomalous {
			anomalous = rows
		} else if p.Rows == anomaly.UnknownRows {
			rows = none
		}
		least = min(least, rows)
		add(p.Time, low, high, rows, anomalous)
	}
	if !overdue.IsZero() {
		add(overdue, none, none, none, 0)
	}
	option := charts.NewLineChartOptionWithData(series)
	option.Theme = theme(grey, grey, green, red)
	option.XAxis.Labels = labels(times)
	for i, symbol := range []charts.Symbol{{Shape: charts.SymbolNone}, {Shape: charts.SymbolNone}, {Shape: charts.SymbolDot, Size: 2}, {Shape: charts.SymbolDot, Size: 6}} {
		option.SeriesList[i].Symbol = symbol
	}
	option.XAxis.LabelCount = min(len(times), 5)
	option.YAxis[0].Min = &least
	option.YAxis[0].PreferNiceIntervals = new(true)
	option.YAxis[0].ValueFormatter = func(rows float64) string {
		return strings.Replace(charts.FormatValueHumanizeShort(rows, 2, false), ".00", "", 1)
	}
	return paint(func(p *charts.Painter) error { return p.LineChart(option) })
}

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
