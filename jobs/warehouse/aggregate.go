package warehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// LooseGrouper is a Dialect whose engine may take a column that stands outside any aggregate
// from an arbitrary row, where other engines refuse the query.
type LooseGrouper interface {
	GroupsLoosely() bool
}

var (
	errWindow = errors.New("a window function gives a value for each row, not one for the table; use an aggregate such as sum(amount), or a `scalar` rule")
	errAnyRow = errors.New("the SQL takes its value from an arbitrary row; use an aggregate such as sum or max, or `range` to bound each row")
)

// CheckAggregate returns an error if an expression, as Syntax.Expression gives it, could take its
// value from a single row of a table. The querier may be nil. It is asked only on an engine that
// groups loosely, about an expression with more than the usual aggregates, functions and constants.
func CheckAggregate(ctx context.Context, q Querier, d Dialect, table Table, expression string) error {
	tokens, err := d.Syntax().single(expression)
	if err != nil {
		return err
	}
	if err := checkFunctions(tokens); err != nil {
		return err
	}
	if loose, ok := d.(LooseGrouper); !ok || !loose.GroupsLoosely() || q == nil {
		return nil
	}
	c := aggregateCheck{querier: q, syntax: d.Syntax(), table: table, sql: expression, tokens: tokens}
	if err := c.checkColumns(ctx); err != nil {
		return err
	}
	return c.checkSubqueries(ctx)
}

// aggregateCheck asks a server that groups loosely about an expression.
type aggregateCheck struct {
	querier Querier
	syntax  Syntax
	table   Table
	sql     string
	tokens  []token
}

// checkColumns takes the aggregates out of the expression, and has the server read what is
// left without the table. If it cannot, what is left names a column.
func (c aggregateCheck) checkColumns(ctx context.Context) error {
	rest, _ := c.withoutAggregates(func(call []token) (bool, error) { return isUsualAggregate(call), nil })
	if ok, err := c.needsNoRow(ctx, rest); ok || err != nil {
		return err
	}
	// An expression that is wrong in another way is best explained by the server.
	if _, err := c.overNoRows(ctx, c.sql); err != nil {
		return err
	}
	rest, err := c.withoutAggregates(func(call []token) (bool, error) { return c.isAggregate(ctx, call) })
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

// checkSubqueries refuses one that stands for a value and has several rows, of which SQLite takes the first.
func (c aggregateCheck) checkSubqueries(ctx context.Context) error {
	for open := 0; open < len(c.tokens); open++ {
		if !startsSubquery(c.tokens, open) {
			continue
		}
		isSet := open > 0 && c.tokens[open-1].is("in", "exists", "any", "some", "all")
		subquery := c.tokens[open : closingParenthesis(c.tokens, open)+1]
		open += len(subquery) - 1
		if isSet || selectsOneAggregate(subquery) {
			continue
		}
		// One that cannot run alone stands inside an aggregate, and refers to its row.
		_, err := One(ctx, c.querier, "SELECT 1 FROM "+span(c.sql, subquery)+" sluice_rows LIMIT 2")
		if errors.Is(err, ErrManyRows) {
			return errors.New("a subquery has more than one row, so it is not one value; use an aggregate in it, such as sum or max")
		}
		if err := unlessRefused(ctx, err); err != nil {
			return err
		}
	}
	return nil
}

// selectsOneAggregate spares the common (SELECT count(*) FROM …) a second run.
func selectsOneAggregate(subquery []token) bool {
	first := subquery[2:]
	mayHaveRows := slices.ContainsFunc(subquery, func(t token) bool { return t.is("group", "union", "over") })
	return len(first) > 2 && isUsualAggregate(first) && !mayHaveRows
}

// NotAggregated is the error for a column that stands outside any aggregate.
func NotAggregated(c Column) error {
	return fmt.Errorf("%s is not one value for the table; use an aggregate such as sum(%[1]s), or `range` to bound each row", c.Name)
}

func (c aggregateCheck) needsNoRow(ctx context.Context, expression string) (bool, error) {
	if tokens, _ := c.syntax.tokens(expression); !hasNames(tokens) {
		return true, nil
	}
	_, err := One(ctx, c.querier, "SELECT "+expression+" FROM (SELECT 1 AS sluice_one) sluice_none WHERE 1 = 0")
	return err == nil, unlessRefused(ctx, err)
}

// isAggregate knows one, also a user's own, by the row that it gives for no rows.
func (c aggregateCheck) isAggregate(ctx context.Context, call []token) (bool, error) {
	if isUsualAggregate(call) {
		return true, nil
	}
	row, err := c.overNoRows(ctx, span(c.sql, call))
	return row != nil, unlessRefused(ctx, err)
}

func (c aggregateCheck) overNoRows(ctx context.Context, expression string) ([]Value, error) {
	return One(ctx, c.querier, "SELECT "+expression+" FROM "+c.table.SQL+" WHERE 1 = 0")
}

// unlessRefused drops the server's refusal of a statement, and keeps an error that ends the session.
func unlessRefused(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, ErrDropped) {
		return err
	}
	return nil
}

