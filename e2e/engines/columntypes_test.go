package engines

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

// family says which rules a column type must support. The others must end FAILED.
type family int

const (
	numbers family = iota
	times
	texts
	truths
	others // rules can only tell its values apart
)

// columnType is a type with three of its values in ascending order.
type columnType struct {
	name     string
	family   family
	values   [3]string // as a config writes them and a file shows them
	sql      [3]string // where casting those texts to the type does not give them
	postgres string    // a type of PostgreSQL that has these values, if there is one
	// near is just above the second value. A cast to the type would make it that value.
	near string
	// beyond lies outside what the type can hold, where a cast would wrap around.
	beyond [2]string
	noNull bool
	// The engine refuses to group by some types, or to look them up.
	noUnique, noReferences bool
}

// typeTables is how an engine makes a table of values.
type typeTables struct {
	value  func(c columnType, text string) string
	null   func(c columnType) string
	create func(table, query string) string
}

// fill makes the table name(id, v) of some of a type's values, where -1 is NULL.
func (tt typeTables) fill(s scene, name string, c columnType, picks ...int) {
	s.Helper()
	var rows []string
	for id, pick := range picks {
		var value string
		switch {
		case pick < 0 && c.noNull:
			continue
		case pick < 0:
			value = tt.null(c)
		case c.sql[pick] != "":
			value = c.sql[pick]
		default:
			value = tt.value(c, c.values[pick])
		}
		rows = append(rows, fmt.Sprintf("select %d as id, %s as v", id, value))
	}
	s.do(tt.create(name, strings.Join(rows, " union all ")))
}

// checkType expects every kind of rule to give the right verdict on a column of the type, or to end
// FAILED.
func (tt typeTables) checkType(s scene, c columnType) {
	tt.fill(s, "t", c, 0, 1, 2, 1, -1)
	tt.fill(s, "p", c, 1, -1)
	s.checkRowRules(c)
	s.checkAggregates(c)
	s.checkFile(c)
	if c.postgres != "" {
		s.checkAgainstPostgres(c)
	}
}

func (s scene) checkRowRules(c columnType) {
	s.Helper()
	var wanted []expectation
	var refused []string
	add := func(supported bool, e expectation) {
		if supported {
			wanted = append(wanted, e)
		} else {
			refused = append(refused, e.rule)
		}
	}
	first, second, third := c.values[0], c.values[1], c.values[2]
	ordered := c.family == numbers || c.family == times
	if c.noNull {
		add(true, bad(`{not_null: v}`))
	} else {
		add(true, bad(`{not_null: v}`, 4))
	}
	if c.family == truths { // which has no third value
		add(true, bad(`{unique: v}`, 1, 2, 3))
		add(true, bad(`{references: v, to: {table: p}}`, 0))
		add(true, bad(`{accepted: v, values: [true]}`, 0))
	} else {
		add(!c.noUnique, bad(`{unique: v}`, 1, 3))
		add(!c.noReferences, bad(`{references: v, to: {table: p}}`, 0, 2))
		add(c.family < others, bad(fmt.Sprintf(`{accepted: v, values: [%q]}`, second), 0, 2))
		add(c.family < others, bad(fmt.Sprintf(`{accepted: v, values: [%q, %q]}`, first, third), 1, 3))
	}
	add(c.family == texts, bad(fmt.Sprintf(`{length: v, min: %d, max: %[1]d, where: id = 1}`, len([]rune(second)))))
	add(c.family == texts, bad(fmt.Sprintf(`{pattern: v, regex: %q}`, `^\Q`+second+`\E$`), 0, 2))
	if ordered {
		add(true, bad(fmt.Sprintf(`{range: v, min: %q, max: %[1]q}`, second), 0, 2))
		add(true, bad(fmt.Sprintf(`{range: v, min: %q, max: %q}`, first, third)))
	} else {
		add(false, bad(`{range: v, min: 0}`))
	}
	if c.near != "" {
		add(true, bad(fmt.Sprintf(`{accepted: v, values: [%q]}`, c.near), 0, 1, 2, 3))
	}
	if c.near != "" && ordered {
		add(true, bad(fmt.Sprintf(`{range: v, min: %q}`, c.near), 0, 1, 3))
		add(true, bad(fmt.Sprintf(`{range: v, max: %q}`, c.near), 2))
	}
	if below, above := c.beyond[0], c.beyond[1]; below != "" {
		add(true, bad(fmt.Sprintf(`{range: v, min: %q, max: %q}`, below, above)))
		add(true, bad(fmt.Sprintf(`{range: v, max: %q}`, below), 0, 1, 2, 3))
		add(true, bad(fmt.Sprintf(`{range: v, min: %q}`, above), 0, 1, 2, 3))
		add(true, bad(fmt.Sprintf(`{accepted: v, values: [%q, %q]}`, below, above), 0, 1, 2, 3))
	}
	s.expect(wanted...)
	s.expectState("t", jobs.RuleFailed, refused...)
}

