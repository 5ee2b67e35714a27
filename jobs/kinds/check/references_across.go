package check

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (r *references) ownKey() []string { return r.columns }

func (r *references) groups(_ context.Context, _ warehouse.Session, parent view) (grouping, error) {
	keys, err := r.parentKeys(parent)
	return parent.groupBy(keys, nil, mapped(keys, isNotNull)...), err
}

// bindAcross is for a parent that cannot be joined, as one in another source cannot. Each
// side's distinct keys travel, and are sorted and matched here.
func (r *references) bindAcross(ctx context.Context, k keyed) (probe, error) {
	parents, err := k.farSide(ctx, r)
	if err != nil {
		return probe{}, err
	}
	o := &orphans{keyed: k, keying: parents.keying}
	own := k.groupBy(k.key, []string{k.countOf("")}, k.where, k.whole())
	count := func(ctx context.Context, s warehouse.Session) error {
		far, err := parents.read(ctx, s)
		if err != nil {
			return err
		}
		near, err := k.readGroups(ctx, s, own, o.keying)
		if err != nil {
			return err
		}
		return o.count(ctx, s, near, far)
	}
	return probe{marked: mapped(k.key, nameOf), plan: []string{parents.sql, own.sql, k.countNullsSQL()}, count: count, rows: o.fetch}, nil
}

// orphans finds the rows whose key the other source lacks.
type orphans struct {
	keyed
	keying  keying
	missing map[keyDigest]struct{} // enough keys to fill the file
	firsts  []string               // their first parts, while they are few
}

type keyDigest [12]byte

func digest(key string) keyDigest {
	sum := sha256.Sum256([]byte(key))
	return keyDigest(sum[:len(keyDigest{})])
}

func (o *orphans) count(ctx context.Context, s warehouse.Session, near, far *spool) error {
	var rows int64
	o.missing, o.firsts = map[keyDigest]struct{}{}, nil
	err := match(ctx, near, far, manyToOne, func(child, parent *record) bool {
		if child == nil || parent != nil {
			return true
		}
		if rows < o.wanted() {
			if o.missing[digest(child.key)] = struct{}{}; len(o.missing) <= maxListed {
				o.firsts = append(o.firsts, firstPart(child.key))
			}
		}
		rows += unpacked(child.value)[0].Int()
		return true
	})
	if err == nil {
		err = o.countBy(ctx, s, o.countNullsSQL())
		o.result.Bad += rows
	}
	return err
}

// suspects is a condition that all wanted rows meet. It is empty if the keys are too
// many to list, and then the table's rows travel until the file is full.
func (o *orphans) suspects() string {
	first := o.key[0]
	if len(o.missing) > maxListed || !o.keying[0].KeepsText() {
		return ""
	}
	values := make([]warehouse.Value, len(o.firsts))
	for i, text := range o.firsts {
		var ok bool
		if values[i], ok = o.valueFor(text, first); !ok {
			return ""
		}
	}
	if o.rule.nullsBad {
		return or(append(mapped(o.key, isNull), o.in(first, values))...)
	}
	return o.in(first, values)
}

func (o *orphans) fetch(ctx context.Context, s warehouse.Session, out *sink) error {
	n := len(o.key)
	query := "SELECT " + named(mapped(mapped(o.key, o.comparable), sqlOf)) + ", " + o.selected(o.evaluation) + " " + o.from(o.suspects())
	return s.Query(ctx, query, func(rows warehouse.Rows) error {
		for more := true; more && rows.Next(); {
			row := rows.Values()
			_, bad := o.missing[digest(o.keying.of(row))]
			if bad || o.rule.nullsBad && slices.ContainsFunc(row[:n], warehouse.Value.IsNull) {
				more = out.add(rows.Columns()[n:], row[n:])
			}
		}
		return nil
	})
}
