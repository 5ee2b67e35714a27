//go:build linux

package campaign

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// figures are what docs/reliability.md shows.
type figures struct {
	began time.Time

	faults, verdicts, commands, outcomes  tally
	messages, notifications, files, texts tally

	kills, killsInCommands, redelivered, deadLetters int

	aimed   map[moment]int      // kills that fell at the moment they waited for
	repeats map[string][]repeat // by inbox and subject
	soak    []string
}

// repeat is an extra copy of a message. Its gap is the time from the earlier copy to the fault that
// caused it.
type repeat struct {
	platform, cause string
	gap             time.Duration
}

func newFigures() figures {
	return figures{
		began: time.Now(), faults: tally{}, verdicts: tally{}, commands: tally{}, outcomes: tally{}, messages: tally{}, notifications: tally{}, files: tally{}, texts: tally{},
		aimed: map[moment]int{}, repeats: map[string][]repeat{},
	}
}

type tally map[string]int

func (t tally) total() (sum int) {
	for _, n := range t {
		sum += n
	}
	return sum
}

func (t tally) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(name, " ", t[name]))
	}
	return fmt.Sprintf("%d: %s", t.total(), strings.Join(parts, "; "))
}

// report prints the tables of docs/reliability.md.
func (w *world) report() {
	f, lines := w.figures, []string{"", fmt.Sprintf("| | Seed %d |", *seed), "|---|---|"}
	row := func(name, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("| %s | %s |", name, fmt.Sprintf(format, args...)))
	}
	row("Length", "%.0f jobs over %d days, in %v", w.metrics()["sluice_jobs"], dayOf(w.latest)+1, time.Since(f.began).Round(time.Second))
	if *soak == 0 {
		others := maps.Clone(f.faults)
		maps.DeleteFunc(others, func(name string, _ int) bool { return strings.HasPrefix(name, "SIGKILL") })
		row("Kills", "%d, of which %d with a command under way and %d as a workflow was started", f.kills, f.killsInCommands, f.aimed[workflowStarted])
		row("Other faults", "%d kinds, %d times each", len(others), others.total()/len(others))
	}
	row("Attempts judged", "%v", f.verdicts)
	row("Commands", "%v", f.commands)
	row("What came of them", "%v", f.outcomes)
	row("Delivered more than once", "%d", f.redelivered)
	row("Messages", "%v", f.messages)
	row("Notifications in them", "%v", f.notifications)
	row("Files", "%v", f.files)
	row("Hostile text shown as text", "%v", f.texts)
	if *soak == 0 {
		row("Dead letters, sent again", "%d", f.deadLetters)
	}
	byCause, longest := map[string]tally{}, time.Duration(0)
	for _, r := range slices.Concat(slices.Collect(maps.Values(f.repeats))...) {
		if byCause[r.cause] == nil {
			byCause[r.cause] = tally{}
		}
		if byCause[r.cause][r.platform]++; r.cause == afterKill {
			longest = max(longest, r.gap)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		row("Came twice after "+cause, "%v", byCause[cause])
	}
	if byCause[afterKill] != nil {
		row("Longest time from such a send to its kill", "%v", longest.Round(time.Millisecond))
	}
	if *soak > 0 {
		lines = slices.Concat(lines, []string{"", "| Median | First third | Second | Last |", "|---|--:|--:|--:|"}, f.soak)
	}
	fmt.Fprintln(w.t.Output(), strings.Join(lines, "\n"))
}
