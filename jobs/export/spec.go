// Package export writes the rows that leave a source: it masks personal data in
// them and streams them to spreadsheets.
package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/mask"
)

// Format is a kind of detail file, and its extension.
type Format string

// The values of `format`.
const (
	XLSX Format = "xlsx"
	CSV  Format = "csv"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Format) UnmarshalText(text []byte) error { return configs.OneOf(f, text, XLSX, CSV) }

const (
	defaultLimit = 10_000
	maxSheetRows = 1<<20 - 1 // what Excel holds below a header
)

// Spec is a `details` key. The zero value is the default: up to 10,000 rows of all
// columns in an xlsx file, masked.
type Spec struct {
	None    bool     `yaml:"-"` // no file is wanted
	Format  Format   `yaml:"format"`
	Limit   int64    `yaml:"limit"`
	Columns []string `yaml:"columns"`
	Mask    []string `yaml:"mask"`
	Unmask  []string `yaml:"unmask"`

	set bool
}

// UnmarshalConfig implements configs.Unmarshaler.
func (s *Spec) UnmarshalConfig(n configs.Node) {
	*s = Spec{set: true}
	if n.IsScalar() {
		word := strings.TrimSpace(n.Text())
		s.None = strings.EqualFold(word, "none")
		if !s.None && s.Format.UnmarshalText([]byte(word)) != nil {
			n.Errorf("details is %q; write `none`, or a mapping such as {format: csv, limit: 1000}", word)
		}
		return
	}
	type fields Spec // without this method
	if !n.Decode((*fields)(s)) {
		return
	}
	if n.Has("limit") && s.Limit < 1 {
		n.Key("limit").Errorf("limit must be at least 1; for no file, write `details: none`")
	}
	for _, column := range s.Unmask {
		if mask.Listed(s.Mask, column) {
			n.Key("unmask").Errorf("%q is in both mask and unmask; keep one of the two", column)
		}
	}
}

// Over returns a table's spec, with its check's values for whatever it leaves unset. The mask and
// unmask lists are combined, and the table's wins where they disagree.
func (s Spec) Over(check Spec) Spec {
	if !s.set {
		return check
	}
	s.Format = cmp.Or(s.Format, check.Format)
	s.Limit = cmp.Or(s.Limit, check.Limit)
	if len(s.Columns) == 0 {
		s.Columns = check.Columns
	}
	inheritedMask := without(check.Mask, s.Unmask)
	inheritedUnmask := without(check.Unmask, s.Mask)
	s.Mask = slices.Concat(s.Mask, inheritedMask)
	s.Unmask = slices.Concat(s.Unmask, inheritedUnmask)
	return s
}

// MaxRows is how many rows a file holds at most.
func (s Spec) MaxRows() int64 {
	limit := cmp.Or(s.Limit, defaultLimit)
	if s.Format == CSV {
		return limit
	}
	return min(limit, maxSheetRows)
}

// Shows reports whether files have this column. They always have an offending one.
func (s Spec) Shows(c Column) bool {
	return c.Offending || len(s.Columns) == 0 || mask.Listed(s.Columns, c.Name)
}

// Unmatched returns the names under `mask` that match none of these columns. Such a name may be a
// typo, which would leave the intended column unmasked.
func (s Spec) Unmatched(columns []string) []string { return without(s.Mask, columns) }

func without(names, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return mask.Listed(drop, name) })
}
