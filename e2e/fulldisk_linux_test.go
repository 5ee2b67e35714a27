package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sluicebot/sluice/e2e/harness"
)

func TestAFullDiskIsReportedThoughNothingCanBeStored(t *testing.T) {
	p, h := newPipeline(t, "2027-01-01T00:00:00Z", ""), newHook(t)
	p.Configure(withHook("jobs:\n  gate: {schedule: '0 1 * * *', GATE}", h.URL))
	p.Start()
	// With no file allowed any size, each write fails as on a full disk.
	limit := func(bytes uint64) {
		if err := unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	limit(0)
	p.At("2027-01-01T01:00:00Z")
	harness.Eventually(t, "the call for help", func() bool { return h.count("cannot write its store") == 1 })
	limit(unix.RLIM_INFINITY)
	p.Await("gate", "not_passed")
	harness.Eventually(t, "the all clear", func() bool { return h.count("can be written again") == 1 })
	if n := h.count("cannot write its store"); n != 1 {
		t.Errorf("it called for help %d times", n)
	}
}
