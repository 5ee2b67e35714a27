package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
)

// ruleIDs returns the ids of a check's rules, in the config's order.
func (w *world) ruleIDs(table string, rules ...string) (ids []string) {
	w.t.Helper()
	_, described := w.load(on(table+", allow_empty: true", rules...)).(revision.Check).Describe()
	for _, rule := range described {
		ids = append(ids, rule.ID)
	}
	return ids
}

// Stored history is found by these ids, so they must never change.
func TestDefaultIDsAreFixed(t *testing.T) {
	got := newWorld(t, sqlite(t)).ruleIDs(`ods.t, where: "dt = '${yyyy-mm-dd}'"`,
		`{metric: count(*), where: "a in (1, 2)", min: 1}`, `{unique: [a, b]}`, `{references: a, to: {table: p, columns: [id]}}`)
	if want := "metric-7f4b0a9a0f unique-929dcad379 references-891f69c3fa"; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnIDComesFromWhatIsMeasured(t *testing.T) {
	w := newWorld(t, sqlite(t))
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{range: v, min: 0}`, `{range: v, max: 9, name: other, weak: true, allow: 3}`, true},
		{`{accepted: v, values: [a]}`, `{accepted: v, values: [a, b]}`, true},
		{`{columns: {a: int}}`, `{columns: {a: bigint, b: text}}`, true},
		{`{metric: sum(v), min: 0, where: "a is null"}`, `{metric: "SUM (v);", min: 1, where: "a  IS NULL /* why */"}`, true},
		{`{unique: v}`, `{unique: [v], where: ""}`, true},
		{`{range: v, min: 0}`, `{range: w, min: 0}`, false},
		{`{range: v, min: 0}`, `{length: v, min: 0}`, false},
		{`{not_null: v, where: "a = 'x y'"}`, `{not_null: v, where: "a = 'x  y'"}`, false},
		{`{not_null: v, where: "a = 'x'"}`, `{not_null: v, where: "a = 'X'"}`, false},
		{`{references: v, to: {table: p}}`, `{references: v, to: {table: q}}`, false},
		{`{reconcile: sum(v), with: {table: p}}`, `{reconcile: sum(v), with: {table: p}, by: [a]}`, false},
	} {
		if a, b := w.ruleIDs("t", c.a), w.ruleIDs("t", c.b); slices.Equal(a, b) != c.same {
			t.Errorf("%s has %s, and %s has %s", c.a, a, c.b, b)
		}
	}
	english := w.ruleIDs("t", `{unique: v}`)
	w.env.Language = locale.Chinese
	if !slices.Equal(english, w.ruleIDs("t", `{unique: v}`)) {
		t.Error("the id depends on the language")
	}
	if slices.Equal(english, w.ruleIDs(`t, where: "a = 1"`, `{unique: v}`)) || slices.Equal(english, w.ruleIDs("u", `{unique: v}`)) {
		t.Error("the id ignores the table or its filter")
	}
}

func TestRulesThatMeasureTheSameKeepTheirIDsInAnyOrder(t *testing.T) {
	w := newWorld(t, sqlite(t))
	warn, block := `{range: v, max: 10, weak: true}`, `{range: v, max: 99}`
	alone, both, swapped := w.ruleIDs("t", block), w.ruleIDs("t", warn, block), w.ruleIDs("t", block, warn)
	if both[1] != alone[0] || both[0] != alone[0]+"-2" || swapped[0] != both[1] || swapped[1] != both[0] {
		t.Errorf("got %s alone, %s together and %s swapped", alone, both, swapped)
	}
}

func TestChosenIDs(t *testing.T) {
	w := newWorld(t, sqlite(t))
	if got := w.ruleIDs("t", `{not_null: [a, b], id: filled}`, `{unique: a, id: 主键}`); strings.Join(got, " ") != "filled.a filled.b 主键" {
		t.Errorf("got %s", got)
	}
	for rules, want := range map[string]string{
		`{unique: a, id: x}, {unique: b, id: x}`: "already has the id",
		`{unique: a, id: 12}`:                    "cannot be a rule's id",
		`{unique: a, id: two words}`:             "cannot be a rule's id",
	} {
		if _, err := w.parse(on("t", rules)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rules, err, want)
		}
	}
}

func TestAMaskedValueIsStoredOnlyForAChangeRule(t *testing.T) {
	db := sqlite(t)
	db.Do(t, "create table t(v int, phone int); insert into t values (5, 13812345678)")
	w := newWorld(t, db)
	w.attempt.History = history{}
	rules := w.run("t", `{metric: max(v), min: 0}`, `{metric: max(phone), min: 0}`, `{metric: min(phone), change: {against: 1d, max: 1}}`).Rules
	for i, want := range []string{"5", "", "13812345678"} {
		if got := rules[i].Measured.Number; got != want {
			t.Errorf("%s stored %q, want %q", rules[i].Name, got, want)
		}
	}
}
