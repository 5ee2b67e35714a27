package postgres

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

var (
	exceptionHandler = regexp.MustCompile(`(?is)\bexception\b.*\bwhen\b`)
	performKeyword   = regexp.MustCompile(`(?i)\bperform\b`) // PL/pgSQL's SELECT without a result
)

// tablesBehindHandlers returns the tables that the user's functions name, if any of the functions
// has an exception handler. A handler can catch the lock timeout that makes a session give way, and
// it releases the locks that Verify relies on. So these tables must be locked in advance.
func (l *link) tablesBehindHandlers(ctx context.Context, calls []sqltext.Call) ([]string, error) {
	bodies, err := l.functionBodies(ctx, calls)
	if lacksFeature(err) {
		return nil, nil
	}
	if err != nil || !slices.ContainsFunc(bodies, exceptionHandler.MatchString) {
		return nil, err
	}
	var tables []string
	for _, body := range bodies {
		tables = append(tables, standard.Lexer.Tables(performKeyword.ReplaceAllString(body, "select"))...)
	}
	slices.Sort(tables)
	return slices.Compact(tables), nil
}

// functionBodies returns the source of the user's functions that have these names, in any
// schema, and of those that they call in turn.
func (l *link) functionBodies(ctx context.Context, calls []sqltext.Call) ([]string, error) {
	var bodies []string
	asked := map[string]bool{}
	for {
		var names []string
		for _, call := range calls {
			if name := call.Name(); !asked[name] {
				asked[name] = true
				names = append(names, warehouse.StringLiteral(name), warehouse.StringLiteral(strings.ToLower(name)))
			}
		}
		if len(names) == 0 {
			return bodies, nil
		}
		calls = nil
		query := "SELECT prosrc FROM pg_catalog.pg_proc WHERE oid >= 16384 AND proname IN (" + strings.Join(names, ", ") + ")"
		found, err := warehouse.Names(ctx, l, query)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, found...)
		for _, body := range found {
			calls = append(calls, standard.Lexer.Calls(body)...)
		}
	}
}
