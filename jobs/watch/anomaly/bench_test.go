package anomaly_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

func BenchmarkModel(b *testing.B) {
	for name, period := range map[string]time.Duration{"hourly": time.Hour, "daily": day} {
		m, last := yearOf(period)
		stored := m.Encode()
		b.Run(name+"/quiet poll", func(b *testing.B) {
			for b.Loop() {
				m.Observe(last)
			}
		})
		b.Run(name+"/load", func(b *testing.B) {
			loaded := last
			loaded.Time, loaded.Rows = last.Time.Add(period), last.Rows+1e6
			for b.Loop() {
				m.Preview(loaded)
			}
		})
		b.Run(name+"/decode", func(b *testing.B) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				if _, err := anomaly.Decode(stored, shanghai); err != nil {
					b.Fatal(err)
				}
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(len(stored)), "stored-B")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N), "memory-B")
		})
	}
}
