package warehouse

import "context"

// Comparer is a Dialect whose engine casts one side of a comparison to the type of the other, and
// may round or wrap the value. Such a dialect writes these comparisons itself.
type Comparer interface {
	// Beyond is the condition that a number or time is above an upper bound, or below a lower one.
	Beyond(c Column, bound Value, upper bool) string
	// In is the condition that a column's value is exactly one of these, which are not NULL.
	In(c Column, values []Value) string
}

// BytesWriter is a Dialect that can write binary data as a literal.
type BytesWriter interface {
	BytesLiteral(data []byte) string
}

// Aligner is a Dialect whose Among and NotAmong are exact only for keys of the same type.
type Aligner interface {
	// Align takes two columns of the same Class, or an Integer and a Decimal. It returns two
	// expressions that are equal only where the columns' values are, or false if there are no such
	// expressions.
	Align(a, b Column) (left, right string, ok bool)
}

// Measurer is a Dialect whose aggregates can give misleading values, such as 0 for the maximum of
// no rows, a sum that wrapped around, or a rounded average.
type Measurer interface {
	// Measure rewrites the aggregates of an expression or query to avoid such values.
	Measure(sql string) string
}

// Measured prepares an expression or query whose value a rule will check. SQL that only selects
// rows is not passed through it, and keeps its engine's meaning.
func Measured(d Dialect, sql string) string {
	if m, ok := d.(Measurer); ok {
		return m.Measure(sql)
	}
	return sql
}

// Measuring returns a source whose sessions pass each query through Measured, in the dialect of the
// connected server.
func Measuring(source Source) Source { return measuringSource{source} }

type measuringSource struct{ Source }

func (m measuringSource) Read(ctx context.Context, work func(Session) error) error {
	return m.Source.Read(ctx, func(s Session) error { return work(measuringSession{s}) })
}

type measuringSession struct{ Session }

func (m measuringSession) Query(ctx context.Context, query string, read func(Rows) error) error {
	return m.Session.Query(ctx, Measured(m.Dialect(), query), read)
}
