package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// mergingEngine matches the table engines that keep replaced, cancelled or partial rows until their
// parts are merged. Only FINAL shows the merged rows.
var mergingEngine = regexp.MustCompile(`(Replacing|Collapsing|Summing|Aggregating|Coalescing|Graphite)MergeTree$`)

// forwardingEngines read other tables, and pass FINAL on to them.
var forwardingEngines = []string{"Distributed", "Merge", "Buffer", "MaterializedView"}

// finalWriter writes FINAL into queries where the setting final cannot do so: on a server before
// 23.2, and for an account with readonly = 1.
type finalWriter struct {
	querier warehouse.Querier

	mu    sync.Mutex
	known map[string]bool // whether each table needs FINAL
}

// add returns the query with FINAL for each table that needs it.
func (w *finalWriter) add(ctx context.Context, query string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.addWithin(ctx, query, nil)
}

// addWithin is add for the definition of a view. The list has the views that are being read
// already, which stops a cycle.
func (w *finalWriter) addWithin(ctx context.Context, query string, views []string) (string, error) {
	o := standard.Lexer.Outline(query)
	tables := standard.Lexer.Reads(query)
	var edits []sqltext.Edit
	for i := range o.Len() {
		if clause := o.Place(i).Clause; clause != "from" && clause != "join" || !o.Is(i-1, "from", "join", ",") {
			continue
		}
		name, last := o.DottedName(i)
		end := aliasEnd(o, last)
		if o.Is(end+1, "final") || !slices.ContainsFunc(tables, func(table warehouse.Name) bool { return slices.Equal(table, name) }) {
			continue
		}
		needed, err := w.needsFinal(ctx, name, views)
		switch {
		case err != nil:
			return "", err
		case !needed:
		case o.Is(i-1, "from"):
			edits = append(edits, sqltext.Edit{First: i, Last: end, Text: o.Text(i, end) + " FINAL"})
		default: // old servers ignore FINAL after a joined table
			subquery := "(SELECT * FROM " + o.Text(i, last) + " FINAL)"
			if end == last {
				subquery += " AS " + o.Text(last, last)
			}
			edits = append(edits, sqltext.Edit{First: i, Last: last, Text: subquery})
		}
	}
	return o.Apply(edits), nil
}

// wordsAfterTable can follow a table's name, and are not its alias.
var wordsAfterTable = strings.Fields(`final sample array global any all asof semi anti inner left right full cross paste join on using
	prewhere where group having window qualify order limit offset settings union except intersect format`)

// aliasEnd returns the last token of the alias after a table's name, or that of the name if it has none.
func aliasEnd(o sqltext.Outline, last int) int {
	switch {
	case o.Is(last+1, "as") && o.Name(last+2) != "":
		return last + 2
	case o.Name(last+1) != "" && !o.Is(last+1, wordsAfterTable...):
		return last + 1
	}
	return last
}

func (w *finalWriter) needsFinal(ctx context.Context, table warehouse.Name, views []string) (bool, error) {
	d := dialect{Standard: standard}
	quoted := table.SQL(d)
	if needed, ok := w.known[quoted]; ok || table[0] == "system" && len(table) > 1 || slices.Contains(views, quoted) {
		return needed, nil
	}
	database := base.SchemaOr(d, table[:len(table)-1], "currentDatabase()")
	row, err := warehouse.One(ctx, w.querier, "SELECT engine, create_table_query FROM system.tables WHERE database = "+database+
		" AND name = "+base.BackslashLiteral(table[len(table)-1]))
	if err != nil || row == nil { // the query itself reports a missing table
		return false, err
	}
	engine := row[0].Raw()
	needed := mergingEngine.MatchString(engine)
	switch {
	case engine == "View":
		err = w.checkView(ctx, table, row[1].Raw(), append(views, quoted))
	case slices.Contains(forwardingEngines, engine):
		needed, err = w.takesFinal(ctx, quoted)
	}
	if err == nil {
		w.known[quoted] = needed
	}
	return needed, err
}

// checkView refuses a view that shows unmerged rows, since FINAL after its name has no effect.
func (w *finalWriter) checkView(ctx context.Context, view warehouse.Name, definition string, views []string) error {
	merged, err := w.addWithin(ctx, definition, views)
	if err == nil && merged != definition {
		return fmt.Errorf("the view %s reads a table without FINAL, so it may show rows that were replaced; "+
			"add FINAL to the view, or use an account with readonly = 2 or final = 1 on ClickHouse 23.2 or later", view)
	}
	return err
}

// takesFinal tries FINAL on the server, because the tables behind this one may be on other servers.
func (w *finalWriter) takesFinal(ctx context.Context, table string) (bool, error) {
	const illegalFinal = "181"
	_, err := warehouse.One(ctx, w.querier, "SELECT 1 FROM "+table+" FINAL LIMIT 1")
	if diagnose(err).Code == illegalFinal {
		return false, nil
	}
	return true, err
}
