package engines

import (
	"flag"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

var oracleSeeds = flag.Uint64("seeds", 6, "how many pairs of tables the oracle test makes for each pair of engines")

// prediction is a rule, and the verdict that the test works out for it in Go (the test oracle).
type prediction struct {
	rule   string
	broken bool
	bad    int // -1 for a rule that counts nothing
}

func counting(bad int, format string, args ...any) prediction {
	return prediction{fmt.Sprintf(format, args...), bad > 0, bad}
}

func judging(broken bool, format string, args ...any) prediction {
	return prediction{fmt.Sprintf(format, args...), broken, -1}
}

// TestVerdictsAgreeWithAnOracle stores random rows in columns of random types, and a near copy in
// the same source and in one of each engine. Every rule's verdict must be the one worked out in Go.
func TestVerdictsAgreeWithAnOracle(t *testing.T) {
	joined := func(e engine) bool { return oracleEngines[e.name].types != nil }
	onSome(t, joined, func(s scene) {
		s.Run("within", func(t *testing.T) { s.playOracle(t, s, 0) })
		for i, e := range engines {
			if joined(e) {
				s.Run("against "+e.name, func(t *testing.T) {
					url := e.start(t)
					far := scene{T: t, engine: e, url: url, source: openAs(t, "far", url)}
					s.playOracle(t, far, uint64(i+1))
				})
			}
		}
	})
}

func (s scene) playOracle(t *testing.T, far scene, stream uint64) {
	s.T, far.T, s.far = t, t, nil
	source := "db"
	if far.url != s.url {
		source, s.far = "far", far.source
	}
	for seed := range *oracleSeeds {
		r := rand.New(rand.NewPCG(seed, stream))
		rows := randomRows(r)
		own := s.createRandomTable(r, fmt.Sprintf("own_%d_%d", stream, seed), rows)
		other := far.createRandomTable(r, fmt.Sprintf("other_%d_%d", stream, seed), nearCopy(r, rows))
		var predictions []prediction
		var about []string
		for _, name := range slices.Sorted(maps.Keys(own.columns)) {
			c := own.columns[name]
			made := c.predictAlone(r)
			twin, ok := other.columns[name]
			if ok && (!c.kind.foreign || !twin.kind.foreign || c.kind.name == twin.kind.name) {
				made = append(made, c.predictAgainst(twin, source, other.name)...)
			}
			predictions = append(predictions, made...)
			about = append(about, slices.Repeat([]string{fmt.Sprintf("%s %v against %s %v", c.kind.name, c.values, twin.kind.name, twin.values)}, len(made))...)
		}
		rules := make([]string, len(predictions))
		for i, p := range predictions {
			rules[i] = p.rule
		}
		results, _ := s.check(own.name, rules...)
		for i, p := range predictions {
			if got := results[i]; !p.fits(got) {
				t.Errorf("seed %d: %s\non %s\n got %s with %d bad, value %s %s %s\nwant broken: %t, with %d bad",
					seed, p.rule, about[i], got.State, got.Bad, got.Value, got.Note, got.Error, p.broken, p.bad)
			}
		}
	}
}

func (p prediction) fits(got jobs.RuleResult) bool {
	want := jobs.RulePass
	if p.broken {
		want = jobs.RuleNotPass
	}
	return got.State == want && (p.bad < 0 || got.Bad == int64(p.bad))
}

func (c randomColumn) present() []*big.Int {
	return slices.DeleteFunc(slices.Clone(c.values), func(v *big.Int) bool { return v == nil })
}

// countIf counts the values that are not NULL and meet a condition.
func (c randomColumn) countIf(condition func(*big.Int) bool) (count int) {
	for _, v := range c.present() {
		if condition(v) {
			count++
		}
	}
	return count
}

// groups counts the rows of each value, and of NULL. Equal values are one pointer into the pool.
func (c randomColumn) groups() map[*big.Int]int {
	groups := map[*big.Int]int{}
	for _, v := range c.values {
		groups[v]++
	}
	return groups
}

func (c randomColumn) greatest() *big.Int { return slices.MaxFunc(c.present(), (*big.Int).Cmp) }

func (c randomColumn) sum() *big.Int {
	sum := new(big.Int)
	for _, v := range c.present() {
		sum.Add(sum, v)
	}
	return sum
}

func (c randomColumn) average() *big.Rat {
	return new(big.Rat).SetFrac(c.sum(), big.NewInt(int64(len(c.present()))))
}

func (c randomColumn) predictAlone(r *rand.Rand) []prediction {
	groups := c.groups()
	made := []prediction{
		counting(groups[nil], "{not_null: %s}", c.column),
		counting(c.countIf(func(v *big.Int) bool { return groups[v] > 1 }), "{unique: %s}", c.column),
	}
	if c.dated {
		age := slot.Sub(time.Unix(c.greatest().Int64(), 0))
		hours := pickOne(r, []int{2, 8, 30})
		made = append(made, judging(age > time.Duration(hours)*time.Hour, "{freshness: %s, max_age: %dh}", c.column, hours))
	}
	if c.kind.foreign {
		return made
	}
	a, b := pickOne(r, c.pool), pickOne(r, c.pool)
	made = append(made, counting(c.countIf(func(v *big.Int) bool { return v != a && v != b }), "{accepted: %s, values: [%q, %q]}", c.column, c.write(a), c.write(b)))
	if c.orders {
		made = append(made,
			counting(c.countIf(func(v *big.Int) bool { return v.Cmp(a) < 0 }), "{range: %s, min: %q}", c.column, c.write(a)),
			counting(c.countIf(func(v *big.Int) bool { return v.Cmp(b) > 0 }), "{range: %s, max: %q}", c.column, c.write(b)),
			judging(c.greatest().Cmp(b) > 0, "{metric: max(%s), max: %q}", c.column, c.write(b)))
	}
	if c.adds {
		off := r.Int64N(3) - 1
		total := c.write(new(big.Int).Add(c.sum(), big.NewInt(off)))
		made = append(made, judging(off != 0, "{metric: sum(%s), min: %q, max: %[2]q}", c.column, total))
	}
	return made
}

func (c randomColumn) predictAgainst(twin randomColumn, source, table string) []prediction {
	with := fmt.Sprintf("{source: %s, table: %s}", source, table)
	own, other := c.groups(), twin.groups()
	differing := 0
	for _, v := range append(slices.Clone(c.pool), nil) {
		if own[v] != other[v] {
			differing++
		}
	}
	made := []prediction{counting(differing, "{reconcile: count(*), by: %s, with: %s}", c.column, with)}
	// Within one source, references refuses keys whose types are of different kinds.
	if source != "db" || c.kind.name == twin.kind.name || !c.kind.foreign && !twin.kind.foreign {
		made = append(made, counting(c.countIf(func(v *big.Int) bool { return other[v] == 0 }), "{references: %s, to: %s}", c.column, with))
	}
	if c.orders && !c.kind.foreign && !twin.kind.foreign {
		made = append(made, judging(c.greatest() != twin.greatest(), "{reconcile: max(%s), with: %s}", c.column, with))
	}
	if !c.adds {
		return made
	}
	made = append(made, judging(c.sum().Cmp(twin.sum()) != 0, "{reconcile: sum(%s), with: %s}", c.column, with))
	// Averages over different numbers of rows can be closer than a float tells, and money has no avg.
	decidable := len(c.present()) == len(twin.present()) || !c.kind.inexact && !twin.kind.inexact
	if decidable && c.kind.name != "money" && twin.kind.name != "money" {
		made = append(made, judging(c.average().Cmp(twin.average()) != 0, "{reconcile: avg(%s), with: %s}", c.column, with))
	}
	return made
}
