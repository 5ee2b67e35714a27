package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Wanted is a Need and who has it.
type Wanted struct {
	Need
	By string
}

// Gather returns the jobs' needs by source, each for its latest slot.
func Gather(all []*jobs.Job, now time.Time) map[string][]Wanted {
	bySource := map[string][]Wanted{}
	for _, job := range all {
		needer, ok := job.Kind.(Needer)
		if !ok {
			continue
		}
		a := jobs.Attempt{Job: job.Name, Number: 1, Slot: now, Started: now, Now: now}
		if job.Schedule != nil {
			if latest := job.Schedule.Latest(now); !latest.IsZero() {
				a.Slot = latest
			}
		}
		for _, need := range needer.Needs(a) {
			bySource[need.Source] = append(bySource[need.Source], Wanted{need, job.Name})
		}
	}
	return bySource
}

// Source tries a source and then what is needed of it. Without a source it tries what
// is needed of this machine.
func Source(ctx context.Context, source jobs.Source, wanted []Wanted) []Finding {
	var found []Finding
	if database, ok := source.(warehouse.Source); ok {
		found = examineDatabase(ctx, database, wanted)
	} else if pinger, ok := source.(Pinger); ok {
		found = Outcome(pinger.Ping(ctx), "reachable", "check the source's url and its login")
	}
	if len(found) > 0 && found[0].Level == Fail {
		return found
	}
	t := &trial{wanted: slices.DeleteFunc(slices.Clone(wanted), func(w Wanted) bool { return w.Try == nil })}
	t.run(ctx, source)
	return append(found, t.findings()...)
}

// trial is the needs of one source being tried.
type trial struct {
	wanted  []Wanted
	errs    []error
	reports [][]Finding
	next    atomic.Int64
	memo    memo
}

var errNotTried = errors.New("not tried")

func (t *trial) run(ctx context.Context, source jobs.Source) {
	t.errs = slices.Repeat([]error{errNotTried}, len(t.wanted))
	t.reports = make([][]Finding, len(t.wanted))
	database, isDatabase := source.(warehouse.Source)
	workers := 4
	if isDatabase {
		workers = database.MaxQueries()
	}
	var all sync.WaitGroup
	for range min(workers, len(t.wanted)) {
		all.Go(func() {
			at := t.take()
			if !isDatabase {
				_ = t.work(ctx, nil, &at) // only a session can be dropped
				return
			}
			// A session ends early, since it may hold a lock on each table that it has named.
			for err := error(nil); err == nil && at < len(t.wanted); {
				err = database.Read(ctx, func(s warehouse.Session) error { return t.work(ctx, s, &at) })
			}
		})
	}
	all.Wait()
}

func (t *trial) take() int { return int(t.next.Add(1)) - 1 }

// work tries needs from the one given on, and leaves that at the first one not tried.
func (t *trial) work(ctx context.Context, s warehouse.Session, at *int) error {
	const perSession = 100
	bench := &Bench{s, &t.memo}
	for done := 0; *at < len(t.wanted) && (s == nil || done < perSession); done, *at = done+1, t.take() {
		err := t.wanted[*at].Try(ctx, bench)
		if report := t.wanted[*at].Report; err == nil && report != nil {
			t.reports[*at], err = report(ctx, bench)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if errors.Is(err, warehouse.ErrDropped) {
			return err
		}
		t.errs[*at] = err
	}
	return nil
}

// findings names each fault once, with the jobs that it would break.
func (t *trial) findings() []Finding {
	const mostFaults = 200
	var faults []Finding
	by, good, untried := map[Finding]map[string]bool{}, 0, 0
	for i, w := range t.wanted {
		switch err := t.errs[i]; {
		case err == nil:
			good++
		case errors.Is(err, errNotTried):
			untried++
		default:
			for _, f := range w.faults(err) {
				if by[f] == nil {
					faults, by[f] = append(faults, f), map[string]bool{}
				}
				by[f][w.By] = true
			}
		}
	}
	var found []Finding
	if good > 0 {
		found = append(found, Good("%d of %d tables, queries and other needs are in order", good, len(t.wanted)))
	}
	reported := map[Finding]bool{}
	for _, f := range slices.Concat(t.reports...) {
		if !reported[f] { // several jobs may check one table
			reported[f] = true
			found = append(found, f)
		}
	}
	slices.SortStableFunc(faults, func(a, b Finding) int { return strings.Compare(string(a.Level), string(b.Level)) })
	for _, f := range faults[:min(len(faults), mostFaults)] {
		f.Text += " (" + abridged(slices.Sorted(maps.Keys(by[f]))) + ")"
		found = append(found, f)
	}
	if more := len(faults) - mostFaults; more > 0 {
		found = append(found, Finding{Level: faults[mostFaults].Level, Text: fmt.Sprintf("%d more faults", more), Remedy: "mend those above, and try again"})
	}
	if untried > 0 {
		found = append(found, Warning(fmt.Sprintf("%d of %d needs were not tried in time", untried, len(t.wanted)), "raise --timeout"))
	}
	return found
}

func (w Wanted) faults(err error) (found []Finding) {
	causes := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && strings.Contains(err.Error(), "\n") { // errors.Join's, a line each
		causes = joined.Unwrap()
	}
	for _, cause := range causes {
		f := Failure(cause, w.Remedy)
		if f.Text = w.What + ": " + f.Text; w.Later {
			f.Level, f.Remedy = Warn, "if it should be there by now, "+f.Remedy
		}
		found = append(found, f)
	}
	return found
}

func abridged(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
