package warehouse

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// LooseGrouper is a Dialect whose engine accepts a column outside any aggregate, and takes its value
// from an arbitrary row. Other engines refuse such a query.
type LooseGrouper interface {
	GroupsLoosely() bool
}

// CheckAggregate returns an error if an expression, as Syntax.Expression returns it, could take its
// value from a single row of a table. The querier may be nil. It is used only with a LooseGrouper,
// and only if the expression has more than common aggregates, functions and constants.
func CheckAggregate(ctx context.Context, q Querier, d Dialect, table Table, expression string) error {
	parsed, err := d.Syntax().Aggregate(expression)
	if err != nil {
		return err
	}
	if loose, ok := d.(LooseGrouper); !ok || !loose.GroupsLoosely() || q == nil {
		return nil
	}
	c := aggregateCheck{querier: q, syntax: d.Syntax(), table: table, sql: expression, parsed: parsed}
	if err := c.checkColumns(ctx); err != nil {
		return err
	}
	return c.checkSubqueries(ctx)
}

// NotAggregated returns the error for a column that is outside any aggregate.
func NotAggregated(c Column) error {
	return fmt.Errorf("%s is not one value for the table; use an aggregate such as sum(%[1]s), or `range` to bound each row", c.Name)
}

// aggregateCheck asks the server of a LooseGrouper about an expression.
type aggregateCheck struct {
	querier Querier
	syntax  sqltext.Syntax
	table   Table
	sql     string
	parsed  sqltext.Aggregate
}

// checkColumns removes the aggregates from the expression, and has the server evaluate the rest
// without the table. If the server cannot, the rest names a column.
func (c aggregateCheck) checkColumns(ctx context.Context) error {
	rest, _ := c.parsed.WithoutAggregates(func(string) (bool, error) { return false, nil })
	if ok, err := c.needsNoRow(ctx, rest); ok || err != nil {
		return err
	}
	// If the expression has some other mistake, the server's own error explains it best.
	if _, err := c.overNoRows(ctx, c.sql); err != nil {
		return err
	}
	rest, err := c.parsed.WithoutAggregates(func(call string) (bool, error) {
		// Only an aggregate, including a user-defined one, returns a row for an empty input.
		row, err := c.overNoRows(ctx, call)
		return row != nil, ignoreSQLError(ctx, err)
	})
	if err != nil {
		return err
	}
	if ok, err := c.needsNoRow(ctx, rest); ok || err != nil {
		return err
	}
	for _, word := range c.syntax.Words(rest) {
		if column, err := c.table.Column(word); err == nil {
			return NotAggregated(column)
		}
	}
	return errors.New("the SQL reads a single row, so it is not one value for the table; put each column inside an aggregate such as sum or max")
}

// checkSubqueries refuses a subquery that is used as one value but has several rows. SQLite would
// silently take the first.
func (c aggregateCheck) checkSubqueries(ctx context.Context) error {
	for _, subquery := range c.parsed.UncertainSubqueries() {
		_, err := One(ctx, c.querier, "SELECT 1 FROM "+subquery+" sluice_rows LIMIT 2")
		if errors.Is(err, ErrManyRows) {
			return errors.New("a subquery has more than one row, so it is not one value; use an aggregate in it, such as sum or max")
		}
		// A subquery that cannot run by itself is inside an aggregate, and refers to the current row.
		if err := ignoreSQLError(ctx, err); err != nil {
			return err
		}
	}
	return nil
}

func (c aggregateCheck) needsNoRow(ctx context.Context, expression string) (bool, error) {
	if !c.syntax.HasNames(expression) {
		return true, nil
	}
	_, err := One(ctx, c.querier, "SELECT "+expression+" FROM (SELECT 1 AS sluice_one) sluice_none WHERE 1 = 0")
	return err == nil, ignoreSQLError(ctx, err)
}

func (c aggregateCheck) overNoRows(ctx context.Context, expression string) ([]Value, error) {
	return One(ctx, c.querier, "SELECT "+expression+" FROM "+c.table.SQL+" WHERE 1 = 0")
}

// ignoreSQLError returns nil if the server only refused the statement, and keeps an error that ends the session.
func ignoreSQLError(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, ErrDropped) {
		return err
	}
	return nil
}
