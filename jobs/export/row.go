package export

import "github.com/sluicebot/sluice/jobs/mask"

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
