package check

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Bad rows cluster when most of them share a value that is much rarer among all rows.
const (
	minClustered = 10   // fewer bad rows are a coincidence, whatever they share
	profiledRows = 1000 // this many bad rows are fetched even if the file takes fewer
	sampledRows  = 4000
	maxDistinct  = 100 // a column with more values in a sample is no category
	maxValueSize = 80
	minShare     = 0.6
	minLift      = 2.5
	// minEvidence is the log of the odds against chance: over 100,000 to 1, since every column is tried.
	minEvidence = 12
)

// profile counts the values of the columns that have few.
type profile struct {
	columns []warehouse.Column
	counts  []map[warehouse.Value]int // nil for a column that is ruled out
	rows    int
}

func newProfile(columns []warehouse.Column, eligible func(warehouse.Column) bool) *profile {
	p := &profile{columns: columns, counts: make([]map[warehouse.Value]int, len(columns))}
	for i, c := range columns {
		if eligible == nil || eligible(c) {
			p.counts[i] = map[warehouse.Value]int{}
		}
	}
	return p
}

func (p *profile) add(row []warehouse.Value) {
	p.rows++
	for i, counts := range p.counts {
		switch v := row[i]; {
		case counts == nil:
		case counts[v] > 0:
			counts[v]++
		case len(counts) == maxDistinct || len(v.Raw()) > maxValueSize:
			p.counts[i] = nil
		default:
			counts[warehouse.NewValue(v.Class, strings.Clone(v.Raw()))] = 1
		}
	}
}

// share is the part of the rows that have a lead's value, or false if its column is ruled out.
func (p *profile) share(l lead) (float64, bool) {
	i := slices.IndexFunc(p.columns, func(c warehouse.Column) bool { return c.Name == l.column })
	if i < 0 || p.counts[i] == nil || p.rows == 0 {
		return 0, false
	}
	return float64(p.counts[i][l.value]) / float64(p.rows), true
}

// lead is a value that most of a rule's bad rows have.
type lead struct {
	column     string
	value      warehouse.Value
	shown      string
	bad, among float64 // its share of the bad rows, and of all
}

// evidence is the log of the odds against so many of n rows having the value by chance.
func (l lead) evidence(n int) float64 {
	among := max(l.among, 1.0/sampledRows)
	if l.bad < minShare || l.bad < minLift*among {
		return 0
	}
	divergence := l.bad * math.Log(l.bad/among)
	if l.bad < 1 {
		divergence += (1 - l.bad) * math.Log((1-l.bad)/(1-among))
	}
	return float64(n) * divergence
}

// mayCluster leaves out the rule's own columns, which would only restate it.
func (e *evaluation) mayCluster(c warehouse.Column) bool {
	masked := e.group.details.Classify(e.detailColumn(c, e.columnOrigin(c.Name))).Masked()
	masked = masked || c.Class.IsText() && mask.HoldsFieldValue(c.Name) // only its row says whether a value may be shown
	return !slices.Contains(e.marked, c.Name) && !masked && c.Class != warehouse.Binary && c.Class != warehouse.Float
}

func (e *evaluation) leads() []lead {
	var leads []lead
	for i, counts := range e.sample.counts {
		c := e.sample.columns[i]
		for value, n := range counts {
			share := float64(n) / float64(e.sample.rows)
			if share < minShare {
				continue
			}
			masker := e.group.details.Masker(e.run.exit(), e.detailColumn(c, e.columnOrigin(c.Name)))
			if shown, masked := masker.Text(value.Native()); !masked {
				leads = append(leads, lead{column: c.Name, value: value, shown: shown, bad: share})
			}
		}
	}
	return leads
}

// clusterTasks has one task for the rules of each `where`, since they share their rows.
func (t *table) clusterTasks() []task {
	byWhere := map[string][]*evaluation{}
	for _, e := range t.evaluations {
		// Where most rows are bad, nothing that they share can be rare.
		if e.sample != nil && float64(e.result.Bad)*minLift <= float64(e.result.Checked) && len(e.leads()) > 0 {
			byWhere[e.where] = append(byWhere[e.where], e)
		}
	}
	return mapped(slices.Collect(maps.Values(byWhere)), func(rules []*evaluation) task {
		return func(ctx context.Context, s warehouse.Session) error {
			if err := findClusters(ctx, s, rules); fatal(ctx, err) {
				return err
			}
			return nil // a hint that cannot be had is left out
		}
	})
}

func findClusters(ctx context.Context, s warehouse.Session, rules []*evaluation) error {
	first := rules[0]
	var names []string
	for _, e := range rules {
		names = append(names, mapped(e.leads(), func(l lead) string { return l.column })...)
	}
	slices.Sort(names)
	columns := list(mapped(slices.Compact(names), first.dialect.Quote))
	all, err := first.profileOf(ctx, s, "SELECT "+columns+" "+first.from(first.chance(first.result.Checked)))
	if err != nil {
		return err
	}
	for _, e := range rules {
		if err := e.findCluster(ctx, s, all); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluation) findCluster(ctx context.Context, s warehouse.Session, all *profile) error {
	var best lead
	n := e.sample.rows
	for _, l := range e.leads() {
		var ok bool
		if l.among, ok = all.share(l); ok && l.evidence(n) > best.evidence(n) {
			best = l
		}
	}
	if best.evidence(n) >= minEvidence && int64(n) < e.result.Bad {
		// Those were only the first bad rows, and a table's first rows have much in common.
		if !e.fromTable() {
			return nil
		}
		column := e.dialect.Quote(best.column)
		fair, err := e.profileOf(ctx, s, "SELECT "+column+" FROM ("+e.badRowsSQL(e.selected(e))+") sluice_bad WHERE "+and("1 = 1", e.chance(e.result.Bad)))
		if err != nil {
			return err
		}
		best.bad, _ = fair.share(best)
	}
	if best.evidence(n) >= minEvidence {
		e.result.Cluster = best.words()
	}
	return nil
}

// chance is the condition that picks a sample out of so many rows. It is empty if they are few.
func (t *table) chance(rows int64) string {
	if rows <= sampledRows {
		return ""
	}
	return fmt.Sprintf("%s < %.15f", t.dialect.Random(), sampledRows/float64(rows))
}

func (t *table) profileOf(ctx context.Context, s warehouse.Session, query string) (p *profile, err error) {
	err = s.Query(ctx, query, func(rows warehouse.Rows) error {
		for p = newProfile(rows.Columns(), nil); p.rows < 2*sampledRows && rows.Next(); {
			p.add(rows.Values())
		}
		return nil
	})
	return p, err
}

func (l lead) words() locale.Text {
	value := l.shown
	if l.value.IsNull() {
		value = "NULL"
	} else if strings.TrimSpace(value) == "" {
		value = fmt.Sprintf("%q", value)
	}
	return locale.New("check:cluster", "bad_share", percent(l.bad), "column", l.column, "value", abridged(value), "share", percent(l.among))
}

// percent rounds a share, but never to none or all.
func percent(share float64) string {
	switch {
	case share < 0.01:
		return "<1%"
	case share < 1:
		share = min(share, 0.99)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
