package rules

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type references struct {
	Columns []string `yaml:"columns"` // of the parent
	parent  *OtherTable
}

func parseReferences(p *parser) (binder, locale.Text) {
	ownKey := p.columns()
	var options struct {
		To configs.Node `yaml:"to,required"`
	}
	p.decodeRows(&options)
	r := &references{Columns: slices.Clone(ownKey)}
	r.parent = p.otherTable(options.To, r, ownKey, r.parentGroups)
	switch {
	case options.To.IsMap() && r.parent.Table.IsZero():
		options.To.Errorf("to needs `table`; add it")
	case len(r.Columns) != len(ownKey):
		options.To.Key("columns").Errorf("the key has %d columns here and %d under `to`; list as many on each side", len(ownKey), len(r.Columns))
	}
	return r.bind, locale.New("rulename:references", "target", p.short(), "table", r.parent.label())
}

func (r *references) bind(ctx context.Context, t *table) (Plan, error) {
	key, err := t.keys(r.parent.ownKey)
	if err != nil {
		return Plan{}, err
	}
	p, err := r.plan(ctx, keyed{t, key})
	p.Columns = mapped(key, nameOf)
	p.Problem = locale.New("rules:no_parent", "target", t.rule.Target, "table", r.parent.label())
	p.NamesValues = true
	return p, err
}

// plan has the engine join the tables where that is possible and exact. Otherwise Sluice matches the keys.
func (r *references) plan(ctx context.Context, k keyed) (Plan, error) {
	if r.parent.Far {
		return k.matchPlan(ctx)
	}
	parent, err := r.parent.open(ctx, k.Env, k.Session)
	if err != nil {
		return Plan{}, err
	}
	parentKey, err := r.parentKey(parent)
	if err != nil {
		return Plan{}, err
	}
	exact := true
	for i, own := range k.key {
		to := parentKey[i]
		// Engines differ in whether '01' is 1, so neither answer would be the rule's.
		if !holdSameKind(own.Class, to.Class) {
			return Plan{}, fmt.Errorf("%s is %s and %s.%s is %s, which cannot be compared exactly; use `bad_rows` with a cast",
				own.Name, own.Type, r.parent.label(), to.Name, to.Type)
		}
		exact = exact && k.joinsExactly(own, to)
	}
	// Inside the join, a name that the parent lacks would silently mean the child's column.
	if parent.Filter != "" && k.Session != nil {
		if _, err := warehouse.One(ctx, k.Session, "SELECT 1 "+parent.From(NoRows)); err != nil {
			return Plan{}, fmt.Errorf("the `where` of %s: %w", r.parent.Table, err)
		}
	}
	if !exact {
		return k.matchPlan(ctx)
	}
	k.hold(parent)
	return (&join{keyed: k, parentKey: parentKey, parentFrom: parent.From(complete(parentKey))}).plan()
}

func (r *references) parentKey(parent View) ([]warehouse.Column, error) {
	key, err := parent.keys(r.Columns)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", r.parent.Table, err)
	}
	return key, nil
}

func (r *references) parentGroups(_ context.Context, parent View) (grouping, error) {
	key, err := r.parentKey(parent)
	return parent.groupBy(key, nil, complete(key)), err
}

// holdSameKind reports whether two classes hold the same kind of value, perhaps in different forms.
func holdSameKind(a, b warehouse.Class) bool {
	are := func(x, y warehouse.Class) bool { return a == x && b == y || a == y && b == x }
	return a.Family() == b.Family() || a == warehouse.Null || b == warehouse.Null ||
		are(warehouse.UUID, warehouse.Binary) || are(warehouse.Bool, warehouse.Integer)
}

// joinsExactly reports whether the engine's = means what the rule does. It does not where the engine
// would round one side to the other's float, or convert it by rules of its own.
func (v View) joinsExactly(a, b warehouse.Column) bool {
	isExact := func(c warehouse.Column) bool { return c.Class == warehouse.Integer || c.Class == warehouse.Decimal }
	return a.Class == b.Class && v.Dialect.FloatBits(a) == v.Dialect.FloatBits(b) || isExact(a) && isExact(b)
}
