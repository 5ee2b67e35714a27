// Package mask recognises personal data and credentials, by a column's description or by
// the shape of a value, and replaces them with stars.
package mask

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Column is what is known of a column before its values are seen. Only the name is required.
type Column struct {
	Name     string
	Comment  string
	Class    warehouse.Class // warehouse.Null if it is not known
	Personal bool            // known to hold personal data whatever its name, as the target of `format: cn_id_card` is
}

// Kind says how much of a column's values may be shown. From Contact on, a greater kind shows less.
type Kind int

// The kinds of a column.
const (
	Ordinary  Kind = iota // masked only where a value has a personal or secret shape
	Reference             // order numbers and amounts, whose digits may look like anything
	Exempt                // never masked
	Contact               // phones, mail addresses, documents and accounts: the ends stay, to tell rows apart
	Identity              // names and addresses: the start stays
	Hidden                // credentials and dates of birth: nothing stays
)

// Reason says what decided a column's kind.
type Reason int

// The reasons for a kind.
const (
	ByDefault Reason = iota // nothing marks the column
	ByName
	ByComment
	ByRule       // Column.Personal is set
	ByMaskList   // it is listed in `mask`
	ByUnmaskList // it is listed in `unmask`
)

// Classification is how a column is masked, and why. The zero value masks by shape only.
type Classification struct {
	Kind   Kind
	Reason Reason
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
		return Classification{Exempt, ByUnmaskList}
	case Listed(p.Mask, c.Name):
		return Classification{Hidden, ByMaskList}
	}
	found := recognise(c)
	if c.Personal && !found.Masked() {
		return Classification{Contact, ByRule}
	}
	return found
}

func recognise(c Column) Classification {
	byName := classify(c)
	if byName >= Contact {
		return Classification{byName, ByName}
	}
	if byComment := classify(Column{Name: c.Comment}); byComment >= Contact {
		return Classification{byComment, ByComment}
	}
	if byName == Reference {
		return Classification{Reference, ByName}
	}
	return Classification{}
}

// Listed reports whether a column is among some names. It ignores case and quotes, since
// engines differ in how they fold a name.
func Listed(names []string, column string) bool {
	const quotes = "\"`[]"
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.EqualFold(strings.Trim(name, quotes), strings.Trim(column, quotes))
	})
}
