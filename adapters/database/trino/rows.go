package trino

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// value converts what the driver gave for a cell.
func (l *link) value(cell any, c warehouse.Column) warehouse.Value {
	switch v := cell.(type) {
	case string:
		if c.TypeWord() == "char" { // the padding is not part of the value
			cell = strings.TrimRight(v, " ")
		}
	case []byte: // this includes sketches such as HyperLogLog
		c.Class = warehouse.Binary
	case []any, map[string]any, trino.Row:
		if text, err := json.Marshal(rowsToLists(v)); err == nil {
			return warehouse.NewValue(warehouse.Other, string(text))
		}
	case time.Time:
		if c.Class == warehouse.Other {
			return warehouse.NewValue(warehouse.Other, timeOfDay(v, c.Type))
		}
	}
	return warehouse.ValueOf(cell, c.Class, l.Zone)
}

// timeOfDay writes a time as PostgreSQL does, with its UTC offset if the type has one.
func timeOfDay(t time.Time, typeName string) string {
	clock := t.Format("15:04:05.999999999")
	if warehouse.BaseType(typeName) != "time with time zone" {
		return clock
	}
	return clock + strings.TrimSuffix(t.Format("-07:00"), ":00")
}

// rowsToLists replaces each row, at any depth, with a list of its fields. The driver's type for a
// row has only private fields, so every row would be encoded as the same JSON.
func rowsToLists(cell any) any {
	switch v := cell.(type) {
	case trino.Row:
		fields := make([]any, v.Len())
		for i := range fields {
			fields[i] = rowsToLists(v.Value(i))
		}
		return fields
	case []any:
		for i, item := range v {
			v[i] = rowsToLists(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = rowsToLists(item)
		}
	}
	return cell
}
