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

// RowMasker masks the values of rows. It sees a whole row, since one column may name the field
// whose value another holds, as in a table of settings or a log of changes.
type RowMasker struct {
	policy       mask.Policy
	columns      []Masker
	fieldColumns [][]int // for each column, those that may name its field
}

// RowMasker returns the masker of rows that have these columns.
func (s Spec) RowMasker(exit mask.Exit, columns []Column) RowMasker {
	m := RowMasker{policy: s.Policy(), fieldColumns: make([][]int, len(columns))}
	var naming []int
	for i, c := range columns {
		m.columns = append(m.columns, s.Masker(exit, c))
		if mask.NamesField(c.Name) {
			naming = append(naming, i)
		}
	}
	for i, c := range columns {
		// A numeric `value` beside a `type` is a measure, whatever it measures.
		if c.Type != Number && mask.HoldsFieldValue(c.Name) {
			m.fieldColumns[i] = naming
		}
	}
	return m
}

// Text returns one value of a row as it may leave the source.
func (m *RowMasker) Text(row []any, column int) string {
	text, _ := m.masker(row, column).Text(row[column])
	return text
}

func (m *RowMasker) masker(row []any, column int) Masker {
	masker := m.columns[column]
	for _, at := range m.fieldColumns[column] {
		if field, isText := row[at].(string); isText {
			masker.classification = m.policy.ForField(masker.classification, field, row[column])
		}
	}
	return masker
}
