package mask

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// functionCall finds "sum(" in a column's name, but not a remark as in 手机号(本人) or "phone (home)".
var functionCall = regexp.MustCompile(`\w\(`)

// follow classifies a column of a result by its own name and by what it is made from.
func (p Policy) follow(c Column) Classification {
	o := c.Origin
	switch {
	case o.Counted:
		return Classification{Kind: Reference, Reason: ByOrigin}
	case o.Computed && len(o.Sources) > 0 && functionCall.MatchString(c.Name):
		c.Name = "" // some engines name a column after its whole expression, conditions included
	}
	found := recognise(c)
	isOwn := func(source int) bool { return !o.Computed && strings.EqualFold(o.Sources[source].Name, c.Name) }
	exempt := len(o.Sources) > 0
	for i, source := range o.Sources {
		made := p.Classify(Column{Name: source.Name, Comment: source.Comment, Class: source.Class, Table: source.Table})
		exempt = exempt && made.Kind == Exempt
		switch {
		case i == 0 && isOwn(i):
			found = made // the table knows the column's comment and type
		case made.Masked() && o.Computed:
			// Masking keeps a value's ends, and an expression can move any part of it there.
			found = Classification{Kind: Hidden, Reason: ByOrigin, Source: source.Name}
		case made.Masked() && made.Kind > found.Kind:
			found = Classification{Kind: made.Kind, Reason: ByOrigin, Source: source.Name, mayBeCount: made.mayBeCount}
		case made.ofPerson && o.Computed && slices.Contains(o.Names(), "name"):
			found = Classification{Kind: Hidden, Reason: ByOrigin, Source: source.Name}
		case made.ofPerson:
			found.ofPerson = true
		}
	}
	switch {
	case o.Unknown:
		return Classification{Kind: Hidden, Reason: ByOrigin}
	case exempt && !found.Masked():
		return Classification{Kind: Exempt, Reason: ByUnmaskList}
	}
	return found
}

// Masks reports whether a value of this origin is masked, whatever it is called.
func (p Policy) Masks(o origin.Origin) bool { return p.Classify(Column{Origin: o}).Masked() }
