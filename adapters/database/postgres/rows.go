package postgres

import (
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var typeNames = map[uint32]string{
	pgtype.BoolOID: "boolean", pgtype.ByteaOID: "bytea", pgtype.NameOID: "name", pgtype.UUIDOID: "uuid",
	pgtype.Int2OID: "smallint", pgtype.Int4OID: "integer", pgtype.Int8OID: "bigint",
	pgtype.Float4OID: "real", pgtype.Float8OID: "double precision", pgtype.NumericOID: "numeric",
	pgtype.TextOID: "text", pgtype.BPCharOID: "character", pgtype.VarcharOID: "character varying",
	pgtype.DateOID: "date", pgtype.TimestampOID: "timestamp without time zone", pgtype.TimestamptzOID: "timestamp with time zone",
	pgtype.QCharOID: `"char"`, pgtype.OIDOID: "oid", pgtype.BitOID: "bit", pgtype.VarbitOID: "bit varying", moneyOID: "money",
}

// moneyOID has no constant in pgx.
const moneyOID = 790

type resultRows struct {
	base.Row
	reader *pgconn.ResultReader
	line   []byte
	done   bool
}

func newResultRows(reader *pgconn.ResultReader, d warehouse.Dialect) *resultRows {
	r := &resultRows{reader: reader}
	for _, field := range reader.FieldDescriptions() {
		r.AddColumn(field.Name, typeNames[field.DataTypeOID], d)
	}
	return r
}

func (r *resultRows) Next() bool {
	r.done = r.done || !r.reader.NextRow()
	if r.done {
		return false
	}
	// One string holds the whole row, so that a row costs one allocation.
	cells := r.reader.Values()
	r.line = r.line[:0]
	for _, cell := range cells {
		r.line = append(r.line, cell...)
	}
	line := string(r.line)
	for i, cell := range cells {
		r.Cells[i] = warehouse.Value{}
		if cell != nil {
			r.Cells[i] = parseValue(line[:len(cell)], r.Header[i])
			line = line[len(cell):]
		}
	}
	return true
}

func parseValue(text string, c warehouse.Column) warehouse.Value {
	switch c.Type {
	case "bit":
		return bitsValue(text)
	case "money":
		return moneyValue(text)
	case "character": // the padding is not part of the value
		text = strings.TrimRight(text, " ")
	}
	switch c.Class {
	case warehouse.Bool:
		text = strconv.FormatBool(text == "t")
	case warehouse.Binary:
		text = "0x" + strings.TrimPrefix(text, `\x`)
	case warehouse.Float:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return warehouse.FloatValue(f, 64)
		}
	case warehouse.Instant:
		if sign := len(text) - len("+08"); sign > 0 && (text[sign] == '+' || text[sign] == '-') {
			text += ":00"
		}
	}
	return warehouse.NewValue(c.Class, text)
}
