package rules

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/sluicebot/sluice/jobs/rules/spool"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// matchPlan is for a parent that cannot be joined, such as one in another source. The distinct keys
// of each side are read, sorted and matched in Sluice.
func (k keyed) matchPlan(ctx context.Context) (Plan, error) {
	parents, err := k.otherSide(ctx)
	o := &orphans{keyed: k, parents: parents, children: k.groupBy(k.key, []string{k.Dialect.Count()}, k.where, complete(k.key))}
	return Plan{SQL: []string{parents.sql, o.children.sql, k.countNullsSQL()}, Count: o.count, Rows: o.fetch}, err
}

// orphans finds the rows whose key the other side lacks.
type orphans struct {
	keyed
	parents  side
	children grouping
	missing  map[keyDigest]struct{} // enough keys to fill the file
	firsts   []string               // their first parts, while they are few
}

type keyDigest [12]byte

func digest(key string) keyDigest {
	sum := sha256.Sum256([]byte(key))
	return keyDigest(sum[:])
}

func (o *orphans) count(ctx context.Context, s warehouse.Session, f *Findings) error {
	children, parents, err := o.readBoth(ctx, s, o.children, o.parents)
	if err == nil {
		err = f.count(ctx, s, o.countNullsSQL())
	}
	if err != nil {
		return err
	}
	nulls := f.Bad
	o.missing, o.firsts = map[keyDigest]struct{}{}, nil
	return spool.Match(ctx, children, parents, spool.ManyToOne, func(child, parent *spool.Record) bool {
		if child == nil || parent != nil {
			return true
		}
		if f.Bad-nulls < o.WantedRows() {
			o.missing[digest(child.Key)] = struct{}{}
			if len(o.missing) <= maxListed {
				o.firsts = append(o.firsts, firstPart(child.Key))
			}
		}
		f.Bad += child.Values[0].Int()
		return true
	})
}

// candidates is a condition that all the wanted rows meet. It is empty if the keys are too many to
// list, and then the table's rows are read until the file is full.
func (o *orphans) candidates() string {
	if len(o.missing) > maxListed || !o.parents.keying[0].KeepsText() {
		return ""
	}
	values := make([]warehouse.Value, len(o.firsts))
	for i, text := range o.firsts {
		var ok bool
		if values[i], ok = o.valueFor(text, o.key[0]); !ok {
			return ""
		}
	}
	if o.rule.nullsBad {
		return Or(o.hasNull(), o.in(o.key[0], values))
	}
	return o.in(o.key[0], values)
}

func (o *orphans) fetch(ctx context.Context, s warehouse.Session, columns string, add Sink) error {
	n := len(o.key)
	addIfBad := Sink(func(header []warehouse.Column, row []warehouse.Value) bool {
		_, bad := o.missing[digest(o.parents.keying.of(row))]
		bad = bad || o.rule.nullsBad && slices.ContainsFunc(row[:n], warehouse.Value.IsNull)
		return !bad || add(header[n:], row[n:])
	})
	return addIfBad.Drain(ctx, s, "SELECT "+aliased(mapped(mapped(o.key, o.comparable), sqlOf))+", "+columns+" "+o.from(o.candidates()))
}
