//go:build bench

// Package features times every feature through the built binary, on a small team, a
// large one and ten times that, and checks each answer:
//
//	go test -tags bench ./bench/features -bench . -benchtime 1x -timeout 30m
package features

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

var (
	sizes = flag.String("sizes", "30,1500,15000", "how many jobs each team has")
	parts = flag.String("parts", "", "a regexp that picks among reads, http, changes, messages, service, offline, bulk and release")
	ways  = flag.String("ways", "", "a regexp that picks among API, CLI, Slack, WeCom and Console")
	full  = flag.Bool("full", false, "print the whole table of each way in, not only the API's")
	seed  = flag.Uint64("seed", 1, "of the jobs' shapes and their history")
)

func TestMain(m *testing.M) { servers.Main(m) }

// script is in this order so that the messages of bulk actions disturb few other measurements.
var script = []struct {
	name string
	run  func(*team)
}{
	{"reads", throughEachWay(reads)},
	{"http", readOverHTTP},
	{"changes", throughEachWay(changes)},
	{"messages", messages},
	{"service", service},
	{"offline", offline},
	{"bulk", throughEachWay(bulkActions)},
	{"release", release},
}

func BenchmarkFeatures(b *testing.B) {
	found := &results{samples: map[cell][]sample{}}
	for size := range strings.SplitSeq(*sizes, ",") {
		n, err := strconv.Atoi(size)
		if err != nil || n < smallest {
			b.Fatalf("-sizes takes numbers from %d, not %q", smallest, size)
		}
		found.sizes = append(found.sizes, n)
		ok := b.Run(size, func(b *testing.B) {
			t := newTeam(b, n, found)
			for _, part := range script {
				if picked(*parts, part.name) {
					part.run(t)
				}
			}
			t.stop()
			b.ReportMetric(0, "ns/op")
		})
		if !ok {
			return
		}
	}
	fmt.Print(found.tables())
}

func picked(pattern, name string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(name) }

func throughEachWay(run func(user)) func(*team) {
	return func(t *team) {
		for _, w := range slices.DeleteFunc(t.ways(), func(w way) bool { return !picked(*ways, w.name) }) {
			run(user{t, w})
		}
	}
}
