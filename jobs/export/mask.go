package export

import (
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// Masker masks the values of one column.
type Masker struct {
	exit           mask.Exit
	classification mask.Classification
	typ            Type
}

// Policy returns the spec's `mask` and `unmask` lists.
func (s Spec) Policy() mask.Policy { return mask.Policy{Mask: s.Mask, Unmask: s.Unmask} }

// ColumnOf describes a column of a result, given what it is made from.
func ColumnOf(c warehouse.Column, o origin.Origin) Column {
	column := Column{Name: c.Name, Origin: o}
	if c.Class.IsNumber() {
		column.Type = Number
	}
	return column
}

// Classify says how a column is masked.
func (s Spec) Classify(c Column) mask.Classification {
	described := mask.Column{Name: c.Name, Personal: c.Personal, Origin: c.Origin}
	if c.Type == Number {
		described.Class = warehouse.Decimal
	}
	return s.Policy().Classify(described)
}

// Masker returns the masker of a column.
func (s Spec) Masker(exit mask.Exit, c Column) Masker { return Masker{exit, s.Classify(c), c.Type} }

// Text returns a warehouse.Value's Native form as it may leave the source, and whether
// anything in it was masked. NULL is empty.
func (m Masker) Text(value any) (text string, masked bool) {
	return m.exit.Value(m.classification, value)
}

func (m Masker) cell(value any) cell {
	text, masked := m.Text(value)
	return cell{text, !masked && numeric(value, m.typ, text)}
}
