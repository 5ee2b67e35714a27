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

// JobRequirement is a requirement with the name of the job that has it.
type JobRequirement struct {
	Requirement
	By string
}

// Gather returns the requirements of each job's latest slot, by source.
func Gather(all []*jobs.Job, now time.Time) map[string][]JobRequirement {
	bySource := map[string][]JobRequirement{}
	for _, job := range all {
		requirer, ok := job.Kind.(Requirer)
		if !ok {
			continue
		}
		a := jobs.Attempt{Job: job.Name, Number: 1, Slot: now, Started: now, Now: now}
		if job.Schedule != nil {
			if latest := job.Schedule.Latest(now); !latest.IsZero() {
				a.Slot = latest
			}
		}
		for _, requirement := range requirer.Requirements(a) {
			bySource[requirement.Source] = append(bySource[requirement.Source], JobRequirement{requirement, job.Name})
		}
	}
	return bySource
}

// Source tests a source and then what jobs require of it. If source is nil, it tests what they
// require of this machine.
func Source(ctx context.Context, source jobs.Source, required []JobRequirement) []Finding {
	var found []Finding
	if database, ok := source.(warehouse.Source); ok {
		found = diagnoseDatabase(ctx, database, required)
	} else if pinger, ok := source.(Pinger); ok {
		found = Outcome(pinger.Ping(ctx), "reachable", "check the source's url and its login")
	}
	if len(found) > 0 && found[0].Level == Fail {
		return found
	}
	t := &trial{required: slices.DeleteFunc(slices.Clone(required), func(w JobRequirement) bool { return w.Try == nil })}
	t.run(ctx, source)
	return append(found, t.findings()...)
}

// trial tests the requirements of one source, with several workers.
type trial struct {
	required []JobRequirement
	errs     []error
	reports  [][]Finding
	next     atomic.Int64
	cache    cache
}

var errNotTried = errors.New("not tried")

func (t *trial) run(ctx context.Context, source jobs.Source) {
	t.errs = slices.Repeat([]error{errNotTried}, len(t.required))
	t.reports = make([][]Finding, len(t.required))
	database, isDatabase := source.(warehouse.Source)
	workers := 4
	if isDatabase {
		workers = database.MaxQueries()
	}
	var all sync.WaitGroup
	for range min(workers, len(t.required)) {
		all.Go(func() {
			at := t.take()
			if !isDatabase {
				_ = t.work(ctx, nil, &at) // only a session can be dropped
				return
			}
			// Sessions are kept short, because one may hold a lock on every table that it has
			// named.
			for err := error(nil); err == nil && at < len(t.required); {
				err = database.Read(ctx, func(s warehouse.Session) error { return t.work(ctx, s, &at) })
			}
		})
	}
	all.Wait()
}

func (t *trial) take() int { return int(t.next.Add(1)) - 1 }

// work tests requirements starting at *at, and leaves *at on the first one that it did not test.
func (t *trial) work(ctx context.Context, s warehouse.Session, at *int) error {
	const perSession = 100
	prober := &Prober{s, &t.cache}
	for done := 0; *at < len(t.required) && (s == nil || done < perSession); done, *at = done+1, t.take() {
		err := t.required[*at].Try(ctx, prober)
		if report := t.required[*at].Report; err == nil && report != nil {
			t.reports[*at], err = report(ctx, prober)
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

// findings reports each fault once, with the jobs that it would break.
func (t *trial) findings() []Finding {
	const mostFaults = 200
	var faults []Finding
	by := map[Finding]map[string]bool{}
	var good, untried int
	for i, w := range t.required {
		switch err := t.errs[i]; {
		case err == nil:
			good++
		case errors.Is(err, errNotTried):
			untried++
		default:
			for _, f := range w.faults(err) {
				if by[f] == nil {
					faults = append(faults, f)
					by[f] = map[string]bool{}
				}
				by[f][w.By] = true
			}
		}
	}
	var found []Finding
	if good > 0 {
		found = append(found, Good("%d of %d tables, queries and other requirements are in order", good, len(t.required)))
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
		found = append(found, Finding{Level: faults[mostFaults].Level, Text: fmt.Sprintf("%d more faults", more), Remedy: "fix those above, and try again"})
	}
	if untried > 0 {
		found = append(found, Warning(fmt.Sprintf("%d of %d requirements were not tested in time", untried, len(t.required)), "raise --timeout"))
	}
	return found
}

func (w JobRequirement) faults(err error) (found []Finding) {
	causes := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && strings.Contains(err.Error(), "\n") { // errors.Join's, a line each
		causes = joined.Unwrap()
	}
	for _, cause := range causes {
		f := Failure(cause, w.Remedy)
		f.Text = w.What + ": " + f.Text
		if w.Later {
			f.Level = Warn
			f.Remedy = "if it should be there by now, " + f.Remedy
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
