package check

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxTallies keeps a statement under every engine's limit on result columns.
const maxTallies = 900

// tallyKey is what a tally asks: how many rows meet a condition, or the value of an
// aggregate over the rows that meet another. The zero value counts all rows.
type tallyKey struct{ condition, aggregate, over string }

// tally is one number of a scan. Rules that ask the same share one.
type tally struct {
	tallyKey
	lines  *warehouse.Lines
	locate int64 // how many of its rows will be fetched

	done   bool
	err    error
	rows   int64
	value  warehouse.Value
	places []string // where some of its rows lie, if a sweep counted it
}

func (t *table) tally(key tallyKey) *tally {
	if t.byKey[key] == nil {
		t.byKey[key] = &tally{tallyKey: key}
		t.tallies = append(t.tallies, t.byKey[key])
	}
	return t.byKey[key]
}

// mentions reports whether some SQL has a keyword, or a name or text that is just that word.
func (v view) mentions(sql, keyword string) bool {
	return strings.Contains(strings.ToLower(sql), keyword) &&
		slices.ContainsFunc(v.dialect.Syntax().Words(sql), func(word string) bool { return strings.EqualFold(word, keyword) })
}

// scans groups tallies into as few statements as can be.
func (t *table) scans(tallies []*tally) [][]*tally {
	type scanKey struct {
		over     string
		distinct bool
	}
	// An aggregate with DISTINCT takes a whole statement off parallel workers, regexes too.
	costly := slices.ContainsFunc(tallies, func(each *tally) bool { return each.lines != nil })
	var scans [][]*tally
	open := map[scanKey]int{}
	for _, each := range tallies {
		key := scanKey{each.over, costly && t.mentions(each.aggregate, "distinct")}
		if i, ok := open[key]; !ok || len(scans[i]) == maxTallies {
			open[key], scans = len(scans), append(scans, nil)
		}
		scans[open[key]] = append(scans[open[key]], each)
	}
	return scans
}

func (t *table) scanTasks(tallies []*tally) []task {
	return mapped(t.scans(tallies), func(scan []*tally) task {
		return func(ctx context.Context, s warehouse.Session) error { return t.scan(ctx, s, scan) }
	})
}

func (t *table) scanSQL(tallies []*tally) string {
	terms := mapped(tallies, func(each *tally) string {
		if each.aggregate != "" {
			return warehouse.Measured(t.dialect, each.aggregate)
		}
		return t.countOf(each.condition)
	})
	// A count makes it a query of aggregates, so that a metric that is none is refused.
	if !slices.ContainsFunc(tallies, func(each *tally) bool { return each.aggregate == "" }) {
		terms = append(terms, t.countOf(""))
	}
	return "SELECT\n  " + strings.Join(terms, ",\n  ") + "\n" + t.from(tallies[0].over)
}

// scan fills in tallies with one statement. If that fails, it finds the ones to blame.
func (t *table) scan(ctx context.Context, s warehouse.Session, tallies []*tally) error {
	err := t.tryScan(ctx, s, tallies)
	if err == nil || fatal(ctx, err) {
		return err
	}
	if len(tallies) > 2 {
		// If the table or its filter is at fault, all fail alike.
		bare := t.tryScan(ctx, s, []*tally{{tallyKey: tallyKey{over: tallies[0].over}}})
		if fatal(ctx, bare) {
			return bare
		}
		if bare != nil {
			t.fail(tallies, bare)
			return nil
		}
	}
	return t.bisect(ctx, s, tallies, err)
}

func (t *table) bisect(ctx context.Context, s warehouse.Session, tallies []*tally, err error) error {
	if err == nil || fatal(ctx, err) {
		return err
	}
	if len(tallies) == 1 {
		t.fail(tallies, err)
		return nil
	}
	for half := range slices.Chunk(tallies, (len(tallies)+1)/2) {
		if err := t.bisect(ctx, s, half, t.tryScan(ctx, s, half)); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) fail(tallies []*tally, err error) {
	t.update(func() {
		for _, each := range tallies {
			each.err = err
		}
	})
}

func (t *table) tryScan(ctx context.Context, s warehouse.Session, tallies []*tally) error {
	row, err := warehouse.One(ctx, s, t.scanSQL(tallies))
	if errors.Is(err, warehouse.ErrManyRows) || err == nil && len(row) < len(tallies) {
		return errors.New("the SQL does not give one value for the table; use an aggregate such as count(*) or sum(amount)")
	}
	if err != nil {
		return err
	}
	t.update(func() {
		for i, each := range tallies {
			if each.value, each.done = row[i], true; each.aggregate == "" {
				each.rows, each.places = row[i].Int(), nil
			}
		}
	})
	return nil
}
