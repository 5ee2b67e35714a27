package rules

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// join has the engine find the orphans, which are the rows whose key the parent lacks.
type join struct {
	keyed
	parentKey  []warehouse.Column
	parentFrom string

	own, theirs []string // the two keys, in forms that compare exactly
	orphans     string   // their FROM clause
}

func (j *join) plan() (Plan, error) {
	j.own, j.theirs = j.exact(j.key), j.exact(j.parentKey)
	for i, key := range j.key {
		to := j.parentKey[i]
		// Two UUIDs compare exactly as they are, and much faster than as text.
		if key.Class.IsText() && strings.EqualFold(key.Type, "uuid") && key.Type == to.Type {
			j.own[i], j.theirs[i] = key.SQL, to.SQL
		} else if aligner, ok := j.Dialect.(warehouse.Aligner); ok {
			if j.own[i], j.theirs[i], ok = aligner.Align(key, to); !ok {
				return Plan{}, fmt.Errorf("%s is %s and the parent's %s is %s, which cannot be compared exactly; use `bad_rows` with a cast",
					key.Name, key.Type, to.Name, to.Type)
			}
		}
	}
	j.orphans = j.fromComplete(j.Dialect.NotAmong(j.own, j.selectParents(j.theirs)))
	p := Plan{SQL: j.statements(), Count: j.count, Query: func(columns string) string { return j.selectWithNulls(columns, j.orphans) }}
	if warehouse.ShortcutsOf(j.Dialect).Orphans != nil {
		p.Shortcut = j.shortcut
	}
	return p, nil
}

func (j *join) selectParents(key []string) string {
	return "SELECT " + aliased(key) + " " + j.parentFrom
}

func (j *join) statements() []string { return []string{j.countSQL(j.orphans), j.countNullsSQL()} }

func (j *join) count(ctx context.Context, s warehouse.Session, f *Findings) error {
	if located, err := j.Locate(ctx, s); located {
		return err
	}
	return f.count(ctx, s, j.statements()...)
}

func (j *join) shortcut(ctx context.Context, p *Plan) error {
	// An index knows only the plain columns, which are equal whenever the exact forms are.
	own := append(mapped(j.key, sqlOf), j.own...)
	theirs := append(mapped(j.parentKey, sqlOf), j.theirs...)
	lookup := j.fromComplete(warehouse.Standard{}.NotAmong(own, j.selectParents(theirs)))
	found, err := warehouse.ShortcutsOf(j.Dialect).Orphans(ctx, j.Session, warehouse.Reference{
		Key: j.key, From: j.fromComplete(""), ParentKey: j.parentKey, ParentFrom: j.parentFrom, Lookup: j.countSQL(lookup),
	})
	switch {
	case found.UseLookup:
		j.orphans = lookup
		p.UsesIndex = true
	case found.Condition != "":
		p.Bad = j.orNull(j.key[0], found.Condition)
		p.Count, p.Query = nil, nil
	}
	return err
}
