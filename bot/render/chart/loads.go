package chart

import (
	"strings"
	"time"

	"github.com/go-analyze/charts"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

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
