package database

import (
	"context"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// listSignals runs a query whose rows start with a schema's name and a table's, and
// has read fill in the rest of each signal from the values after those.
func listSignals(ctx context.Context, q warehouse.Querier, schema warehouse.Name, query string, read func(*warehouse.Signal, []warehouse.Value)) (warehouse.Name, []warehouse.Signal, error) {
	var signals []warehouse.Signal
	last := len(schema) - 1
	err := warehouse.Each(ctx, q, query, func(row []warehouse.Value) error {
		if signals == nil {
			schema = append(schema[:last:last], row[0].Raw())
		}
		if row[0].Raw() == schema[last] { // not one that differs only in letter case
			signal := warehouse.Signal{Table: row[1].Raw(), Rows: warehouse.NoRows}
			read(&signal, row[2:])
			signals = append(signals, signal)
		}
		return nil
	})
	return schema, signals, err
}

func nothingMore(*warehouse.Signal, []warehouse.Value) {}

// listViewParts runs a query whose rows are a view's schema and name, and those of something that it reads.
func listViewParts(ctx context.Context, q warehouse.Querier, query string) (parts []warehouse.ViewPart, err error) {
	err = warehouse.Each(ctx, q, query, func(row []warehouse.Value) error {
		parts = append(parts, warehouse.ViewPart{View: warehouse.Name{row[0].Raw(), row[1].Raw()}, Reads: warehouse.Name{row[2].Raw(), row[3].Raw()}})
		return nil
	})
	return parts, err
}

// mark joins values into a text that changes when one of them does.
func mark(values ...warehouse.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Raw()
	}
	return strings.TrimSpace(strings.Join(texts, " "))
}

func schemaLiteral(d warehouse.Dialect, schema warehouse.Name) string {
	return warehouse.TextLiteral(d, schema[len(schema)-1])
}
