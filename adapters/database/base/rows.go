package base

import (
	"database/sql"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Row holds the columns and the current row of a result. With a Next method that fills in Cells,
// it makes a warehouse.Rows.
type Row struct {
	Header []warehouse.Column
	Cells  []warehouse.Value
}

// AddColumn adds a column to the result.
func (r *Row) AddColumn(name, typeName string, d warehouse.Dialect) {
	r.Header = append(r.Header, warehouse.Column{Name: name, Type: typeName, Class: d.Class(typeName)})
	r.Cells = append(r.Cells, warehouse.Value{})
}

// Columns implements warehouse.Rows.
func (r *Row) Columns() []warehouse.Column { return r.Header }

// Values implements warehouse.Rows.
func (r *Row) Values() []warehouse.Value { return r.Cells }

// sqlRows is a result of database/sql.
type sqlRows struct {
	Row
	link    *SQLLink
	rows    *sql.Rows
	cells   []any // as the driver returns them
	targets []any // a pointer to each of cells
	err     error
}

func (r *sqlRows) Next() bool {
	if !r.rows.Next() {
		return false
	}
	r.err = r.rows.Scan(r.targets...)
	for i, cell := range r.cells {
		if r.link.Convert != nil {
			r.Cells[i] = r.link.Convert(cell, r.Header[i])
		} else {
			r.Cells[i] = warehouse.ValueOf(cell, r.Header[i].Class, r.link.Zone)
		}
	}
	return r.err == nil
}

// TrimFraction removes the trailing zeros from the fraction of a time's seconds, so that all
// engines give the same text for the same time.
func TrimFraction(text string) string {
	if !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