// withoutAggregates returns the expression with 0 in the place of each aggregate.
func (c aggregateCheck) withoutAggregates(isAggregate func(call []token) (bool, error)) (string, error) {
	calls, err := findAggregates(c.tokens, isAggregate)
	var rest strings.Builder
	done := 0
	for _, call := range calls {
		rest.WriteString(c.sql[done:call[0].start] + " 0 ")
		done = call[len(call)-1].end()
	}
	return rest.String() + c.sql[done:], err
}

// findAggregates returns the aggregate calls outside subqueries, in order. It works from the
// inside out, since a call that has an aggregate among its arguments cannot be one itself.
func findAggregates(tokens []token, isAggregate func(call []token) (bool, error)) (calls [][]token, err error) {
	for i := 0; i < len(tokens); i++ {
		if tokens[i].text != "(" {
			continue
		}
		open := i
		i = closingParenthesis(tokens, open)
		if startsSubquery(tokens, open) {
			continue
		}
		inner, err := findAggregates(tokens[open+1:i], isAggregate)
		if err != nil {
			return nil, err
		}
		calls = append(calls, inner...)
		if len(inner) > 0 || open == 0 || tokens[open-1].kind == markToken {
			continue
		}
		start := open - 1
		for start >= 2 && tokens[start-1].text == "." {
			start -= 2
		}
		call := tokens[start : filterEnd(tokens, i)+1]
		found, err := isAggregate(call)
		if err != nil {
			return nil, err
		}
		if found {
			calls = append(calls, call)
			i = filterEnd(tokens, i)
		}
	}
	return calls, nil
}

// isUsualAggregate is false for min and max of several arguments, which are plain functions in SQLite.
func isUsualAggregate(call []token) bool {
	if call[1].text != "(" || !call[0].is("count", "sum", "avg", "min", "max") {
		return false
	}
	return call[0].is("count") || len(splitAt(call[2:closingParenthesis(call, 1)], ",")) == 1
}

// hasNames reports whether any token could name a column.
func hasNames(tokens []token) bool {
	for i, t := range tokens {
		isFunction := i+1 < len(tokens) && tokens[i+1].text == "("
		isConstant := strings.Trim(t.text, "0123456789") == "" || t.text[0] == '\''
		if t.kind != markToken && !isFunction && !isConstant {
			return true
		}
	}
	return false
}

// checkFunctions refuses, outside subqueries, the functions that no engine would object to.
func checkFunctions(tokens []token) error {
	for i := 1; i+1 < len(tokens); i++ {
		previous, t, isCall := tokens[i-1], tokens[i], tokens[i+1].text == "("
		switch {
		case startsSubquery(tokens, i-1):
			i = closingParenthesis(tokens, i-1)
		case t.is("over") && previous.is(")", "nulls"):
			return errWindow
		case isCall && t.is("any_value", "arbitrary", "anylast", "anyheavy"):
			return errAnyRow
		case isCall && t.is("any") && previous.is("(", ",", "+", "-", "*", "/"): // not = ANY (…)
			return errAnyRow
		}
	}
	return nil
}

func startsSubquery(tokens []token, at int) bool {
	return tokens[at].text == "(" && at+1 < len(tokens) && tokens[at+1].is("select", "with")
}

// closingParenthesis finds the one that matches an opening one. The tokens must be balanced.
func closingParenthesis(tokens []token, open int) int {
	depth := 0
	return open + slices.IndexFunc(tokens[open:], func(t token) bool {
		switch t.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		return depth == 0
	})
}

// filterEnd returns where a call ends, given its closing parenthesis: after its FILTER, if it has one.
func filterEnd(tokens []token, closing int) int {
	if closing+2 < len(tokens) && tokens[closing+1].is("filter") && tokens[closing+2].text == "(" {
		return closingParenthesis(tokens, closing+2)
	}
	return closing
}

// splitAt cuts tokens before each of these marks that is outside parentheses.
func splitAt(tokens []token, marks ...string) (parts [][]token) {
	start := 0
	for i := 0; i < len(tokens); i++ {
		switch {
		case tokens[i].text == "(":
			i = closingParenthesis(tokens, i)
		case i > 0 && tokens[i].is(marks...):
			parts = append(parts, tokens[start:i])
			start = i
		}
	}
	return append(parts, tokens[start:])
}
