// Package chart draws the small PNG pictures that go with messages. Its font has no Chinese
// characters, so a picture holds only digits, and the message explains the colours.
package chart

import (
	"time"

	"github.com/go-analyze/charts"

	"github.com/sluicebot/sluice/configs"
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
