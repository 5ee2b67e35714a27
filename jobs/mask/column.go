// Package mask recognises personal data and credentials, by a column's description or by
// the shape of a value, and replaces them with stars.
package mask

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// Column is what is known of a column before its values are seen. Only the name is required.
type Column struct {
	Name     string
	Comment  string
	Class    warehouse.Class  // warehouse.Null if it is not known
	Table    *warehouse.Table // the table or view that has it; nil if it is not known
	Personal bool             // known to hold personal data whatever its name, as the target of `format: cn_id_card` is
	Origin   origin.Origin    // what it is made from, if it is a column of a query or view
}

// Kind says how much of a column's values may be shown. From Contact on, each kind shows less than
// the one before.
type Kind int

// The kinds of a column.
const (
	Ordinary  Kind = iota // masked only where a value has a personal or secret shape
	Reference             // order numbers and amounts, whose digits may look like anything
	Exempt                // never masked
	Contact               // phones, mail addresses, documents and accounts: the ends are kept, to tell rows apart
	Identity              // names and addresses: the start is kept
	Hidden                // credentials and dates of birth: nothing is kept
)

// Reason says what decided a column's kind.
type Reason int

// The reasons for a kind.
const (
	ByDefault Reason = iota // nothing suggests that the column is personal
	ByName
	ByComment
	ByRule       // Column.Personal is set
	ByMaskList   // it is listed in `mask`
	ByUnmaskList // it is listed in `unmask`
	ByOrigin     // it is made from a masked column, or from columns that are not known
	ByTable      // its name is personal in a table of this name, as `name` is in `customers`
	ByNeighbour  // another column shows whose it is, as `ref_mobile` does for `ref_name`
)

// Classification is how a column is masked, and why. The zero value masks by shape only.
type Classification struct {
	Kind   Kind
	Reason Reason
	Source string // with ByOrigin, the masked column that it is made from; with ByNeighbour, that other column

	mayBeCount bool // a numeric column named like `mobile`, in which a short number is not a phone number
	ofPerson   bool // named like `customer_info`: the key `name` in its JSON is a person's
}

// Masked reports whether every value of the column is masked, whatever its shape.
func (c Classification) Masked() bool { return c.Kind >= Contact }

// Policy holds the column names that the user has listed. The zero value is the default.
type Policy struct {
	Mask, Unmask []string
}

// Classify decides how a column is masked.
func (p Policy) Classify(c Column) Classification {
	switch {
	case Listed(p.Unmask, c.Name):
		return Classification{Kind: Exempt, Reason: ByUnmaskList}
	case Listed(p.Mask, c.Name):
		return Classification{Kind: Hidden, Reason: ByMaskList}
	}
	found := p.follow(c)
	if c.Personal && !found.Masked() {
		return Classification{Kind: Contact, Reason: ByRule}
	}
	return found
}

// recognise classifies a column by its name and comment, and then by its table. If the name and the
// comment both suggest personal data, the name decides, unless the comment suggests a secret.
func recognise(c Column) Classification {
	named, described := readPhrase(c.Name), readComment(c.Comment)
	inName, inComment := named.find(), findInComment(described)
	if len(described) > 0 && described[0].explainsAway(inName) || named.isKeyOfTransaction(c.Table) {
		inName = finding{}
	}
	if named.explainsAway(inComment) {
		inComment = finding{}
	}
	if inComment.attribute == 0 && named.head().is(nameWord) && len(described) > 0 && described[0].head().is(role|editor) {
		inComment = finding{attribute: personName} // sj_name, commented 上级主管
	}
	if c.Class.IsNumber() && inName.weak && named[len(named)-1].text == "contact" {
		inName = finding{attribute: phone} // a key, if it is short
	}
	byName, byComment := inName.kind(c.Class), inComment.kind(c.Class)
	switch {
	case byComment > byName && (byName == Ordinary || byComment == Hidden):
		return Classification{Kind: byComment, Reason: ByComment}
	case byName != Ordinary:
		return Classification{Kind: byName, Reason: ByName, mayBeCount: inName.attribute == phone && c.Class.IsNumber()}
	case named.isReference(c.Class):
		return Classification{Kind: Reference, Reason: ByName}
	}
	isOfThing := len(described) > 0 && described[0].isNameOfThing()
	if byTable := recogniseByTable(c, named); byTable.Masked() && !isOfThing {
		return byTable
	}
	return Classification{ofPerson: named.head().is(person | role)}
}

// Listed reports whether a column is among some names. It ignores case and quotes, since
// engines differ in how they fold a name.
func Listed(names []string, column string) bool {
	const quotes = "\"`[]"
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.EqualFold(strings.Trim(name, quotes), strings.Trim(column, quotes))
	})
}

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
	exempt := len(o.Sources) > 0
	for i, source := range o.Sources {
		made := p.Classify(Column{Name: source.Name, Comment: source.Comment, Class: source.Class, Table: source.Table})
		exempt = exempt && made.Kind == Exempt
		switch {
		case i == 0 && !o.Computed && strings.EqualFold(source.Name, c.Name):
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
