//go:build bench

package pipelines

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bench/large"
)

func BenchmarkLongHistory(b *testing.B) {
	s := large.Warehouse(b)
	large.FillStore(b, filepath.Join(s.Dir, "data"))
	s.Start().Stop() // the first start also stores a mark for each job
	metrics := map[string]float64{"start-s": timed(func() { s.Start() }).Seconds()}
	longAgo := time.Now().AddDate(0, 0, -90).Format(time.DateOnly)
	// Each is the worse of two people's: one who sees everything, and one who sees one project.
	for name, asks := range map[string][][2]string{
		"status-ms":  {{"POST", "status"}, {"POST", "status p007"}, {"POST", "status " + large.JobName(38)}, {"POST", "status --date " + longAgo}},
		"history-ms": {{"POST", "history " + large.JobName(38)}, {"POST", "history " + large.JobName(38) + " --page 4"}},
		"why-ms":     {{"POST", "why " + large.JobName(39)}},
		"api-ms":     {{"GET", ""}, {"GET", "job=" + large.JobName(38)}, {"GET", "state=not_passed"}, {"GET", "state=failed"}, {"GET", "date=" + longAgo}},
	} {
		for _, ask := range asks {
			path, body := "/api/v1/runs?"+ask[1], ""
			if ask[0] == "POST" {
				path, body = "/api/v1/commands", `{"text": "`+ask[1]+`"}`
			}
			for _, token := range []string{s.Token(), "lin-token"} {
				times := make([]time.Duration, 11)
				for i := range times {
					times[i] = timed(func() {
						if status, answer := s.Request(token, ask[0], path, body); status != 200 {
							b.Fatalf("%s: %s", ask[1], answer)
						}
					})
				}
				metrics[name] = max(metrics[name], ms(large.Median(times)))
			}
		}
	}
	report(b, metrics)
}
