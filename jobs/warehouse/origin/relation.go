package origin

import (
	"slices"
	"strings"
)

// output is one column of a table or query.
type output struct {
	Origin
	name string
	// unnamed means that the server may call it something else, as PostgreSQL calls max(x) "max".
	unnamed bool
	// many means that it stands for any number of columns, whose names are not known.
	many bool
	// starred means that a * produced it, and displaced that its position is not certain.
	starred, displaced bool
}

// relation is the columns of a table or query, in order.
type relation []output

// undescribed is the relation of a table that the catalog does not describe.
func undescribed() relation { return anyColumns(Origin{Unknown: true}) }

// anyColumns is a relation of unknown columns, each of which may have this origin.
func anyColumns(o Origin) relation {
	return relation{{Origin: o, unnamed: true, many: true, starred: true, displaced: true}}
}

func (r relation) isOrdered() bool {
	return !slices.ContainsFunc(r, func(o output) bool { return o.displaced })
}

func (r relation) origins() []Origin {
	origins := make([]Origin, len(r))
	for i, o := range r {
		origins[i] = o.Origin
	}
	return origins
}

func (r relation) wholeRow() Origin { return Merge(r.origins()...) }

// find returns the origin of the columns that have a name, in any letter case.
func (r relation) find(name string) (Origin, bool) {
	var found []Origin
	for _, o := range r {
		if strings.EqualFold(o.name, name) {
			found = append(found, o.Origin)
		}
	}
	return Merge(found...), len(found) > 0
}

// guess returns what a name that find does not know could stand for.
func (r relation) guess(name string) Origin {
	var candidates []Origin
	for _, o := range r {
		switch {
		case o.many:
			// Whatever table it is in, it is the column of that name.
			candidates = append(candidates, byName(name), Origin{Sources: o.Sources, Computed: o.Computed, Unknown: o.Unknown && o.Computed})
		case o.unnamed:
			candidates = append(candidates, o.Origin)
		}
	}
	return Merge(candidates...)
}

// resultColumn returns the origin of a column that the relation is known to have.
func (r relation) resultColumn(name string) Origin {
	found, ok := r.find(name)
	switch {
	case ok:
		// Two columns of a result may share a name.
		sameName := slices.DeleteFunc(slices.Clone(r), func(o output) bool { return !o.many })
		return Merge(found, sameName.guess(name))
	case slices.ContainsFunc(r, func(o output) bool { return o.unnamed }):
		return r.guess(name)
	}
	return computed(r.wholeRow())
}

// expanded returns the columns as a * produces them.
func (r relation) expanded(displaced bool) relation {
	r = slices.Clone(r)
	for i := range r {
		r[i].starred = true
		r[i].displaced = r[i].displaced || displaced
	}
	return r
}

// renamed applies a list of column aliases, as in t(a, b).
func (r relation) renamed(names []string) relation {
	if len(names) == 0 {
		return r
	}
	if r.isOrdered() && len(names) <= len(r) {
		r = slices.Clone(r)
		for i, name := range names {
			r[i].name, r[i].unnamed = name, false
		}
		return r
	}
	var listed relation
	for _, name := range names {
		// A function such as jsonb_to_record takes each name for a key.
		listed = append(listed, output{Origin: computed(r.wholeRow(), byName(name)), name: name})
	}
	return append(listed, r.expanded(true)...)
}

// union returns the columns of a set operation, which take their names from its left side.
func (r relation) union(right relation) relation {
	r = slices.Clone(r)
	if r.isOrdered() && right.isOrdered() && len(r) == len(right) {
		for i := range r {
			r[i].Origin = Merge(r[i].Origin, right[i].Origin)
		}
		return r
	}
	anything := computed(right.wholeRow())
	for i := range r {
		r[i].Origin = Merge(r[i].Origin, anything)
	}
	return r
}

// size grows whenever a relation gains a source. When it stops growing, a recursive query has been
// traced completely.
func (r relation) size() int {
	size := 0
	for _, o := range r {
		size += len(o.Sources)
		if o.Unknown {
			size++
		}
		if o.Computed {
			size++
		}
	}
	return size
}
