package mysql

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"math/big"
	"reflect"
	"regexp"
	"slices"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var (
	errRoundedFloats = errors.New("the result has a FLOAT column")
	statisticCall    = regexp.MustCompile(`(?i)\b(std|stddev|stddev_pop|stddev_samp|variance|var_pop|var_samp)\(`)
	selectStatement  = regexp.MustCompile(`^(?i:select|with|\()`)
)

// queryUnrounded reads a FLOAT in full. The server rounds one to six digits when it sends text,
// so that 1234567 arrives as 1234570. A prepared statement gets all its bits, but costs a round
// trip. So a connection prepares its queries only once it has met such a column. MariaDB also
// rounds the text of a variance or standard deviation, to four places.
func (l *link) queryUnrounded(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	if l.server.product == mariaDB && statisticCall.MatchString(query) {
		l.prepares = true
	}
	rounds := !l.prepares && !l.server.product.analytic() && selectStatement.MatchString(query)
	err := l.SQLLink.Query(ctx, query, func(rows warehouse.Rows) error {
		if rounds && slices.ContainsFunc(rows.Columns(), isFloat32) {
			return errRoundedFloats
		}
		return read(rows)
	})
	if !errors.Is(err, errRoundedFloats) {
		return err
	}
	l.prepares = true
	return l.SQLLink.Query(ctx, query, read)
}

func isFloat32(c warehouse.Column) bool { return c.TypeWord() == "float" }

// QueryContext implements driver.QueryerContext.
func (c *connection) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if !c.prepares || !selectStatement.MatchString(query) {
		rows, err := c.driverConn.QueryContext(ctx, query, args)
		if err != nil {
			return nil, err
		}
		return newResultRows(rows, nil), nil
	}
	statement, err := c.driverConn.(driver.ConnPrepareContext).PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		statement.Close()
		return nil, err
	}
	return newResultRows(rows, statement), nil
}

type driverRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypePrecisionScale
}

// resultRows converts BIT values to numbers, and closes the statement of a prepared query.
type resultRows struct {
	driverRows
	statement  driver.Stmt                       // nil unless the query was prepared
	bitReaders map[int]func([]byte) driver.Value // by column
}

func newResultRows(rows driver.Rows, statement driver.Stmt) *resultRows {
	r := &resultRows{rows.(driverRows), statement, map[int]func([]byte) driver.Value{}}
	for i := range rows.Columns() {
		if r.ColumnTypeDatabaseTypeName(i) == "BIT" {
			r.bitReaders[i] = bitReader(rows, i)
		}
	}
	return r
}

// Next implements driver.Rows.
func (r *resultRows) Next(cells []driver.Value) error {
	if err := r.driverRows.Next(cells); err != nil {
		return err
	}
	for i, read := range r.bitReaders {
		if cell, ok := cells[i].([]byte); ok {
			cells[i] = read(cell)
		}
	}
	return nil
}

// Close implements driver.Rows.
func (r *resultRows) Close() error {
	err := r.driverRows.Close()
	if r.statement != nil {
		err = errors.Join(err, r.statement.Close())
	}
	return err
}

// bitReader returns a function that converts a BIT to a number. A stored BIT arrives as bytes, but
// a computed one, such as the result of max, may arrive as digits. That is ambiguous, because the
// digit 5 is also the byte 53. For digits, MariaDB sets the column's BINARY flag, and on MySQL they
// exceed the column's size. The driver exports neither, so they are read by reflection.
func bitReader(rows driver.Rows, column int) func([]byte) driver.Value {
	const binaryFlag = 128
	field := reflect.ValueOf(rows).Elem().FieldByName("rs").FieldByName("columns").Index(column)
	flagged := field.FieldByName("flags").Uint()&binaryFlag != 0
	size := int(field.FieldByName("length").Uint())
	return func(cell []byte) driver.Value {
		number := new(big.Int).SetBytes(cell)
		onlyDigits := len(bytes.Trim(cell, "0123456789")) == 0
		if onlyDigits && (flagged || number.BitLen() > size || len(cell) != (size+7)/8) {
			return cell
		}
		return number.Append(nil, 10)
	}
}

// value converts a cell that the driver returned, and removes the zeros that the server pads with.
func (l *link) value(cell any, c warehouse.Column) warehouse.Value {
	v := warehouse.ValueOf(cell, c.Class, l.Zone)
	text := v.Raw()
	switch {
	case v.Class == warehouse.Decimal: // a ZEROFILL column has leading zeros
		for len(text) > 1 && text[0] == '0' && text[1] != '.' {
			text = text[1:]
		}
	case v.Class.IsTime() || c.Type == "TIME":
		text = base.TrimFraction(text)
	}
	if v.Class == warehouse.Instant {
		if t, ok := v.Time(l.server.sessionZone); ok {
			return warehouse.TimeValue(t.In(l.Zone), warehouse.Instant)
		}
	}
	return warehouse.NewValue(v.Class, text)
}