func (s scene) checkAggregates(c columnType) {
	s.Helper()
	if c.family != numbers && c.family != times {
		return
	}
	s.expectState("t", jobs.RulePass,
		fmt.Sprintf(`{metric: max(v), min: %q, max: %[1]q}`, c.values[2]),
		fmt.Sprintf(`{scalar: select min(v) from t, min: %q, max: %[1]q}`, c.values[0]))
	s.expectState("t", jobs.RuleNotPass,
		fmt.Sprintf(`{metric: max(v), max: %q}`, c.values[1]),
		fmt.Sprintf(`{metric: max(v), max: %q, where: id < 0}`, c.values[2]))
	if c.family == times {
		// The second value is in the evening before the slot, or on that day.
		s.expectState("t", jobs.RulePass, `{freshness: v, max_age: 26h, where: id < 2}`)
		s.expectState("t", jobs.RuleNotPass, `{freshness: v, max_age: 2h, where: id < 2}`, `{freshness: v, max_age: 30000d, where: id < 0}`)
	}
}

func (s scene) checkFile(c columnType) {
	s.Helper()
	results, dir := s.check("t", `{expect: id <> 1}`)
	file, err := os.ReadFile(filepath.Join(dir, results[0].File))
	if err != nil || !strings.Contains(strings.ReplaceAll(string(file), `""`, `"`), c.values[1]) {
		s.Errorf("the file is %q (%v, %s); want %s in it", file, err, results[0].Note, c.values[1])
	}
}

func (s scene) checkAgainstPostgres(c columnType) {
	s.Helper()
	db := servers.Postgres(s)
	db.Do(s, fmt.Sprintf(`set timezone = 'Asia/Shanghai'; create table t (id int, v %s);
		insert into t values (0, $$%s$$), (1, $$%s$$), (2, $$%s$$), (3, $$%[3]s$$);
		create table p as select * from t where id = 1;
		create table changed as select id, case when id = 0 then (select v from p) else v end as v from t`,
		c.postgres, c.values[0], c.values[1], c.values[2]))
	postgres := scene{T: s.T, source: open(s, db.URL), far: openAs(s, "far", s.url)}
	s.far = openAs(s, "far", db.URL)
	orphans := []int{0, 2}
	if c.family == truths {
		orphans = []int{0}
	}
	for _, side := range []scene{s, postgres} {
		side.expect(bad(`{references: v, to: {source: far, table: p}}`, orphans...))
	}
	const grouped = `{reconcile: count(*), by: [v], where: id < 4, with: {source: far, table: %s}}`
	same, different := []string{fmt.Sprintf(grouped, "t")}, []string{fmt.Sprintf(grouped, "changed")}
	if c.family == numbers || c.family == times {
		same = append(same, `{reconcile: min(v), with: {source: far}}`, `{reconcile: max(v), with: {source: far}}`)
		different = append(different, `{reconcile: min(v), with: {source: far, table: changed}}`)
	}
	s.expectState("t", jobs.RulePass, same...)
	s.expectState("t", jobs.RuleNotPass, different...)
}

// expectState runs rules together, and wants all of them to end in one state.
func (s scene) expectState(table string, state jobs.RuleState, rules ...string) []jobs.RuleResult {
	s.Helper()
	if len(rules) == 0 {
		return nil
	}
	results, _ := s.check(table, rules...)
	for i, rule := range rules {
		if got := results[i]; got.State != state {
			s.Errorf("%s on %s: %s with value %q and %d bad, want %s. %s %s", rule, table, got.State, got.Value, got.Bad, state, got.Error, got.Note)
		}
	}
	return slices.Clip(results[:len(rules)])
}

// keyPair is a key of one type that refers to a key of another.
type keyPair struct {
	found, orphan string // two values of the child, as SQL
	parent        string // the parent's only value, which equals the first
}

// checkKeyPairs expects each pair's orphan to be found, and nothing else.
func (tt typeTables) checkKeyPairs(s scene, pairs []keyPair) {
	s.Helper()
	var found, orphans, parents []string
	var wanted []expectation
	for i, pair := range pairs {
		found = append(found, fmt.Sprintf("%s as k%d", pair.found, i))
		orphans = append(orphans, fmt.Sprintf("%s as k%d", pair.orphan, i))
		parents = append(parents, fmt.Sprintf("%s as k%d", pair.parent, i))
		wanted = append(wanted, bad(fmt.Sprintf(`{references: k%d, to: {table: p}, name: %q}`, i, pair.orphan+" in "+pair.parent), 1))
	}
	s.do(tt.create("t", "select 0 as id, "+strings.Join(found, ", ")+" union all select 1 as id, "+strings.Join(orphans, ", ")))
	s.do(tt.create("p", "select "+strings.Join(parents, ", ")))
	s.expect(append(wanted, bad(`{references: [k0, k1], to: {table: p}}`, 1))...)
}
