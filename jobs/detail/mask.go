package detail

import (
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

const stars = mask.Stars

// Masker masks the values of one column.
type Masker struct {
	classification mask.Classification
	typ            Type
}

// Policy returns the spec's `mask` and `unmask` lists.
func (s Spec) Policy() mask.Policy { return mask.Policy{Mask: s.Mask, Unmask: s.Unmask} }

// Masker returns the masker of a column.
func (s Spec) Masker(c Column) Masker {
	described := mask.Column{Name: c.Name, Personal: c.Personal}
	if c.Type == Number {
		described.Class = warehouse.Decimal
	}
	return Masker{s.Policy().Classify(described), c.Type}
}

// Text returns a warehouse.Value's Native form as it may leave the source, and whether
// anything in it was masked. NULL is empty.
func (m Masker) Text(value any) (text string, masked bool) { return m.classification.Value(value) }

func (m Masker) cell(value any) cell {
	text, masked := m.Text(value)
	return cell{text, !masked && numeric(value, m.typ, text)}
}

// MaskText is mask.Text.
func MaskText(text string) string { return mask.Text(text) }
