package check

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxTallies keeps a statement under every engine's limit on result columns.
const maxTallies = 900

// scan computes the numbers that a table's rules ask for, in as few passes as possible.
// It knows nothing about rules.
type scan struct {
	*rules.View
	update   func(apply func()) // every change to a tally goes through it, one at a time
	tallies  []*tally
	byKey    map[tallyKey]*tally
	parallel warehouse.ParallelScan // zero unless the engine can split the table
}

// tallyKey is what a tally asks: how many rows meet a condition, or the value of an aggregate
// over the rows that meet another. The zero value counts all rows.
type tallyKey struct{ condition, aggregate, over string }

// tally is one number of a scan. Rules that ask the same thing share one.
type tally struct {
	tallyKey
	lines  *warehouse.Lines
	wanted int64 // how many of its rows will be fetched

	done      bool
	err       error
	rows      int64
	value     warehouse.Value
	addresses []string // of some of its rows, if a parallel scan counted it
}

// tally adds a number to the scan, unless it is there already.
func (s *scan) tally(key tallyKey) *tally {
	if s.byKey[key] == nil {
		s.byKey[key] = &tally{tallyKey: key}
		s.tallies = append(s.tallies, s.byKey[key])
	}
	return s.byKey[key]
}

func isRegex(t *tally) bool { return t.lines != nil }

// batches groups tallies into as few statements as possible.
func (s *scan) batches(tallies []*tally) (batches [][]*tally) {
	type batchKey struct {
		over     string
		distinct bool
	}
	// An aggregate with DISTINCT stops the server from running a statement in parallel, so it is
	// kept apart from regexes, which are slow.
	hasRegex := slices.ContainsFunc(tallies, isRegex)
	open := map[batchKey]int{}
	for _, t := range tallies {
		key := batchKey{t.over, hasRegex && s.Mentions(t.aggregate, "distinct")}
		if i, ok := open[key]; !ok || len(batches[i]) == maxTallies {
			open[key] = len(batches)
			batches = append(batches, nil)
		}
		batches[open[key]] = append(batches[open[key]], t)
	}
	return batches
}

func (s *scan) statement(batch []*tally) string {
	terms := mapped(batch, func(t *tally) string {
		if t.aggregate != "" {
			return warehouse.Measured(s.Dialect, t.aggregate)
		}
		return s.CountOf(t.condition)
	})
	// A count makes it a query of aggregates, so that the engine refuses a metric that is not one.
	if !slices.ContainsFunc(batch, func(t *tally) bool { return t.aggregate == "" }) {
		terms = append(terms, s.CountOf(""))
	}
	return "SELECT\n  " + strings.Join(terms, ",\n  ") + "\n" + s.From(batch[0].over)
}

// tasks returns a task for each statement. If a statement fails, its task finds the tallies to blame.
func (s *scan) tasks(tallies []*tally) []task {
	return mapped(s.batches(tallies), func(batch []*tally) task {
		return func(ctx context.Context, session warehouse.Session) error {
			err := s.try(ctx, session, batch)
			if err != nil && !rules.IsFatal(ctx, err) && len(batch) > 2 {
				// If the table or its filter is at fault, there is no need to try the tallies one by one.
				if bare := s.try(ctx, session, []*tally{{tallyKey: tallyKey{over: batch[0].over}}}); bare != nil {
					return s.fail(ctx, batch, bare)
				}
			}
			return s.bisect(ctx, session, batch, err)
		}
	})
}

// bisect halves a batch whose statement returned an error, until it finds the tallies that fail.
func (s *scan) bisect(ctx context.Context, session warehouse.Session, batch []*tally, err error) error {
	switch {
	case err == nil:
		return nil
	case len(batch) == 1 || rules.IsFatal(ctx, err):
		return s.fail(ctx, batch, err)
	}
	for half := range slices.Chunk(batch, (len(batch)+1)/2) {
		if err := s.bisect(ctx, session, half, s.try(ctx, session, half)); err != nil {
			return err
		}
	}
	return nil
}

// fail gives an error to each tally, or returns it if it ends the session.
func (s *scan) fail(ctx context.Context, batch []*tally, err error) error {
	if rules.IsFatal(ctx, err) {
		return err
	}
	s.update(func() {
		for _, t := range batch {
			t.err = err
		}
	})
	return nil
}

func (s *scan) try(ctx context.Context, session warehouse.Session, batch []*tally) error {
	row, err := warehouse.One(ctx, session, s.statement(batch))
	if errors.Is(err, warehouse.ErrManyRows) || err == nil && len(row) < len(batch) {
		return errors.New("the SQL does not give one value for the table; use an aggregate such as count(*) or sum(amount)")
	}
	if err != nil {
		return err
	}
	s.update(func() {
		for i, t := range batch {
			t.value, t.done = row[i], true
			if t.aggregate == "" {
				t.rows, t.addresses = row[i].Int(), nil
			}
		}
	})
	return nil
}
