//go:build bench

package features

import (
	"syscall"
	"time"

	"github.com/sluicebot/sluice/bench/large"
)

// A figure is the median of so many samples.
const (
	readSamples   = 5
	changeSamples = 3
)

// sample is one use of a feature. Its processor time is that of the service and of any command line.
type sample struct{ wall, processor time.Duration }

// stopwatch is a sample that is being taken.
type stopwatch struct {
	t         *team
	started   time.Time
	processor time.Duration
}

func (t *team) stopwatch() stopwatch { return stopwatch{t, time.Now(), t.processorTime()} }

// read leaves the stopwatch running.
func (w stopwatch) read() sample {
	return sample{time.Since(w.started), w.t.processorTime() - w.processor}
}

// readSettled also counts the processor time of the work that was left for later, such as messages.
func (w stopwatch) readSettled() sample {
	wall := time.Since(w.started)
	w.t.settle()
	return sample{wall, w.read().processor}
}

func (t *team) processorTime() time.Duration {
	var children syscall.Rusage // those that have ended
	t.must(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children))
	used := time.Duration(children.Utime.Nano() + children.Stime.Nano())
	if t.serving {
		used += large.ProcessorTime(t.b, t.PID())
	}
	return used
}

// settle waits until the service is all but idle.
func (t *team) settle() {
	const interval = 20 * time.Millisecond
	for w := t.stopwatch(); ; w = t.stopwatch() {
		if time.Sleep(interval); w.read().processor < interval/20 {
			return
		}
	}
}

func (t *team) record(table, row string, s sample) { t.found.add(cell{table, row, t.size}, s) }

// repeat takes samples of something that changes nothing.
func (t *team) repeat(table, row string, samples int, use func()) {
	for range samples {
		w := t.stopwatch()
		use()
		t.record(table, row, w.read())
	}
}
