package check

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxPlaces bounds the places that one rule remembers, and sends back in one statement.
const maxPlaces = 50_000

// sweep counts tallies part by part, where the dialect can. If a part fails, they are
// left to plain scans, which know how to find the rule to blame.
type sweep struct {
	*table
	swept  []*tally
	parts  []warehouse.Part
	left   int
	failed bool
}

// planSweep returns a sweep that is empty unless there is a regex to gain by it.
func (t *table) planSweep(ctx context.Context) (*sweep, error) {
	s := &sweep{table: t}
	sweeper, ok := t.dialect.(warehouse.Sweeper)
	if !ok {
		return s, nil
	}
	// A subquery would be run again for every part.
	swept := slices.DeleteFunc(slices.Clone(t.tallies), func(each *tally) bool {
		return each.aggregate != "" || t.mentions(each.condition, "select")
	})
	gains := len(swept) <= maxTallies/2 && slices.ContainsFunc(swept, func(each *tally) bool { return each.lines != nil })
	locates := t.wanted() > 0 && slices.ContainsFunc(t.evaluations, func(e *evaluation) bool { return e.query != nil })
	if !gains && !locates {
		return s, nil
	}
	parts, err := sweeper.Sweep(ctx, t.session, t.Table, t.filter)
	if fatal(ctx, err) {
		return nil, err
	}
	if len(parts) == 0 {
		return s, nil
	}
	if t.sweeper = sweeper; gains {
		s.swept, s.parts, s.left = swept, parts, len(parts)
	}
	return s, nil
}

func (s *sweep) has(t *tally) bool { return slices.Contains(s.swept, t) }

func (s *sweep) tasks() []task {
	return mapped(s.parts, func(part warehouse.Part) task {
		return func(ctx context.Context, session warehouse.Session) error { return s.countPart(ctx, session, part) }
	})
}

// leftOver returns the tallies that the sweep could not count.
func (s *sweep) leftOver() []*tally {
	if s.failed {
		return s.swept
	}
	return nil
}

func (s *sweep) countPart(ctx context.Context, session warehouse.Session, part warehouse.Part) error {
	counts := s.counts()
	if counts == nil {
		return nil
	}
	found, err := part(ctx, session, counts)
	if fatal(ctx, err) {
		return err
	}
	s.update(func() {
		if s.failed = s.failed || err != nil; !s.failed {
			s.add(found)
		}
	})
	return nil
}

// counts says what to ask of the next part, or nil if the sweep has failed.
func (s *sweep) counts() []warehouse.Count {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed {
		return nil
	}
	counts := make([]warehouse.Count, len(s.swept))
	for i, each := range s.swept {
		counts[i] = warehouse.Count{Condition: each.condition, Lines: each.lines, Locate: each.room() > 0}
	}
	return counts
}

// room is how many more places the tally has a use for.
func (t *tally) room() int { return int(min(t.locate, maxPlaces)) - len(t.places) }

func (s *sweep) add(found []warehouse.Found) {
	s.left--
	for i, each := range s.swept {
		// Cloned, or the few that are kept would pin the text of them all.
		each.places = append(each.places, mapped(found[i].Places[:min(len(found[i].Places), each.room())], strings.Clone)...)
		each.rows, each.done = each.rows+found[i].Rows, s.left == 0
	}
}

// locate counts the rows of the rule's query and notes where they lie, which saves
// running it again for them. It reports false if that is impossible, or of no use.
func (e *evaluation) locate(ctx context.Context, s warehouse.Session) (bool, error) {
	if e.sweeper == nil || e.wanted() == 0 {
		return false, nil
	}
	found, err := e.sweeper.Locate(ctx, s, e.query, min(e.wanted(), maxPlaces))
	e.result.Bad, e.places = found.Rows, found.Places
	return true, err
}
