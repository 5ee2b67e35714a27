package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type references struct {
	otherTable
	columns, parentColumns []string
}

func parseReferences(p *parser) test {
	r := &references{columns: p.columns()}
	var options struct {
		To configs.Node `yaml:"to,required"`
	}
	p.decodeRows(&options)
	to := struct {
		Columns []string `yaml:"columns"`
	}{r.columns}
	r.parse(p, options.To, &to)
	switch r.parentColumns = to.Columns; {
	case options.To.IsMap() && r.Table.IsZero():
		options.To.Errorf("to needs `table`; add it")
	case len(r.parentColumns) != len(r.columns):
		options.To.Key("columns").Errorf("the key has %d columns here and %d under `to`; list as many on each side", len(r.columns), len(r.parentColumns))
	}
	p.title(locale.New("rulename:references", "target", p.short(), "table", r.label()))
	return r
}

func (r *references) bind(ctx context.Context, e *evaluation) (probe, error) {
	p, err := r.bindKeys(ctx, e)
	p.problem, p.values = locale.New("rules:no_parent", "target", e.rule.target, "table", r.label()), true
	return p, err
}

func (r *references) bindKeys(ctx context.Context, e *evaluation) (probe, error) {
	keys, err := e.keys(r.columns)
	if err != nil {
		return probe{}, err
	}
	k := keyed{e, keys}
	if r.source != nil {
		return r.bindAcross(ctx, k)
	}
	parent, err := r.open(ctx, e.table, e.session)
	if err != nil {
		return probe{}, err
	}
	parentKeys, err := r.comparableKeys(ctx, k, parent)
	if err != nil {
		return probe{}, err
	}
	if !k.joinsExactly(parent, parentKeys) {
		return r.bindAcross(ctx, k)
	}
	e.hold(parent)
	orphans, seeks, err := k.fromOrphans(ctx, parent, parentKeys)
	if err != nil {
		return probe{}, err
	}
	counting := []string{"SELECT " + e.countOf("") + " " + orphans, k.countNullsSQL()}
	return probe{
		marked: mapped(keys, nameOf), plan: counting, seeks: seeks,
		fold: func(ctx context.Context) (string, error) { return k.outside(ctx, parent, parentKeys) },
		count: func(ctx context.Context, s warehouse.Session) error {
			if located, err := e.locate(ctx, s); located {
				return err
			}
			return e.countBy(ctx, s, counting...)
		},
		query: func(columns string) string { return k.withNulls(columns, "SELECT "+columns+" "+orphans) },
	}, nil
}

// comparableKeys returns the parent's key, unless a join would quietly mean something else than the rule.
func (r *references) comparableKeys(ctx context.Context, k keyed, parent view) ([]warehouse.Column, error) {
	parentKeys, err := r.parentKeys(parent)
	if err != nil {
		return nil, err
	}
	for i, key := range k.key {
		// Engines differ in whether '01' is 1, so neither answer would be the rule's.
		if to := parentKeys[i]; !oneKindOfKey(key.Class, to.Class) {
			return nil, fmt.Errorf("%s is %s and %s.%s is %s, which cannot be compared exactly; use `bad_rows` with a cast",
				key.Name, key.Type, r.label(), to.Name, to.Type)
		}
	}
	// Inside the join, a name that the parent lacks would mean the child's column.
	if parent.filter != "" && !k.planned {
		if _, err := warehouse.One(ctx, k.session, "SELECT 1 "+parent.from(noRows)); err != nil {
			return nil, fmt.Errorf("the `where` of %s: %w", r.Table, err)
		}
	}
	return parentKeys, nil
}

// oneKindOfKey reports whether two classes hold the same kind of value, if in different forms.
func oneKindOfKey(a, b warehouse.Class) bool {
	are := func(x, y warehouse.Class) bool { return a == x && b == y || a == y && b == x }
	return a.Family() == b.Family() || a == warehouse.Null || b == warehouse.Null ||
		are(warehouse.UUID, warehouse.Binary) || are(warehouse.Bool, warehouse.Integer)
}

// joinsExactly reports whether the engine's = means what the rule does. It does not where it would
// round one side to the other's float, or convert it by rules of its own. Such keys are matched here.
func (k keyed) joinsExactly(parent view, parentKeys []warehouse.Column) bool {
	for i, key := range k.key {
		to := parentKeys[i]
		exactNumber := func(c warehouse.Column) bool { return c.Class == warehouse.Integer || c.Class == warehouse.Decimal }
		sameType := key.Class == to.Class && k.dialect.FloatBits(key) == parent.dialect.FloatBits(to)
		if !sameType && (!exactNumber(key) || !exactNumber(to)) {
			return false
		}
	}
	return true
}

// fromOrphans is the FROM clause of the rows whose key the parent lacks, and whether it
// looks them up in an index.
func (k keyed) fromOrphans(ctx context.Context, parent view, parentKeys []warehouse.Column) (from string, seeks bool, err error) {
	own, theirs := k.exact(k.key), parent.exact(parentKeys)
	for i, key := range k.key {
		// Two UUIDs compare exactly as they are, and much faster than as text.
		if key.Class.IsText() && strings.EqualFold(key.Type, "uuid") && key.Type == parentKeys[i].Type {
			own[i], theirs[i] = key.SQL, parentKeys[i].SQL
		} else if aligner, ok := k.dialect.(warehouse.Aligner); ok {
			if own[i], theirs[i], ok = aligner.Align(key, parentKeys[i]); !ok {
				return "", false, fmt.Errorf("%s is %s and the parent's %s is %s, which cannot be compared exactly; use `bad_rows` with a cast",
					key.Name, key.Type, parentKeys[i].Name, parentKeys[i].Type)
			}
		}
	}
	parents := func(keys []string) string {
		return "SELECT " + named(keys) + " " + parent.from(mapped(parentKeys, isNotNull)...)
	}
	if seeker, ok := k.dialect.(warehouse.Seeker); ok && !k.planned {
		// An index knows the plain columns, which are equal whenever the exact forms are.
		sought := k.from(k.whole(), warehouse.Standard{}.NotAmong(withPlain(own, k.key), parents(withPlain(theirs, parentKeys))))
		switch seeks, err := seeker.Seeks(ctx, k.session, "SELECT "+k.countOf("")+" "+sought, parentKeys); {
		case fatal(ctx, err):
			return "", false, err
		case seeks:
			return sought, true, nil
		}
	}
	return k.from(k.whole(), k.dialect.NotAmong(own, parents(theirs))), false, nil
}

// outside returns the condition that a key is an orphan, where that takes no join.
func (k keyed) outside(ctx context.Context, parent view, parentKeys []warehouse.Column) (string, error) {
	spanner, ok := k.dialect.(warehouse.Spanner)
	if !ok || len(k.key) > 1 || k.key[0].Class != warehouse.Integer || parentKeys[0].Class != warehouse.Integer {
		return "", nil
	}
	outside, err := spanner.Outside(ctx, k.session, k.key[0], k.from(k.whole()), parentKeys[0], parent.from(isNotNull(parentKeys[0])))
	if outside == "" {
		return "", err
	}
	return k.onColumn(k.key[0], outside).bad, nil
}

func withPlain(exact []string, keys []warehouse.Column) []string {
	return slices.Concat(mapped(keys, sqlOf), exact)
}

func (r *references) parentKeys(parent view) ([]warehouse.Column, error) {
	keys, err := parent.keys(r.parentColumns)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", r.Table, err)
	}
	return keys, nil
}
