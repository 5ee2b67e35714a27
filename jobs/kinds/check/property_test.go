package check_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// row is a row of a random table t(id, part, n, s, k). Nil is NULL.
type row struct {
	id, part int
	n        *int
	s, k     *string
}

// randomRule is a rule with its meaning written a second time, in Go.
type randomRule struct {
	yaml string
	// judge sees the rule's rows, and returns what says of one whether it is NULL, and whether bad.
	judge    func(rows []row) func(row) (null, bad bool)
	where    func(row) bool
	nullsBad bool
	broken   bool
}

var (
	pieces = []string{"a", "b", "ab", "A", "1", "42", " ", "\n", "中", "é", "e", "'", `\`, ".", "😀", "_", "K"}
	atoms  = []string{"a", "b", `\d`, `\w`, `\s`, `\S`, ".", "(?s:.)", "[^a]", "[a-b中]", `\pL`, `\.`, `\\`, "'", `\n`, "(?i:a)", "(?i:k)", "(a|42|)", "😀", `\b`, "(?m:$)", "^"}
)

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func randomText(r *rand.Rand) string {
	var text string
	for range r.IntN(4) {
		text += pick(r, pieces...)
	}
	return text
}

// randomRows makes rows that are plain but for a share of odd ones.
func randomRows(r *rand.Rand, count int, odd float64) []row {
	rows := make([]row, count)
	for i := range rows {
		rows[i] = row{i, r.IntN(3), new(i), new("ab"), new(fmt.Sprint("k", i))}
		if r.Float64() < odd {
			rows[i].n = pick(r, nil, new(r.IntN(count)), new(-r.IntN(4)))
		}
		if r.Float64() < odd {
			rows[i].s = pick(r, nil, new(randomText(r)), new(randomText(r)), new("ab\nab"), new(strings.Repeat("ab", 600)+pick(r, "", " ")))
		}
		if r.Float64() < odd {
			rows[i].k = pick(r, nil, new(randomText(r)), new(pick(r, "k", "K")+strconv.Itoa(r.IntN(count))+pick(r, "", " ")))
		}
	}
	return rows
}

func randomRegex(r *rand.Rand) string {
	var regex string
	for range 1 + r.IntN(3) {
		regex += "(?:" + pick(r, atoms...) + ")" + pick(r, "", "", "*", "+", "?", "{1,2}", "*?")
	}
	// Half of them accept the plain rows, as a real rule does.
	return pick(r, "^", "^", "") + pick(r, regex, "(?:"+regex+"|(?:ab)+)") + pick(r, "$", "$", "")
}

func quoted(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}

func eachValue[T any](get func(row) *T, bad func(T) bool) func([]row) func(row) (bool, bool) {
	return func([]row) func(row) (bool, bool) {
		return func(r row) (bool, bool) { return get(r) == nil, get(r) != nil && bad(*get(r)) }
	}
}

func repeated(key func(row) *string) func([]row) func(row) (bool, bool) {
	return func(rows []row) func(row) (bool, bool) {
		seen := map[string]int{}
		for _, r := range rows {
			if k := key(r); k != nil {
				seen[*k]++
			}
		}
		return eachValue(key, func(k string) bool { return seen[k] > 1 })(rows)
	}
}

func newRandomRule(r *rand.Rand, all []row) randomRule {
	n, s, k := func(r row) *int { return r.n }, func(r row) *string { return r.s }, func(r row) *string { return r.k }
	nAnd := func(other func(row) *string) func(row) *string {
		return func(r row) *string {
			if r.n == nil || other(r) == nil {
				return nil
			}
			return new(fmt.Sprint(*r.n, ":", *other(r)))
		}
	}
	least, values, regex := r.IntN(4)-1, []string{"ab", randomText(r), randomText(r)}, randomRegex(r)
	parents := map[string]bool{}
	for _, row := range all {
		if row.k != nil && row.id%50 != 1 {
			parents[*row.k] = true
		}
	}
	compiled := regexp.MustCompile(regex)
	pattern := randomRule{yaml: "pattern: s, regex: " + quoted(regex), judge: eachValue(s, func(v string) bool { return !compiled.MatchString(v) })}
	rule := pick(r, pattern, pattern, pattern,
		randomRule{yaml: "not_null: s, blank: true", nullsBad: true, judge: eachValue(s, func(v string) bool { return strings.TrimSpace(v) == "" })},
		randomRule{yaml: fmt.Sprintf("range: n, min: %d, max: %d", least, len(all)-1+3), judge: eachValue(n, func(v int) bool { return v < least || v > len(all)+2 })},
		randomRule{yaml: fmt.Sprintf("length: s, min: %d, max: 2", max(least, 0)), judge: eachValue(s, func(v string) bool { return utf8.RuneCountInString(v) < least || utf8.RuneCountInString(v) > 2 })},
		randomRule{yaml: "accepted: s, values: " + quoted(values), judge: eachValue(s, func(v string) bool { return !slices.Contains(values, v) })},
		randomRule{yaml: "expect: n >= 0 or n = -2", judge: eachValue(n, func(v int) bool { return v < 0 && v != -2 })},
		randomRule{yaml: "unique: k", judge: repeated(k)},
		randomRule{yaml: "unique: n", judge: repeated(nAnd(func(row) *string { return new("") }))},
		randomRule{yaml: "unique: [n, s]", judge: repeated(nAnd(s))},
		randomRule{yaml: "references: k, to: {table: t, where: id % 50 <> 1}", judge: eachValue(k, func(v string) bool { return !parents[v] })},
		randomRule{yaml: "expect: nothing > 0", broken: true},
	)
	if rule.where = func(row) bool { return true }; r.IntN(3) == 0 {
		rule.yaml, rule.where = rule.yaml+", where: part = 1 or id < 5", func(r row) bool { return r.part == 1 || r.id < 5 }
	}
	if !rule.nullsBad && r.IntN(3) == 0 {
		rule.yaml, rule.nullsBad = rule.yaml+", nulls: bad", true
	}
	rule.yaml = "{" + rule.yaml + "}"
	return rule
}

// answer returns how many rows the rule checks, and the ids of the bad ones.
func (rule randomRule) answer(table []row) (checked int64, ids []string) {
	rows := slices.DeleteFunc(slices.Clone(table), func(r row) bool { return !rule.where(r) })
	judge := rule.judge(rows)
	for _, r := range rows {
		if null, bad := judge(r); bad || null && rule.nullsBad {
			ids = append(ids, strconv.Itoa(r.id))
		}
	}
	return int64(len(rows)), ids
}

func loadRows(t *testing.T, db servers.Database, rows []row) {
	text := func(s *string) string {
		if s == nil {
			return "null"
		}
		return "'" + strings.ReplaceAll(*s, "'", "''") + "'"
	}
	values := make([]string, len(rows))
	for i, r := range rows {
		values[i] = fmt.Sprintf("(%d, %d, %s, %s, %s)", r.id, r.part, quoted(r.n), text(r.s), text(r.k))
	}
	db.Do(t, "drop table if exists t", "create table t(id int, part int, n int, s varchar(1300), k varchar(20))", "insert into t values "+strings.Join(values, ","))
}

// agree holds a fused check with files, a check of each rule alone without, and Go against each other.
func agree(t *testing.T, db servers.Database, r *rand.Rand, all []row) {
	table, rows := "t, details: {columns: [id], limit: 20000}", all
	if r.IntN(2) == 0 {
		table, rows = table+", where: part <> 2 or id = 0", slices.DeleteFunc(slices.Clone(all), func(r row) bool { return r.part == 2 && r.id != 0 })
	}
	rules, texts := make([]randomRule, 12), make([]string, 12)
	for i := range rules {
		rules[i] = newRandomRule(r, all)
		texts[i] = rules[i].yaml
	}
	w, counting := newWorld(t, db).withFiles(), newWorld(t, db)
	for i, fused := range w.run(table, texts...).Rules {
		alone := counting.run(table, texts[i]).Rules[0]
		if rules[i].broken {
			if fused.State != jobs.RuleFailed || alone.State != jobs.RuleFailed {
				t.Errorf("%s: fused %s, alone %s", texts[i], summary(fused), summary(alone))
			}
			continue
		}
		checked, ids := rules[i].answer(rows)
		want := jobs.RuleResult{State: map[bool]jobs.RuleState{true: jobs.RulePass, false: jobs.RuleNotPass}[len(ids) == 0], Bad: int64(len(ids)), Checked: checked}
		fused.Problem, alone.Problem = locale.Text{}, locale.Text{} // problems_test.go checks the sentences
		if summary(fused) != summary(want) || summary(alone) != summary(want) {
			t.Errorf("%s on %s:\nfused %s\nalone %s\nin Go %s", texts[i], table, summary(fused), summary(alone), summary(want))
		} else if len(ids) > 0 && !slices.Equal(w.ids(fused), ids) {
			t.Errorf("%s on %s: the file has other rows than the %d bad ones", texts[i], table, len(ids))
		}
	}
}

func TestFusedAloneAndGoAgree(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		for seed := range uint64(20) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				r := rand.New(rand.NewPCG(seed, 1))
				rows := randomRows(r, 1+r.IntN(60), pick(r, 0.1, 0.9))
				loadRows(t, db, rows)
				agree(t, db, r, rows)
			})
		}
	})
}

// The tables are large enough for the shortcuts of the engines that have some.
func TestShortcutsAndGoAgree(t *testing.T) {
	for _, engine := range engines[:2] {
		t.Run(engine.name, func(t *testing.T) {
			t.Parallel()
			db := engine.open(t)
			for seed := range uint64(5) {
				r := rand.New(rand.NewPCG(seed, 2))
				rows := randomRows(r, 10_000, pick(r, 0.002, 0.002, 0.2))
				loadRows(t, db, rows)
				db.Do(t, "update t set id = id where id % 7 = 0; analyze t") // leaves dead rows behind
				agree(t, db, r, rows)
			}
		})
	}
}

func TestSQLiteShortcutsOnlyWhereTheyAreExact(t *testing.T) {
	t.Parallel()
	db := sqlite(t)
	db.Do(t, numbers(4), `create view v as select i as id, case when i in (1, 7000, 10000) then 'x' else 'ok' end as s, nullif(i, 9) as k from n;
		create table keyed(id integer primary key, s text, k int); insert into keyed select * from v;
		create table bare(id int primary key, s text, k int) without rowid; insert into bare select * from v;
		create table shadowed as select *, id % 5000 as _rowid_ from v`)
	for _, table := range []string{"v", "keyed", "bare", "shadowed"} {
		w := newWorld(t, db).withFiles()
		rules := w.run(table, `{pattern: s, regex: "^ok$"}`, `{references: k, to: {table: n, columns: i, where: i > 1}, nulls: bad}`).Rules
		if got := fmt.Sprint(w.ids(rules[0]), w.ids(rules[1])); got != "[1 7000 10000] [1 9]" {
			t.Errorf("%s: got rows %s", table, got)
		}
	}
}

func TestPostgresShortcutsOnlyWhereTheyAreExact(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, `create table p(id int, part int, s text) partition by list (part);
		create table p0 partition of p for values in (0); create table p1 partition of p for values in (1);
		insert into p select i, i % 2, case when i in (1001, 19000) then E'ok\nok' when i = 5 then 'x' else 'ok' end from generate_series(1, 20000) i;
		create view v as select * from p1;
		create table parent as select * from p0; create table child() inherits (parent); insert into child select * from p1; analyze`)
	for table, want := range map[string]string{
		"p": "5 1001 19000", "parent": "5 1001 19000", "v": "5 1001", "p, where: part = 1": "5 1001", "p0": "19000",
		`p1, where: "id in (select id + 1 from p0)"`: "5 1001",
	} {
		w := newWorld(t, db).withFiles()
		rules := w.run(table, `{pattern: s, regex: "^[^x]k$"}`, `{expect: "1 / (id - 19000) + 1 / (id - 1001) < 9"}`).Rules
		if got := strings.Join(w.ids(rules[0]), " "); got != want || rules[1].State != jobs.RuleFailed {
			t.Errorf("%s: got rows %s and %s, want %s and a division by zero", table, got, summary(rules[1]), want)
		}
		if got := strings.Join(w.ids(w.run(table, `{pattern: s, regex: "^[^x]k$"}`).Rules[0]), " "); got != want {
			t.Errorf("%s: got rows %s, want %s", table, got, want)
		}
	}
}
