//go:build linux

package campaign

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// gauge measures a resource of the process. It is flat if its median over the last third of the
// soak test is within 10%, plus the slack, of its median over the middle third. The first third
// fills the caches, and the store up to its retention.
type gauge struct {
	name  string
	read  func(metrics map[string]float64) float64
	slack float64
}

const megabyte = 1 << 20

var gauges = []gauge{
	{"Resident memory, MB", func(m map[string]float64) float64 { return m["process_resident_memory_bytes"] / megabyte }, 0},
	// Go collects when the heap has grown by GOGC percent over what was live after the last time.
	{"Live heap, MB", func(m map[string]float64) float64 {
		return m["go_memstats_next_gc_bytes"] / (1 + m["go_gc_gogc_percent"]/100) / megabyte
	}, 0},
	{"Goroutines", func(m map[string]float64) float64 { return m["go_goroutines"] }, 2},
	{"Open files", func(m map[string]float64) float64 { return m["process_open_fds"] }, 2},
}

// soak plays rounds with no fault in one process, and fails unless the process's resources stay
// flat.
func (w *world) soak(length time.Duration) {
	var thirds [3][]map[string]float64
	for i := range thirds {
		for end := time.Now().Add(length / 3); time.Now().Before(end); {
			w.round(fault{"none", (*world).ordinaryDay})
			thirds[i] = append(thirds[i], w.metrics())
		}
	}
	for _, g := range gauges {
		var medians [3]float64
		for i, samples := range thirds {
			var values []float64
			for _, metrics := range samples {
				values = append(values, g.read(metrics))
			}
			slices.Sort(values)
			medians[i] = values[len(values)/2]
		}
		w.figures.soak = append(w.figures.soak, fmt.Sprintf("| %s | %.1f | %.1f | %.1f |", g.name, medians[0], medians[1], medians[2]))
		if medians[1] <= 0 || medians[2] > medians[1]*1.1+g.slack {
			w.t.Errorf("%s is not flat: %.1f", g.name, medians)
		}
	}
}

// ordinaryDay adds people's reads to the work, and an occasional reload or backup.
func (w *world) ordinaryDay() {
	w.work()
	k := pick(w, w.fresh)
	for _, command := range []string{"status", "history " + k.job(), "why " + k.job(), "lineage " + k.job(), "health"} {
		w.Do(command)
	}
	switch w.IntN(50) {
	case 0:
		w.reload()
	case 1:
		if status, _ := w.Request(w.Token(), http.MethodGet, "/api/v1/backup", ""); status != http.StatusOK {
			w.fail("a backup got %d", status)
		}
	}
}
