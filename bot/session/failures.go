package session

import (
	"context"
	"slices"
	"time"
)

const (
	// The pause between two reports doubles from a minute up to an hour. So any number of
	// failures causes fewer than a hundred reports a day.
	firstReportPause   = time.Minute
	longestReportPause = time.Hour

	listedAddresses = 5
)

// Failures counts the tokens that one platform refused since its last report. It holds no token.
type Failures struct {
	Count     int
	Addresses []string // the first few
}

type tally struct {
	Failures
	added chan struct{}
}

func (t *tally) add(address string) {
	t.Count++
	if len(t.Addresses) < listedAddresses && !slices.Contains(t.Addresses, address) {
		t.Addresses = append(t.Addresses, address)
	}
	select {
	case t.added <- struct{}{}:
	default:
	}
}

// tallyOf must be called with t.mu held.
func (t *Throttle) tallyOf(platform string) *tally {
	if t.tallies[platform] == nil {
		t.tallies[platform] = &tally{added: make(chan struct{}, 1)}
	}
	return t.tallies[platform]
}

// Report calls report with a platform's failures until the context ends. The first failure is
// reported at once. Later ones are summed up at growing intervals, and once more at the end.
func (t *Throttle) Report(ctx context.Context, platform string, report func(Failures)) {
	t.mu.Lock()
	counted := t.tallyOf(platform)
	t.mu.Unlock()
	flush := func() bool {
		t.mu.Lock()
		failures := counted.Failures
		counted.Failures = Failures{}
		t.mu.Unlock()
		if failures.Count > 0 {
			report(failures)
		}
		return failures.Count > 0
	}
	defer flush()

	var pause time.Duration // reset to zero when the longest pause passes with no failure
	for {
		var due <-chan time.Time
		added := counted.added
		if pause > 0 {
			due = time.After(pause)
			added = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-added:
		case <-due:
		}
		if flush() || pause > 0 && pause < longestReportPause {
			pause = min(max(2*pause, firstReportPause), longestReportPause)
		} else {
			pause = 0
		}
	}
}
