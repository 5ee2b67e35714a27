package check

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxAddresses limits how many rows' addresses one rule remembers, and sends back in one statement.
const maxAddresses = 50_000

// parallelCount counts tallies part by part, on an engine that can split the table. If a part
// fails, a plain scan must count them again, since it can find the rule to blame.
type parallelCount struct {
	update  func(apply func())
	tallies []*tally
	parts   []warehouse.Part
	done    int // parts
	failed  bool
}

// planParallel divides the tallies between a parallel count and plain scans. Only a regex gains from
// counting in parts. The engine is also asked if a rule could use it to locate its rows.
func (s *scan) planParallel(ctx context.Context, locates bool) (p *parallelCount, rest []*tally, err error) {
	p = &parallelCount{update: s.update}
	split := warehouse.ShortcutsOf(s.Dialect).ParallelScan
	for _, t := range s.tallies {
		if split == nil || t.aggregate != "" || s.Mentions(t.condition, "select") { // a subquery would run again for every part
			rest = append(rest, t)
		} else {
			p.tallies = append(p.tallies, t)
		}
	}
	gains := len(p.tallies) <= maxTallies/2 && slices.ContainsFunc(p.tallies, isRegex)
	if split != nil && (gains || locates) {
		s.parallel, err = split(ctx, s.Session, s.Table, s.Filter)
	}
	if gains && len(s.parallel.Parts) > 0 {
		p.parts = s.parallel.Parts
	} else {
		rest = s.tallies
	}
	return p, rest, rules.OnlyFatal(ctx, err)
}

func (p *parallelCount) tasks() []task {
	return mapped(p.parts, func(part warehouse.Part) task {
		return func(ctx context.Context, s warehouse.Session) error { return p.countPart(ctx, s, part) }
	})
}

func (p *parallelCount) countPart(ctx context.Context, s warehouse.Session, part warehouse.Part) error {
	var counts []warehouse.Count
	p.update(func() {
		if !p.failed {
			counts = mapped(p.tallies, func(t *tally) warehouse.Count {
				return warehouse.Count{Condition: t.condition, Lines: t.lines, Locate: t.room() > 0}
			})
		}
	})
	if counts == nil {
		return nil
	}
	found, err := part(ctx, s, counts)
	if rules.IsFatal(ctx, err) {
		return err
	}
	p.update(func() {
		p.failed = p.failed || err != nil
		if !p.failed {
			p.add(found)
		}
	})
	return nil
}

// room is how many more addresses the tally can use.
func (t *tally) room() int { return int(min(t.wanted, maxAddresses)) - len(t.addresses) }

func (p *parallelCount) add(found []warehouse.Found) {
	p.done++
	for i, t := range p.tallies {
		// The addresses are cloned, or the few that are kept would hold the text of them all in memory.
		kept := found[i].Addresses[:min(len(found[i].Addresses), t.room())]
		t.addresses = append(t.addresses, mapped(kept, strings.Clone)...)
		t.rows += found[i].Rows
		t.done = p.done == len(p.parts)
	}
}
