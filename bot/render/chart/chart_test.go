package chart

import (
	"bytes"
	"image/png"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

func hasRed(t *testing.T, points []anomaly.Point, overdue time.Time) bool {
	t.Helper()
	data, err := Loads(points, overdue)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, _, _ := picture.At(x, y).RGBA(); r>>8 == uint32(red.R) && g>>8 == uint32(red.G) {
				return true
			}
		}
	}
	return false
}

func TestLoadsMarksOnlyAnomaliesInRed(t *testing.T) {
	start := time.Date(2027, time.March, 1, 2, 0, 0, 0, time.UTC)
	var points []anomaly.Point
	for day := range 28 {
		points = append(points, anomaly.Point{Time: start.AddDate(0, 0, day), Rows: int64(120_000 + day*7919%9000), Judged: day > 10, Low: 100_000, High: 160_000})
	}
	if hasRed(t, points, time.Time{}) {
		t.Error("healthy loads have a red mark")
	}
	unknown := []anomaly.Point{{Time: start, Rows: anomaly.UnknownRows}}
	if !hasRed(t, points, start.AddDate(0, 0, 28)) || !hasRed(t, unknown, start.AddDate(0, 0, 1)) {
		t.Error("an overdue load has no red mark")
	}
	points[27].Rows, points[27].Anomalous = 30_000, true
	if !hasRed(t, points, time.Time{}) {
		t.Error("a thin load has no red mark")
	}
}
