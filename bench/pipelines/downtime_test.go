//go:build bench

package pipelines

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
)

// BenchmarkCatchUp starts 100 minutely jobs after 30 days of downtime. Half of them wait for the other half.
func BenchmarkCatchUp(b *testing.B) {
	var config strings.Builder
	config.WriteString("timezone: UTC\nsources: {dw: {url: 'sqlite:db'}}\nchannels: {oncall: {room: oncall}}\njobs:\n")
	for i := range 50 {
		fmt.Fprintf(&config, "  first%d: {schedule: '* * * * *', %s}\n  second%[1]d: {after: [first%[1]d], %[2]s}\n", i, trivial)
	}
	s := harness.New(b, config.String())
	s.WriteFile("db", "")
	// Only the first start needs the clock that can be set. The one that is measured is the real binary's.
	s.SetClock(time.Now().AddDate(0, 0, -30))
	s.Start().Stop()
	s.SetClock(time.Time{})
	harness.Binary(b)

	// `pause` goes through the engine, so it is answered only once the missed slots are stored.
	answer := timed(func() { s.Start().MustDo("pause second49") })
	status := timed(func() { s.MustDo("status") })
	s.MustDo("resume second49")
	caughtUp := timed(func() {
		harness.Eventually(b, "the newest slots to run", func() bool {
			_, open := s.Request(s.Token(), "GET", "/api/v1/runs?state=waiting,running&limit=1", "")
			return strings.Contains(string(open), `"runs":[]`)
		})
	})
	approve := timed(func() { b.Log(s.MustDo("approve --missed --yes").Text) })
	report(b, map[string]float64{
		"first-answer-s": answer.Seconds(), "status-ms": ms(status), "caught-up-s": caughtUp.Seconds(),
		"approve-s": approve.Seconds(), "peak-MB": peakMemory(b, s.PID()),
	})
}
