package check

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Bad rows cluster when most of them share a value that is much rarer among all rows.
const (
	minClustered = 10   // fewer bad rows are a coincidence, whatever they share
	profiledRows = 1000 // this many bad rows are fetched even if the file takes fewer
	sampledRows  = 4000
	maxDistinct  = 100 // a column with more values in a sample is not a category
	maxValueSize = 80
	minShare     = 0.6
	minLift      = 2.5
	// minEvidence is the log of the odds against chance: over 100,000 to 1, since every column is tried.
	minEvidence = 12
)

// profile counts the values of each column that has few different ones.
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

// share returns the fraction of the rows that have a cluster's value. It reports false if the
// column is ruled out.
func (p *profile) share(of cluster) (float64, bool) {
	i := slices.IndexFunc(p.columns, func(c warehouse.Column) bool { return c.Name == of.column })
	if i < 0 || p.counts[i] == nil || p.rows == 0 {
		return 0, false
	}
	return float64(p.counts[i][of.value]) / float64(p.rows), true
}

// cluster is a value that most of a rule's bad rows have.
type cluster struct {
	column     string
	value      warehouse.Value
	shown      string
	bad, among float64 // its share of the bad rows, and of all
}

// evidence is the log of the odds against a coincidence, given that n bad rows were sampled.
func (c cluster) evidence(n int) float64 {
	among := max(c.among, 1.0/sampledRows)
	if c.bad < minShare || c.bad < minLift*among {
		return 0
	}
	divergence := c.bad * math.Log(c.bad/among)
	if c.bad < 1 {
		divergence += (1 - c.bad) * math.Log((1-c.bad)/(1-among))
	}
	return float64(n) * divergence
}

// mayCluster reports whether the rule has enough bad rows for a cluster, and they are rows of its table.
func (e *evaluation) mayCluster() bool {
	return e.result.Bad >= minClustered && !e.plan.Report && !e.rule.Tableless
}

// mayClusterBy leaves out masked columns, and the rule's own, which would only restate the rule.
func (e *evaluation) mayClusterBy(c warehouse.Column) bool {
	column := e.fileColumn(c, e.columnOrigin(c.Name))
	masked := e.details.Classify(column).Masked()
	masked = masked || c.Class.IsText() && mask.HoldsFieldValue(c.Name) // only its row says whether such a value may be shown
	return !column.Offending && !masked && c.Class != warehouse.Binary && c.Class != warehouse.Float
}

// candidates returns the values that most of the sampled bad rows have, and that may be shown.
func (e *evaluation) candidates() (found []cluster) {
	sample := e.rows.sample
	for i, c := range sample.columns {
		for value, n := range sample.counts[i] {
			share := float64(n) / float64(sample.rows)
			if share < minShare {
				continue
			}
			masker := e.details.Masker(e.exit, e.fileColumn(c, e.columnOrigin(c.Name)))
			if shown, masked := masker.Text(value.Native()); !masked {
				found = append(found, cluster{column: c.Name, value: value, shown: shown, bad: share})
			}
		}
	}
	return found
}

// clusterTasks returns one task for the rules of each `where`, since those share a sample of all rows.
func clusterTasks(evaluations []*evaluation) (tasks []task) {
	byWhere := map[string][]*evaluation{}
	for _, e := range evaluations {
		// If most rows are bad, nothing that they share can be rare.
		if e.rows.sample != nil && float64(e.result.Bad)*minLift <= float64(e.result.Checked) && len(e.candidates()) > 0 {
			byWhere[e.plan.Where] = append(byWhere[e.plan.Where], e)
		}
	}
	for _, batch := range byWhere {
		tasks = append(tasks, func(ctx context.Context, s warehouse.Session) error {
			return rules.OnlyFatal(ctx, findClusters(ctx, s, batch)) // a cluster is only a hint, so it may be missing
		})
	}
	return tasks
}

func findClusters(ctx context.Context, s warehouse.Session, batch []*evaluation) error {
	first := batch[0]
	var columns []string
	for _, e := range batch {
		for _, c := range e.candidates() {
			columns = append(columns, s.Dialect().Quote(c.column))
		}
	}
	slices.Sort(columns)
	all, err := profileOf(ctx, s, "SELECT "+list(slices.Compact(columns))+" "+first.scan.From(first.plan.Where, sampling(s, first.result.Checked)))
	for _, e := range batch {
		if err == nil {
			err = e.findCluster(ctx, s, all)
		}
	}
	return err
}

func (e *evaluation) findCluster(ctx context.Context, s warehouse.Session, all *profile) error {
	var best cluster
	n := e.rows.sample.rows
	for _, c := range e.candidates() {
		var ok bool
		if c.among, ok = all.share(c); ok && c.evidence(n) > best.evidence(n) {
			best = c
		}
	}
	if best.evidence(n) >= minEvidence && int64(n) < e.result.Bad {
		// The sample has only the first bad rows, and a table's first rows have much in common.
		// A random sample must confirm the cluster.
		if e.plan.Bad == "" && e.plan.Query == nil { // the bad rows cannot be selected from the table
			return nil
		}
		column := s.Dialect().Quote(best.column)
		random, err := profileOf(ctx, s, "SELECT "+column+" FROM ("+e.badRowsSQL()+") sluice_bad WHERE "+rules.And("1 = 1", sampling(s, e.result.Bad)))
		if err != nil {
			return err
		}
		best.bad, _ = random.share(best)
	}
	if best.evidence(n) >= minEvidence {
		e.result.Cluster = best.describe()
	}
	return nil
}

// sampling is the condition that picks a random sample out of so many rows. It is empty if they are few.
func sampling(s warehouse.Session, rows int64) string {
	if rows <= sampledRows {
		return ""
	}
	return fmt.Sprintf("%s < %.15f", s.Dialect().Random(), sampledRows/float64(rows))
}

func profileOf(ctx context.Context, s warehouse.Session, query string) (p *profile, err error) {
	err = s.Query(ctx, query, func(rows warehouse.Rows) error {
		for p = newProfile(rows.Columns(), nil); p.rows < 2*sampledRows && rows.Next(); {
			p.add(rows.Values())
		}
		return nil
	})
	return p, err
}

func (c cluster) describe() locale.Text {
	value := c.shown
	if c.value.IsNull() {
		value = "NULL"
	} else if strings.TrimSpace(value) == "" {
		value = strconv.Quote(value)
	}
	return locale.New("check:cluster", "bad_share", percent(c.bad), "column", c.column, "value", rules.Abridged(value), "share", percent(c.among))
}

// percent rounds a share, but never to 0% or 100%.
func percent(share float64) string {
	switch {
	case share < 0.01:
		return "<1%"
	case share < 1:
		share = min(share, 0.99)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
